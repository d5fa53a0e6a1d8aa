use collie_protocol::Effect;
use serde_json::json;

use crate::{Bench, ok, refused};

async fn edited(before: impl AsRef<[u8]>, old: &str, new: &str) -> Vec<u8> {
    let bench = Bench::new();
    bench.put("f", before);
    ok(bench.edit("f", old, new).await);
    bench.bytes("f")
}

async fn edited_text(before: &str, old: &str, new: &str) -> String {
    String::from_utf8(edited(before, old, new).await).unwrap()
}

async fn refusal(before: impl AsRef<[u8]>, old: &str, new: &str, why: &str) -> String {
    let bench = Bench::new();
    bench.put("f", &before);
    let said = refused(bench.edit("f", old, new).await, why);
    assert_eq!(bench.bytes("f"), before.as_ref());
    said
}

#[tokio::test]
async fn new_lines_take_the_local_ending() {
    assert_eq!(edited_text("a\r\nb\r\nc\n", "b\n", "x\ny\n").await, "a\r\nx\r\ny\r\nc\n");
    assert_eq!(edited_text("a\r\nb\r\nc\n", "c", "c\nd").await, "a\r\nb\r\nc\nd\n");
    assert_eq!(edited_text("a\r\nb\nc\r\n", "a\nb\nc", "A\nb\nC").await, "A\r\nb\nC\r\n");
    assert_eq!(edited_text("a\r\nb", "b", "b\nc").await, "a\r\nb\r\nc");
}

#[tokio::test]
async fn a_byte_order_mark_is_hidden_on_read_and_kept_on_write() {
    let bench = Bench::new();
    bench.put("f", "\u{feff}one\r\ntwo\r\n");
    assert_eq!(ok(bench.read("f").await), "1|one\n2|two\n");
    ok(bench.edit("f", "one", "1").await);
    assert_eq!(bench.text("f"), "\u{feff}1\r\ntwo\r\n");
    ok(bench.write("f", "1\n2\n3\n").await);
    assert_eq!(bench.text("f"), "\u{feff}1\r\n2\r\n3\r\n");
}

#[tokio::test]
async fn utf16_is_read_searched_and_written_as_such() {
    let bench = Bench::new();
    bench.put("f", b"\xff\xfeh\0i\0");
    assert_eq!(ok(bench.read("f").await), "1|hi\n");
    assert_eq!(bench.grep("hi").await, "f:1:hi\n");
    ok(bench.edit("f", "i", "é😀").await);
    assert_eq!(bench.bytes("f"), b"\xff\xfeh\0\xe9\0\x3d\xd8\x00\xde");
    ok(bench.write("f", "o").await);
    assert_eq!(bench.bytes("f"), b"\xff\xfeo\0");
}

#[tokio::test]
async fn legacy_encodings_keep_their_bytes() {
    assert_eq!(edited(b"x = 1\n# caf\xe9 cr\xe8me\n", "1", "2").await, b"x = 2\n# caf\xe9 cr\xe8me\n");
    assert_eq!(edited(b"# caf\xe9 cr\xe8me\n", "café", "thé").await, b"# th\xe9 cr\xe8me\n");
    let gbk = |text: &str| encoding_rs::GBK.encode(text).0.into_owned();
    assert_eq!(
        edited(gbk("# 这是一个中文注释，用来说明函数\n"), "注释", "文档").await,
        gbk("# 这是一个中文文档，用来说明函数\n")
    );
    // The second byte of 表 and of ソ is a backslash.
    let shift_jis = |text: &str| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    assert_eq!(
        edited(shift_jis("# この関数はソースの一覧を表示します\n"), "表示", "更新").await,
        shift_jis("# この関数はソースの一覧を更新します\n")
    );
    refusal(b"# caf\xe9 cr\xe8me\n", "café", "語", "has no `語`").await;
}

