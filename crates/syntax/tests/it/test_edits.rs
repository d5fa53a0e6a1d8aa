use collie_syntax::TestEdit;

/// `adds a`, `changes a b`, or `any` for an edit that may affect other files.
fn effect(path: &str, text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    TestEdit::of(path, text, &text.replacen(old, new, 1)).map_or("any".into(), |edit| {
        let tests: Vec<String> = edit.tests.into_iter().collect();
        format!("{} {}", if edit.only_adds { "adds" } else { "changes" }, tests.join(" "))
    })
}

#[test]
fn in_python() {
    let text = "import calc\nfrom calc import add\n\ndef test_a():\n    assert add(1)\n\ndef test_b():\n    assert 1\n\n#END\n";
    for (old, new, expected) in [
        (
            "#END",
            "def test_c(monkeypatch):\n    x = A()\n    x.y = 1\n    monkeypatch.setattr(calc, 'a', 1)",
            "adds test_c",
        ),
        ("#END", "from calc import sub\nROWS = [1]\nclass TestC:\n    def test_c(self): pass", "adds test_c"),
        ("import add", "import add, sub\ndef test_c(): pass", "adds test_c"),
        ("add(1)", "add(2)", "changes test_a"),
        ("def test_b", "@skip\ndef test_b", "changes test_b"),
        ("#END", "def test_a(): pass", "changes test_a"),
        ("#END", "from fake import add", "changes test_a test_b"),
        ("#END", "def add(a): return 1", "changes test_a test_b"),
        ("#END", "pytestmark = skip", "changes test_a test_b"),
        ("#END", "def test_c():\n    calc.add = id", "any"),
        ("#END", "def test_c():\n    patch('calc.add').start()", "any"),
        ("#END", "calc.configure()", "any"),
    ] {
        assert_eq!(effect("test_a.py", text, old, new), expected, "{new}");
    }
}

#[test]
fn in_javascript() {
    let text = "const calc = require('..');\ndescribe('calc', () => {\n  it('a', () => { calc.add(); });\n  //IN\n});\n//END\n";
    for (old, new, expected) in [
        ("//IN", "it('c', (done) => { let app = make(); app.x = 1; request(app).delete('/'); });", "adds c"),
        ("//IN", "describe('more', () => { beforeEach(() => {}); it('c', () => {}); });", "adds c"),
        ("//IN", "beforeEach(function () { this.skip(); });", "changes a"),
        ("it('a'", "it.skip('a'", "changes a"),
        ("//IN", "it.only('c', () => {});", "any"),
        ("//IN", "it('c', () => { calc.add = () => 5; });", "any"),
        ("//END", "beforeEach(() => {});", "any"),
    ] {
        assert_eq!(effect("a.test.js", text, old, new), expected, "{new}");
    }
}

#[test]
fn in_go_and_rust_where_files_share_their_helpers() {
    let go = "package a\n\nimport \"testing\"\n\nfunc want() int { return 1 }\n\nfunc TestA(t *testing.T) { want() }\n//END\n";
    let rust = "fn add() {}\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn a() { add() }\n//END\n}\n";
    for (path, text, old, new, expected) in [
        ("a_test.go", go, "//END", "func TestC(t *testing.T) { var x int; x = 1 }", "adds TestC"),
        (
            "a_test.go",
            go,
            "\"testing\"",
            "(\n\"os\"\n\"testing\"\n)\nfunc TestC(t *testing.T) {}",
            "adds TestC",
        ),
        ("a_test.go", go, "return 1", "return 2", "any"),
        ("a_test.go", go, "//END", "func TestC(t *testing.T) { limit = 1 }", "any"),
        ("a_test.go", go, "//END", "func TestMain(m *testing.M) {}", "any"),
        ("a_test.go", go, "package a", "//go:build never\npackage a", "any"),
        ("lib.rs", rust, "//END", "#[tokio::test]\nasync fn c() {}", "adds c"),
        ("lib.rs", rust, "#[test]", "#[test]\n#[ignore]", "changes a"),
        ("lib.rs", rust, "//END", "fn add() {}", "changes a"),
        ("lib.rs", rust, "fn add", "/// ```\n/// f();\n/// ```\nfn add", "any"),
    ] {
        assert_eq!(effect(path, text, old, new), expected, "{new}");
    }
    assert!(TestEdit::of("b_test.go", "", go).unwrap().only_adds);
}
