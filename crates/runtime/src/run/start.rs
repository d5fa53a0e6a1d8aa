//! Assembles a run. Whatever can be refused is refused here, before any request is made.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use collie_gate::Checks;
use collie_host::{Processes, Shell};
use collie_protocol::text::one_line;
use collie_protocol::{Capability, Confinement, Event, EventKind, Mode, Receipt, Stop, Verdict};
use collie_store::{Journal, SessionInfo};
use parking_lot::Mutex;

use super::Run;
use super::approval::Approval;
use super::baseline::{Baseline, UnacceptedWork};
use super::briefing::Briefing;
use super::buffers::Buffers;
use super::control::Controller;
use super::hooks::Hooks;
use super::log::Log;
use super::notes::Notes;
use super::rounds::RoundPlanner;
use super::separation::Separator;
use super::situation::Situation;
use super::verify_tool::Verify;
use crate::budget::{Meter, Spending};
use crate::code::CodeSearch;
use crate::context::RunContext;
use crate::extensions::Extensions;
use crate::persona::Persona;
use crate::workers::{ChosenWorker, WorkerParts};
use crate::{Host, Purpose, RunConfig, StartError, Surface, Task};

/// Where `task` is to be done, and the session that it goes on with, if any.
pub(crate) fn locate(
    host: &Host,
    config: &RunConfig,
    task: &Task,
) -> Result<(RunContext, Option<SessionInfo>), StartError> {
    let here = RunContext::new(host, config, task.cwd.as_deref().unwrap_or(Path::new(".")))?;
    let Some(earlier) = host.find_session(&task.session, &here.root)? else { return Ok((here, None)) };
    // The conversation is about the files where it began, so it goes back there unless told otherwise.
    let folder = if task.cwd.is_none() { host.folder_of(&earlier)? } else { here.root.clone() };
    let context = if folder == here.root { here } else { RunContext::new(host, config, &folder)? };
    Ok((context, Some(earlier)))
}

