//! What a call would do, as the policy and the user are shown it.
//!
//! "Always" covers a target. So looking at an app, controlling it and picturing it are three targets, and a step
//! that may not be undone has one of its own.

use collie_protocol::Effect;

use super::wording;
use crate::driver::{Asked, Driver, Scope};
use crate::fault::{Fault, Result};
use crate::launch;
use crate::operations::words;
use crate::select::{self, Refs};
use crate::steps::{Step, Verb};

/// The effect as far as the arguments alone tell it.
pub(super) fn widest(step: &Step, refs: &Refs) -> std::result::Result<Effect, String> {
    let (target, action) = match &step.verb {
        Verb::Script(script) => {
            ("desktop/script".into(), wording::script(&script.read_steps()?, "any app", refs))
        }
        verb => {
            let target = match verb {
                Verb::Apps(_) => "desktop/windows".into(),
                Verb::Clipboard(call) => format!("desktop/clipboard/{}", words(call.op)),
                Verb::Launch(_) => "desktop/launch".into(),
                Verb::Screenshot(_) => "screenshot/screen".into(),
                _ => kind_of_access(step.only_reads()).into(),
            };
            (target, wording::as_asked(step, refs))
        }
    };
    Ok(Effect::External { target, action })
}

/// Where several things match, all that the call will do is to list them, as its failure.
pub(super) fn plan(driver: &mut Driver, step: &Step) -> Result<(Effect, Result<Scope>)> {
    let fault = match narrowest(driver, step) {
        Ok((effect, scope)) => return Ok((effect, Ok(scope))),
        Err(fault) => fault,
    };
    let (target, action) = match &fault {
        Fault::Ambiguous { app: None, .. } => {
            ("desktop/windows".into(), "list the windows that match".into())
        }
        Fault::Ambiguous { app: Some(app), .. } => (
            target(kind_of_access(true), app),
            format!("list the controls of {} that match", wording::app(app)),
        ),
        _ => return Err(fault),
    };
    Ok((Effect::External { target, action }, Err(fault)))
}

fn narrowest(driver: &mut Driver, step: &Step) -> Result<(Effect, Scope)> {
    let steps = step.parts().map_err(Fault::Failed)?;
    let passwords = driver.passwords(&steps);
    let narrower = match &step.verb {
        Verb::Launch(app) => {
            let (program, args) = launch::command_line(&driver.setup, app)?;
            let action = wording::launch(&program.to_string_lossy(), &args);
            Some((target("desktop/launch", app.app.trim()), action, Scope::Any))
        }
        Verb::Script(_) => {
            let shown: Vec<Step> = steps.iter().map(|step| wording::masked(step, &passwords)).collect();
            Some(match only_app(driver, &steps)? {
                Some(app) => {
                    let action = wording::script(&shown, &wording::app(&app), &driver.refs.lock());
                    (
                        target(kind_of_access(steps.iter().all(Step::only_reads)), &app),
                        action,
                        Scope::App(app),
                    )
                }
                None => (
                    "desktop/script".into(),
                    wording::script(&shown, "any app", &driver.refs.lock()),
                    Scope::Any,
                ),
            })
        }
        Verb::Wait(_) => only_app(driver, std::slice::from_ref(step))?.map(|app| {
            let action =
                format!("{} of {}", wording::as_asked(step, &driver.refs.lock()), wording::app(&app));
            (target(kind_of_access(true), &app), action, Scope::App(app))
        }),
        _ if step.window.is_none() => None,
        verb => {
            let (window, control) = driver.locate(step, &Scope::Any)?;
            let access = if let Verb::Screenshot(_) = verb {
                "screenshot/app"
            } else {
                kind_of_access(step.only_reads())
            };
            let stake =
                if step.only_reads() { None } else { driver.foresee(verb, &window, control.as_ref())? };
            let mut target = target(access, &window.app);
            let mut action =
                wording::as_found(&wording::masked(step, &passwords).verb, &window, control.as_ref());
            if let Some(stake) = &stake {
                target += &format!(" ({stake})");
                action += &format!(". This may not be undoable: {stake}");
            }
            Some((target, action, Scope::Exactly(Box::new(Asked { window, control, stake }))))
        }
    };
    match narrower {
        Some((target, action, scope)) => Ok((Effect::External { target, action }, scope)),
        None => Ok((widest(step, &driver.refs.lock()).map_err(Fault::Failed)?, Scope::Any)),
    }
}

fn kind_of_access(only_reads: bool) -> &'static str {
    if only_reads { "desktop/read" } else { "desktop/control" }
}

/// An app names itself, so its name is kept from reading as an address, a pattern or more of the question.
fn target(access: &str, app: &str) -> String {
    let tame = |c: char| if c.is_alphanumeric() || "-_./".contains(c) { c } else { '_' };
    format!("{access}/{}", app.to_lowercase().chars().map(tame).take(200).collect::<String>())
}

/// The app that the steps stay in, if they start in one. Windows that are not open yet are taken to be its own.
fn only_app(driver: &mut Driver, steps: &[Step]) -> Result<Option<String>> {
    let (windows, _) = driver.backend.windows()?;
    let mut apps = Vec::new();
    for step in steps {
        let Some(wanted) = &step.window else { return Ok(None) };
        apps.extend(select::windows(&windows, wanted).into_iter().map(|window| &window.app));
        if apps.is_empty() {
            return Ok(None);
        }
    }
    apps.dedup();
    Ok(if let [only] = apps[..] { Some(only.clone()) } else { None })
}
