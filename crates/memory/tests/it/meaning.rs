//! With the real model, which is downloaded into `COLLIE_DEV_TOOLS` the first time.

use std::sync::Mutex;

use collie_protocol::terms;
use serde_json::Value;

use super::*;

fn real_model(home: &Home) -> Model {
    static DOWNLOAD: Mutex<()> = Mutex::new(());
    let tools = std::env::var_os("COLLIE_DEV_TOOLS").expect("COLLIE_DEV_TOOLS, which scripts/e2e sets");
    let (model, _alone) = (model(home, &Path::new(&tools).join("embedding-model")), DOWNLOAD.lock());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(model.install(&mut |_| {})).unwrap();
    model
}

/// `scripts/embedding-reference` makes the file.
#[test]
#[ignore = "needs the embedding model"]
fn vectors_match_the_reference_implementation() {
    let encoder = real_model(&Home::new()).load().unwrap();
    for line in include_str!("../data/reference.jsonl").lines() {
        let reference: Value = serde_json::from_str(line).unwrap();
        let theirs: Vec<f64> = serde_json::from_value(reference["vector"].clone()).unwrap();
        let ours = encoder.embed(reference["text"].as_str().unwrap()).unwrap();
        let product: f64 = ours.iter().zip(&theirs).map(|(ours, theirs)| f64::from(*ours) * theirs).sum();
        let cosine = product / theirs.iter().map(|value| value * value).sum::<f64>().sqrt();
        println!("{cosine:.7} {}", reference["text"]);
        assert!(cosine >= 0.999, "{cosine} for {}", reference["text"]);
    }
}

#[test]
#[ignore = "needs the embedding model"]
fn a_paraphrase_that_shares_no_keyword_is_recalled_and_an_unrelated_task_recalls_nothing() {
    let home = Home::new();
    let mut memory = open_with(&home, "a", real_model(&home)).unwrap();
    let notes = [
        "Deploys go out on Thursdays.",
        "数据库迁移必须可以回滚。",
        "Use pnpm, never npm.",
        "Staging is reset every night.",
        "Money is in cents.",
        "Indent with tabs.",
    ];
    memory.import(notes.join("\n").as_bytes()).unwrap();
    assert_eq!(memory.embed(false, &mut |_, _| {}).unwrap(), notes.len());
    let recalled = |task| memory.recall(task).unwrap().into_iter().map(|note| note.content.text).next();
    for (task, note) in
        [("Which weekday do we ship releases?", notes[0]), ("can a schema change be undone", notes[1])]
    {
        assert!(terms::asked(task).iter().all(|term| !terms::asked(note).contains(term)));
        assert_eq!(recalled(task).as_deref(), Some(note));
    }
    assert_eq!(recalled("rename the parser module"), None);
}