impl Run {
    pub(crate) fn assemble(
        mut context: RunContext,
        earlier: Option<SessionInfo>,
        task: &Task,
        budget: Spending,
        surface: Surface,
    ) -> Result<(Self, Briefing), StartError> {
        let started = Instant::now();
        let chosen = ChosenWorker::for_task(&context.host, &context.config, task, earlier.as_ref())?;
        let persona = task
            .persona
            .as_deref()
            .map(|name| Persona::load(name, &context.root, &context.host.paths.state))
            .transpose()?;
        let mode = context.config.mode;
        context.set_mode(persona.as_ref().map_or(mode, |persona| persona.narrow(mode)));
        context.watch_commands();
        let user = context.choose_check(task.check.as_deref())?;
        context.validate_checks_file()?;
        context.extensions = Arc::new(Extensions::find(&context)?);

        let processes = context.chat.as_ref().map_or_else(Processes::default, |chat| chat.processes.clone());
        let (shell, sandbox) = chosen.conditions(&context).shell(&processes)?;
        context.chat.iter().for_each(|chat| chat.keep(sandbox.as_ref()));
        let (policy, dialect) = (context.policy(shell.is_confined()), shell.dialect());
        let tools = tools(&context, shell);
        let (files, runner) = (tools.files.clone(), chosen.runner().to_owned());
        let (jobs, mut shell_tool) = (tools.jobs.clone(), shell_tool_in(&tools));
        shell_tool.take_if(|tool| persona.as_ref().is_some_and(|persona| !persona.allows(tool.name())));
        let verify = Arc::new(Verify::new(context.dir()));
        let goal = task.goal.as_deref().or(earlier.as_ref().and_then(|session| session.goal.as_deref()));
        let (route, provider_processes) = (chosen.route(), chosen.provider_processes());
        let (mut worker, own_sandbox) = chosen.build(WorkerParts {
            context: &context,
            processes: &processes,
            tools,
            verify: verify.clone(),
            persona: persona.as_ref(),
            goal,
        })?;
        if own_sandbox.is_some_and(|own| Some(own) != sandbox.as_ref().map(|sandbox| sandbox.name())) {
            context.repositories.iter().for_each(collie_sandbox::Repositories::expect_foreign_commands);
        }
        let info = worker.info();
        budget.check_enforceable(&info)?;
        let mut briefing = Briefing::new(task, files.clone(), &policy, info.context_tokens)?;
        briefing.attach_named_in(&task.text);

        let secrets = context.secrets();
        let title = one_line(&secrets.redacted(&briefing.prompt.text), 80);
        let journal = Journal::open(&context.data.join("journal.db"))?;
        let mut session = match &earlier {
            Some(earlier) => journal.resume(&earlier.id)?,
            None => journal.start_session(&context.root.to_string_lossy(), &title, &runner)?,
        };
        let earlier_events = task.earlier_events.iter().map(|kind| Event { kind: kind.clone(), seq: 0 });
        session.add_events(&earlier_events.collect::<Vec<_>>())?;
        briefing.add_news(&session.events_since_prompt()?);
        let state =
            session.begin_run(&runner, task.goal.as_deref().map(|goal| secrets.redacted(goal)).as_deref())?;
        let has_history = earlier.is_some() && !matches!(task.purpose, Purpose::Errand(_));
        let mut history = if has_history { session.history()? } else { Vec::new() };
        history.iter_mut().for_each(|message| secrets.redact_all(message));
        let scope = context.scope();
        let recalls = context.config.extensions.iter().filter_map(|it| it.recall(&scope, &history)).collect();
        let last_judged = if has_history { session.last_judged()? } else { None };
        let situation = Situation::new(&history, last_judged.as_ref());
        let notes = Notes::new(context.extensions.rules.clone(), &history);
        let unaccepted = last_judged.filter(|_| context.chat.is_none()).and_then(left_unaccepted);
        if has_history {
            worker.restore(history, state);
        }

        let session_id = session.info().id.clone();
        let log = Arc::new(Log::new(surface.on_event.clone(), Some(session), secrets));
        let confinement =
            context.name_sandbox(own_sandbox.or(sandbox.as_ref().map(|sandbox| sandbox.name())));
        let start = EventKind::Start {
            session: session_id.clone(),
            model: info.model.clone(),
            runner,
            mode: context.mode,
            sandbox: confinement.into(),
            workspace: context.root.display().to_string(),
            prompt: task.purpose.has_prompt().then(|| briefing.prompt.clone()),
            accepts: if let Purpose::Accept(acceptance) = &task.purpose {
                Some(acceptance.turn)
            } else {
                None
            },
        };
        log.emit(start);
        context.extensions.sources.iter().for_each(|source| source.begin_run(&session_id));
        context.extensions.notices.iter().for_each(|notice| log.emit(EventKind::notice(notice)));
        context
            .host
            .settings
            .unknown()
            .iter()
            .for_each(|unknown| log.emit(EventKind::notice(&unknown.message)));
        let hooks = Hooks::of(&context, sandbox.clone(), &session_id, earlier.is_some());
        if let Some(caveat) = hooks.as_ref().and_then(|hooks| hooks.caveat(&info)) {
            log.emit(EventKind::notice(caveat));
        }
        if let Some(caveat) = sandbox.and_then(|sandbox| sandbox.caveat()) {
            log.emit(EventKind::notice(caveat));
        }
        let baseline =
            Arc::new(Baseline::start_reading(&context, &session_id, &title, &log, &surface.cancel));
        let separator = Separator::of(&context);
        verify.connect(baseline.clone(), separator.clone());

        let meter = Mutex::new(Meter::for_worker(&info));
        let control = Controller {
            guard: context.guard(&log, &processes),
            approval: Approval::new(&context, policy, dialect, &surface, log.clone()),
            log,
            baseline,
            budget,
            meter,
            cancel: surface.cancel,
            steering: surface.steering,
            hooks,
            overseer: context.oversight.as_ref().map(|(overseer, _)| overseer.clone()),
            held_passwords: (context.oversight.as_ref())
                .map(|(_, terms)| context.host.paths.state.join("held-passwords").join(&terms.owner)),
            buffers: surface.editor.map(|editor| Buffers { editor, files: files.clone() }),
            files,
            jobs,
            notes,
            changing: Default::default(),
            is_overruled: Default::default(),
        };
        let repairs = if context.mode == Mode::Plan { 0 } else { context.config.repair_rounds };
        let is_named = user.is_some() && context.chat.is_none();
        let planner = RoundPlanner::new(task.rounds, repairs, &briefing, is_named);
        let checks = Checks {
            user,
            is_named,
            allow_test_changes: task.allow_test_changes,
            hunks: context.config.hunks,
            ..Checks::default()
        };
        let run = Self {
            context,
            purpose: task.purpose.clone(),
            worker,
            control,
            verify,
            checks,
            planner,
            unaccepted,
            checkpoints: task.checkpoints.clone(),
            separator,
            situation,
            shell_tool,
            recalls,
            recalled: 0,
            session: session_id,
            sandbox: confinement,
            route,
            provider_processes,
            started,
        };
        Ok((run, briefing))
    }
}

/// The work of a run, if the gate did not accept it or never got to judge it.
fn left_unaccepted(receipt: Receipt) -> Option<UnacceptedWork> {
    let is_unaccepted = matches!(receipt.verdict, Verdict::Failed | Verdict::TestsChanged | Verdict::Suspect)
        || (!receipt.verified && receipt.stop != Stop::Done);
    let since = receipt.start_tree.filter(|_| is_unaccepted)?;
    Some(UnacceptedWork { since, sessions: Vec::new(), is_always_due: false })
}

pub(super) fn shell_tool_in(tools: &collie_tools::Tools) -> Option<Arc<dyn collie_protocol::Tool>> {
    tools.always.iter().find(|tool| tool.capability() == Capability::Shell).cloned()
}

pub(super) fn tools(context: &RunContext, shell: Shell) -> collie_tools::Tools {
    let setup = collie_tools::Setup {
        root: context.root.clone(),
        cwd: context.cwd.clone(),
        shell,
        temp: context.host.paths.temp.clone(),
        hidden: context.hidden(),
        secrets: context.secrets(),
        allow_private_addresses: context.config.limits.allow_private_addresses,
        allow_domains: context.config.limits.allow_domains.clone(),
        search: context.config.search.clone(),
        prepare_image: collie_llm::prepare_image,
    };
    let lasting = context.chat.as_ref().map(|chat| chat.lasting.clone()).unwrap_or_default();
    let mut tools = collie_tools::build(setup, lasting);
    tools.files.review_changes_with(collie_codemap::newly_broken);
    tools.on_demand.push(Arc::new(CodeSearch(context.clone())));
    tools.on_demand.extend(context.extensions.tools.iter().cloned());
    tools
}
