//! The Test Anything Protocol, with subtests, as Node's runner and many others write it. A test is named
//! `group > title`.

use super::text::indent;
use crate::report::{Status, Suite, TestRunner};

pub(crate) const TAP: TestRunner = TestRunner("tap");

struct Point {
    indent: usize,
    title: String,
    status: Status,
    is_group: bool,
    /// Why it failed, as Node's runner says: `Some(true)` if only because of its subtests.
    blames_subtests: Option<bool>,
    /// A subtest comes before its parent, so this is filled in when the parent is read.
    children: Vec<Point>,
}

#[derive(Default)]
pub(crate) struct Stream {
    has_header: bool,
    plan: Option<usize>,
    /// The plan came after the tests, and so ended the stream.
    is_closed: bool,
    /// It has the timings that only Node's runner adds.
    pub is_node: bool,
    bailed_out: bool,
    points: Vec<Point>,
}

const MAX_INDENT: usize = 200;

pub(crate) fn streams(lines: &[&str]) -> Vec<Stream> {
    let (mut streams, mut stream) = (Vec::new(), Stream::default());
    let (mut details_at, mut follows_point) = (None, false);
    for &line in lines {
        let text = line.trim_start();
        if let Some(at) = details_at.filter(|at| text.is_empty() || indent(line) >= *at) {
            if indent(line) == at {
                stream.read_detail(text);
                details_at = details_at.filter(|_| text != "...");
            }
            continue;
        }
        details_at = (follows_point && text == "---" && indent(line) > 0).then(|| indent(line));
        let point = point(line);
        follows_point = point.is_some();
        let plan = line.strip_prefix("1..").and_then(|rest| rest.split(' ').next()?.parse().ok());
        let is_header = line.starts_with("TAP version ");
        if is_header || (plan.is_some() && stream.plan.is_some()) || (point.is_some() && stream.is_closed) {
            streams.push(std::mem::take(&mut stream));
        }
        stream.has_header |= is_header;
        stream.bailed_out |= text.starts_with("Bail out!");
        stream.is_node |= line.starts_with("# duration_ms ");
        if plan.is_some() {
            (stream.plan, stream.is_closed) = (plan, !stream.points.is_empty());
        }
        if let Some(mut point) = point {
            let first_child =
                stream.points.iter().rposition(|other| other.indent <= point.indent).map_or(0, |at| at + 1);
            point.children = stream.points.split_off(first_child);
            stream.points.push(point);
        }
    }
    streams.push(stream);
    let is_tap = |stream: &Stream| {
        stream.has_header || stream.plan.is_some_and(|plan| plan == 0 || !stream.points.is_empty())
    };
    let any_is_tap = streams.iter().any(is_tap);
    // Points after a closing plan may be the real ones, with the plan a forgery.
    streams.retain(|stream| {
        is_tap(stream) || (any_is_tap && stream.points.iter().any(|point| point.status == Status::Failed))
    });
    streams
}

fn point(line: &str) -> Option<Point> {
    let text = line.trim_start();
    let (rest, status) = match text.strip_prefix("not ok") {
        Some(rest) => (rest, Status::Failed),
        None => (text.strip_prefix("ok")?, Status::Passed),
    };
    if !(rest.is_empty() || rest.starts_with(' ')) || rest.contains('\t') || indent(line) > MAX_INDENT {
        return None;
    }
    let rest = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let (title, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let is_skipped = directive.get(..4).is_some_and(|word| {
        word.eq_ignore_ascii_case("todo") || (word.eq_ignore_ascii_case("skip") && status == Status::Passed)
    });
    let title = title.trim().trim_start_matches("- ").replace("\\#", "#");
    Some(Point {
        indent: indent(line),
        title: if title.is_empty() { "unnamed".into() } else { title },
        status: if is_skipped { Status::Skipped } else { status },
        is_group: false,
        blames_subtests: None,
        children: Vec::new(),
    })
}

impl Stream {
    fn read_detail(&mut self, text: &str) {
        self.is_node |= text.starts_with("duration_ms: ");
        if let Some(point) = self.points.last_mut() {
            point.is_group |= text == "type: 'suite'";
            if let Some(kind) = text.strip_prefix("failureType: ") {
                point.blames_subtests = Some(kind == "'subtestsFailed'");
            }
        }
    }

    /// Takes out the points at the top that have no subtests and are not tests either.
    pub fn take_lone_points(&mut self, is_taken: impl Fn(&str) -> bool) -> Vec<(String, Status)> {
        let taken = self.points.extract_if(.., |point| point.children.is_empty() && is_taken(&point.title));
        let taken: Vec<_> = taken.map(|point| (point.title, point.status)).collect();
        self.plan = self.plan.and_then(|plan| plan.checked_sub(taken.len()));
        taken
    }

    pub fn suite(&self, test_runner: TestRunner) -> Suite {
        let mut suite = Suite { stopped_early: self.bailed_out, ..Suite::new(test_runner) };
        for point in &self.points {
            add(&mut suite, point, "");
        }
        suite.ended = !self.bailed_out && self.plan == Some(self.points.len());
        suite
    }
}

fn add(suite: &mut Suite, point: &Point, prefix: &str) {
    let name = format!("{prefix}{}", point.title);
    for child in &point.children {
        add(suite, child, &format!("{name} > "));
    }
    let only_subtests_failed = point.status == Status::Failed
        && point.blames_subtests.unwrap_or(point.is_group)
        && point.children.iter().any(|child| child.status == Status::Failed);
    let status = if only_subtests_failed { Status::Passed } else { point.status };
    if !point.is_group {
        suite.add(name, status);
    } else if status == Status::Failed {
        suite.broken.push(name);
    }
}
