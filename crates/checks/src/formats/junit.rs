//! JUnit XML. A test is named `classname.name`.

use std::path::Path;

use roxmltree::{Document, Node};

use crate::report::{Status, Suite, TestRunner};

pub(crate) const JUNIT: TestRunner = TestRunner("junit");

/// `None` for XML of another kind.
pub(crate) fn read(xml: &str) -> Option<Suite> {
    let mut suite = Suite { is_private: true, ..Suite::new(JUNIT) };
    let Ok(document) = Document::parse(xml) else { return xml.contains("<testsuite").then_some(suite) };
    let top = Some(document.root_element()).filter(|top| top.tag_name().name().starts_with("testsuite"))?;
    for case in top.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        // PHPUnit writes an error for a test that asserts nothing, though the run passes.
        let is_risky =
            case.children().any(|child| child.attribute("type").is_some_and(|kind| kind.contains("Risky")));
        suite
            .files
            .extend(case.attribute("file").filter(|file| Path::new(file).has_root()).map(String::from));
        let status = match (has("failure") || (has("error") && !is_risky), has("skipped") || is_risky) {
            (true, _) => Status::Failed,
            (false, true) => Status::Skipped,
            (false, false) => Status::Passed,
        };
        let parts = ["classname", "name"]
            .iter()
            .filter_map(|key| case.attribute(*key))
            .filter(|part| !part.is_empty());
        suite.add(parts.collect::<Vec<_>>().join("."), status);
    }
    let admits_failure = |node: Node| {
        ["failures", "errors"]
            .iter()
            .any(|key| node.attribute(*key).and_then(|n| n.parse::<u64>().ok()) > Some(0))
    };
    let has_error = top.descendants().any(|node| node.has_tag_name("error"));
    suite.ended = suite.named().failed > 0 || has_error || !top.descendants().any(admits_failure);
    Some(suite)
}
