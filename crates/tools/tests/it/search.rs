use serde_json::json;

use crate::{Bench, ok, refused};

fn project() -> Bench {
    let bench = Bench::new();
    bench.put(".gitignore", "build/\n");
    for name in
        ["a.py", "src/b.py", "src/deep/c.py", ".ci/run", "build/d.py", ".git/e.py", "node_modules/f.py"]
    {
        bench.put(name, "first\r\nadd(1)\r\n");
    }
    bench.put("binary", b"\0add(1)\n");
    bench
}

#[tokio::test]
async fn grep_covers_the_project_s_own_text_in_name_order() {
    let bench = project();
    let all = ".ci/run:2:add(1)\na.py:2:add(1)\nsrc/b.py:2:add(1)\nsrc/deep/c.py:2:add(1)\n";
    assert_eq!(bench.grep(r"(?i)^ADD\(\d\)$").await, all);
    assert_eq!(
        bench.grep("add(").await,
        format!("[not a valid regex, so searched for as plain text]\n{all}")
    );
    for path in ["build", "build/d.py"] {
        assert_eq!(
            ok(bench.call("grep", json!({"pattern": "first", "path": path})).await),
            "build/d.py:1:first\n"
        );
    }
    refused(bench.call("grep", json!({"pattern": "a\nb"})).await, "span lines");
}

#[tokio::test]
async fn glob_matches_bare_names_at_any_depth_and_paths_exactly() {
    let bench = project();
    let absolute = bench.path("src/*.py").display().to_string();
    for (pattern, found) in [
        ("*.py", "a.py\nsrc/b.py\nsrc/deep/c.py"),
        ("./*.py", "a.py"),
        ("src/*.py", "src/b.py"),
        (&absolute, "src/b.py"),
        ("*/{b,x}.py", "src/b.py"),
        ("src/**/*.py", "src/b.py\nsrc/deep/c.py"),
        ("src/", "src/b.py\nsrc/deep/c.py"),
        ("gone/*", "No files match"),
    ] {
        assert_eq!(ok(bench.call("glob", json!({"pattern": pattern})).await), found, "{pattern}");
    }
    refused(bench.call("glob", json!({"pattern": "[a"})).await, "bad pattern");
    let nested = format!("{}b{}", "{a,".repeat(300), "}".repeat(300));
    refused(bench.call("glob", json!({"pattern": nested})).await, "bad pattern");
}

#[tokio::test]
async fn searches_stop_at_their_limits_and_on_cancel() {
    let bench = Bench::new();
    (0..310).for_each(|index| bench.put(&index.to_string(), "x\n"));
    assert!(bench.grep("x").await.ends_with("[stopped at 200 matches; narrow the pattern or the path]"));
    assert_eq!(ok(bench.call("glob", json!({"pattern": "*"})).await).lines().count(), 301);
    bench.cancel.cancel();
    for tool in ["grep", "glob"] {
        refused(bench.call(tool, json!({"pattern": "x"})).await, "cancelled");
    }
}

#[tokio::test]
async fn ignore_files_apply_from_the_root_down_and_the_nearest_wins() {
    let bench = Bench::new();
    bench.put("../.gitignore", "*.txt\n");
    bench.put(".gitignore", "*.log\n/top.md\n");
    bench.put(".git/info/exclude", "private\n");
    bench.put("sub/.gitignore", "!keep.log\r\n");
    for name in ["top.md", "keep.log", "sub/top.md", "sub/a.txt", "sub/a.log", "sub/keep.log", "sub/private"]
    {
        bench.put(name, "needle");
    }
    let found = "sub/a.txt:1:needle\nsub/keep.log:1:needle\nsub/top.md:1:needle\n";
    assert_eq!(bench.grep("needle").await, found);
    assert_eq!(ok(bench.call("grep", json!({"pattern": "needle", "path": "sub"})).await), found);
}
