//! Jobs: one use of one capability. A job's leash is the JSON that says what it may do and spend.

use async_trait::async_trait;
use collie_protocol::text::count;
use collie_protocol::{
    Billing, Delta, ErrorClass, ModelInfo, Money, Price, Provider, ProviderError, Reply, Request,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::clock::{SECOND, stamp};
use crate::drive::own_folder;
use crate::error::refuse;
use crate::mission::check_goal;
use crate::record::{NewRecord, new_id};
use crate::spec::{Folder, Irreversible, Spec, checked_domains, checked_globs, matches_any};
use crate::state::Event;
use crate::{Kind, Lease, Result, Work, WorkError};

const BUILT_IN: &str = "note.append, note.list, reminder.set, research.web, web.summarize";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Leash {
    may: Vec<String>,
    expires: Option<Value>,
    spend_max_usd: Option<f64>,
    irreversible: Option<Irreversible>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Note {
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reminder {
    text: String,
    at: Option<Value>,
    in_s: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Research {
    query: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Summary {
    url: String,
}

/// Whether the user named a tool of an MCP server, the browser or the desktop, and not a built-in capability.
fn names_a_tool(capability: &str) -> bool {
    ["mcp", "browser", "desktop", "screenshot"].contains(&capability.split('_').next().unwrap_or_default())
}

fn parse<T: DeserializeOwned>(what: &str, value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|error| WorkError::Refused(format!("{what}: {error}.")))
}

/// Seconds since 1970, or a time with its offset. One without an offset could be any of a day's worth of moments.
pub(crate) fn moment(value: &Value, what: &str) -> Result<i64> {
    let seconds =
        collie_host::json_number(value).and_then(|seconds| jiff::Timestamp::from_second(seconds as i64).ok());
    match seconds.or_else(|| value.as_str()?.trim().parse().ok()) {
        Some(moment) => Ok(moment.as_millisecond()),
        None => refuse(format!(
            "{what} must be a time with its offset, such as 2027-03-01T09:00:00+01:00, not {value}."
        )),
    }
}

impl Work {
    /// Saves a job that uses `capability`: a built-in one, or one call of an MCP or browser tool.
    pub fn start_job(
        &self,
        capability: &str,
        args: &Value,
        goal: Option<&str>,
        leash: &Value,
    ) -> Result<String> {
        let (id, mut spec, may) = self.spec_from_leash(leash)?;
        if !may.is_empty() && !matches_any(&may, capability) {
            return refuse(format!("the leash's `may` does not allow {capability}."));
        }
        let mut wake_ms = None;
        let (task, tools) = match capability {
            "note.append" => (format!("Note: {}", parse::<Note>(capability, args)?.text), None),
            "note.list" => ("List the notes.".into(), None),
            "reminder.set" => {
                let reminder: Reminder = parse(capability, args)?;
                wake_ms = Some(match (&reminder.at, reminder.in_s) {
                    (Some(at), None) => moment(at, "`at`")?,
                    (None, Some(seconds)) => self.clock.now() + i64::from(seconds) * SECOND,
                    _ => return refuse("reminder.set takes one of `at` and `in_s`."),
                });
                (format!("Remind: {}", reminder.text), None)
            }
            "research.web" => {
                let query = parse::<Research>(capability, args)?.query;
                (format!("Research this on the web, and answer with your sources: {query}"), Some("web_*"))
            }
            "web.summarize" => {
                let url = collie_net::Url::parse(&parse::<Summary>(capability, args)?.url).ok();
                let Some((url, host)) = url.as_ref().and_then(|url| Some((url, url.host_str()?))) else {
                    return refuse("web.summarize takes a full address, such as https://example.com/page.");
                };
                spec.authority.domains = checked_domains(&[host.into(), format!("*.{host}")], "`url`")
                    .unwrap_or(vec![host.into()]);
                (format!("Read {url} with web_fetch, and summarise it."), Some("web_fetch"))
            }
            tool if names_a_tool(tool) && args.is_object() => {
                spec.authority.read_only = false;
                spec.authority.tools = vec![vec![globset::escape(tool)]];
                (format!("{tool} {args}"), None)
            }
            tool if names_a_tool(tool) => return refuse("a tool's arguments must be one JSON object."),
            _ => {
                return refuse(format!(
                    "there is no capability `{capability}`. Use {BUILT_IN}, or mcp__SERVER__TOOL."
                ));
            }
        };
        let goal = match tools {
            Some(tools) => {
                spec.authority.tools = vec![vec![tools.into()]];
                goal.map_or_else(|| task.clone(), |goal| format!("{goal}\n{task}"))
            }
            None => {
                spec.call = Some((capability.into(), args.clone()));
                spec.notify.retain(|occasion| occasion != "success" || names_a_tool(capability));
                goal.map_or(task, str::to_owned)
            }
        };
        self.save_job(&id, &goal, &spec, wake_ms)
    }

    /// Saves a job that a model works out, with the tools that the leash's `may` names and no others.
    pub fn ask_job(&self, goal: &str, leash: &Value) -> Result<String> {
        let (id, mut spec, may) = self.spec_from_leash(leash)?;
        (spec.authority.read_only, spec.authority.shell) = (may.is_empty(), !may.is_empty());
        spec.authority.tools = vec![may];
        self.save_job(&id, goal, &spec, None)
    }

    fn spec_from_leash(&self, leash: &Value) -> Result<(String, Spec, Vec<String>)> {
        let leash: Leash = if leash.is_null() { Leash::default() } else { parse("the leash", leash)? };
        let id = new_id(Kind::Job)?;
        let mut spec = Spec::least(own_folder(self, &id), Folder::Empty);
        spec.limits = spec.limits.with_ceilings_of(&self.host);
        spec.limits.max_steps = 50;
        spec.limits.expires_ms =
            leash.expires.map(|expires| moment(&expires, "the leash's `expires`")).transpose()?;
        match leash.spend_max_usd {
            Some(dollars) if dollars <= 0.0 => return refuse("the leash's `spend_max_usd` must be above 0."),
            dollars => spec.limits.max_cost_usd = dollars.map(Money::from).or(spec.limits.max_cost_usd),
        }
        spec.authority.irreversible = leash.irreversible.unwrap_or(Irreversible::Confirm);
        Ok((id, spec, checked_globs(leash.may, "the leash's `may`")?))
    }

    fn save_job(&self, id: &str, goal: &str, spec: &Spec, wake_ms: Option<i64>) -> Result<String> {
        check_goal(goal)?;
        let goal = &self.host.secrets_in(&spec.cwd).redacted(goal);
        self.write_durably(|db| {
            db.insert(NewRecord { id, kind: Kind::Job, root: id, goal, spec, workspace: &spec.cwd })?;
            if let Some(wake_ms) = wake_ms {
                db.wait(id, wake_ms, &format!("It is set for {}.", stamp(wake_ms)))?;
                db.go_on(id, Event::Schedule)?;
            }
            Ok(id.into())
        })
    }

    /// Does a job whose whole effect is in this database, and says whether it was one.
    pub(crate) fn do_without_a_run(&self, spec: &Spec, lease: &Lease) -> Result<bool> {
        let Some((capability, args)) = spec.call.as_ref().filter(|(name, _)| !names_a_tool(name)) else {
            return Ok(false);
        };
        if let Some(end) = spec.limits.expires_ms.filter(|end| self.clock.now() >= *end) {
            let why = format!("Its leash ended at {}.", stamp(end));
            return self.write(|db| db.apply(&lease.check(db)?, Event::Fail, &why)).map(|()| true);
        }
        let words = args["text"].as_str().unwrap_or_default();
        match capability.as_str() {
            "note.append" => {
                self.write_durably(|db| db.add_note(&lease.check(db)?.id, words))?;
                let stored = Self::open(&self.host)?.read(|db| db.notes(Some(&lease.id)))?;
                let (event, reason) = if stored.first().is_some_and(|(_, text)| text == words) {
                    (Event::Verify, "The note was read back from a second connection.")
                } else {
                    (Event::Fail, "The note that was read back is not the one that was written.")
                };
                self.write(|db| db.apply(&lease.check(db)?, event, reason))
            }
            "note.list" => self.write(|db| {
                let notes: Vec<_> =
                    db.notes(None)?.iter().map(|(at, text)| format!("{}  {text}", stamp(*at))).collect();
                db.update(&lease.id, |record| record.answer = notes.join("\n"))?;
                db.apply(&lease.check(db)?, Event::Finish, &format!("{}.", count(notes.len(), "note")))
            }),
            "reminder.set" => self.write(|db| {
                db.post(&lease.id, "Collie: reminder", words)?;
                db.apply(&lease.check(db)?, Event::Finish, "The reminder is in the outbox.")
            }),
            _ => refuse(format!("there is no capability {}.", json!(capability))),
        }
        .map(|()| true)
    }
}

/// A job that is one call needs a run, for its policy and journal, and must not need a model.
pub(crate) struct NoModel(ModelInfo);

impl Default for NoModel {
    fn default() -> Self {
        Self(ModelInfo {
            provider: "none".into(),
            id: "none".into(),
            label: "no model".into(),
            context_tokens: 1_000_000,
            max_output_tokens: 0,
            price: Some(Price::default()),
            billing: Billing::Local,
        })
    }
}

#[async_trait]
impl Provider for NoModel {
    fn model(&self) -> &ModelInfo {
        &self.0
    }

    async fn complete(
        &self,
        _request: Request<'_>,
        _on_delta: &(dyn for<'d> Fn(Delta<'d>) + Send + Sync),
    ) -> std::result::Result<Reply, ProviderError> {
        Err(ProviderError::new(ErrorClass::Fatal, "this job has no model."))
    }
}
