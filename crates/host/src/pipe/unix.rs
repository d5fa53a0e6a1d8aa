use std::io::{self, PipeReader, PipeWriter};

pub use tokio::net::unix::pipe::{Receiver, Sender};

pub fn receiver(reader: PipeReader) -> io::Result<Receiver> {
    Receiver::from_owned_fd(reader.into())
}

pub fn sender(writer: PipeWriter) -> io::Result<Sender> {
    Sender::from_owned_fd(writer.into())
}
