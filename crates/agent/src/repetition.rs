//! Notices a model that is going round in circles.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use collie_protocol::{ToolCall, ToolOutput};

const NUDGE_AT: u32 = 3;
pub(crate) const STOP_AT: u32 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    Moving,
    Repeating,
    Stuck,
}

/// A step is a call together with its result. Any step that has not been seen before is progress, so
/// running the same test after each new edit is never a loop.
#[derive(Default)]
pub(crate) struct LoopDetector {
    seen: HashSet<u64>,
    since_progress: HashMap<u64, u32>,
}

impl LoopDetector {
    pub fn has_seen_calls(&self) -> bool {
        !self.seen.is_empty()
    }

    pub fn observe(&mut self, call: &ToolCall, output: &ToolOutput) -> Progress {
        let mut hasher = DefaultHasher::new();
        (&call.name, &call.args, &output.text).hash(&mut hasher);
        let step = hasher.finish();
        if self.seen.insert(step) {
            self.since_progress.clear();
        }
        if output.polling || waits(call) {
            return Progress::Moving;
        }
        let times = self.since_progress.entry(step).or_default();
        *times += 1;
        match *times {
            STOP_AT.. => Progress::Stuck,
            NUDGE_AT => Progress::Repeating,
            _ => Progress::Moving,
        }
    }
}

/// A command that sleeps is watching something that takes time.
fn waits(call: &ToolCall) -> bool {
    call.args["command"].as_str().is_some_and(|command| {
        command.split([';', '&', '|', '\n']).any(|part| part.split_whitespace().next() == Some("sleep"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Progress::{Moving, Repeating, Stuck};
    use super::*;

    fn observe(commands: &[&str]) -> Vec<Progress> {
        let mut detector = LoopDetector::default();
        let call = |command| ToolCall::new("id", "bash", json!({"command": command}));
        commands.iter().map(|command| detector.observe(&call(command), &ToolOutput::text("same"))).collect()
    }

    #[test]
    fn the_same_step_is_nudged_and_then_stopped() {
        assert_eq!(observe(&["a"; 5]), [Moving, Moving, Repeating, Moving, Stuck]);
    }

    #[test]
    fn taking_turns_between_two_steps_is_a_loop_too() {
        assert_eq!(observe(&["a", "b"].repeat(5)).last(), Some(&Stuck));
    }

    #[test]
    fn waiting_and_testing_between_new_edits_are_not_loops() {
        assert_eq!(observe(&["sleep 5; tail build.log"; 9]), [Moving; 9]);
        assert_eq!(observe(&["t", "1", "t", "2", "t", "3", "t", "4", "t"]), [Moving; 9]);
    }
}
