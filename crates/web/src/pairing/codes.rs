//! An offer as something that a camera can read.

use std::io;

use qrcode::render::unicode::Dense1x2;
use qrcode::{Color, QrCode};

use super::Offer;

const RING_FORMAT: u8 = 1;
const RING_CHECK_BYTES: usize = 7;

/// The 25 bytes of the ring code, which the page draws four bits to a sector.
pub(crate) fn ring(offer: &Offer) -> Vec<u8> {
    let data = [&[RING_FORMAT][..], &offer.host.octets(), &offer.port.to_be_bytes(), &offer.secret, &[0; 3]]
        .concat();
    let check = qrcode::ec::create_error_correction_code(&data, RING_CHECK_BYTES);
    [data, check].concat()
}

/// One string to a row, with `1` for a dark module.
pub(crate) fn qr_rows(text: &str) -> io::Result<Vec<String>> {
    let code = QrCode::new(text).map_err(io::Error::other)?;
    let digit = |module: &Color| module.select('1', '0');
    Ok(code.to_colors().chunks(code.width()).map(|row| row.iter().map(digit).collect()).collect())
}

/// Light modules are drawn, so that it is the right way round on a dark terminal.
pub(crate) fn qr_for_terminal(text: &str) -> io::Result<String> {
    let code = QrCode::new(text).map_err(io::Error::other)?;
    Ok(code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(mut a: u8, b: u8) -> u8 {
        (0..8).fold(0, |product, bit| {
            let term = if b >> bit & 1 == 1 { a } else { 0 };
            a = (a << 1) ^ if a & 0x80 == 0 { 0 } else { 0x1d };
            product ^ term
        })
    }

    #[test]
    fn the_ring_holds_the_offer_and_is_a_reed_solomon_codeword() {
        let code =
            ring(&Offer { host: [192, 168, 1, 5].into(), port: 8787, secret: [0, 1, 2, 3, 4, 5, 6, 7] });
        assert_eq!(hex::encode(&code[..18]), "01c0a8010522530001020304050607000000");
        assert_eq!(code.len(), 25);
        for root in [1, 2, 4, 8, 16, 32, 64] {
            assert_eq!(code.iter().fold(0, |sum, byte| times(sum, root) ^ byte), 0, "at {root}");
        }
    }
}
