//! What a run gives an external worker, and holds it to.

use std::path::PathBuf;
use std::sync::Arc;

use collie_host::Processes;
use collie_protocol::{Effort, Mode, Money, Price, Tool};
use collie_sandbox::{Hidden, Reach};

const CONDUCT: &str = "\
You are working under Collie. When you finish, Collie runs the project's check itself, with the tests as they \
were at the start, so weakening a test cannot pass. If no test shows the bug, add one. Never claim a result \
that you have not seen. If the task cannot be done as stated, reply with \"BLOCKED:\" and the reason.";

pub struct Setup {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub mode: Mode,
    /// None if the user turned the sandbox off.
    pub reach: Option<Reach>,
    pub hidden: Hidden,
    pub processes: Processes,
    /// None leaves the choice to the worker.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub retries: u32,
    pub pricing: Pricing,
    /// Collie's own tools, for a worker that can borrow them.
    pub tools: Vec<Arc<dyn Tool>>,
    /// The project's rules, for a worker that does not read them itself.
    pub rules: Vec<String>,
    /// The session's standing goal, if an earlier run pinned one.
    pub goal: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Pricing {
    /// The user's own figures, which beat the catalogue's.
    pub given: Option<Price>,
    /// Takes a provider and a model.
    pub catalogue: fn(&str, &str) -> Option<Price>,
    /// With one, a model whose cost cannot be told must not run.
    pub ceiling: Option<Money>,
}

impl Setup {
    pub(crate) fn instructions(&self) -> String {
        let plan = "This is plan mode: nothing can be changed. Investigate, then answer with a plan.";
        let mut sections = vec![CONDUCT.to_owned()];
        sections.extend((self.mode == Mode::Plan).then(|| plan.to_owned()));
        sections.extend(self.goal.iter().map(|goal| format!("# The standing goal\n{goal}")));
        sections.join("\n\n")
    }

    pub(crate) fn instructions_and_rules(&self) -> String {
        [vec![self.instructions()], self.rules.clone()].concat().join("\n\n")
    }
}

impl Pricing {
    pub(crate) fn of(&self, model: &str) -> Option<Price> {
        // Claude Code marks a long context with a suffix, as in `claude-opus-4-8[1m]`.
        let model = model.split('[').next().unwrap_or(model);
        let listed = match model.split_once('/') {
            Some((provider, id)) => (self.catalogue)(provider, id),
            None => ["anthropic", "openai"].into_iter().find_map(|vendor| (self.catalogue)(vendor, model)),
        };
        self.given.or(listed)
    }
}
