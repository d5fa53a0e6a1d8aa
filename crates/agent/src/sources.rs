//! Loading tools from a source, such as a server, that has to be opened first.

use collie_protocol::text::one_line;
use collie_protocol::{CancellationToken, ToolSource, ToolSpec};

/// A source whose tools are smaller than this together is loaded whole, which saves a turn.
const SMALL_SOURCE_BYTES: usize = 8 << 10;

/// Whether `name` is the source's own, or in the form of one of its tools'.
pub(crate) fn owns(source: &dyn ToolSource, name: &str) -> bool {
    name.strip_prefix(source.name())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(source.separator()))
}

pub(crate) fn size(spec: &ToolSpec) -> usize {
    spec.name.len() + spec.description.len() + spec.parameters.to_string().len()
}

/// What asking for `name` loads, of the tools that the source is known to have.
pub(crate) fn chosen(source: &dyn ToolSource, name: &str) -> Vec<ToolSpec> {
    let tools = source.tools();
    if name != source.name() {
        return tools.iter().filter(|tool| tool.name() == name).map(|tool| tool.spec()).collect();
    }
    let specs: Vec<ToolSpec> = tools.iter().map(|tool| tool.spec()).collect();
    if specs.iter().map(size).sum::<usize>() <= SMALL_SOURCE_BYTES { specs } else { Vec::new() }
}

/// Opens the source unless it is known to have the tool `name`, and gives its notes.
pub(crate) async fn open(
    source: &dyn ToolSource,
    name: &str,
    cancel: &CancellationToken,
) -> Result<String, String> {
    if source.tools().iter().any(|tool| tool.name() == name) {
        Ok(String::new())
    } else {
        source.open(cancel).await
    }
}

pub(crate) fn index(source: &dyn ToolSource) -> String {
    let specs = source.tools().into_iter().map(|tool| tool.spec());
    let lines: String =
        specs.map(|spec| format!("\n{}: {}", spec.name, one_line(&spec.description, 100))).collect();
    match lines.is_empty() {
        true => format!("{} has no tools.", source.name()),
        false => format!("Load those of {} that you need, by name:{lines}", source.name()),
    }
}
