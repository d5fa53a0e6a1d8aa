//! Finds a step's window and control, within what was approved.

use std::time::Instant;

use super::Driver;
use crate::fault::{Fault, Result, optional};
use crate::model::{Control, Done, Window};
use crate::steps::{Step, Verb};
use crate::view::View;
use crate::{naming, select};

const MAX_CHOICES: usize = 20;

/// What an approval covers.
#[derive(Debug, Clone)]
pub(crate) enum Scope {
    /// The very window and control that the question named.
    Exactly(Box<Asked>),
    App(String),
    Any,
}

#[derive(Debug, Clone)]
pub(crate) struct Asked {
    pub window: Window,
    pub control: Option<Control>,
    /// What it does that may not be undone.
    pub stake: Option<String>,
}

/// One call looks at its window several times before it acts, and a large window takes a second to walk.
pub(crate) struct Walk {
    window: Window,
    ended: Instant,
    found: (Vec<Control>, Done),
}

impl Scope {
    pub(super) fn allows(&self, stake: &str) -> bool {
        matches!(self, Self::Exactly(asked) if asked.stake.as_deref() == Some(stake))
    }

    pub(super) fn covers(&self, window: &Window) -> bool {
        match self {
            Self::Exactly(asked) => (asked.window.id, asked.window.pid) == (window.id, window.pid),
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
            let control = asked.control.as_ref().map(|control| self.refresh(&window, control)).transpose()?;
            let label =
                |control: &Option<Control>| control.as_ref().map(|it| (it.role.clone(), it.name.clone()));
            if !step.only_reads() && label(&control) != label(&asked.control) {
                return Err(Fault::failed(
                    "the control changed after the call was approved, so nothing was done.",
                ));
            }
            return Ok((window, control));
        }
        let window = select::window(&windows, step.window.as_deref().unwrap_or_default()).map_err(
            |fault| match scope {
                Scope::App(_) if matches!(fault, Fault::Failed(_)) => {
                    Fault::Failed(format!("{fault} This script reaches only the app that it began in."))
                }
                _ => fault,
            },
        )?;
        let control = match &step.verb {
            Verb::Menu(menu) => self.backend.menu_item(&window, &menu.items())?,
            _ => (!step.selector.is_empty()).then(|| self.only_match(&window, step)).transpose()?,
        };
        Ok((window, control))
    }

    pub(super) fn controls(&mut self, window: &Window, with_menus: bool) -> Result<(Vec<Control>, Done)> {
        let is_fresh =
            |walk: &&Walk| walk.window == *window && walk.ended.elapsed() < self.backend.reaction_time();
        if let Some(walk) = self.last_walk.as_ref().filter(is_fresh).filter(|_| !with_menus) {
            return Ok(walk.found.clone());
        }
        let (mut controls, done) = self.backend.controls(window, with_menus)?;
        controls.iter_mut().filter(|control| control.is_password).for_each(|control| control.value.clear());
        naming::name_the_nameless(&mut controls);
        if !with_menus {
            let found = (controls.clone(), done.clone());
            self.last_walk = Some(Walk { window: window.clone(), ended: Instant::now(), found });
        }
        Ok((controls, done))
    }

    /// An app that offers no accessibility has no controls in it.
    pub(super) fn view(&mut self, window: &Window) -> Result<View> {
        let controls = optional(self.controls(window, false))?.map(|(all, _)| all).unwrap_or_default();
        let is_dialog = optional(self.backend.is_dialog(window))?.unwrap_or(false);
        let popups = optional(self.backend.popups(window))?.unwrap_or_default();
        Ok(View { window: window.clone(), is_dialog, controls, popups })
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
        if let (false, Some(address)) = (is_in_sight, &selector.name)
            && let Some(sheet) = controls.iter().find(|it| it.is_grid())
            && let Some(cell) = self.backend.cell(sheet, address)?
        {
            return Ok(cell);
        }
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
                let line =
                    |it: &&Control| format!("{} {}\n", self.refs.lock().name(window, it), it.line(window));
                let cut = if several.len() > MAX_CHOICES { " Only the first are listed." } else { "" };
                Err(Fault::Ambiguous {
                    words: format!("several controls match, so nothing was done. Give one as `ref`.{cut}"),
                    choices: several.iter().take(MAX_CHOICES).map(line).collect(),
                    app: Some(window.app.clone()),
                })
            }
        }
    }
}
