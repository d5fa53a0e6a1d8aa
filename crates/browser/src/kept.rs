//! A chat's fresh browser between its turns, with its tabs and its logins.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::Kept;
use parking_lot::Mutex;

use crate::preview::Preview;
use crate::session::Link;

#[derive(Default)]
pub struct KeptBrowser(Mutex<Option<Left>>);

/// What one turn leaves for the next.
pub(crate) struct Left {
    pub session: String,
    pub root: PathBuf,
    pub link: Link,
    /// A tab may be on one of the workspace's own pages.
    pub preview: Option<Arc<Preview>>,
}

impl KeptBrowser {
    pub(crate) fn take(&self, session: &str, root: &Path) -> Option<Left> {
        self.0.lock().take_if(|left| left.session == session && left.root == root)
    }

    /// Ends the browser that was kept until now.
    pub(crate) async fn replace(&self, left: Option<Left>) {
        let earlier = std::mem::replace(&mut *self.0.lock(), left);
        if let Some(earlier) = earlier {
            earlier.link.end().await;
        }
    }
}

#[async_trait]
impl Kept for KeptBrowser {
    async fn end(&self) {
        self.replace(None).await;
    }
}
