#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stdout)]

mod meaning;

use std::path::{Path, PathBuf};

use collie_host::{Environment, Paths, Secrets};
use collie_memory::{Access, Draft, Error, Memory, Model, Project};
use collie_testkit::Home;

fn file(home: &Home) -> PathBuf {
    home.home().join("memory.db")
}

fn model(home: &Home, folder: &Path) -> Model {
    let environment = Environment::from_iter([("HOME", home.home())]);
    let paths = Paths::resolve(&environment).unwrap();
    Model::locate(&paths, &environment, folder.to_str(), None)
}

fn open_with(home: &Home, project: &str, model: Model) -> Result<Memory, Error> {
    let project = Project { here: project.into(), formerly: None, shared: Box::new(Vec::new) };
    Memory::open(&file(home), Access::Write, project, model, Secrets::default())
}

fn open(home: &Home, project: &str) -> Memory {
    open_with(home, project, model(home, &home.tmp())).unwrap()
}

fn note(text: &str) -> Draft {
    Draft { text: text.into(), ..Draft::default() }
}

fn found(memory: &Memory, query: &str) -> Vec<String> {
    memory.search(query, 5).unwrap().into_iter().map(|note| note.content.text).collect()
}

#[test]
fn keywords_are_found_with_no_model_in_english_chinese_and_japanese() {
    let home = Home::new();
    let mut memory = open(&home, "a");
    let notes = [
        "The café deploys on Thursdays.",
        "数据库迁移必须用sqlx回滚。",
        "テストはコミット前に実行する",
        "我的猫",
    ];
    notes.iter().for_each(|text| assert!(memory.add(&note(text)).unwrap().1));
    for (query, index) in
        [("when do we deploy?", 0), ("cafe", 0), ("怎么迁移", 1), ("SQLX", 1), ("コミット", 2), ("猫", 3)]
    {
        assert_eq!(found(&memory, query), [notes[index]], "{query}");
    }
    for odd in ["", "\"", "terms: NEAR(x* OR", "\0", "%"] {
        assert_eq!(found(&memory, odd), [""; 0]);
    }
}

#[test]
fn a_project_has_its_own_notes_and_the_global_ones_and_cannot_forget_anothers() {
    let home = Home::new();
    let (mut a, mut b) = (open(&home, "a"), open(&home, "b"));
    let (id, _) = a.add(&note("tabs here")).unwrap();
    a.add(&Draft { global: true, ..note("tabs everywhere") }).unwrap();
    assert_eq!(a.add(&note(" tabs here\n")).unwrap(), (id, false));
    assert_eq!((found(&a, "tabs").len(), found(&b, "tabs")), (2, vec!["tabs everywhere".to_owned()]));
    assert!(b.forget(&[id]).is_err());
}

#[test]
fn a_forgotten_note_leaves_no_trace_and_its_id_is_not_used_again() {
    let home = Home::new();
    let mut memory = open(&home, "a");
    let (id, _) = memory.add(&note("zanzibar")).unwrap();
    assert!(memory.forget(&[id, id + 1]).is_err());
    assert_eq!(memory.forget(&[id]).unwrap().len(), 1);
    assert!(!String::from_utf8_lossy(&std::fs::read(file(&home)).unwrap()).contains("anzibar"));
    assert!(memory.add(&note("next")).unwrap().0 > id);
}

#[test]
fn secrets_are_refused_and_saying_where_one_is_kept_is_not() {
    let home = Home::new();
    let mut memory = open(&home, "a");
    let filler = "a1B2".repeat(10);
    let shaped = ["sk-ant-", "ghp_", "hf_", "Bearer ", "AWS_SECRET_ACCESS_KEY="]
        .map(|start| format!("用{start}{filler}"));
    let spelled = [
        "the password is hunter22",
        "postgres://me:pw@db/x",
        "密码是abc123",
        "-----BEGIN RSA PRIVATE KEY-----",
    ];
    for text in shaped.iter().map(String::as_str).chain(spelled) {
        let refusal = memory.add(&note(text)).expect_err(text).to_string();
        assert!(refusal.contains("a key or a password") && !refusal.contains(text));
        assert!(memory.add(&Draft { keys: text.into(), ..note("x") }).is_err());
    }
    for text in [
        "The token is stored in 1Password.",
        "password: $DB_PASSWORD",
        "The API key is S3_KEY_2.",
        "postgres://me:$PW@db:5432/x",
        "Use the task-runner-with-a-very-long-name at 4f2a9c1d7e3b5a6c8d9e0f1a2b3c4d5e6f7a8b9c",
    ] {
        memory.add(&note(text)).expect(text);
    }
}

#[test]
fn an_export_imports_whole_and_a_bad_line_imports_nothing() {
    let home = Home::new();
    let (mut a, mut b) = (open(&home, "a"), open(&home, "b"));
    a.add(&Draft { keys: "k".into(), created_ms: Some(7), ..note("one\n\"two\"") }).unwrap();
    a.add(&note("三")).unwrap();
    let exported = a.export().unwrap();
    for (line, cause) in
        [("{\"text\":", "line 3"), ("{\"version\":2,\"text\":\"x\"}", "newer"), ("{}", "`text`")]
    {
        assert!(b.import(format!("{exported}{line}").as_bytes()).unwrap_err().to_string().contains(cause));
    }
    assert!(
        b.import(format!("// exported\n{exported}").as_bytes()).unwrap_err().to_string().contains("line 1")
    );
    assert_eq!([0; 2].map(|_| b.import(exported.as_bytes()).unwrap()), [(2, 0), (0, 2)]);
    assert_eq!(b.export().unwrap(), exported);
}

#[test]
fn a_typed_list_gives_a_note_for_each_item() {
    let home = Home::new();
    let mut memory = open(&home, "a");
    memory
        .import("\u{feff}# Notes\r\n\r\n- one\r\n  more\r\n2.\u{a0}two\r\n---\r\n-3 is cold\r\n".as_bytes())
        .unwrap();
    let texts: Vec<String> = memory.list(None).unwrap().into_iter().map(|note| note.content.text).collect();
    assert_eq!(texts, ["-3 is cold", "two", "one more"]);
}

#[test]
fn a_file_from_a_newer_release_is_refused_untouched() {
    let home = Home::new();
    rusqlite::Connection::open(file(&home)).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let before = std::fs::read(file(&home)).unwrap();
    assert!(matches!(open_with(&home, "a", model(&home, &home.tmp())), Err(Error::Newer(_))));
    assert_eq!(std::fs::read(file(&home)).unwrap(), before);
}
