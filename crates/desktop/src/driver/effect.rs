//! What an action did, read back from the app once it has settled.

use std::collections::HashMap;
use std::time::Instant;

use collie_protocol::text::{count, one_line};

use super::{Driver, Outcome};
use crate::fault::{Fault, Result, optional};
use crate::launch;
use crate::model::{Control, Done, Layer, Window};
use crate::operations::PatternOp;
use crate::select::bare;
use crate::steps::{Launch, Verb};
use crate::view::{View, contents};

const MAX_LINES: usize = 40;
const LAST_LINES: usize = 12;
/// An app that is still changing after this many of its reaction times is reported as it is.
const REACTIONS: u32 = 6;
const NOTHING: &str = "It was sent, but nothing changed in the app's windows, controls or focus. What it draws or \
    saves is not seen here.";
const UNREADABLE: &str = "It was sent, and no window changed. The app shows no controls, so only a screenshot can tell the effect.";

pub(super) struct Moment {
    pub view: View,
    /// The windows of the same app.
    own: Vec<Window>,
    /// The ids of all others, whose titles this call has no leave to see.
    others: Vec<u64>,
    /// Those of the app's windows that the action opened.
    opened: Vec<View>,
}

impl Moment {
    fn looks_like(&self, other: &Self) -> bool {
        (&self.own, &self.others) == (&other.own, &other.others)
            && self.view.looks_like(&other.view)
            && self.opened.iter().zip(&other.opened).all(|(ours, its)| ours.looks_like(its))
    }
}

fn is_about_the_window(verb: &Verb, control: Option<&Control>) -> bool {
    matches!((verb, control), (Verb::Manage(_) | Verb::Focus(_), None))
}

impl Driver {
    pub(super) fn before(
        &mut self,
        verb: &Verb,
        window: &Window,
        control: Option<&Control>,
    ) -> Result<Moment> {
        self.moment(window, !is_about_the_window(verb, control))
    }

    /// A window can be moved or closed while its app is frozen, so then its controls are left alone.
    fn moment(&mut self, of: &Window, with_controls: bool) -> Result<Moment> {
        let is_own = |it: &Window| it.id == of.id || it.app == of.app;
        let (own, others): (Vec<_>, Vec<_>) = self.backend.windows()?.0.into_iter().partition(is_own);
        let view = match own.iter().find(|it| it.id == of.id) {
            Some(window) if with_controls => self.view(window)?,
            Some(window) => {
                let is_dialog = optional(self.backend.is_dialog(window))?.unwrap_or(false);
                View { window: window.clone(), is_dialog, ..View::default() }
            }
            None => View::default(),
        };
        Ok(Moment { view, own, others: others.iter().map(|it| it.id).collect(), opened: Vec::new() })
    }

    /// The app once two looks in a row agree, and whether they did.
    fn settled(&mut self, before: &Moment, with_controls: bool, is_command: bool) -> Result<(Moment, bool)> {
        let (started, reaction) = (Instant::now(), self.backend.reaction_time());
        let mut last: Option<Moment> = None;
        loop {
            self.limit.pause(reaction / if is_command && last.is_none() { 2 } else { 6 })?;
            let looked_at = started.elapsed();
            self.last_walk = None;
            let mut now = self.moment(&before.view.window, with_controls)?;
            for window in now.own.iter().filter(|it| before.own.iter().all(|old| old.id != it.id)) {
                now.opened.push(self.view(window)?);
            }
            // A command may move the focus at once, and open its dialog later.
            let has_had_time = looked_at >= reaction || !is_command && !now.looks_like(before);
            let is_still = last.as_ref().is_some_and(|last| last.looks_like(&now));
            if is_still && has_had_time || last.is_some() && looked_at > reaction * REACTIONS {
                return Ok((now, is_still));
            }
            last = Some(now);
        }
    }

