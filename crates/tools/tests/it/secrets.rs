//! The model sees masks, and the files keep the values.

use super::*;

const TOKEN: &str = "q7Lm2Xv9Rt4Zp8Kd3Wn6";

/// A project whose `.env` holds [`TOKEN`], and the mask that the model sees for it.
async fn with_env() -> (Bench, String) {
    let bench = Bench::new();
    bench.put(".env", format!("PORT=3000\r\nAPI_TOKEN=\"{TOKEN}\"\r\n"));
    let shown = ok(bench.read(".env").await);
    assert!(shown.contains("PORT=3000") && !shown.contains(TOKEN), "{shown}");
    (bench, shown.split('"').nth(1).unwrap().into())
}

#[tokio::test]
async fn an_edit_or_a_rewrite_keeps_the_real_values() {
    let (bench, mask) = with_env().await;
    ok(bench.write(".env", &format!("API_TOKEN=\"{mask}\"\nPORT=4000\n")).await);
    assert_eq!(bench.text(".env"), format!("API_TOKEN=\"{TOKEN}\"\r\nPORT=4000\r\n"));
    let edited = bench.edit(".env", &format!("API_TOKEN=\"{mask}\""), &format!("TOKEN={mask}")).await;
    assert!(!format!("{edited:?}").contains(TOKEN));
    assert_eq!(bench.text(".env"), format!("TOKEN={TOKEN}\r\nPORT=4000\r\n"));
    ok(bench.write("api/.env.local", &format!("TOKEN={mask}\n")).await);
    assert_eq!(bench.text("api/.env.local"), format!("TOKEN={TOKEN}\n"));
}

#[tokio::test]
async fn source_keeps_a_value_that_it_has_and_gets_neither_a_new_one_nor_a_mask() {
    let (bench, mask) = with_env().await;
    bench.put("old.py", format!("token = '{TOKEN}'\n"));
    ok(bench.write("old.py", &format!("TOKEN = '{mask}'\n")).await);
    assert_eq!(bench.text("old.py"), format!("TOKEN = '{TOKEN}'\n"));
    for path in ["new.py", ".env.example"] {
        refused(bench.write(path, &mask).await, "nothing was written");
        assert!(!bench.path(path).exists());
    }
    refused(bench.edit(".env", "3000", "[redacted:GUESS:000]").await, "nothing was written");
}

#[tokio::test]
async fn a_replacement_does_not_reach_into_a_value_that_the_model_cannot_see() {
    let (bench, _) = with_env().await;
    ok(bench
        .call("edit_file", json!({"path": ".env", "old_string": "3", "new_string": "8", "replace_all": true}))
        .await);
    assert_eq!(bench.text(".env"), format!("PORT=8000\r\nAPI_TOKEN=\"{TOKEN}\"\r\n"));
}

#[tokio::test]
async fn a_line_is_masked_before_it_is_cut() {
    let (bench, _) = with_env().await;
    bench.put(
        "long.txt",
        [294, 1994].map(|length| format!("{}{TOKEN} and more\n", "a".repeat(length))).concat(),
    );
    let hint = refused(bench.edit("long.txt", "aaab", "c").await, "not in long.txt");
    for shown in [ok(bench.read("long.txt").await), bench.grep("^a").await, hint] {
        assert!(!shown.contains(&TOKEN[..4]), "{shown}");
    }
}
