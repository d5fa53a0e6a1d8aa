//! The steps that only look: listing, inspecting, reading and waiting.

use std::time::{Duration, Instant};

use collie_protocol::text::count;

use super::{Driver, Outcome, Scope};
use crate::backend::{Action, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Control, Done, Layer, Window};
use crate::select;
use crate::steps::{Inspect, Step, Wait};
use crate::view::contents;

const PAGE_CHARS: usize = 12_000;
const BETWEEN_LOOKS: Duration = Duration::from_millis(150);
const NO_CONTROLS: &str = "The window shows no controls. Take a screenshot, and use desktop_mouse and desktop_key. \
    A Qt app may show them once desktop_launch has started it.";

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
        let lines: String = windows.iter().map(|window| window.line() + "\n").collect();
        Ok(done.giving(lines).noting(format!("{}, each with its id first.", count(windows.len(), "window"))))
    }

    pub(super) fn inspect(&mut self, window: &Window, inspect: &Inspect) -> Result<Outcome> {
        let find = inspect.find.as_deref().unwrap_or_default().to_lowercase();
        let (controls, done) = self.controls(window, !find.is_empty())?;
        let mut note = match controls.len() {
            0 => NO_CONTROLS.into(),
            _ => format!("The window is {} by {}.", window.rect.width, window.rect.height),
        };
        note += &self.what_was_cut(&controls);
        let mut lines = self.listing(window, &controls);
        lines.retain(|line| line.to_lowercase().contains(&find));
        if lines.is_empty() && !controls.is_empty() {
            note += " No control has that in its line.";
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

    /// A line for each control, indented as they hold one another.
    pub(super) fn listing(&mut self, window: &Window, controls: &[Control]) -> Vec<String> {
        let (mut lines, mut above) = (Vec::new(), Vec::<&Control>::new());
        for control in controls {
            above.retain(|it| it.depth < control.depth);
            let is_caption = control.is_a("label") && above.last().is_some_and(|it| it.name == control.name);
            if control.is_worth_listing() && !is_caption {
                let name = self.refs.lock().name(window, control);
                lines.push(format!("{}{name} {}\n", " ".repeat(above.len()), control.line(window)));
                above.push(control);
            }
        }
        lines
    }

    fn what_was_cut(&self, controls: &[Control]) -> String {
        let most = self.backend.max_controls();
        let is_cut = |is_grid: bool| controls.iter().any(|it| it.is_cut && it.is_grid() == is_grid);
        let notes = [
            (controls.len() >= most, format!(" Only the first {most} controls were looked at.")),
            (is_cut(false), " A long list is cut: scroll to see more of it.".into()),
            (
                is_cut(true),
                " Of a sheet, only the filled cells in view are given. Any cell can be named, such as B7."
                    .into(),
            ),
        ];
        notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect()
    }

    /// The text, and a note of what it leaves out.
    pub(super) fn read(&mut self, window: &Window, control: Option<&Control>) -> Result<(Done, String)> {
        let holds_others =
            |it: &Control| it.is_container() || it.is_one_of(&["table", "treetable", "tree", "list"]);
        if let Some(control) = control.filter(|it| !holds_others(it)) {
            return Ok((self.text_of(window, control)?, String::new()));
        }
        let (mut controls, done) = self.controls(window, false)?;
        let mut parts = vec![window.title.clone()];
        if let Some(control) = control {
            let own = controls.iter().find(|it| it.key == control.key).unwrap_or(control);
            controls = [std::slice::from_ref(own), contents(&controls, control)].concat();
            parts.clear();
        }
        for control in &controls {
            let is_cut = control.value.chars().count() >= VALUE_CHARS / 2;
            let whole = if is_cut { optional(self.text_of(window, control))? } else { None };
            let (name, value) = (&control.name, whole.map_or(control.value.clone(), |whole| whole.data));
            if control.is_grid() {
                parts.push(format!("{name}: {value}"));
                continue;
            }
            // A field or a button often has the name of the label next to it. Rows may truly repeat.
            if parts.last() != Some(name) || control.is_one_of(&["cell", "listitem"]) {
                parts.push(name.clone());
            }
            if value != *name && !value.is_empty() {
                parts.push(value);
            }
            parts.pop_if(|part| part.trim().is_empty());
        }
        parts.retain(|part| !part.trim().is_empty());
        let note = if controls.is_empty() { format!(" {NO_CONTROLS}") } else { self.what_was_cut(&controls) };
        Ok((done.giving(parts.join("\n")), note))
    }

    pub(super) fn text_of(&mut self, window: &Window, control: &Control) -> Result<Done> {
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
            self.last_walk = None;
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
                    done = self.read(window, control.as_ref())?.0;
                }
                if has_text(&done) {
                    return Ok((true, done));
                }
            }
        }
        Ok((false, done))
    }
}
