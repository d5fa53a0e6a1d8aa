//! The ladder: each semantic layer in turn, then the keyboard, then the mouse. A rung is left only when it
//! has done nothing, so no action happens twice, and a lower rung acts on no more than the control that was named.

use super::Driver;
use crate::backend::{Action, Route};
use crate::fault::{Fault, Result, optional};
use crate::keys::{BACKSPACE, CONTROL, DELETE, DOWN, ENTER, ESCAPE, HOME, Key, SPACE};
use crate::model::{Control, Done, Layer, Window};
use crate::operations::Button;
use crate::select;
use crate::view::{View, contents};

/// How far the arrow keys go down an open list.
const MAX_ITEMS: usize = 500;

fn or_below(above: Result<Done>, below: impl FnOnce() -> Result<Done>) -> Result<Done> {
    match above {
        Err(Fault::Unsupported(_)) => below(),
        settled => settled,
    }
}

impl Driver {
    /// The semantic layers alone.
    pub(super) fn descend(&mut self, window: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        let mut outcome = Err(Fault::unsupported("no layer can do that."));
        for layer in self.backend.layers() {
            outcome = or_below(outcome, || {
                self.limit.check()?;
                self.backend.act(*layer, window, control, action)
            });
        }
        outcome
    }

    pub(super) fn click(&mut self, view: &View, control: &Control) -> Result<Done> {
        let (window, control) = (&view.window, view.receiver(control));
        let route = if self.backend.devices().is_ok() { self.backend.route(control)? } else { Route::Layers };
        let preferred = match route {
            Route::Layers => Err(Fault::unsupported("the layers come first.")),
            Route::Mouse => self.point_at(view, control),
            Route::Keys => self.pick(window, control),
        };
        let semantic = or_below(preferred, || self.descend(window, control, Action::Click));
        let keyed = or_below(semantic, || {
            if !control.is_one_of(&["button", "checkbox", "radio"]) {
                return Err(Fault::unsupported("the space bar does not press this."));
            }
            self.focus_for_keys(view, control)?;
            self.tap(window, &SPACE)
        });
        // A drop-down of GTK 4 is only a frame around its button.
        let parts = if control.is_a("combobox") { contents(&view.controls, control) } else { &[] };
        or_below(keyed, || match parts.iter().find(|it| it.is_a("button")) {
            Some(button) => self.click(view, button),
            None => self.point_at(view, control),
        })
    }

    /// A real click, if it would reach this control and no other.
    fn point_at(&mut self, view: &View, control: &Control) -> Result<Done> {
        self.backend.devices()?;
        let point = control.rect.centre();
        let is_in_sight = view.popups.iter().chain([&view.window.rect]).any(|area| area.contains(point));
        let is_clear = match view.at(point) {
            Some(hit) => hit.key == control.key || view.around(control).any(|it| it.key == hit.key),
            None => view.popups.is_empty(),
        };
        if control.rect.is_empty() || !is_in_sight || !is_clear {
            return Err(Fault::unsupported(
                "the control has no action, and is out of sight or under another. Scroll to it first.",
            ));
        }
        self.simulate(Layer::Mouse, &view.window, |hands| hands.click(point, Button::Left, 1))
    }

    /// Presses Enter in an open menu or drop-down, once the item is seen to be the highlighted one.
    fn pick(&mut self, window: &Window, item: &Control) -> Result<Done> {
        self.bring_forward(window)?;
        self.backend.reveal(item)?;
        for key in [&HOME].into_iter().chain([&DOWN; MAX_ITEMS]) {
            let now = self.backend.control(window, &item.key)?;
            if self.backend.popups(window)?.is_empty() {
                return Err(Fault::failed("its menu did not stay open, so nothing was chosen."));
            }
            if now.is_selected || now.is_focused {
                return self.tap(window, &ENTER);
            }
            self.tap(window, key)?;
        }
        self.tap(window, &ESCAPE)?;
        Err(Fault::failed("the keys did not reach that item, so nothing was chosen."))
    }

