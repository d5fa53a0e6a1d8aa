//! The clipboard's text.

use arboard::{Clipboard, Error};

use crate::fault::{Fault, Result};

/// Opened on first use and then kept, since on X11 whoever set the text has to stay to hand it out.
#[derive(Default)]
pub(crate) struct Kept(Option<Clipboard>);

impl Kept {
    pub fn open(&mut self) -> Result<&mut Clipboard> {
        let clipboard = self.0.take().map_or_else(Clipboard::new, Ok)?;
        Ok(self.0.insert(clipboard))
    }
}

pub(crate) fn get(clipboard: &mut Clipboard) -> Result<String> {
    match clipboard.get_text() {
        Err(Error::ContentNotAvailable) => Ok(String::new()),
        other => Ok(other?),
    }
}

impl From<Error> for Fault {
    fn from(cause: Error) -> Self {
        Self::Failed(format!("cannot use the clipboard: {cause}"))
    }
}
