//! macOS gives other programs no public way to its media controls, so there the widget never shows.

use collie_host::Environment;

use super::{Control, Playing};

#[derive(Default)]
pub(super) struct Players {}

impl Players {
    pub async fn playing(&self, _: &Environment) -> Option<Playing> {
        None
    }

    pub async fn control(&self, _: &Environment, _: Control) -> Result<(), String> {
        Err("this system has no media controls that Collie can use".into())
    }
}
