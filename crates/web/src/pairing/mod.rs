//! Pairing: a device proves that it has seen a secret on this computer's screen, and is given a token.
//! Neither the secret nor the token crosses the network in that exchange.

pub(crate) mod codes;
mod devices;

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ring::hmac;

pub use self::devices::{Device, Devices};
use crate::secret;

pub(crate) const OFFER_LIFE: Duration = Duration::from_secs(180);
const MAX_OFFERS: usize = 16;
const MAX_FAILURES: usize = 10;
const FAILURE_WINDOW: Duration = Duration::from_secs(60);
const MIN_NONCE: usize = 16;

/// What a pairing code holds.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub host: Ipv4Addr,
    pub port: u16,
    pub secret: [u8; 8],
}

impl Offer {
    pub fn app_address(&self) -> String {
        format!("collie://pair?h={}&p={}&s={}", self.host, self.port, hex::encode(self.secret))
    }

    /// The secret is in the fragment, which a browser does not send.
    pub fn browser_address(&self) -> String {
        format!("http://{}:{}/api/pair#{}", self.host, self.port, hex::encode(self.secret))
    }
}

#[derive(Default)]
pub(crate) struct Offers(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    open: VecDeque<([u8; 8], Instant)>,
    failures: VecDeque<Instant>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Wrong,
    TooManyTries,
}

/// A secret and a nonce that a device has proved to share with this server.
pub(crate) struct Handshake {
    key: hmac::Key,
    nonce: String,
}

impl Offers {
    pub fn make(&self, host: Ipv4Addr, port: u16) -> io::Result<Offer> {
        let secret = secret::random()?;
        self.0.lock().add(secret, Instant::now());
        Ok(Offer { host, port, secret })
    }

    pub fn redeem(&self, nonce: &str, proof: &str) -> Result<Handshake, Refusal> {
        self.0.lock().redeem(nonce, proof, Instant::now())
    }
}

impl Ledger {
    fn add(&mut self, secret: [u8; 8], now: Instant) {
        self.open.push_front((secret, now));
        self.open.truncate(MAX_OFFERS);
    }

    fn redeem(&mut self, nonce: &str, proof: &str, now: Instant) -> Result<Handshake, Refusal> {
        self.open.retain(|(_, made)| now.duration_since(*made) < OFFER_LIFE);
        self.failures.retain(|failed| now.duration_since(*failed) < FAILURE_WINDOW);
        if self.failures.len() >= MAX_FAILURES {
            return Err(Refusal::TooManyTries);
        }
        let is_nonce = nonce.len() >= MIN_NONCE && nonce.bytes().all(|byte| byte.is_ascii_hexdigit());
        let proof = hex::decode(proof).ok().filter(|_| is_nonce).unwrap_or_default();
        let proved = self.open.iter().enumerate().find_map(|(at, (secret, _))| {
            let handshake = Handshake { key: hmac::Key::new(hmac::HMAC_SHA256, secret), nonce: nonce.into() };
            hmac::verify(&handshake.key, handshake.message("client").as_bytes(), &proof).ok()?;
            Some((at, handshake))
        });
        let Some((at, handshake)) = proved else {
            self.failures.push_back(now);
            return Err(Refusal::Wrong);
        };
        self.open.remove(at);
        Ok(handshake)
    }
}

impl Handshake {
    pub fn server_proof(&self) -> String {
        hex::encode(self.sign("server"))
    }

    pub fn seal(&self, token: &[u8; 16]) -> String {
        let pad = self.sign("token");
        hex::encode(token.iter().zip(pad.as_ref()).map(|(byte, mask)| byte ^ mask).collect::<Vec<_>>())
    }

    fn sign(&self, label: &str) -> hmac::Tag {
        hmac::sign(&self.key, self.message(label).as_bytes())
    }

    fn message(&self, label: &str) -> String {
        format!("collie-pair-v1|{label}|{}", self.nonce)
    }
}

/// The address that a phone on the same network is most likely to reach.
pub(crate) fn own_address() -> Option<Ipv4Addr> {
    let interfaces = if_addrs::get_if_addrs().ok()?;
    likeliest(interfaces.iter().map(|interface| (interface.name.as_str(), interface.ip())))
}

fn likeliest<'a>(interfaces: impl Iterator<Item = (&'a str, IpAddr)>) -> Option<Ipv4Addr> {
    const VIRTUAL: [&str; 9] = ["docker", "br-", "bridge", "virbr", "veth", "vmnet", "tun", "utun", "wg"];
    let usable = interfaces.filter_map(|(name, address)| match address {
        IpAddr::V4(address) if !address.is_loopback() && !address.is_link_local() => Some((name, address)),
        _ => None,
    });
    let is_virtual = |name: &str| VIRTUAL.iter().any(|start| name.starts_with(start));
    usable.min_by_key(|(name, address)| (is_virtual(name), !address.is_private())).map(|(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
    const NONCE: &str = "00112233445566778899aabbccddeeff";
    const PROOF: &str = "a366e37c1f39aade348531a6c9dffc3ddf9fe5dfd50c550211f6266fd5c7cc5e";

    fn offered() -> (Ledger, Instant) {
        let (mut ledger, now) = (Ledger::default(), Instant::now());
        ledger.add(SECRET, now);
        (ledger, now)
    }

    #[test]
    fn the_published_vector_is_accepted_once() {
        let (mut ledger, now) = offered();
        assert!(ledger.redeem(NONCE, PROOF, now).is_ok());
        assert_eq!(ledger.redeem(NONCE, PROOF, now).err(), Some(Refusal::Wrong));
    }

    #[test]
    fn a_code_is_good_for_three_minutes() {
        for (seconds, is_good) in [(179, true), (180, false)] {
            let (mut ledger, now) = offered();
            assert_eq!(ledger.redeem(NONCE, PROOF, now + Duration::from_secs(seconds)).is_ok(), is_good);
        }
    }

    #[test]
    fn ten_failures_shut_out_even_the_right_proof_for_a_minute() {
        let (mut ledger, now) = offered();
        for proof in ["", "zz", "00", &PROOF[..62], &PROOF.replace('a', "b")].repeat(2) {
            assert_eq!(ledger.redeem(NONCE, proof, now).err(), Some(Refusal::Wrong));
        }
        let later = |seconds| now + Duration::from_secs(seconds);
        assert_eq!(ledger.redeem(NONCE, PROOF, later(59)).err(), Some(Refusal::TooManyTries));
        assert!(ledger.redeem(NONCE, PROOF, later(60)).is_ok());
    }

    #[test]
    fn a_short_nonce_is_refused_even_with_its_true_proof() {
        let (mut ledger, now) = offered();
        let short = Handshake { key: hmac::Key::new(hmac::HMAC_SHA256, &SECRET), nonce: NONCE[..15].into() };
        assert!(ledger.redeem(&short.nonce, &hex::encode(short.sign("client")), now).is_err());
    }

    #[test]
    fn the_home_network_is_preferred_to_a_container_bridge() {
        let interfaces = [("lo", [127, 0, 0, 1]), ("docker0", [172, 17, 0, 1]), ("wlan0", [192, 168, 1, 5])];
        let found = likeliest(interfaces.into_iter().map(|(name, address)| (name, address.into())));
        assert_eq!(found, Some(Ipv4Addr::new(192, 168, 1, 5)));
    }
}
