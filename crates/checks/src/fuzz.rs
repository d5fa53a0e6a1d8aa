//! The fuzz target for test reports. See CONTRIBUTING.md.

use collie_protocol::text::plain;

use crate::invocation::{Invocation, Runner};
use crate::read::{self, Context, junit, records};
use crate::report::{Report, Status};
use crate::shell::Script;

/// Takes the first line for a command and the rest for what it printed or wrote. True if a test was counted.
pub fn test_report(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (command, output) = text.split_once('\n').unwrap_or((&text, ""));
    let invocation = Invocation::of(&Script::parse(command));
    let context = Context { command, invocation: &invocation, go_is_verbose: true };
    let mut suites = read::output(&plain(output), &context);
    suites.extend(junit::read(output));
    suites.extend([Runner::Pytest, Runner::Jest].map(|runner| records::suite(runner, output.as_bytes())));
    let failures = suites.iter().map(|suite| suite.named().failed).sum();
    Report::of(&suites, &["/project".into()]).is_some_and(|report| {
        let named = report.tests.values().filter(|status| **status == Status::Failed).count();
        assert!(named.min(report.failed) >= failures, "a failure was lost: {report:?}");
        report.passed > 0 || report.failed > 0
    })
}

#[test]
fn the_seeds_are_read() {
    collie_testkit::assert_seeds_are_read("test_report", test_report);
}
