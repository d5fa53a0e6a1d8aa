//! Ranks files for a query. BM25 over paths, symbols and text finds the candidates, and a file then gains by
//! how much of the query its path and its best symbol cover.

use std::collections::HashMap;

use collie_protocol::terms;
use collie_protocol::text::one_line;
use serde::Serialize;

use crate::index::{CodeMap, Error};
use crate::outline::Outline;
use crate::source;

const CANDIDATES: u32 = 150;
const PATH_WEIGHT: f64 = 0.5;
const SYMBOL_WEIGHT: f64 = 0.5;
/// Tests repeat the words of the code that they test, and are seldom what is being looked for.
const TEST_WEIGHT: f64 = 0.6;
const LINES_SHOWN: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    pub path: String,
    /// The lines that match best, each with its number. Definitions are preferred.
    pub lines: Vec<(usize, String)>,
}

/// Each term of a query, with how rare it is.
struct Query(HashMap<String, f64>);

impl Query {
    /// The weight of the terms that `text` has.
    fn found_in(&self, text: &str) -> f64 {
        let text = terms::indexed(text);
        let mut found: Vec<&str> = text.split(' ').filter(|term| self.0.contains_key(*term)).collect();
        found.sort_unstable();
        found.dedup();
        found.iter().filter_map(|term| self.0.get(*term)).sum()
    }
}

impl CodeMap {
    /// The best `limit` files, the best first.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        let asked = terms::asked(query);
        if asked.is_empty() {
            return Ok(Vec::new());
        }
        let (query, wants_tests) = (self.weigh(&asked)?, asked.iter().any(|term| term == "test"));
        let mut candidates = self.db.prepare(
            "SELECT path, outline, score FROM files JOIN outlines USING (id) JOIN
                (SELECT rowid AS id, -bm25(words, 4, 3, 1) AS score FROM words WHERE words MATCH ?
                 ORDER BY score DESC LIMIT ?) USING (id)",
        )?;
        let candidates = candidates.query_map((terms::any_of(&asked), CANDIDATES), |row| {
            let (path, outline): (String, _) = (row.get(0)?, Outline::stored(&row.get::<_, String>(1)?));
            let symbols = outline.symbols.iter().map(|symbol| {
                query.found_in(&format!("{} {}", symbol.owner.as_deref().unwrap_or_default(), symbol.name))
            });
            let score = row.get::<_, f64>(2)?
                + PATH_WEIGHT * query.found_in(&path)
                + SYMBOL_WEIGHT * symbols.fold(0.0, f64::max);
            Ok((if is_test(&path) != wants_tests { score * TEST_WEIGHT } else { score }, path, outline))
        })?;
        let mut ranked = candidates.collect::<Result<Vec<_>, _>>()?;
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let hits = ranked.into_iter().take(limit);
        Ok(hits
            .map(|(_, path, outline)| Hit { lines: self.best_lines(&path, &outline, &query), path })
            .collect())
    }

    fn weigh(&self, asked: &[String]) -> Result<Query, Error> {
        let files: f64 = self.db.query_row("SELECT count(*) FROM files", [], |row| row.get(0))?;
        let mut count = self.db.prepare("SELECT count(*) FROM words WHERE words MATCH ?")?;
        let weights = asked.iter().map(|term| {
            let with: f64 = count.query_row([terms::any_of(std::slice::from_ref(term))], |row| row.get(0))?;
            Ok((term.clone(), (1.0 + (files - with + 0.5) / (with + 0.5)).ln()))
        });
        weights.collect::<Result<_, Error>>().map(Query)
    }

    fn best_lines(&self, path: &str, outline: &Outline, query: &Query) -> Vec<(usize, String)> {
        let mut text = source::read(&self.root.join(path)).unwrap_or_default();
        self.secrets.redact(&mut text);
        let lines = text.lines().zip(1..).map(|(line, number)| {
            let defines = outline.symbols.binary_search_by_key(&number, |symbol| symbol.line).is_ok();
            (query.found_in(line) * if defines { 2.0 } else { 1.0 }, number, line)
        });
        let mut lines: Vec<_> = lines.filter(|(score, ..)| *score > 0.0).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        lines.truncate(LINES_SHOWN);
        lines.sort_by_key(|(_, number, _)| *number);
        lines.into_iter().map(|(_, number, line)| (number, one_line(line, 140))).collect()
    }
}

fn is_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.starts_with("test_")
        || ["_test.", ".test.", ".spec.", "Test.java", "Tests.java"].iter().any(|mark| name.contains(mark))
        || path
            .split('/')
            .any(|part| matches!(part, "tests" | "__tests__" | "testdata" | "tests.py" | "tests.rs"))
        || path.starts_with("test/")
        || path.contains("src/test/")
}
