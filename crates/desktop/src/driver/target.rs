//! Finds a step's window and control, within what was approved.

use collie_protocol::text::some_of;

use super::Driver;
use crate::fault::{Fault, Result};
use crate::model::{Control, Done, Window};
use crate::select;
use crate::steps::{Step, Verb};

/// What an approval covers.
#[derive(Debug, Clone)]
pub(crate) enum Scope {
    /// The very window and control that the question named.
    Exactly(Box<(Window, Option<Control>)>),
    App(String),
    Any,
}

impl Scope {
    pub(super) fn covers(&self, window: &Window) -> bool {
        match self {
            Self::Exactly(asked) => (asked.0.id, asked.0.pid) == (window.id, window.pid),
            Self::App(app) => *app == window.app,
            Self::Any => true,
        }
    }
}

impl Driver {
    pub fn locate(&mut self, step: &Step, scope: &Scope) -> Result<(Window, Option<Control>)> {
        let (mut windows, _) = self.backend.windows()?;
        windows.retain(|window| scope.covers(window));
        if let Scope::Exactly(asked) = scope {
            let window = windows.pop().ok_or_else(Fault::gone)?;
            let control = asked.1.as_ref().map(|control| self.refresh(&window, control)).transpose()?;
            let label =
                |control: &Option<Control>| control.as_ref().map(|it| (it.role.clone(), it.name.clone()));
            if !step.only_reads() && label(&control) != label(&asked.1) {
                return Err(Fault::failed(
                    "the control changed after the call was approved, so nothing was done.",
                ));
            }
            return Ok((window, control));
        }
        let window = select::window(&windows, step.window.as_deref().unwrap_or_default()).map_err(
            |fault| match scope {
                Scope::App(_) => {
                    Fault::Failed(format!("{fault} This script reaches only the app that it began in."))
                }
                _ => fault,
            },
        )?;
        let control = (!step.selector.is_empty()).then(|| self.only_match(&window, step)).transpose()?;
        Ok((window, control))
    }

    pub(super) fn controls(&mut self, window: &Window, with_menus: bool) -> Result<(Vec<Control>, Done)> {
        let (mut controls, done) = self.backend.controls(window, with_menus)?;
        controls.iter_mut().filter(|control| control.is_password).for_each(|control| control.value.clear());
        select::name_fields(&mut controls);
        Ok((controls, done))
    }

    pub(super) fn seen(&self, window: &Window, name: &str) -> Result<Control> {
        let seen = self.refs.lock().get(name).filter(|(owner, _)| *owner == window.id);
        let unknown =
            || Fault::Failed(format!("{name:?} is not a ref in this window. desktop_inspect gives them."));
        Ok(seen.ok_or_else(unknown)?.1)
    }

    fn refresh(&mut self, window: &Window, seen: &Control) -> Result<Control> {
        let mut control = self.backend.control(window, &seen.key)?;
        // Its name may have come from a label beside it.
        if control.name.is_empty() {
            control.name.clone_from(&seen.name);
        }
        Ok(control)
    }

    fn only_match(&mut self, window: &Window, step: &Step) -> Result<Control> {
        let selector = &step.selector;
        if let Some(name) = &selector.r#ref {
            return self.refresh(window, &self.seen(window, name)?);
        }
        let wants_text = matches!(step.verb, Verb::Type(_) | Verb::Read(_));
        let (mut controls, _) = self.controls(window, false)?;
        let is_in_sight =
            selector.matches(&controls, wants_text).iter().any(|it| selector.is_whole_name_of(it));
        if !is_in_sight && matches!(step.verb, Verb::Click(_)) {
            (controls, _) = self.controls(window, true)?;
        }
        match selector.matches(&controls, wants_text)[..] {
            [only] => Ok(only.clone()),
            [] => Err(Fault::failed(
                "no control in the window matches. desktop_inspect lists them. For what it does not list, take a \
                 screenshot and use desktop_mouse.",
            )),
            ref several => {
                let refs: Vec<String> = several.iter().map(|it| self.refs.lock().name(window, it)).collect();
                Err(Fault::Failed(format!("several controls match: {}. Give one as `ref`.", some_of(&refs))))
            }
        }
    }
}
