//! What the chat has used so far.

use collie_protocol::{EventKind, Money, Usage};

use collie_words::figures::tokens;
use collie_words::{phrase, word};

#[derive(Default)]
pub(super) struct Tally {
    usage: Usage,
    requests: usize,
    cost: Money,
    /// Requests whose price is not known.
    unpriced: usize,
    /// The size of the conversation at the last request.
    pub context: u64,
}

impl Tally {
    pub fn count(&mut self, event: &EventKind) {
        let &EventKind::Usage { input_tokens, output_tokens, cache_read, cache_creation, cost_usd } = event
        else {
            return;
        };
        let (input, output, cache_write) = (input_tokens, output_tokens, cache_creation);
        let usage = Usage { input, output, cache_read, cache_write, estimated: false };
        self.usage += usage;
        self.requests += 1;
        self.cost = self.cost + cost_usd.unwrap_or_default();
        self.unpriced += usize::from(cost_usd.is_none());
        if usage.total() > 0 {
            self.context = usage.total();
        }
    }

    /// For the status line.
    pub fn brief(&self, context_tokens: Option<u64>) -> Vec<String> {
        let context = (self.context > 0).then(|| match context_tokens {
            Some(room) => phrase!("status-context-share", percent = percent(self.context, room)),
            None => phrase!("status-context-size", tokens = tokens(self.context)),
        });
        let cached =
            || phrase!("status-cached", percent = percent(self.usage.cache_read, self.usage.prompt()));
        context
            .into_iter()
            .chain((self.requests > 0).then(|| [cached(), self.cost()]).into_iter().flatten())
            .collect()
    }

    pub fn in_full(&self) -> Vec<(&'static str, String)> {
        vec![
            (word("cost-requests"), self.requests.to_string()),
            (word("cost-input"), tokens(self.usage.input)),
            (word("cost-cache-reads"), tokens(self.usage.cache_read)),
            (word("cost-cache-writes"), tokens(self.usage.cache_write)),
            (word("cost-output"), tokens(self.usage.output)),
            (word("cost-total"), self.cost()),
        ]
    }

    fn cost(&self) -> String {
        match (self.unpriced, self.cost.micros) {
            (0, _) => self.cost.to_string(),
            (_, 0) => word("cost-unknown").into(),
            _ => phrase!("cost-over", cost = self.cost.to_string()),
        }
    }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}", 100.0 * part as f64 / whole.max(1) as f64)
}
