//! Prints as JSON each hunk of a change to one file, with the versions of the file that the gate would try for it.
//! `scripts/replay --hunks` runs the whole suite on each.
//!
//!     cargo run -p collie-syntax --example versions -- PATH OLD_FILE NEW_FILE

use std::error::Error;

use collie_syntax::SourceChange;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, old, new] = &arguments[..] else { return Err("give PATH OLD_FILE NEW_FILE".into()) };
    let (old, new) = (std::fs::read_to_string(old)?, std::fs::read_to_string(new)?);
    let change = SourceChange::new(path, &old, &new, |_| Vec::new());
    let describe = |hunk| {
        let marked = change.marked(&[(0, &hunk)]);
        json!({
            "start": hunk.start,
            "end": hunk.end,
            "only_declares": change.only_declares(&hunk),
            "versions": Vec::from_iter(change.without(&hunk).into_iter().chain(change.damaged(&hunk))),
            "marked": if marked.ids.is_empty() { Vec::new() } else { marked.files },
        })
    };
    Ok(serde_json::to_writer(std::io::stdout(), &Vec::from_iter(change.hunks().into_iter().map(describe)))?)
}
