//! The code map on Django's source: how long it takes to make, and how well `code_search` ranks beside grep.

use std::collections::HashMap;
use std::time::Instant;

use collie_protocol::terms;
use collie_testkit::{Home, ModelServer, Step};
use serde_json::{Value, json};

use crate::harness::collie_binary;
use crate::{median, within};

const QUERIES: &str = include_str!("../data/django_queries.tsv");
const TOP: usize = 5;

pub fn run() -> bool {
    let home = Home::new();
    let mut copy = home.command("sh");
    copy.args(["-c", "cp -R \"$0/published/django-4.2.16/.\" ."])
        .arg(std::env::var_os("COLLIE_DEV_TOOLS").unwrap());
    assert!(copy.status().unwrap().success());

    let ((cold, report), warm) = (init(&home), median((0..5).map(|_| init(&home).0)));
    home.write("django/shortcuts.py", home.read("django/shortcuts.py") + "\n");
    let [files, symbols, imports] = ["files", "symbols", "imports"].map(|key| &report["map"][key]);
    println!("\nDjango 4.2.16: {files} source files, {symbols} symbols, {imports} imports");
    println!("collie init: {cold:.0} ms cold, {warm:.0} ms warm, {:.0} ms after one edit", init(&home).0);

    let rows = QUERIES.lines().filter(|row| !row.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split('\t').collect()).collect();
    let searches = code_search(&home, rows.iter().map(|row| row[1]));
    println!("One code_search, with its refresh: {:.0} ms", median(searches.iter().map(|search| search.1)));

    // For each set: its size, then the queries that each ranking has in its top five, then first.
    let mut tallies = HashMap::<&str, [usize; 7]>::new();
    for (row, (ours, _)) in rows.iter().zip(searches) {
        let (wanted, tally) = (format!("django/{}", row[2]), tallies.entry(row[0]).or_default());
        let [plain, careful] = grep(&home, row[1]);
        let places =
            [ours, plain, careful].map(|paths| paths.iter().take(TOP).position(|path| *path == wanted));
        tally[0] += 1;
        for (index, place) in places.iter().enumerate() {
            tally[1 + index] += usize::from(place.is_some());
            tally[4 + index] += usize::from(*place == Some(0));
        }
        if places[0].is_none() && row[0] == "tune" {
            println!("  not found: {}", row[1]);
        }
    }
    for set in ["tune", "held"] {
        let [all, counts @ ..] = tallies[set];
        println!(
            "{set}, of {all}, by code_search, grep and careful grep: top five {:?}, first {:?}",
            &counts[..3],
            &counts[3..]
        );
    }
    let [_, ours, plain, careful, ..] = tallies["held"];
    within(
        "the better grep's held-out finds, over code_search's",
        plain.max(careful) as f64 / ours as f64,
        1.0,
    ) & within("a warm map's time, over a cold one's", warm / cold, 0.2)
}

fn init(home: &Home) -> (f64, Value) {
    let started = Instant::now();
    let output = home.command(collie_binary()).args(["init", "--json"]).output().unwrap();
    (started.elapsed().as_secs_f64() * 1e3, serde_json::from_slice(&output.stdout).unwrap())
}

/// The files that a model is shown for each query, and the call's milliseconds.
fn code_search<'a>(home: &Home, queries: impl Iterator<Item = &'a str>) -> Vec<(Vec<String>, f64)> {
    let calls = queries.map(|query| Step::call("code_search", json!({"query": query, "k": TOP})));
    let server = ModelServer::start(calls.chain([Step::say("Done.")]).collect::<Vec<_>>());
    let mut command = home.command(collie_binary());
    command.args(["run", "Search.", "--stream-json", "--max-turns", "0", "--model", "m"]);
    let output = command.env("COLLIE_BASE_URL", server.base_url()).output().unwrap();
    assert!(output.status.success());
    let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let shown = |event: Value| {
        let paths = event["output"].as_str().unwrap().lines().filter(|line| !line.starts_with(' '));
        (paths.map(str::to_owned).collect(), event["wall_ms"].as_f64().unwrap())
    };
    events.filter(|event| event["type"] == "tool").map(shown).collect()
}

/// Greps the source for the stem of each telling word, ignoring case. The plain ranking is by how many of the
/// words a file has, and then by its matching lines. The careful one leaves the tests out, and weighs each word
/// by its rarity and the logarithm of its lines.
fn grep(home: &Home, query: &str) -> [Vec<String>; 2] {
    let identifiers = query.split(' ').filter(|word| word.contains('_')).map(str::to_owned);
    let mut scores = [HashMap::<String, f64>::new(), HashMap::new()];
    for word in terms::asked(query).into_iter().chain(identifiers) {
        let args = ["-rciF", "--include=*.py", "--include=*.js", "--exclude=*.min.js", "--", &word];
        let output = String::from_utf8(home.command("grep").args(args).output().unwrap().stdout).unwrap();
        let counts = output.lines().filter_map(|line| line.rsplit_once(':'));
        let counts: Vec<(&str, f64)> = counts.map(|(path, lines)| (path, lines.parse().unwrap())).collect();
        let matching = counts.iter().filter(|(_, lines)| *lines > 0.0);
        let rarity = (counts.len() as f64 / matching.clone().count() as f64).ln();
        for (path, lines) in matching {
            *scores[0].entry(path.to_string()).or_default() += 1.0 + lines / 1e6;
            if !path.starts_with("tests/") && !path.starts_with("js_tests/") {
                *scores[1].entry(path.to_string()).or_default() += rarity * (1.0 + lines.ln());
            }
        }
    }
    scores.map(|scores| {
        let mut ranked: Vec<(String, f64)> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        ranked.into_iter().map(|(path, _)| path).collect()
    })
}
