//! The ladder: each semantic layer in turn, then the keyboard, then the mouse. A rung is left only when it
//! has done nothing, so no action happens twice.

use super::Driver;
use crate::backend::Action;
use crate::fault::{Fault, Result};
use crate::keys::{BACKSPACE, CONTROL, Key, SPACE};
use crate::model::{Control, Done, Layer, Window};
use crate::operations::Button;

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

    pub(super) fn click(&mut self, window: &Window, control: &Control) -> Result<Done> {
        let semantic = self.descend(window, control, Action::Click);
        let keyed = or_below(semantic, || {
            if !["button", "checkbox", "radio"].iter().any(|kind| control.is_a(kind)) {
                return Err(Fault::unsupported("the space bar does not press this."));
            }
            self.focus_for_keys(window, control)?;
            self.simulate(Layer::Keyboard, window, |hands| hands.chord(&[Key::Named(&SPACE)]))
        });
        or_below(keyed, || {
            self.backend.devices()?;
            if control.rect.is_empty() || !window.rect.contains(control.rect.centre()) {
                return Err(Fault::failed(
                    "the control has no action, and is out of sight. Scroll to it first.",
                ));
            }
            self.simulate(Layer::Mouse, window, |hands| hands.click(control.rect.centre(), Button::Left, 1))
        })
    }

    pub(super) fn replace_text(&mut self, window: &Window, control: &Control, text: &str) -> Result<Done> {
        let semantic = self.descend(window, control, Action::SetText(text));
        or_below(semantic, || {
            // Keys would press these, or go past them to some other field.
            if ["button", "checkbox", "radio", "label", "menuitem", "link"]
                .iter()
                .any(|kind| control.is_a(kind))
            {
                return Err(Fault::failed("that control takes no text."));
            }
            self.focus_for_keys(window, control)?;
            self.simulate(Layer::Keyboard, window, |hands| {
                hands.chord(&[Key::Named(&CONTROL), Key::Char('a')])?;
                if text.is_empty() { hands.chord(&[Key::Named(&BACKSPACE)]) } else { hands.write(text) }
            })
        })
    }

    fn focus_for_keys(&mut self, window: &Window, control: &Control) -> Result<()> {
        self.simulate(Layer::Keyboard, window, |_| Ok(()))?;
        let refused = || {
            Fault::unsupported(
                "the control does not take the focus. Click it, then type with no control named.",
            )
        };
        or_below(self.descend(window, control, Action::Focus), || Err(refused()))?;
        let is_focused = || Ok(self.backend.control(window, &control.key)?.is_focused);
        if self.limit.comes_true(self.limit.patience / 4, is_focused)? { Ok(()) } else { Err(refused()) }
    }
}
