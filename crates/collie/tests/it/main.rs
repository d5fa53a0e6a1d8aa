//! Tests of the real binary, each in a throw-away home against a scripted model on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout)]

mod browser;
mod budget;
mod chat;
mod chat_screen;
mod codemap;
mod conduct;
mod config;
mod corpus;
mod extensions;
mod gate;
mod keyring;
mod layers;
mod r#loop;
mod memory;
mod morning;
mod pack;
mod published;
mod reference;
mod repl;
mod run;
mod safety;
mod sessions;
mod setup;
mod support;
mod unattended;
mod undo;
mod update;
mod verify;
mod web;
mod workers;
