//! An anonymous pipe cannot be waited on, so each is read by a thread. The runtime's own would not do: it waits
//! for those when it shuts down.

use std::io::{self, Cursor, PipeReader, PipeWriter, Read};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
pub use tokio::process::ChildStdin as Sender;
use tokio::sync::mpsc;
use windows::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

use crate::win32::{failure, handle};

#[derive(Debug)]
pub struct Receiver {
    chunks: mpsc::Receiver<Vec<u8>>,
    unread: Cursor<Vec<u8>>,
}

impl AsyncRead for Receiver {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = Cursor::new(ready!(self.chunks.poll_recv(context)).unwrap_or_default());
        }
        Pin::new(&mut self.unread).poll_read(context, into)
    }
}

pub fn receiver(mut reader: PipeReader) -> io::Result<Receiver> {
    let (sender, chunks) = mpsc::channel(1);
    std::thread::Builder::new().name("pipe".into()).spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = reader.read(&mut buffer)
            && sender.blocking_send(buffer[..length].to_vec()).is_ok()
        {}
    })?;
    Ok(Receiver { chunks, unread: Cursor::default() })
}

pub fn sender(writer: PipeWriter) -> io::Result<Sender> {
    Sender::from_std(OwnedHandle::from(writer).into())
}

/// Leaves `end` open in the programs that are started until it is dropped, and gives the number it has there.
#[allow(unsafe_code)]
pub fn share(end: &impl AsRawHandle) -> io::Result<usize> {
    // SAFETY: the handle is open.
    unsafe { SetHandleInformation(handle(end), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT) }
        .map_err(failure)?;
    Ok(end.as_raw_handle().addr())
}
