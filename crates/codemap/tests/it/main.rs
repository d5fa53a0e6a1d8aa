#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::PathBuf;

use collie_codemap::{CodeMap, Refreshed, newly_broken};
use collie_protocol::CancellationToken;
use tempfile::TempDir;

struct Project {
    folder: TempDir,
    paths: Vec<PathBuf>,
}

impl Project {
    fn of(files: &[(&str, &str)]) -> Self {
        let mut project = Self { folder: TempDir::new().unwrap(), paths: Vec::new() };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&mut self, path: &str, text: &str) {
        let path = self.folder.path().join("project").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        self.paths.retain(|known| *known != path);
        self.paths.push(path);
    }

    fn map(&self) -> (CodeMap, Refreshed) {
        let top = self.folder.path();
        let mut map = CodeMap::open(&top.join("cache"), &top.join("project")).unwrap();
        let refreshed = map.refresh(&self.paths, &CancellationToken::new()).unwrap();
        (map, refreshed)
    }

    fn search(&self, query: &str) -> Vec<String> {
        self.map().0.search(query, 5).unwrap().into_iter().map(|hit| hit.path).collect()
    }
}

#[test]
fn each_language_gives_its_symbols_with_their_owners_and_none_from_inside_a_function() {
    for (path, text, expected) in [
        (
            "a.rs",
            "const MAX: u8 = 1;\nstruct S<T>(T);\nimpl<T> Tr for S<T> { fn go() { fn inner() {} } }\nmod m { enum E {} }",
            "MAX:1 S:2 S.go:3 m:4 m.E:4",
        ),
        (
            "a.py",
            "MAX = 1\nclass S:\n  x = 1\n  @cached\n  async def go(self):\n    def inner(): y = 2\ndef 函数(): pass",
            "MAX:1 S:2 S.go:5 函数:7",
        ),
        (
            "a.jsx",
            "export const MAX = 1;\nclass S { go() { const inner = () => 1; } }\nconst V = () => <p/>;\nexports.f = function () {};",
            "MAX:1 S:2 S.go:2 V:3 f:4",
        ),
        ("a.ts", "interface I { go(): void }\ntype T = 1;\nconst x = <T>y;\nenum E {}", "I:1 I.go:1 T:2 E:4"),
        ("a.tsx", "export function V(): Node { return <p/>; }", "V:1"),
        (
            "a.go",
            "package a\nconst Max = 1\ntype S[T any] struct{}\nfunc (s *S[T]) Go() { var inner int }\n",
            "Max:2 S:3 S.Go:4",
        ),
        (
            "A.java",
            "class A {\n  int x = 1;\n  @Override\n  void go() {}\n  record R() {}\n}",
            "A:1 A.go:4 A.R:5",
        ),
    ] {
        let file = Project::of(&[(path, text)]).map().0.files().unwrap().remove(0);
        let symbols = file.symbols.iter().map(|symbol| {
            let owner = symbol.owner.as_ref().map(|owner| format!("{owner}.")).unwrap_or_default();
            format!("{owner}{}:{}", symbol.name, symbol.line)
        });
        assert_eq!(
            (symbols.collect::<Vec<_>>().join(" ").as_str(), file.has_errors),
            (expected, false),
            "{path}"
        );
    }
}

#[test]
fn imports_lead_to_the_files_of_the_project_and_nowhere_else() {
    let cases = [
        (
            "src/pkg/a.py",
            "import json\nfrom . import b, NAME\nfrom pkg.sub.c import f as g",
            "src/pkg/__init__.py src/pkg/b.py src/pkg/sub/c.py",
        ),
        ("src/pkg/sub/c.py", "from ..b import *\nfrom ......far import x", "src/pkg/b.py"),
        ("tests/t.py", "import pkg.a as a, helper", "src/pkg/a.py tests/helper.py"),
        (
            "web/a.ts",
            "import b from './b.js';\nexport * from './c';\nimport 'b';\nimport '../../x';",
            "web/b.ts web/c/index.jsx",
        ),
        ("web/c/index.jsx", "require('../b'); import('../a');", "web/a.ts web/b.ts"),
        (
            "one/src/lib.rs",
            "mod a;\nuse two_x::{deep::Thing as T, Top};\nuse std::fs;",
            "one/src/a.rs two/src/deep/mod.rs two/src/lib.rs",
        ),
        ("one/src/a.rs", "mod b;\nmod tests { use super::*; }", "one/src/a/b.rs"),
        ("one/src/a/b.rs", "use super::X;\nuse crate::Y;", "one/src/a.rs one/src/lib.rs"),
        (
            "go/main.go",
            "package main\nimport (\"fmt\"; u \"example.test/m/util\")\n",
            "go/util/a.go go/util/b.go",
        ),
        (
            "j/main/org/a/A.java",
            "import java.util.List;\nimport static org.b.B.f;\nimport org.c.*;",
            "j/main/org/b/B.java j/main/org/c/C.java",
        ),
    ];
    let mut project = Project::of(&[
        ("two/Cargo.toml", "[package]\nname = 'two-x'"),
        ("go/go.mod", "module example.test/m\n"),
    ]);
    let decoys = "src/pkg/json.py go/util/a_test.go j/main/org/b/List.java";
    let named = cases.iter().map(|case| case.2).chain([decoys]).flat_map(|paths| paths.split(' '));
    named.for_each(|path| project.write(path, ""));
    cases.iter().for_each(|(path, text, _)| project.write(path, text));
    let files = project.map().0.files().unwrap();
    for (path, _, expected) in cases {
        let imports = &files.iter().find(|file| file.path == path).unwrap().imports;
        let imports: Vec<&str> = imports.iter().map(|place| files[*place].path.as_str()).collect();
        assert_eq!(imports.join(" "), expected, "{path}");
    }
}