    pub(super) fn replace_text(&mut self, view: &View, control: &Control, text: &str) -> Result<Done> {
        let window = &view.window;
        if control.is_a("combobox") && !control.is_editable {
            return self.fill_drop_down(view, control, text);
        }
        if control.is_grid() && control.is_a("cell") {
            return self.fill_cell(view, control, text);
        }
        // So that a key which follows goes to this field.
        if control.is_field() && optional(self.focus(view, control))?.is_some() {
            self.last_focus.insert(window.id, Some(control.key.clone()));
        }
        let semantic = self.descend(window, control, Action::SetText(text));
        or_below(semantic, || {
            // In anything else, "select all" takes in more than the control, and letters may be commands.
            if !control.is_field() {
                return Err(Fault::failed(
                    "that control takes no text. If a double click opens it for editing, do that, and then type \
                     with no control named.",
                ));
            }
            if text.contains(['\n', '\r', '\t']) && !view.is_document(control) {
                return Err(leaves_the_control());
            }
            self.focus_for_keys(view, control)?;
            self.simulate(Layer::Keyboard, window, |hands| {
                hands.chord(&[Key::Named(&CONTROL), Key::Char('a')])?;
                if text.is_empty() { hands.chord(&[Key::Named(&BACKSPACE)]) } else { hands.write(text) }
            })
        })
    }

    fn fill_drop_down(&mut self, view: &View, control: &Control, text: &str) -> Result<Done> {
        let (controls, _) = self.controls(&view.window, true)?;
        let parts = contents(&controls, control);
        if let Some(field) = parts.iter().find(|it| it.is_a("textbox") && it.is_editable) {
            return self.replace_text(view, field, text);
        }
        if parts.iter().any(is_item) {
            return self.choose(view, parts, text);
        }
        // GTK 4 makes the items as it opens the list.
        self.click(view, parts.iter().find(|it| it.is_a("button")).unwrap_or(control))?;
        self.limit.pause(self.backend.reaction_time())?;
        self.last_walk = None;
        let (open, (controls, _)) = (self.view(&view.window)?, self.controls(&view.window, true)?);
        self.choose(&open, contents(&controls, control), text)
    }

    fn choose(&mut self, view: &View, parts: &[Control], text: &str) -> Result<Done> {
        let items = parts.iter().filter(|it| is_item(it));
        let item = select::item(items.map(|it| (it.name.clone(), it)), text)
            .map_err(|fault| Fault::Failed(format!("{fault} Click the drop-down to see its items.")))?;
        self.click(view, item)
    }

    fn fill_cell(&mut self, view: &View, cell: &Control, text: &str) -> Result<Done> {
        if text.contains(['\n', '\r', '\t']) {
            return Err(leaves_the_control());
        }
        // Keys act on every selected cell, in view or not. An arrow ends any selection, and the cell shows whether
        // it did.
        self.focus_for_keys(view, cell)?;
        self.tap(&view.window, &DOWN)?;
        let is_left = || Ok(!self.backend.control(&view.window, &cell.key)?.is_selected);
        if !self.limit.comes_true(self.limit.patience / 4, is_left)? {
            return Err(Fault::failed("other cells stay selected with that one, so nothing was typed."));
        }
        self.focus_for_keys(view, cell)?;
        self.simulate(Layer::Keyboard, &view.window, |hands| {
            hands.write(text)?;
            // After text, this drops the ending that the sheet suggests. With none, it empties the cell.
            hands.chord(&[Key::Named(&DELETE)])?;
            // LibreOffice goes on giving an emptied cell's old text until the cell is left.
            hands.chord(&[Key::Named(if text.is_empty() { &DOWN } else { &ENTER })])
        })
    }

    pub(super) fn focus(&mut self, view: &View, control: &Control) -> Result<Done> {
        or_below(self.descend(&view.window, control, Action::Focus), || match control.is_field() {
            true if control.is_focused => Ok(Layer::System.by("none")),
            // GTK 4 gives the focus to nothing but a click.
            true => self.point_at(view, control),
            false => Err(no_focus()),
        })
    }

    fn focus_for_keys(&mut self, view: &View, control: &Control) -> Result<()> {
        self.bring_forward(&view.window)?;
        if !view.popups.is_empty() {
            return Err(Fault::unsupported("an open menu has the keys. Escape closes it."));
        }
        or_below(self.focus(view, control), || Err(no_focus()))?;
        let is_focused = || Ok(self.backend.control(&view.window, &control.key)?.is_focused);
        if self.limit.comes_true(self.limit.patience / 4, is_focused)? { Ok(()) } else { Err(no_focus()) }
    }
}

fn is_item(control: &Control) -> bool {
    control.is_one_of(&["menuitem", "listitem"])
}

fn no_focus() -> Fault {
    Fault::unsupported("the control does not take the focus. Click it, then type with no control named.")
}

fn leaves_the_control() -> Fault {
    Fault::failed("a tab or a line break would leave that control, so nothing was typed.")
}
