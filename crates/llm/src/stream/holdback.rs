//! Keeps text that may be a tool call off the screen until the reply shows what it is.

use super::text_calls::OPENERS;

#[derive(Default)]
pub(super) struct Holdback {
    held: String,
    has_shown_text: bool,
    holds_everything: bool,
}

impl Holdback {
    pub fn pass(&mut self, text: &str, show: impl FnOnce(&str)) {
        self.held.push_str(text);
        if self.holds_everything {
            return;
        }
        let possible_call_start = self.possible_call_start();
        if possible_call_start > 0 {
            self.has_shown_text |= !self.held[..possible_call_start].trim().is_empty();
            show(&self.held[..possible_call_start]);
            self.held.drain(..possible_call_start);
        }
    }

    /// Shows what was held back.
    pub fn release(&mut self, show: impl FnOnce(&str)) {
        if !self.held.is_empty() {
            show(&std::mem::take(&mut self.held));
        }
    }

    fn possible_call_start(&mut self) -> usize {
        let content = self.held.trim_start();
        if !self.has_shown_text && content.starts_with('{') {
            self.holds_everything = true;
            return self.held.len() - content.len();
        }
        for (position, _) in self.held.match_indices('<') {
            let rest = &self.held[position..];
            self.holds_everything = OPENERS.iter().any(|opener| rest.starts_with(opener));
            if self.holds_everything || OPENERS.iter().any(|opener| opener.starts_with(rest)) {
                return position;
            }
        }
        self.held.len()
    }
}