#[tokio::test]
async fn a_stray_byte_in_utf8_is_never_written_as_a_replacement_character() {
    let before = ["\u{feff}語語\n".as_bytes(), b"a\xe9b = 1\n"].concat();
    let after = ["\u{feff}語語\n".as_bytes(), b"a\xe9b = 2\n"].concat();
    // Without its mark the file is taken for another encoding, and still keeps its bytes.
    assert_eq!(edited(&before[3..], " = 1", " = 2").await, after[3..]);
    assert_eq!(edited(&before, "a\u{fffd}b = 1", "a\u{fffd}b = 2").await, after);
    refusal(&before, "a\u{fffd}b = 1", "x\u{fffd}y = 2", "Edit around it").await;
}

#[tokio::test]
async fn spaces_match_tabs_only_once_and_the_tabs_stay() {
    let file = "def f():\n\tif a:\n\t\treturn 1\n";
    let new = "    if a:\n        if b:\n            return 2\n    return 3";
    let after = "def f():\n\tif a:\n\t\tif b:\n\t\t\treturn 2\n\treturn 3\n";
    assert_eq!(edited_text(file, "    if a:\n        return 1", new).await, after);
    assert_eq!(edited_text("\ta\n\t\tb\n", "a\n    b", "a\n    c\n    d").await, "\ta\n\t\tc\n\t\td\n");
    assert_eq!(edited_text("  a \n    b\n", "\ta\n\t\tb", "\ta\n\t\t\tb").await, "  a \n      b\n");
    let said = refusal("\tx = 1\nif a:\n\t\tx = 1\n", "    x = 1", "    x = 2", "2 places").await;
    assert!(said.contains("\tx = 1\nif a:"), "{said}");
    assert_eq!(edited_text(file, "if a:\nreturn 1\n", "if a:\nreturn 2\n").await, file.replace('1', "2"));
    refusal(file, "def f():\nif a:\n", "def f():\nsetup()\nif a:\n", "nearest lines").await;
}

#[tokio::test]
async fn the_end_of_the_file_stays_as_it_was() {
    assert_eq!(edited_text("a\nb", "a", "x").await, "x\nb");
    assert_eq!(edited_text("a\nb", "b\n", "x\n").await, "a\nx");
    assert_eq!(edited_text("a\n\n\n", "a", "x").await, "x\n\n\n");
}

#[tokio::test]
async fn dollars_are_literal() {
    assert_eq!(edited_text("a b", "a", "$$ $& $1 \\1").await, "$$ $& $1 \\1 b");
}

#[tokio::test]
async fn look_alikes_locate_the_span_and_survive_the_edit() {
    let before = "“keep”\nsay(‘it’,\u{a0}1) – ok\n";
    assert_eq!(edited_text(before, "say('it', 1) - ok", "say('it', 2) - ok").await, before.replace('1', "2"));
    assert_eq!(edited_text("‘a’ 'a'", "'a'", "'b'").await, "‘a’ 'b'");
    assert_eq!(edited_text("‘a’", "‘a’", "'a'").await, "'a'");
}

#[tokio::test]
async fn a_huge_line_is_shown_as_a_window_round_the_match() {
    let bench = Bench::new();
    let filler = "x".repeat(2_500_000);
    bench.put("f", format!("{filler} needle=1 {filler}\n"));
    let found = bench.grep("needle").await;
    let edit = bench.edit("f", "needle=1", "needle=2").await.edit.unwrap();
    let missed = refused(bench.edit("f", "needle=3", "needle=4").await, "nearest");
    for (shown, wanted) in [(found, "needle=1"), (edit.diff, "needle=2"), (missed, "needle=2")] {
        assert!(shown.len() < 5000 && shown.contains(wanted), "{} bytes", shown.len());
    }
    assert!(ok(bench.read("f").await).len() < 5000);
    assert_eq!(bench.text("f"), format!("{filler} needle=2 {filler}\n"));
}

