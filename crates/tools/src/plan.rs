//! `plan`: the model's list of steps. It lives in the conversation, so there is nothing to store.

use async_trait::async_trait;
use collie_protocol::text::one_line;
use collie_protocol::{CallSummary, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_STEPS: usize = 50;

pub(crate) struct Plan;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    todos: Vec<Todo>,
}

#[derive(Deserialize, JsonSchema)]
struct Todo {
    content: String,
    #[serde(default)]
    status: Status,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Pending,
    InProgress,
    #[serde(alias = "done")]
    Completed,
    Blocked,
}

#[async_trait]
impl TypedTool for Plan {
    type Args = Args;
    const NAME: &'static str = "plan";
    const DESCRIPTION: &'static str = "Keep a list of steps for a long task. Send the whole list each time.";

    fn summary_of(&self, _: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Plan, ""))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        if args.todos.len() > MAX_STEPS {
            return Err(format!("a plan has at most {MAX_STEPS} steps. Merge some."));
        }
        Ok(Effect::Internal)
    }

    async fn call(&self, args: Args, _: ToolContext<'_>) -> ToolOutput {
        let done = args.todos.iter().filter(|todo| todo.status == Status::Completed).count();
        let steps = args.todos.iter().map(|todo| {
            let mark = match todo.status {
                Status::Pending => ' ',
                Status::InProgress => '>',
                Status::Completed => 'x',
                Status::Blocked => '!',
            };
            format!("\n[{mark}] {}", one_line(&todo.content, 200))
        });
        ToolOutput::text(format!("{done} of {} done{}", args.todos.len(), steps.collect::<String>()))
    }
}
