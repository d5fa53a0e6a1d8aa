//! No stored history makes a request that an API would refuse.

use std::collections::HashSet;

use collie_protocol::{Block, Message, Role, Thinking, ToolCall, ToolResult};
use collie_testkit::Step;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::rig::*;

#[tokio::test]
async fn a_request_has_nothing_of_another_conversation_that_it_seems_to_continue() {
    for provider in PROVIDERS {
        let rig = Rig::new(provider, [Step::say("ok"), Step::say("ok")]);
        rig.send(&[Message::user("apples")]).await.unwrap();
        rig.send(&[Message::user("pears"), Message::assistant("ok"), Message::user("more")]).await.unwrap();
        let sent = rig.body(1).to_string();
        assert!(sent.contains("pears") && !sent.contains("apples"), "{sent}");
    }
}

#[tokio::test]
async fn a_ragged_history_is_put_in_order_and_loses_no_words() {
    let history = [
        assistant([call("a"), call("b:1"), call("c")]),
        result("b:1", ""),
        Message::user("steer"),
        result("a", "first"),
        result("gone", "orphan"),
        Message::assistant(" "),
        Message::assistant("Done."),
    ];
    let rig = Rig::new(CHAT, [Step::say("ok")]);
    rig.send(&history).await.unwrap();
    let body = rig.body(0);
    let sent: Value =
        body["messages"].as_array().unwrap()[1..].iter().map(|m| json!([m["role"], m["content"]])).collect();
    let expected = json!([
        ["user", "Continue."],
        ["assistant", ""],
        ["tool", "first"],
        ["tool", "(no output)"],
        ["tool", "ERROR: this call was interrupted, and its outcome is unknown."],
        ["user", "steer"],
        ["user", "orphan"],
        ["assistant", "Done."],
        ["user", "Continue."],
    ]);
    assert_eq!(sent, expected);
}

fn any_message() -> impl Strategy<Value = Message> {
    let id = || select(vec!["a", "b", "", "read:0", "c00000001"]);
    let text = || select(vec!["", " \n", "words"]);
    let block = prop_oneof![
        text().prop_map(Block::text),
        select(vec!["", "AAAA"]).prop_map(|base64| Block::Image(image(base64))),
        text().prop_map(|text| Block::Thinking(Thinking { text: text.into(), opaque: None })),
        (id(), id(), select(vec![json!({}), json!(null)]))
            .prop_map(|(id, name, args)| Block::Call(ToolCall::new(id, name, args))),
        (id(), text()).prop_map(|(id, text)| Block::Result(ToolResult::error(id, text))),
    ];
    (select(vec![Role::User, Role::Assistant]), prop::collection::vec(block, 0..4))
        .prop_map(|(role, blocks)| Message { role, blocks })
}

/// The rules of the strictest API, Anthropic's.
fn assert_acceptable(messages: &[Value]) {
    let is_word = |word: &Value| word.as_str().is_some_and(|word| !word.is_empty() && !word.contains(':'));
    let blocks = |message: &Value| message["content"].as_array().unwrap().clone();
    let field = |message: &Value, key: &str| {
        blocks(message).iter().filter_map(|block| block.get(key).cloned()).collect::<Vec<_>>()
    };
    assert!(messages[0]["role"] == "user" && messages[messages.len() - 1]["role"] == "user");
    let (mut seen, mut unanswered) = (HashSet::new(), Vec::new());
    for message in messages {
        assert!(!blocks(message).is_empty());
        assert_eq!(field(message, "tool_use_id"), unanswered);
        unanswered = field(message, "id");
        assert!(unanswered.iter().all(|id| is_word(id) && seen.insert(id.clone())));
        assert!(
            field(message, "name").iter().all(is_word)
                && field(message, "input").iter().all(Value::is_object)
        );
        assert!(
            [field(message, "text"), field(message, "content")].concat().iter().all(|text| !text
                .as_str()
                .unwrap()
                .trim()
                .is_empty())
        );
        assert!(
            field(message, "source").iter().all(|source| message["role"] == "user" && source["data"] != "")
        );
        assert!(field(message, "thinking").is_empty());
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_history_becomes_an_acceptable_request(history in prop::collection::vec(any_message(), 0..8)) {
        let rig = Rig::new("anthropic", [Step::say("ok")]);
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(rig.send(&history)).unwrap();
        assert_acceptable(rig.body(0)["messages"].as_array().unwrap());
    }
}