    pub(super) fn effect(
        &mut self,
        verb: &Verb,
        control: Option<&Control>,
        before: &Moment,
        done: Done,
    ) -> Result<Outcome> {
        let with_controls = !is_about_the_window(verb, control);
        let is_command = !matches!(verb, Verb::Type(_) | Verb::Range(_) | Verb::Focus(_));
        let unread = |fault: Fault| match fault.after_sending() {
            unanswered @ Fault::Unanswered(_) => unanswered,
            other => Fault::Unanswered(format!("it was sent, but its effect cannot be read: {other}")),
        };
        let (after, is_still) = self.settled(before, with_controls, is_command).map_err(unread)?;
        for view in after.opened.iter().chain([&after.view]) {
            if view.window.is_active && !view.controls.is_empty() {
                self.remember_focus(view);
            }
        }
        let mut lines = self.window_changes(before, &after, !with_controls);
        if after.view.window.id == before.view.window.id {
            lines.extend(self.control_changes(&before.view, &after.view));
        }
        let read_back = self.read_back(verb, control, &after.view, &mut lines)?;
        let mut note = match (read_back, lines.is_empty()) {
            (Some(words), _) => words,
            (None, false) => "This changed.",
            (None, true) if with_controls && after.view.controls.is_empty() => UNREADABLE,
            (None, true) => NOTHING,
        }
        .to_owned();
        if lines.len() > MAX_LINES {
            note +=
                &format!(" {} left out: desktop_inspect lists all.", count(lines.len() - MAX_LINES, "line"));
            // A dialog's buttons come last.
            lines.splice(MAX_LINES - LAST_LINES..lines.len() - LAST_LINES, ["…".into()]);
        }
        if !is_still {
            note += " The app was still changing.";
        }
        let text: String = lines.iter().map(|line| format!("{}\n", line.trim_end())).collect();
        Ok(done.giving(text).noting(note))
    }

    fn window_changes(&mut self, before: &Moment, after: &Moment, with_focus: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for old in &before.own {
            match after.own.iter().find(|it| it.id == old.id) {
                None => lines.push(format!("closed: window {} {:?}", old.id, one_line(&old.title, 200))),
                // Coming to the front for a click is no effect of the click.
                Some(new) if (&new.title, new.rect) != (&old.title, old.rect) || with_focus && new != old => {
                    lines.push(format!("now: window {}", new.line()));
                }
                Some(_) => {}
            }
        }
        let strangers = after.others.iter().filter(|id| !before.others.contains(id));
        lines.extend(strangers.map(|id| format!("opened: window {id}, of another app")));
        for View { window, controls, is_dialog, .. } in &after.opened {
            lines.push(format!("opened: {} {}", if *is_dialog { "dialog" } else { "window" }, window.line()));
            lines.extend(self.listing(window, controls).into_iter().map(|line| format!(" {line}")));
        }
        lines
    }

    fn control_changes(&mut self, before: &View, after: &View) -> Vec<String> {
        let listed = |it: &&Control| it.is_worth_listing();
        let mut old: HashMap<&str, &Control> =
            before.controls.iter().filter(listed).map(|it| (it.key.as_str(), it)).collect();
        let (mut changed, mut new, mut has_moved) = (Vec::new(), Vec::new(), false);
        for control in after.controls.iter().filter(listed) {
            let line = || format!("{} {}", self.refs.lock().name(&after.window, control), control.state());
            let is_remade = |it: &&&Control| it.is_like(control) && after.find(&it.key).is_none();
            let was = old.remove(control.key.as_str()).or_else(|| {
                let key = old.values().find(is_remade).map(|it| it.key.as_str())?;
                old.remove(key)
            });
            let Some(was) = was else {
                let holder = after.receiver(control);
                if holder.key == control.key || holder.name != control.name {
                    new.push(format!("new: {}", line()));
                }
                continue;
            };
            has_moved |= was.rect != control.rect && before.window.rect == after.window.rect;
            let unseen = match control.caret {
                _ if was.text_hash != control.text_hash => ", its text changed".into(),
                _ if was.caret == control.caret => String::new(),
                Some((start, end)) if start != end => format!(", characters {start} to {end} selected"),
                Some((at, _)) => format!(", caret at {at}"),
                None => String::new(),
            };
            if was.state() != control.state() {
                changed.push(format!("now: {}", line()));
            } else if !unseen.is_empty() {
                changed.push(format!("now: {}{unseen}", line()));
            }
        }
        if before.popups.len() != after.popups.len() {
            let deed = if before.popups.len() < after.popups.len() { "opened" } else { "closed" };
            changed.insert(0, format!("{deed}: a menu or pop-up"));
        }
        changed.append(&mut new);
        let gone: Vec<&Control> =
            before.controls.iter().filter(|it| old.contains_key(it.key.as_str())).collect();
        match gone.len() {
            ..=5 => changed.extend(gone.iter().map(|it| format!("gone: {}", it.state()))),
            many => changed.push(format!("gone: {many} controls")),
        }
        if changed.is_empty() && has_moved {
            changed.push("controls moved".into());
        }
        changed
    }