#[test]
fn only_what_changed_is_parsed_again_and_nothing_stale_is_found() {
    let mut project =
        Project::of(&[("a.py", "def apple(): pass"), ("b.py", "def berry(): pass"), ("c.py", "")]);
    // A file that has only just changed is not trusted to stay as it is.
    assert!((0..500).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        project.map().1.parsed == 0
    }));
    project.write("a.py", "def melon(): pass");
    project.paths.retain(|path| !path.ends_with("b.py"));
    assert_eq!(project.map().1, Refreshed { parsed: 1, removed: 1 });
    assert_eq!((project.search("melon"), project.search("apple berry")), (vec!["a.py".to_owned()], vec![]));
}

#[test]
fn a_definition_ranks_above_its_uses_and_its_tests_unless_tests_are_asked_for() {
    let project = Project::of(&[
        ("dates.py", "import re\n\ndef parse_http_date(text):\n  return text"),
        ("views.py", "parse_http_date(a)\nparse_http_date(b)"),
        ("tests/test_dates.py", "def test_parse_http_date():\n  parse_http_date(1)"),
        ("queue.c", "// 消息队列"),
    ]);
    let hits = project.map().0.search("where are HTTP dates parsed?", 1).unwrap();
    assert_eq!(
        (hits[0].path.as_str(), &hits[0].lines),
        ("dates.py", &vec![(3, "def parse_http_date(text):".into())])
    );
    assert_eq!(project.search("tests of parseHttpDate")[0], "tests/test_dates.py");
    assert_eq!(project.search("队列"), ["queue.c"]);
    for odd in ["", "\"", "NEAR(x* OR", "path:\0_"] {
        assert!(project.search(odd).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn links_deep_nesting_and_a_damaged_cache_do_no_harm() {
    let mut project =
        Project::of(&[("deep.js", &format!("{}needle{}", "[".repeat(20_000), "]".repeat(20_000)))]);
    let (outside, link) =
        (project.folder.path().join("outside"), project.folder.path().join("project/link.py"));
    fs::write(&outside, "needle").unwrap();
    std::os::unix::fs::symlink(outside, &link).unwrap();
    project.paths.push(link);
    assert_eq!(project.search("needle"), ["deep.js"]);
    for file in fs::read_dir(project.folder.path().join("cache/1")).unwrap() {
        fs::write(file.unwrap().path(), [7; 4096]).unwrap();
    }
    assert_eq!(project.search("needle"), ["deep.js"]);
}

#[test]
fn only_an_edit_that_breaks_a_sound_file_is_reported() {
    for (path, sound, broken) in [
        ("a.py", "x = 1\ndef f(): pass\n", "x = 1\ndef f(: pass\n"),
        ("a.rs", "\nfn f() { g(); }\n", "\nfn f() { g(; }\n"),
        ("a.js", "\nf(1);\n", "\nf(1;\n"),
        ("a.ts", "\nlet a: T = 1;\n", "\nlet a: = 1;\n"),
        ("a.go", "package a\nfunc f() {}\n", "package a\nfunc f( {}\n"),
        ("A.java", "\nclass A { int x; }\n", "\nclass A { int x }\n"),
    ] {
        assert!(newly_broken(path, sound, broken).unwrap().contains("line 2"), "{path}");
        assert!(newly_broken(path, "", broken).is_some(), "{path}");
        assert_eq!([newly_broken(path, broken, broken), newly_broken(path, broken, sound)], [None, None]);
    }
    assert_eq!(newly_broken("notes.txt", "", "def f(:"), None);
}
