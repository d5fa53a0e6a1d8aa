#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod cases;
mod limits;