#[tokio::test]
async fn a_placeholder_for_left_out_code_is_refused() {
    let bench = Bench::new();
    let code = "def a():\n    return 1\n\ndef b():\n    return 2\n";
    bench.put("f", code);
    for placeholder in [
        "# rest as before",
        "// ... existing code ...",
        "<!-- rest of the file unchanged -->",
        "# … other methods",
    ] {
        refused(bench.write("f", &format!("def a():\n    return 3\n{placeholder}\n")).await, "would be lost");
        refused(bench.edit("f", "def b():\n    return 2", placeholder).await, "would be lost");
    }
    assert_eq!(bench.text("f"), code);
    ok(bench.write("f", "def a():\n    ...\n# leave the rest unchanged\n# other imports\n").await);
}

#[tokio::test]
async fn an_insertion_lands_at_its_anchor_or_nowhere() {
    assert_eq!(edited_text("a\nb\nc\n", "b\n", "b\nnew\n").await, "a\nb\nnew\nc\n");
    refusal("a\nb\n", "z\n", "z\nnew\n", "not in f").await;
    refusal("a\nb\n", "", "new\n", "old_string is empty").await;
    refusal("b\na\nb\n", "b\n", "b\nnew\n", "2 places in f (from lines 1, 3)").await;
    refusal("}\n}\n}\n", "}\n}\n", "}\nnew\n}\n", "2 places").await;
}

#[tokio::test]
async fn replace_all_changes_every_match() {
    let bench = Bench::new();
    bench.put("f", "a a\r\nb a\n");
    let args = json!({"path": "f", "old_string": "a", "new_string": "x\ny", "replace_all": true});
    assert_eq!(ok(bench.call("edit_file", args).await), "Edited f in 3 places.");
    assert_eq!(bench.text("f"), "x\r\ny x\r\ny\r\nb x\ny\n");
}

#[tokio::test]
async fn an_edit_that_changes_nothing_is_refused() {
    refusal("a\n", "a", "a", "nothing would change").await;
    refusal("‘a’", "'a'", "‘a’", "nothing would change").await;
}

#[tokio::test]
async fn a_failed_edit_shows_the_nearest_lines() {
    let file = "# padding\n".repeat(50) + "def add(a, b):\n    return a - b\n" + &"# more\n".repeat(50);
    let said = refusal(file, "def add(x, y):\n    return x - y", "z", "start at line 49").await;
    assert!(said.contains("def add(a, b):\n    return a - b\n") && said.lines().count() < 10, "{said}");
}

#[tokio::test]
async fn the_preview_and_the_result_carry_the_true_line_numbers() {
    let bench = Bench::new();
    bench.put("src/f", "1\n2\n3\n4\n5\n6\n");
    let hunk = "@@ -3,4 +3,4 @@\n 3\n 4\n 5\n-6\n+six\n";
    let args = json!({"path": "src/f", "old_string": "6", "new_string": "six"});
    let preview = format!("--- src/f\n+++ src/f\n{hunk}");
    assert_eq!(bench.effect("edit_file", args.clone()), Effect::Write { path: bench.path("src/f"), preview });
    assert_eq!(bench.text("src/f"), "1\n2\n3\n4\n5\n6\n");
    let edit = bench.call("edit_file", args).await.edit.unwrap();
    assert_eq!([edit.path, edit.old, edit.new, edit.diff], ["src/f", "6", "six", hunk]);
}

#[tokio::test]
async fn someone_else_s_save_makes_a_write_stale_but_our_own_changes_do_not() {
    let bench = Bench::new();
    bench.put("f", "a b c\n");
    assert_eq!(bench.tools.files.attach(&bench.path("f"), 100).unwrap().unwrap(), "a b c\n");
    bench.put("f", "a b C\n");
    refused(bench.edit("f", "a", "x").await, "Read it again");
    ok(bench.bash("echo more >> f").await);
    refused(bench.write("f", "x").await, "Read it again");

    ok(bench.read("f").await);
    ok(bench.edit("f", "a", "x").await);
    ok(bench.bash("echo again >> f").await);
    ok(bench.edit("./f", "b", "y").await);
    assert_eq!(bench.text("f"), "x y C\nmore\nagain\n");
    bench.put("f", "x y\n");
    refused(bench.edit("f", "y", "z").await, "Read it again");
}
