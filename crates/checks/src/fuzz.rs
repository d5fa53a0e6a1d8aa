//! The fuzz target for test reports. See CONTRIBUTING.md.

use std::path::Path;

use collie_protocol::text::plain;

use crate::formats::xml_files::XmlFiles;
use crate::formats::{junit, records};
use crate::invocation::Invocation;
use crate::probe::Outcome;
use crate::report::{Report, Status, TestRunner};

/// Takes the first line for a command and the rest for what it printed or wrote. True if a test was counted.
pub fn test_report(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (command, output) = text.split_once('\n').unwrap_or((&text, ""));
    let Ok(folder) = tempfile::tempdir() else { return false };
    let (root, records) = (Path::new("/project"), folder.path());
    let written = std::fs::write(records.join("1.jest"), output);
    let Ok(xml_files) = written.and_then(|()| XmlFiles::before_run(command, root, root, records)) else {
        return false;
    };
    let printed = plain(output);
    let lines: Vec<&str> = printed.lines().map(str::trim_end).collect();
    let invocation = &Invocation::of(command);
    let with_records =
        Outcome { command, invocation, lines: &lines, root, start: root, records, xml_files: &xml_files };
    let mut suites = with_records.suites();
    suites.extend(Outcome { records: root, ..with_records }.suites());
    suites.extend(junit::read(output));
    suites.push(records::read(TestRunner("pytest"), output));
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
