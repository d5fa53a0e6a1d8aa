//! Carries out one step, the same way on every system.

mod input;
mod ladder;
mod look;
mod picture;
mod target;

use std::sync::Arc;

use collie_protocol::Image;
use parking_lot::Mutex;

pub(crate) use self::target::Scope;
use crate::backend::{Action, Backend, Change};
use crate::fault::{Fault, Result};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Rect, Window};
use crate::operations::{ClipboardOp, MouseOp, PatternOp, Win32Op, WindowOp};
use crate::select::Refs;
use crate::steps::{Manage, Mouse, Step, Verb};
use crate::{Setup, clipboard, launch};

pub(crate) struct Driver {
    pub backend: Box<dyn Backend>,
    pub limit: Limit,
    pub refs: Arc<Mutex<Refs>>,
    pub setup: Setup,
}

pub(crate) struct Outcome {
    pub done: Done,
    /// Collie's own words, which stand outside the fence.
    pub note: String,
    pub image: Option<Image>,
}

impl Done {
    fn noting(self, note: impl Into<String>) -> Outcome {
        Outcome { done: self, note: note.into(), image: None }
    }
}

impl Driver {
    pub fn run(&mut self, step: &Step, scope: &Scope) -> Result<Outcome> {
        self.limit.check()?;
        match &step.verb {
            Verb::Apps(_) => return self.list_windows(),
            Verb::Wait(wait) => return self.wait(step, wait, scope),
            Verb::Launch(app) => {
                let id = launch::start(&self.setup, app, &self.limit)?;
                let note = format!("Started as process {id}. desktop_wait waits for its window.");
                return Ok(Layer::System.by("spawn").noting(note));
            }
            Verb::Clipboard(call) if call.op == ClipboardOp::Get => {
                let text = clipboard::get(self.backend.clipboard()?)?;
                return Ok(look::page(Layer::System.by("clipboard").giving(text), None));
            }
            Verb::Clipboard(call) => {
                self.backend.clipboard()?.set_text(call.text.as_deref().unwrap_or_default())?;
                return Ok(Layer::System.by("clipboard").noting("Done."));
            }
            Verb::Screenshot(shot) if step.window.is_none() => return self.screenshot(None, shot.max_dim),
            _ => {}
        }
        let (window, control) = self.locate(step, scope)?;
        if !step.only_reads() && control.as_ref().is_some_and(|control| control.is_disabled) {
            return Err(Fault::failed("that control is disabled."));
        }
        self.limit.check()?;
        match &step.verb {
            Verb::Inspect(inspect) => self.inspect(&window, inspect),
            Verb::Read(read) => {
                Ok(look::page(self.read(&window, control.as_ref())?, Some(read.offset.unwrap_or(0))))
            }
            Verb::Screenshot(shot) => self.screenshot(Some(&window), shot.max_dim),
            verb if step.only_reads() => Ok(look::page(self.operate(verb, &window, control.as_ref())?, None)),
            verb => Ok(self.operate(verb, &window, control.as_ref())?.noting("Done.")),
        }
    }

    fn operate(&mut self, verb: &Verb, window: &Window, control: Option<&Control>) -> Result<Done> {
        let is_password = control.is_some_and(|control| control.is_password);
        match (verb, control) {
            (Verb::Click(_), Some(control)) => self.click(window, control),
            (Verb::Click(click), None) => {
                let (x, y) = click.x.zip(click.y).unwrap_or_default();
                let (op, image) = (Some(MouseOp::Click), click.image);
                self.mouse(window, &Mouse { op, x, y, button: None, dx: None, dy: None, image })
            }
            (Verb::Type(typed), Some(control)) => self.replace_text(window, control, &typed.text),
            (Verb::Type(typed), None) => {
                self.simulate(Layer::Keyboard, window, |hands| hands.write(&typed.text))
            }
            (Verb::Range(range), Some(control)) => {
                self.descend(window, control, Action::SetNumber(range.value))
            }
            (Verb::Menu(menu), _) => self.backend.menu(window, &menu.items()),
            (Verb::Pattern(call), _) if is_password && call.op != PatternOp::SetValue => {
                Err(look::password())
            }
            (Verb::Pattern(call), _) => self.backend.pattern(window, control, call),
            (Verb::Win32(call), _)
                if is_password && ![Win32Op::SetText, Win32Op::SetValue].contains(&call.op) =>
            {
                Err(look::password())
            }
            (Verb::Win32(call), Some(control)) => self.backend.win32(window, control, call),
            (Verb::Mouse(mouse), _) => self.mouse(window, mouse),
            (Verb::Drag(drag), _) => self.drag(window, drag),
            (Verb::Press(press), _) => self.press(window, press),
            (Verb::Manage(manage), _) => self.backend.change(window, change(manage, window.rect)),
            (Verb::Focus(_), None) => self.backend.change(window, Change::Focus),
            (Verb::Focus(_), Some(control)) => {
                self.backend.change(window, Change::Focus)?;
                self.descend(window, control, Action::Focus)
            }
            _ => Err(Fault::failed("this is not a step that acts on a window.")),
        }
    }
}

fn change(manage: &Manage, now: Rect) -> Change {
    match manage.op {
        WindowOp::Focus => Change::Focus,
        WindowOp::Minimize => Change::Minimize,
        WindowOp::Maximize => Change::Maximize,
        WindowOp::Restore => Change::Restore,
        WindowOp::Close => Change::Close,
        WindowOp::Move | WindowOp::Resize => Change::Place(Rect {
            x: manage.x.map_or(now.x, i32::from),
            y: manage.y.map_or(now.y, i32::from),
            width: manage.width.map_or(now.width, i32::from),
            height: manage.height.map_or(now.height, i32::from),
        }),
    }
}
