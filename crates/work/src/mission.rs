//! Starting a mission. Whatever would make it fail in the night is refused now, while its user is here.

use std::path::{Path, PathBuf};

use collie_hooks::Event;
use collie_host::settings;
use collie_protocol::Billing;
use collie_runtime::oversight::{StartingTree, model_of, probe_model};
use serde_json::json;

use crate::clock::{DAY, HOUR};
use crate::drive::own_folder;
use crate::error::{invalid, refuse};
use crate::record::{NewRecord, Record, new_id};
use crate::spec::{Authority, Folder, Frozen, Irreversible, Spec, checked_domains, checked_globs};
use crate::{Kind, Result, Work, WorkError};

const OVERNIGHT_PROVIDER: &str = "claude-agent-sdk";
const MAX_GOAL_BYTES: usize = 64 << 10;

/// What is not given takes its default. The model, and ceilings on cost and tokens, come from the settings.
#[derive(Debug, Clone, Default)]
pub struct Mission {
    pub goal: String,
    /// Judge the work against the workspace as it is now.
    pub code: bool,
    pub workspace: Option<PathBuf>,
    pub check: Option<String>,
    pub overnight: bool,
    pub no_paid_overage: bool,
    /// None is the setting `MISSION_AUTONOMY`.
    pub review: Option<bool>,
    pub domains: Vec<String>,
    pub repeatable: Vec<String>,
    pub actions_per_hour: Option<u32>,
    pub max_actions: Option<u32>,
    pub max_steps: Option<u32>,
}

impl Work {
    /// Saves the mission as queued, and gives its id.
    pub async fn start_mission(&self, mission: &Mission) -> Result<String> {
        self.host.settings.validate().map_err(collie_runtime::StartError::from)?;
        check_request(mission)?;
        let id = new_id(Kind::Mission)?;
        let (root, mut spec) = match mission.workspace.as_deref().or(mission.code.then_some(Path::new("."))) {
            Some(folder) => {
                self.host.locate(folder).map(|(root, cwd)| (root, Spec::least(cwd, Folder::Given)))?
            }
            None => (own_folder(self, &id), Spec::least(own_folder(self, &id), Folder::Empty)),
        };
        self.grant(mission, &mut spec)?;
        if let Err(refusal) = self.ready_and_save(mission, &id, &root, spec).await {
            if mission.code {
                let _ = self.release_baseline(&root, &id);
            }
            return Err(refusal);
        }
        self.announce_created(&id).await;
        Ok(id)
    }

    fn grant(&self, mission: &Mission, spec: &mut Spec) -> Result<()> {
        let is_set = |key, value| self.host.settings.text(key) == Some(value);
        let by_default =
            is_set(settings::MISSION_AUTONOMY, "review") || is_set(settings::MODE, "interactive");
        let reviews = mission.review.unwrap_or(by_default);
        spec.authority = Authority {
            read_only: false,
            shell: !mission.overnight,
            irreversible: if reviews { Irreversible::Confirm } else { Irreversible::Allow },
            tools: Vec::new(),
            repeatable: checked_globs(mission.repeatable.clone(), "--repeatable")?,
            domains: checked_domains(&mission.domains, "--domains")?,
            web: true,
            roots: None,
        };
        spec.check.clone_from(&mission.check);
        spec.limits = spec.limits.clone().with_ceilings_of(&self.host);
        let limits = &mut spec.limits;
        for (limit, given) in [
            (&mut limits.actions_per_hour, mission.actions_per_hour),
            (&mut limits.max_actions, mission.max_actions),
            (&mut limits.max_steps, mission.max_steps),
        ] {
            *limit = given.map_or(*limit, i64::from);
        }
        if mission.overnight {
            (limits.max_active_ms, limits.expires_ms) = (Some(12 * HOUR), Some(self.clock.now() + 7 * DAY));
        }
        Ok(())
    }

