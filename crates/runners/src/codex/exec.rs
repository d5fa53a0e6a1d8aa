//! `codex exec --json`: the prompt in, events out, and no way to answer back.

use std::io::{self, Write};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use collie_protocol::{Block, Halt, Image, Message};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::items::{Items, usage};
use super::rollout::Rollout;
use crate::Admitted;
use crate::kind::Vendor;
use crate::pipe::{Fields, Invocation};
use crate::turn::Turn;
use crate::worker::{Dialect, External, Flow};

#[derive(Default)]
pub(crate) struct Exec {
    items: Items,
    images: Vec<NamedTempFile>,
    rollout: Option<Rollout>,
    /// A tool has answered since usage was last counted, so another request follows.
    goes_on: bool,
}

#[async_trait]
impl Dialect for Exec {
    fn invocation(&mut self, external: &External, prompt: &Message) -> io::Result<Invocation> {
        let External { worker, setup, memory, .. } = external;
        let command = [
            "exec",
            "--json",
            "--skip-git-repo-check",
            "--ignore-user-config",
            "--ignore-rules",
            "--strict-config",
        ];
        let mut invocation = super::invocation(worker, setup, &command);
        invocation.option("resume", memory.thread_id()).args(["-"]);
        for block in &prompt.blocks {
            if let Block::Image(image) = block {
                let file = spool(image, worker)?;
                invocation.option("--image", Some(file.path()));
                self.images.push(file);
            }
        }
        Ok(invocation)
    }

    async fn begin(&mut self, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt> {
        self.rollout = rollout(turn, usize::MAX);
        let earlier = self.rollout.iter_mut().flatten().filter_map(|record| total(&record)).last();
        earlier.map_or(Ok(()), |total| turn.count_from(total))?;
        turn.pipe.send_text(prompt.text());
        turn.pipe.close_input();
        Ok(())
    }

    async fn hear(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt> {
        match frame["type"].text() {
            "thread.started" => turn.set_thread(frame["thread_id"].text())?,
            "item.started" => self.items.started(turn, &frame["item"])?,
            "item.completed" => self.items.completed(turn, &frame["item"])?,
            "error" => {
                turn.notice(frame["message"].text());
                turn.complaint = Some(frame["message"].text().into());
            }
            "turn.failed" => return Err(turn.failed(frame["error"]["message"].text())),
            "turn.completed" => {
                let within_budget = self.look(turn);
                // Whatever the record gains from here on is in this total.
                self.rollout = None;
                turn.begin_stopping();
                turn.spend_up_to(usage(&frame["usage"]))?;
                return within_budget.map(|()| Flow::Finished);
            }
            "turn.started" | "item.updated" => {}
            other => turn.skip_unknown(other),
        }
        Ok(Flow::Working)
    }

    fn look(&mut self, turn: &mut Turn<'_>) -> Result<(), Halt> {
        if self.rollout.is_none() {
            // A new thread is from today, or from a moment before midnight.
            self.rollout = rollout(turn, 2);
        }
        self.catch_up(turn)
    }

    fn settle(&mut self, turn: &mut Turn<'_>) {
        let _ = self.catch_up(turn);
    }
}

impl Exec {
    /// Counts everything that has been recorded, even past a limit.
    fn catch_up(&mut self, turn: &mut Turn<'_>) -> Result<(), Halt> {
        let mut standing = Ok(());
        for record in self.rollout.iter_mut().flatten() {
            if record["type"] == "turn_context" {
                standing = standing.and(turn.set_model(record["payload"]["model"].text()));
            }
            self.goes_on |= record["payload"]["type"].text().ends_with("call_output");
            if let Some(total) = total(&record) {
                turn.spend_up_to(total)?;
                if std::mem::take(&mut self.goes_on) {
                    standing = standing.and_then(|()| turn.admit());
                }
            }
        }
        standing
    }
}

fn rollout(turn: &Turn<'_>, days: usize) -> Option<Rollout> {
    Rollout::find(&turn.worker.machine.folder_of(Vendor::Codex), turn.thread()?, days)
}

fn total(record: &Value) -> Option<collie_protocol::Usage> {
    record.pointer("/payload/info/total_token_usage").map(usage)
}

fn spool(image: &Image, worker: &Admitted) -> io::Result<NamedTempFile> {
    let suffix = image.media_type.replace("image/", ".");
    let mut file = NamedTempFile::with_suffix_in(suffix, &worker.machine.paths.temp)?;
    file.write_all(&BASE64_STANDARD.decode(&image.base64).map_err(io::Error::other)?)?;
    Ok(file)
}
