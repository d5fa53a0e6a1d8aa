//! The steps that only look: listing, inspecting, reading and waiting.

use std::time::{Duration, Instant};

use collie_protocol::text::{count, one_line};

use super::{Driver, Outcome, Scope};
use crate::backend::{Action, MAX_CONTROLS, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Control, Done, Layer, Rect, Window};
use crate::select;
use crate::steps::{Inspect, Step, Wait};

const PAGE_CHARS: usize = 12_000;
const BETWEEN_LOOKS: Duration = Duration::from_millis(150);
/// With no name, these only arrange other controls.
const CONTAINERS: [&str; 7] = ["filler", "panel", "pane", "group", "scrollpane", "viewport", "separator"];

pub(super) fn password() -> Fault {
    Fault::failed("that is a password field. It can be typed into, and is never read.")
}

/// With an offset, the tool is one that can go on from where this stops.
pub(super) fn page(done: Done, offset: Option<usize>) -> Outcome {
    let (total, start) = (done.data.chars().count(), offset.unwrap_or(0));
    let text: String = done.data.chars().skip(start).take(PAGE_CHARS).collect();
    let end = start.saturating_add(PAGE_CHARS);
    let more = match offset {
        _ if end >= total => String::new(),
        Some(_) => format!(" For more, give offset {end}."),
        None => format!(" The first {PAGE_CHARS} follow."),
    };
    done.giving(text).noting(format!("{}.{more}", count(total, "character")))
}

impl Driver {
    pub(super) fn list_windows(&mut self) -> Result<Outcome> {
        let (windows, done) = self.backend.windows()?;
        let line = |Window { id, title, app, pid, rect, is_active }: &Window| {
            let (app, title) = (one_line(app, 60), one_line(title, 200));
            let active = if *is_active { " active" } else { "" };
            format!("{id} {app} {title:?} pid {pid}{}{active}\n", place(*rect, Rect::default()))
        };
        let lines: String = windows.iter().map(line).collect();
        Ok(done.giving(lines).noting(format!("{}, each with its id first.", count(windows.len(), "window"))))
    }

    pub(super) fn inspect(&mut self, window: &Window, inspect: &Inspect) -> Result<Outcome> {
        let find = inspect.find.as_deref().unwrap_or_default().to_lowercase();
        let (controls, done) = self.controls(window, !find.is_empty())?;
        let mut note = match controls.len() {
            0 => "The window shows no controls. Take a screenshot, and use desktop_mouse and desktop_key."
                .into(),
            MAX_CONTROLS.. => format!("Only the first {MAX_CONTROLS} controls were looked at."),
            _ => format!("The window is {} by {}.", window.rect.width, window.rect.height),
        };
        let (mut lines, mut above) = (Vec::new(), Vec::new());
        for control in &controls {
            above.retain(|depth| *depth < control.depth);
            let is_blank = control.name.is_empty() && control.value.is_empty();
            if is_blank && CONTAINERS.iter().any(|kind| control.is_a(kind)) {
                continue;
            }
            let line = format!("{} {}", self.refs.lock().name(window, control), describe(control, window));
            if line.to_lowercase().contains(&find) {
                lines.push(format!("{}{line}\n", " ".repeat(above.len())));
            }
            above.push(control.depth);
        }
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate().skip(inspect.offset.unwrap_or(0)) {
            if text.len() + line.len() > PAGE_CHARS {
                note += &format!(" For more, give offset {index}, or `find`.");
                break;
            }
            text += line;
        }
        Ok(done.giving(text).noting(note))
    }

    pub(super) fn read(&mut self, window: &Window, control: Option<&Control>) -> Result<Done> {
        if let Some(control) = control {
            return self.text_of(window, control);
        }
        let (controls, done) = self.controls(window, false)?;
        let mut parts = vec![window.title.clone()];
        for control in controls {
            let is_cut = control.value.chars().count() >= VALUE_CHARS / 2;
            let whole = if is_cut { optional(self.text_of(window, &control))? } else { None };
            parts.extend([control.name, whole.map_or(control.value, |whole| whole.data)]);
        }
        parts.retain(|part| !part.trim().is_empty());
        parts.dedup();
        Ok(done.giving(parts.join("\n")))
    }

