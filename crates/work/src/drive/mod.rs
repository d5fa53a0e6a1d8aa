//! Takes one piece of work through one run, from its claim to its next state.

mod ending;
mod folder;
mod gatekeeper;
mod specialists;
mod tools;
mod warden;

use std::sync::Arc;

use collie_protocol::{CancellationToken, Event};
use collie_runtime::{SessionChoice, StartError, Surface, Task};
use collie_store::StoreError::SessionInUse;

pub(crate) use self::folder::own_folder;
use self::warden::Warden;
use crate::clock::SECOND;
use crate::item::Item;
use crate::lease::why_not;
use crate::spec::Spec;
use crate::store::text;
use crate::{Kind, Lease, Result, State, Work, WorkError};

/// Whoever started a driver.
#[derive(Clone)]
pub struct Watcher {
    pub on_event: Arc<dyn Fn(&Event) + Send + Sync>,
    /// Stops the driver. The work goes back to the queue.
    pub stop: CancellationToken,
}

impl Default for Watcher {
    fn default() -> Self {
        Self { on_event: Arc::new(|_| {}), stop: CancellationToken::new() }
    }
}

impl Work {
    /// Drives `id` and its specialists until none of them can go on. Fails if it could not drive any.
    pub async fn run(&self, id: &str, watcher: &Watcher) -> Result<()> {
        self.sweep()?;
        let id = self.read(|db| db.item(id))?.id;
        let mut lease = self.claim(&self.next_ready(&id)?.unwrap_or_else(|| id.clone()))?;
        loop {
            self.drive(lease, watcher).await?;
            let Some(next) = self.next_ready(&id)?.filter(|_| !watcher.stop.is_cancelled()) else {
                return Ok(());
            };
            lease = match self.claim(&next) {
                Err(WorkError::Refused(_)) => return Ok(()),
                claimed => claimed?,
            };
        }
    }

    fn next_ready(&self, id: &str) -> Result<Option<String>> {
        self.read(|db| {
            for item in std::iter::once(db.item(id)?).chain(db.specialists(id)?) {
                if why_not(db, &item)?.is_none() {
                    return Ok(Some(item.id));
                }
            }
            Ok(None)
        })
    }

    /// One run under `lease`.
    pub async fn drive(&self, lease: Lease, watcher: &Watcher) -> Result<()> {
        let item = self.read(|db| lease.check(db))?;
        let warden =
            Arc::new(Warden::new(self, lease, &item, item.spec()?.clone(), watcher.stop.child_token()));
        let ended = tokio::select! {
            ended = self.attend(&warden, &item, watcher) => ended,
            never = warden.keep_lease() => match never {},
        };
        // Its tools refer to it, and would keep the lease for ever.
        *warden.seen() = Default::default();
        match ended {
            Ok(()) | Err(WorkError::LeaseLost) => {}
            Err(
                WorkError::Journal(SessionInUse(_)) | WorkError::Start(StartError::Journal(SessionInUse(_))),
            ) => warden.step(|db, item| {
                db.wait(&item.id, db.now + 30 * SECOND, "Another Collie still has its session open.")?;
                db.settle(&item.id)
            })?,
            Err(error) => {
                warden.step(|db, item| ending::give_up(db, item, &format!("It could not run: {error}")))?
            }
        }
        self.tidy(&item.id)
    }

    async fn attend(&self, warden: &Arc<Warden>, item: &Item, watcher: &Watcher) -> Result<()> {
        if let Some(doubt) = self.examine(item)? {
            return warden.step(|db, item| db.enter(item, State::RecoveryRequired, &doubt));
        }
        warden.step(|db, item| db.expire_actions(&item.id))?;
        if self.do_without_a_run(warden.spec(), &warden.lease)? || warden.step(ending::stop_early)? {
            return Ok(());
        }
        let (work, prepared) = (self.clone(), item.clone());
        let first_tree = tokio::task::spawn_blocking(move || work.prepare(&prepared))
            .await
            .map_err(std::io::Error::other)??;
        if first_tree.is_some() {
            let spec = Spec { baseline: first_tree, needs_no_change: true, ..warden.spec().clone() };
            warden.step(|db, item| {
                db.run("UPDATE items SET spec = ?2 WHERE id = ?1", [&item.id, &serde_json::to_string(&spec)?])
            })?;
        }

        let spec = warden.spec();
        let (mut host, config) = (self.host.clone(), spec.config(&self.host)?);
        if spec.call.is_some() {
            host.provider = Some(Arc::new(crate::job::NoModel::default()));
        }
        let messages = warden.step(|db, item| {
            db.rows("SELECT id, text FROM messages WHERE item = ?1 ORDER BY id", [&item.id], |row| {
                Ok((row.get(0)?, text(row, "text")?))
            })
        })?;
        warden.brief(
            messages.last().map_or(0, |(id, _): &(i64, String)| *id),
            tools::offered(warden, item.kind),
        )?;
        let task = task(item, spec, messages.into_iter().map(|(_, text)| text));
        let surface = Surface {
            on_event: watcher.on_event.clone(),
            cancel: warden.cancel.clone(),
            overseer: Some(warden.clone()),
            ..Surface::new(|_| {})
        };
        let finished = collie_runtime::run(&host, &config, &task, surface).await?;
        self.conclude(warden, finished.receipt).await
    }
}

/// What others wrote goes in as input, where `@path` attaches nothing.
fn task(item: &Item, spec: &Spec, messages: impl Iterator<Item = String>) -> Task {
    let opening = if item.steps == 0 {
        item.goal.clone()
    } else {
        "Go on towards the goal from where you stopped.".into()
    };
    Task {
        input: Some(std::iter::once(opening).chain(messages).collect::<Vec<_>>().join("\n\n")),
        cwd: Some(spec.cwd.clone()),
        check: spec.check.clone(),
        session: item.session.clone().map_or(SessionChoice::New, SessionChoice::Id),
        goal: (item.kind != Kind::Automation).then(|| item.goal.clone()),
        ..Task::default()
    }
}
