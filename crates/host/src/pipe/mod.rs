//! Collie's ends of a child's pipes, for async code.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(windows)]
pub use system::share;
pub use system::{Receiver, Sender, receiver, sender};
use tokio::io::AsyncReadExt;

/// Reads until the pipe closes, so that its writer never has to wait, and gives at most the last `count` bytes.
pub async fn last_bytes(mut pipe: Receiver, count: usize) -> Vec<u8> {
    let mut kept = Vec::with_capacity(count + (16 << 10));
    while let Ok(1..) = pipe.read_buf(&mut kept).await {
        kept.drain(..kept.len().saturating_sub(count));
    }
    kept
}