    fn text_of(&mut self, window: &Window, control: &Control) -> Result<Done> {
        if control.is_password {
            return Err(password());
        }
        match self.descend(window, control, Action::Read) {
            Err(Fault::Unsupported(_)) => {
                let layer = self.backend.layers().first().copied().unwrap_or(Layer::System);
                Ok(layer.by("Name").giving(&control.name))
            }
            other => other,
        }
    }

    pub(super) fn wait(&mut self, step: &Step, wait: &Wait, scope: &Scope) -> Result<Outcome> {
        let (until, wants_gone) = (Instant::now() + wait.timeout(), wait.gone == Some(true));
        loop {
            // An app that is starting, busy or changing gives no answer either way.
            let fault = match self.sight(step, wait, scope) {
                Ok((is_there, done)) if is_there != wants_gone => {
                    return Ok(done.giving("").noting(if is_there { "It is there." } else { "It is gone." }));
                }
                Ok(_) => None,
                Err(fault @ (Fault::TimedOut | Fault::Failed(_))) => Some(fault),
                Err(fault) => return Err(fault),
            };
            if Instant::now() >= until {
                let state = if wants_gone { "is still there" } else { "has not appeared" };
                let late = format!("timed out: it {state} after {} s.", wait.timeout().as_secs_f64());
                return Err(fault.unwrap_or(Fault::Failed(late)));
            }
            self.limit.pause(BETWEEN_LOOKS)?;
        }
    }

    fn sight(&mut self, step: &Step, wait: &Wait, scope: &Scope) -> Result<(bool, Done)> {
        let (mut windows, mut done) = self.backend.windows()?;
        windows.retain(|window| scope.covers(window));
        let has_text = |done: &Done| wait.text.as_ref().is_none_or(|text| done.data.contains(text));
        for window in select::windows(&windows, step.window.as_deref().unwrap_or_default()) {
            let candidates: Vec<Option<Control>> = if step.selector.is_empty() {
                vec![None]
            } else {
                let controls;
                (controls, done) = self.controls(window, false)?;
                let found = match &step.selector.r#ref {
                    Some(name) => {
                        let key = self.seen(window, name)?.key;
                        controls.iter().filter(|control| control.key == key).collect()
                    }
                    None => step.selector.matches(&controls, true),
                };
                found.into_iter().cloned().map(Some).collect()
            };
            for control in candidates {
                if wait.text.is_some() {
                    done = self.read(window, control.as_ref())?;
                }
                if has_text(&done) {
                    return Ok((true, done));
                }
            }
        }
        Ok((false, done))
    }
}

fn place(rect: Rect, origin: Rect) -> String {
    let (x, y) = (rect.x.saturating_sub(origin.x), rect.y.saturating_sub(origin.y));
    if rect.is_empty() { String::new() } else { format!(" at {x},{y} {}x{}", rect.width, rect.height) }
}

fn describe(control: &Control, window: &Window) -> String {
    let mut line = one_line(&control.role, 40);
    if !control.name.is_empty() {
        line += &format!(" {:?}", one_line(&control.name, 120));
    }
    if !control.value.is_empty() && control.value != control.name {
        let start: String = control.value.chars().take(80).collect();
        line += &format!(" = {start:?}{}", if start.len() < control.value.len() { "…" } else { "" });
    }
    let states = [
        (control.is_password, " password"),
        (control.is_editable, " editable"),
        (control.is_disabled, " disabled"),
        (control.is_focused, " focused"),
        (control.is_checked, " checked"),
        (control.is_selected, " selected"),
    ];
    line.extend(states.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word));
    line + &place(control.rect, window.rect)
}