    /// For a step that sets a value, whether the control has it now.
    fn read_back(
        &mut self,
        verb: &Verb,
        control: Option<&Control>,
        after: &View,
        lines: &mut Vec<String>,
    ) -> Result<Option<&'static str>> {
        let wanted = match verb {
            Verb::Type(typed) => typed.text.clone(),
            Verb::Range(range) => range.value.to_string(),
            Verb::Pattern(call) if matches!(call.op, PatternOp::SetValue | PatternOp::SetRange) => {
                call.text()?.to_owned()
            }
            _ => return Ok(None),
        };
        let Some(was) = control.or(after.focus()) else { return Ok(None) };
        if was.is_password {
            return Ok(Some("It was sent to a password field, which is never read back."));
        }
        let field = contents(&after.controls, was).iter().find(|it| was.is_a("combobox") && it.is_field());
        let now = field.or(after.find(&was.key)).cloned();
        let Some(now) = now.or_else(|| self.backend.control(&after.window, &was.key).ok()) else {
            return Ok(None);
        };
        let held = match now.is_a("combobox") && !now.value.is_empty() {
            true => now.value.clone(),
            false => self.text_of(&after.window, &now).map_or(now.value.clone(), |read| read.data),
        };
        let has_opened = lines.iter().any(|line| line.starts_with("opened"));
        let plain = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
        if control.is_none() {
            // If nothing changed, the text was there before.
            let has_arrived = !lines.is_empty() && plain(&held).contains(&plain(&wanted));
            return Ok(has_arrived.then_some("The focused control has that text in it."));
        }
        let is_same_number = matches!(verb, Verb::Range(range) if held.trim().parse() == Ok(range.value));
        if plain(&held) == plain(&wanted)
            || is_same_number
            || now.is_a("combobox") && bare(&held) == bare(&wanted)
        {
            return Ok(Some("The control now holds that."));
        }
        if (&now.value, now.text_hash) == (&was.value, was.text_hash) && field.is_none() && !has_opened {
            return Err(Fault::failed("it was sent, but the control still holds what it held before."));
        }
        lines.insert(0, format!("holds: {:?}", held.chars().take(200).collect::<String>()));
        Ok(Some("The control holds something other than what was given."))
    }

    pub(super) fn launch(&mut self, app: &Launch) -> Result<Outcome> {
        let known: Vec<u64> =
            self.backend.windows().into_iter().flat_map(|(all, _)| all).map(|it| it.id).collect();
        let id = launch::start(&self.setup, app, &self.limit)?;
        let mut opened = Vec::new();
        let limit = self.limit.clone();
        // A splash screen comes first, and a window is there before its controls are.
        let is_ready = || {
            opened = self.backend.windows()?.0;
            opened.retain(|it| !known.contains(&it.id));
            self.last_walk = None;
            limit.pause(self.backend.reaction_time() / 2)?;
            Ok(opened.iter().any(|it| self.view(it).is_ok_and(|view| !view.controls.is_empty())))
        };
        let _ = limit.comes_true(limit.patience, is_ready);
        let mut opened = self.backend.windows().map_or(opened, |(all, _)| all);
        opened.retain(|it| !known.contains(&it.id));
        let seen = match opened.is_empty() {
            true => "No window has opened yet. desktop_wait waits for one.",
            false => "A window has opened since.",
        };
        let lines: String = opened.iter().map(|window| window.line() + "\n").collect();
        Ok(Layer::System.by("spawn").giving(lines).noting(format!("Started as process {id}. {seen}")))
    }
}
