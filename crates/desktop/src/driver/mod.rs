//! Carries out one step, the same way on every system.

mod effect;
mod input;
mod ladder;
mod look;
mod passwords;
mod picture;
mod stakes;
mod target;

use std::collections::HashMap;
use std::sync::Arc;

use collie_protocol::Image;
use parking_lot::Mutex;

pub(crate) use self::target::{Asked, Scope};
use crate::backend::{Action, Backend, Change};
use crate::fault::{Fault, Result};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Rect, Window};
use crate::operations::{ClipboardOp, MouseOp, PatternOp, Win32Op, WindowOp};
use crate::select::Refs;
use crate::steps::{Manage, Mouse, Step, Verb};
use crate::view::View;
use crate::{Setup, clipboard};

pub(crate) struct Driver {
    pub backend: Box<dyn Backend>,
    pub limit: Limit,
    pub refs: Arc<Mutex<Refs>>,
    /// For each window, the key of the control that had the focus when the window was last in front.
    pub last_focus: HashMap<u64, Option<String>>,
    pub last_walk: Option<target::Walk>,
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
            Verb::Launch(app) => return self.launch(app),
            Verb::Clipboard(call) if call.op == ClipboardOp::Get => {
                let text = clipboard::get(self.backend.clipboard()?)?;
                return Ok(look::page(Layer::System.by("clipboard").giving(text), None));
            }
            Verb::Clipboard(call) => {
                let text = call.text.as_deref().unwrap_or_default();
                self.backend.clipboard()?.set_text(text)?;
                return match clipboard::get(self.backend.clipboard()?)? == text {
                    true => Ok(Layer::System.by("clipboard").noting("The clipboard now holds that text.")),
                    false => Err(Fault::failed("the clipboard holds other text than was put on it.")),
                };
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
                let (done, left_out) = self.read(&window, control.as_ref())?;
                let page = look::page(done, Some(read.offset.unwrap_or(0)));
                Ok(Outcome { note: page.note + &left_out, ..page })
            }
            Verb::Screenshot(shot) => self.screenshot(Some(&window), shot.max_dim),
            verb if step.only_reads() => Ok(look::page(
                self.operate(verb, &View { window, ..View::default() }, control.as_ref())?,
                None,
            )),
            verb => self.act(verb, &window, control, scope),
        }
    }

    fn act(
        &mut self,
        verb: &Verb,
        window: &Window,
        control: Option<Control>,
        scope: &Scope,
    ) -> Result<Outcome> {
        let uses_focus = stakes::uses_focus(verb, control.as_ref());
        // Then the question could name no control, and the answer covers whichever has the focus.
        let is_allowed_unseen = uses_focus
            && self.is_focus_hidden(window)
            && self.foresee(verb, window, None)?.is_some_and(|stake| scope.allows(&stake));
        if uses_focus {
            self.bring_forward(window)?;
        }
        let before = self.before(verb, window, control.as_ref())?;
        if uses_focus {
            self.remember_focus(&before.view);
        }
        // The walk knows more of a control than the control says of itself.
        let control = control.map(|it| before.view.own(&it).cloned().unwrap_or(it));
        let stake = self.stake(verb, &before.view, control.as_ref())?;
        if !is_allowed_unseen && stake.is_some_and(|stake| !scope.allows(&stake)) {
            return Err(Fault::failed(match scope {
                Scope::Exactly(_) => {
                    "this would now do something that the user was not asked about, so nothing was done. If you \
                     still mean it, make the call again."
                }
                _ => {
                    "this step may not be undoable, so a script does not take it. Make it a call of its own."
                }
            }));
        }
        let done = self.operate(verb, &before.view, control.as_ref());
        let outcome = done.and_then(|done| self.effect(verb, control.as_ref(), &before, done));
        self.last_walk = None;
        outcome
    }

    fn operate(&mut self, verb: &Verb, view: &View, control: Option<&Control>) -> Result<Done> {
        let window = &view.window;
        let is_password = control.is_some_and(|control| control.is_password);
        match (verb, control) {
            (Verb::Click(_) | Verb::Menu(_), Some(control)) => self.click(view, control),
            (Verb::Click(click), None) => {
                let (x, y) = click.x.zip(click.y).unwrap_or_default();
                let (op, image) = (Some(MouseOp::Click), click.image);
                self.mouse(window, &Mouse { op, x, y, button: None, dx: None, dy: None, image })
            }
            (Verb::Type(typed), Some(control)) => self.replace_text(view, control, &typed.text),
            (Verb::Type(typed), None) => {
                self.simulate(Layer::Keyboard, window, |hands| hands.write(&typed.text))
            }
            (Verb::Range(range), Some(control)) => {
                self.descend(window, control, Action::SetNumber(range.value))
            }
            (Verb::Menu(menu), None) => self.backend.menu(window, &menu.items()),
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
                self.focus(view, control)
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