    async fn ready_and_save(&self, mission: &Mission, id: &str, root: &Path, mut spec: Spec) -> Result<()> {
        if mission.code {
            let starting = StartingTree::record(&self.host, &spec.cwd, id)?;
            if mission.overnight && !starting.complete {
                return refuse(
                    "the workspace is too large, or too unreadable, to record whole. Name a smaller one.",
                );
            }
            let has_check = if spec.check.is_some() { spec.names_a_check() } else { starting.has_check };
            if mission.overnight && !has_check {
                return refuse("no check was found in the workspace. Name one with --verify-command.");
            }
            spec.baseline = Some(starting.digest);
        }
        let route = if mission.overnight {
            let is_plan = self
                .host
                .settings
                .text(settings::PROVIDER)
                .is_some_and(|name| name.eq_ignore_ascii_case(OVERNIGHT_PROVIDER));
            if !is_plan {
                return refuse(format!(
                    "--overnight runs only on a subscription. Add --provider {OVERNIGHT_PROVIDER} and --model."
                ));
            }
            probe_model(&self.host, unmetered).await?
        } else {
            model_of(&self.host)?
        };
        if mission.no_paid_overage {
            unmetered(&route).map_err(WorkError::Refused)?;
        }
        if let Some(ceiling) = spec.limits.max_cost_usd.filter(|_| route.price.is_none()) {
            return invalid(
                "max_cost",
                format!(
                    "it may spend {ceiling}, but {} has no known price. Set PRICE_INPUT and PRICE_OUTPUT, or use --max-cost 0 with --max-total-tokens.",
                    route.id
                ),
            );
        }
        spec.model = Some(Frozen::new(route, &self.host, mission.no_paid_overage));
        let goal = self.host.secrets_in(&spec.cwd).redacted(mission.goal.trim()).into_owned();
        self.write_durably(|db| {
            db.insert(NewRecord {
                id,
                kind: Kind::Mission,
                root: id,
                goal: &goal,
                spec: &spec,
                workspace: root,
            })
        })
    }

    pub(crate) async fn announce_created(&self, id: &str) {
        let Ok(Record { kind, goal, root, .. }) = self.read(|db| db.record(id)) else { return };
        let fields = json!({"task_id": id, "task_kind": kind, "task_subject": goal, "mission_id": root});
        self.tell_hooks(id, Event::TaskCreated, fields).await;
    }

    /// Runs the hooks for an event that they cannot stop, in the folder of the work `id` if it has one.
    pub(crate) async fn tell_hooks(&self, id: &str, event: Event, fields: serde_json::Value) {
        let folder = self.read(|db| db.record(id)).map(|record| PathBuf::from(record.workspace));
        let folder =
            folder.ok().filter(|folder| folder.is_dir()).unwrap_or_else(|| self.host.paths.state.clone());
        let _ = collie_runtime::announce(&self.host, &folder, event, fields).await;
    }
}

fn check_request(mission: &Mission) -> Result<()> {
    check_goal(&mission.goal)?;
    let faults = [
        (
            mission.check.as_ref().is_some_and(|check| check.trim().is_empty()),
            "the check is empty. Give a command that exits 0 when all is well.",
        ),
        (
            mission.actions_per_hour == Some(0),
            "--actions-per-hour must be at least 1. For no actions, use --max-actions 0.",
        ),
        (mission.overnight && !mission.code, "--overnight is for code. Add --code."),
        (
            mission.overnight && mission.workspace.is_none(),
            "--overnight needs an existing workspace. Name it with --workspace.",
        ),
        (
            mission.overnight && !mission.no_paid_overage,
            "--overnight needs --no-paid-overage, which is your word that paid usage beyond the plan is off at the provider.",
        ),
    ];
    faults.into_iter().find(|(is_at_fault, _)| *is_at_fault).map_or(Ok(()), |(_, why)| refuse(why))
}

pub(crate) fn check_goal(goal: &str) -> Result<()> {
    match goal.trim().len() {
        0 => invalid("goal", "the goal is empty. Say what to do."),
        1..=MAX_GOAL_BYTES => Ok(()),
        _ => invalid("goal", "the goal is over 64 KiB. Put the long part in a file, and name that."),
    }
}

fn unmetered(route: &collie_protocol::ModelInfo) -> std::result::Result<(), String> {
    match route.billing {
        Billing::SubscriptionAllowance | Billing::Local => Ok(()),
        billing => Err(format!(
            "--no-paid-overage needs a subscription or a model on this computer, and {} would be billed as {billing}.",
            route.provider
        )),
    }
}
