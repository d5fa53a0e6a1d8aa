//! PowerShell is not parsed. A command that is only words, quotes and separators means the same to bash, and is
//! judged as that; anything more, and any program that is not known here, is taken for a risk.

use super::{Concern, Finding, Report};
use crate::Policy;

/// Programs that are no alias in PowerShell, and commands of its own that only read.
const KNOWN: &str = "git gh cargo rustc rustfmt go gofmt node npm npx pnpm yarn bun deno tsc python python3 py \
    pytest pip uv poetry ruff mypy dotnet msbuild java javac mvn gradle make cmake ctest ninja rg \
    cd ls dir cat type echo pwd exit get-childitem get-command get-content get-item get-location measure-object \
    select-object select-string sort-object test-path write-host write-output";
pub(super) const DELETES: &[&str] = &["remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"];

pub(crate) fn examine(policy: &Policy, command: &str, bare: bool) -> Report {
    let mut report = super::examine(policy, &command.replace('\\', "/"), bare, true);
    if !is_plain(command) {
        let words = command.split(|c: char| !c.is_alphanumeric() && c != '-');
        let deletes = words.map(str::to_lowercase).any(|word| DELETES.contains(&&*word) || word == "delete");
        report.findings.push(Finding {
            concern: if deletes { Concern::Destructive } else { Concern::Risky },
            reason: "Collie reads only plain PowerShell: words and quotes, joined by `;` or `|`.".into(),
            part: None,
        });
    }
    for (index, part) in report.parts.iter().enumerate() {
        let Some(program) = part.words.first().filter(|program| !program.starts_with("./")) else { continue };
        if !KNOWN.split_whitespace().any(|known| known == super::windows::program_name(program)) {
            let reason = format!("Collie does not know what `{program}` does in PowerShell.");
            report.findings.push(Finding { concern: Concern::Risky, reason, part: Some(index) });
        }
    }
    report
}

fn is_plain(command: &str) -> bool {
    let mut quote = None;
    let is_text = |c: char| match (quote, c) {
        // PowerShell takes curly quotes for quotes, and long dashes for hyphens.
        (_, '\u{2013}'..='\u{201e}') | (Some('"'), '$' | '`') => false,
        (Some(open), _) => {
            quote = (c != open).then_some(open);
            true
        }
        (None, '"' | '\'') => {
            quote = Some(c);
            true
        }
        (None, _) => c.is_alphanumeric() || " \n-_./\\:=+*~;|".contains(c),
    };
    command.replace(" 2>&1", "").replace("&&", ";").chars().all(is_text) && quote.is_none()
}
