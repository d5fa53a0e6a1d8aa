//! Ids and tokens that nobody can guess.

/// That many bytes from the system's generator, as twice as many hexadecimal digits.
pub fn random_hex(bytes: usize) -> std::io::Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(std::io::Error::other)?;
    Ok(hex::encode(random))
}
