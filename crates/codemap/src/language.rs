//! The languages that are parsed.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::Serialize;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// Recovering from errors can take a parser far longer than reading sound code.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(const_into_str)]
pub enum Language {
    Go,
    Java,
    JavaScript,
    Python,
    Rust,
    TypeScript,
    /// Source that is searched by its words alone.
    #[strum(serialize = "other")]
    Other,
}

impl Language {
    /// None for a file that is not source code.
    pub(crate) fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" if !path.ends_with(".min.js") => Self::JavaScript,
            "py" | "pyi" => Self::Python,
            "rs" => Self::Rust,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            "c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "rb" | "php" | "swift" | "kt" | "scala" | "sh"
            | "sql" | "lua" | "dart" | "ex" | "exs" | "hs" | "ml" | "zig" | "vue" | "svelte" => Self::Other,
            _ => return None,
        })
    }
}

/// None if there is no grammar for `path`, or if parsing takes too long.
pub(crate) fn parse(path: &str, text: &str) -> Option<Tree> {
    let grammar = match Language::of(path)? {
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript if path.ends_with('x') => tree_sitter_typescript::LANGUAGE_TSX,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Other => return None,
    };
    let (mut parser, started) = (Parser::new(), Instant::now());
    parser.set_language(&grammar.into()).ok()?;
    let mut go_on = |_: &ParseState| match started.elapsed() < PATIENCE {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut go_on);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}
