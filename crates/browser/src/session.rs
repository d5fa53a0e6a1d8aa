//! One run's hold on a browser: the user's if it is connected, and otherwise a fresh one.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use collie_host::{Environment, Paths};
use collie_sandbox::Hidden;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::bridge::workbench_ports;
use crate::fresh::Fresh;
use crate::kept::{KeptBrowser, Left};
use crate::preview::Preview;
use crate::{Client, CommandError, Fence, Token};

/// Long enough for a slow page, and then for the user to answer a question about its site.
const COMMAND_TIMEOUT_S: u64 = 120;
const SCRIPT_TIMEOUT_S: u64 = 600;
const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);

/// Which browser a run drives.
#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    Users,
    Fresh,
    /// The user's own whenever it is connected.
    Either,
}

pub struct Setup {
    pub paths: Paths,
    /// For a fresh browser, so it must hold no keys.
    pub environment: Environment,
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// Never served or uploaded.
    pub hidden: Hidden,
    pub program: Option<String>,
    pub fence: Fence,
    pub has_network: bool,
    pub which: Which,
    /// The bridge's.
    pub port: u16,
    /// In lower case, with no final dot. Empty allows any.
    pub domains: Vec<String>,
    pub allow_private: bool,
    /// Where a chat keeps its fresh browser between turns.
    pub kept: Option<Arc<KeptBrowser>>,
}

pub(crate) struct Session {
    pub setup: Setup,
    space: OnceLock<String>,
    link: tokio::sync::Mutex<Option<Link>>,
    preview: OnceCell<Arc<Preview>>,
    /// What the model should be told about the browser, with the next result.
    pub news: Mutex<Option<String>>,
}

pub(crate) struct Link {
    client: Client,
    /// The open request that keeps the space, and ends if the bridge does.
    lease: collie_net::Response,
    /// None for the user's own browser.
    fresh: Option<Fresh>,
}

impl Session {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            space: OnceLock::new(),
            link: Default::default(),
            preview: OnceCell::new(),
            news: Mutex::default(),
        }
    }

    /// Takes over the fresh browser that the last turn of `session` left, if the settings still allow it.
    pub fn begin(&self, session: &str) {
        self.space.get_or_init(|| session.into());
        let kept = self.setup.kept.as_ref().filter(|_| self.setup.which != Which::Users);
        if let Ok(mut link) = self.link.try_lock()
            && let Some(left) = kept.and_then(|kept| kept.take(session, &self.setup.root))
        {
            *link = Some(left.link);
            left.preview.into_iter().for_each(|preview| drop(self.preview.set(preview)));
        }
    }

    pub async fn is_fresh(&self) -> bool {
        self.link.lock().await.as_ref().is_some_and(|link| link.fresh.is_some())
    }

    fn space(&self) -> &str {
        self.space.get().map_or("default", String::as_str)
    }

    /// `command` has an `action`, and may have `arguments`, `plan` and `approved`.
    pub async fn send(&self, mut command: Value) -> Result<Value, CommandError> {
        let Setup { paths, domains, allow_private, .. } = &self.setup;
        command["timeout"] =
            if command["action"] == "script" { SCRIPT_TIMEOUT_S } else { COMMAND_TIMEOUT_S }.into();
        command["space"] = self.space().into();
        command["limits"] = json!({
            "domains": domains,
            "allow_private": allow_private,
            "closed_ports": workbench_ports(&paths.state),
            "own_host": self.preview.get().map(|preview| &preview.host),
        });
        let mut link = self.link.lock().await;
        if let Some(Link { fresh: Some(fresh), .. }) = link.as_mut()
            && fresh.has_exited().await
        {
            *link = None;
        }
        // Whatever has the port now has to show again that it is the bridge, before it gets the token.
        if let Some(Link { fresh: None, lease, .. }) = link.as_mut()
            && has_ended(lease).await
        {
            *link = Some(self.users_browser().await?);
        }
        let link = match &mut *link {
            Some(link) => link,
            none => none.insert(self.connect().await?),
        };
        link.client.enqueue(&command).await.map_err(|error| match error {
            CommandError::Failed(cause) => self.fenced_if_quoting(cause).into(),
            unanswered => unanswered,
        })
    }

    /// The extension's errors and notes put whatever a page wrote, such as a control's name, in quotes.
    pub fn fenced_if_quoting(&self, words: String) -> String {
        if words.contains('"') { (self.setup.fence)(&words) } else { words }
    }

    async fn connect(&self) -> Result<Link, String> {
        let is_set_up = || Token::saved(&self.setup.paths).map_or(true, |token| token.is_some());
        let absence = match self.setup.which {
            Which::Users => return self.users_browser().await,
            Which::Either if is_set_up() => match self.users_browser().await {
                Ok(link) => return Ok(link),
                Err(absence) => format!(" The user's own cannot be had: {absence}"),
            },
            _ => String::new(),
        };
        let (fresh, client) = Fresh::start(&self.setup).await.map_err(|cause| cause + &absence)?;
        *self.news.lock() = Some(format!("This is a fresh headless browser, signed in to nothing.{absence}"));
        Ok(Link { lease: client.hold(self.space()).await?, client, fresh: Some(fresh) })
    }

    async fn users_browser(&self) -> Result<Link, String> {
        let token = Token::saved(&self.setup.paths).map_err(|cause| cause.to_string())?;
        let token =
            token.ok_or("the browser bridge has never been run. `collie browser-bridge` starts it.")?;
        let client = Client::new(self.setup.port, token)?;
        let health = client.health().await?;
        health.absence.map_or(Ok(()), Err)?;
        if let Some(version) = health.extension_version.filter(|version| *version != health.expected_version)
        {
            *self.news.lock() = Some(format!(
                "The extension is version {version:?}, and Collie expects {}. The user should reload it.",
                health.expected_version
            ));
        }
        Ok(Link { lease: client.hold(self.space()).await?, client, fresh: None })
    }

    /// Where the workspace's files are served, from now on.
    pub async fn preview_origin(&self) -> Result<String, String> {
        let start = async || Preview::start(&self.setup.root, &self.setup.hidden).await.map(Arc::new);
        let preview = self.preview.get_or_try_init(start).await;
        preview
            .map(|preview| format!("http://{}", preview.host))
            .map_err(|cause| format!("cannot serve the workspace: {cause}."))
    }

    pub fn is_preview(&self, origin: &str) -> bool {
        self.preview.get().is_some_and(|preview| origin.strip_prefix("http://") == Some(&preview.host))
    }

    pub async fn release(&self) {
        let Some(mut link) = self.link.lock().await.take() else { return };
        match (link.fresh.is_some(), &self.setup.kept) {
            (true, Some(kept)) => {
                let (session, root) = (self.space().into(), self.setup.root.clone());
                kept.replace(Some(Left { session, root, link, preview: self.preview.get().cloned() })).await;
            }
            (true, None) => link.end().await,
            // Dropping the lease would do it too, but perhaps after the chat's next turn has begun.
            (false, _) => {
                let release = json!({"action": "release", "space": self.space()});
                if !has_ended(&mut link.lease).await {
                    let _ = tokio::time::timeout(RELEASE_TIMEOUT, link.client.enqueue(&release)).await;
                }
            }
        }
    }
}

impl Link {
    pub async fn end(self) {
        if let Some(fresh) = self.fresh {
            fresh.end().await;
        }
    }
}

async fn has_ended(lease: &mut collie_net::Response) -> bool {
    let drained = async { while let Ok(Some(_)) = lease.chunk().await {} };
    tokio::time::timeout(Duration::from_millis(1), drained).await.is_ok()
}
