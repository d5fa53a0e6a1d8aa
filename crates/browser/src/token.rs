//! The secret that the bridge, the extension and Collie's runs share.

use std::path::PathBuf;
use std::{fs, io};

use collie_host::{FileError, Paths};
use ring::hmac;

#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub(crate) fn random() -> io::Result<Self> {
        collie_host::random_hex(24).map(Self)
    }

    /// None if no bridge has ever been set up here.
    pub fn saved(paths: &Paths) -> Result<Option<Self>, FileError> {
        let path = file(paths);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| FileError::new(&path, error))?,
        };
        match text.trim() {
            token if token.len() >= 16 && token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Some(Self(token.into())))
            }
            _ => Err(FileError::new(&path, "this is not a token. Delete the file, and a new one is made")),
        }
    }

    pub fn saved_or_new(paths: &Paths) -> Result<Self, FileError> {
        if let Some(token) = Self::saved(paths)? {
            return Ok(token);
        }
        let path = file(paths);
        let create = || -> io::Result<()> {
            collie_host::create_private_dir(&paths.state)?;
            let staged = tempfile::Builder::new().make_in(&paths.state, collie_host::disk::create_private)?;
            fs::write(&staged, Self::random()?.0)?;
            staged.as_file().sync_all()?;
            // Of two processes that start together, the first to get here decides.
            match staged.persist_noclobber(&path) {
                Err(refusal) if refusal.error.kind() != io::ErrorKind::AlreadyExists => Err(refusal.error),
                _ => Ok(()),
            }
        };
        create().map_err(|error| FileError::new(&path, error))?;
        Self::saved(paths)?.ok_or_else(|| FileError::new(&path, "the file was deleted as it was made"))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Takes the same time however much of `given` is right.
    pub(crate) fn is(&self, given: &str) -> bool {
        hmac::verify(&self.key(), given.as_bytes(), hmac::sign(&self.key(), self.0.as_bytes()).as_ref())
            .is_ok()
    }

    /// Shows that the listener on `port` has the token, without giving it away.
    pub(crate) fn proof(&self, port: u16, challenge: &str) -> String {
        hex::encode(hmac::sign(&self.key(), format!("collie-bridge-v1|{port}|{challenge}").as_bytes()))
    }

    fn key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes())
    }
}

fn file(paths: &Paths) -> PathBuf {
    paths.state.join("bridge-token")
}
