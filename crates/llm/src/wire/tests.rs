//! Seeded properties of the four stream parsers.

use collie_protocol::{Block, Delta, Reply};
use collie_testkit::{Format as Scripted, Step};
use parking_lot::Mutex;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, json};

use super::*;
use crate::stream::{Broken, Reader};

const FORMATS: [(Format, Scripted); 4] = [
    (Format::Anthropic, Scripted::Anthropic),
    (Format::Responses, Scripted::Responses),
    (Format::Chat, Scripted::Chat),
    (Format::Ollama, Scripted::Ollama),
];

/// The reply, less its random ids, and the text that was shown on the way.
fn read(format: Format, chunks: &[&[u8]]) -> (Result<Reply, Broken>, String) {
    let tools = [ToolSpec { name: "bash".into(), description: String::new(), parameters: json!({}) }];
    let shown = Mutex::new(String::new());
    let on_delta = |delta: Delta<'_>| {
        if let Delta::Text(text) = delta {
            shown.lock().push_str(text);
        }
    };
    let mut reader = Reader::new(decoder(format), &tools, &on_delta);
    let fed = chunks.iter().try_for_each(|chunk| reader.feed(chunk)).and_then(|()| reader.end());
    let mut reply = fed.map(|()| reader.into_reply("origin", 1));
    for block in reply.iter_mut().flat_map(|reply| &mut reply.message.blocks) {
        if let Block::Call(call) = block {
            call.id.clear();
        }
    }
    (reply, shown.into_inner())
}

fn assert_splits_agree(format: Format, bytes: &[u8], cuts: &[Index]) {
    let mut ends: Vec<usize> =
        cuts.iter().map(|cut| cut.index(bytes.len() + 1)).chain([0, bytes.len()]).collect();
    ends.sort();
    let pieces: Vec<&[u8]> = ends.windows(2).map(|ends| &bytes[ends[0]..ends[1]]).collect();
    let whole = read(format, &[bytes]);
    assert_eq!(read(format, &pieces), whole);
    assert_eq!(read(format, &bytes.chunks(1).collect::<Vec<_>>()), whole);
}

/// Events built from the keys and words that the parsers look for, in any arrangement.
fn plausible_event() -> impl Strategy<Value = Value> {
    let keys = "type index delta choices message tool_calls function name arguments id content content_block text \
        item response output output_index summary usage finish_reason stop_reason reasoning_details done thinking \
        signature input prompt_tokens total_tokens";
    let words = "content_block_start content_block_delta content_block_stop message_delta message tool_use thinking \
        text_delta input_json_delta response.output_item.added response.output_item.done response.completed \
        function_call reasoning length bash { 語 <tool_call>";
    let one_of = |list: &'static str| select(list.split_whitespace().map(String::from).collect::<Vec<_>>());
    let leaf = prop_oneof![6 => one_of(words).prop_map(Value::from), 1 => select(vec![json!(0), json!(u64::MAX), json!(true), Value::Null])];
    let object = move |inner| {
        prop::collection::vec((one_of(keys), inner), 0..14)
            .prop_map(|pairs| Value::from(Map::from_iter(pairs)))
    };
    let value = leaf.prop_recursive(3, 40, 6, move |inner| {
        prop_oneof![object(inner.clone()), inner.prop_map(|one| json!([one]))]
    });
    object(value.boxed())
}

fn tangled_text() -> impl Strategy<Value = String> {
    let pieces = "<tool_call> </tool_call> <function= bash > <parameter= </parameter> </function> <think> </think> \
        { } [ ] \" \\ ` ``` : , 語 < {\"name\":\"bash\",\"arguments\":{}}";
    let pieces: Vec<&str> = pieces.split_whitespace().chain([" ", "\n"]).collect();
    prop::collection::vec(select(pieces), 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_split_of_a_reply_gives_that_reply(
        text in "a[a-z語🐕\"\\\\{}\r\n ]{0,20}",
        argument in any::<String>(),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        cuts in any::<[Index; 6]>(),
    ) {
        let args = json!({"command": argument});
        let step = Step::say(&text).thinking("考え").and_call("bash", args.clone()).and_call("bash", json!({}));
        for (format, scripted) in FORMATS {
            let body = String::from_utf8(scripted.body_of(&step)).unwrap().replace('\n', line_end);
            let (reply, shown) = read(format, &[body.as_bytes()]);
            let message = reply.unwrap().message;
            prop_assert_eq!((&message.text(), &shown), (&text, &text));
            prop_assert_eq!(message.calls().map(|call| call.args.clone()).collect::<Vec<_>>(), [args.clone(), json!({})]);
            assert_splits_agree(format, body.as_bytes(), &cuts);
        }
    }

    #[test]
    fn a_stream_cut_anywhere_is_an_error_or_the_whole_message(end in any::<Index>()) {
        let step = Step::say("語").thinking("hm").and_call("bash", json!({"command": "rm -r build/old"}));
        for (format, scripted) in FORMATS {
            let body = scripted.body_of(&step);
            match read(format, &[&body[..end.index(body.len())]]).0 {
                Ok(reply) => prop_assert_eq!(reply.message, read(format, &[&body]).0.unwrap().message),
                Err(broken) => prop_assert_eq!(broken, Broken::Unfinished),
            }
        }
    }

    #[test]
    fn damaged_and_arbitrary_bytes_read_the_same_however_they_are_split(
        damage in any::<[(Index, u8); 3]>(),
        noise in any::<Vec<u8>>(),
        cuts in any::<[Index; 6]>(),
    ) {
        for (format, scripted) in FORMATS {
            let mut body = scripted.body_of(&Step::say("語").thinking("hm").and_call("bash", json!({"a": 1})));
            for (place, byte) in &damage {
                *place.get_mut(&mut body) = *byte;
            }
            assert_splits_agree(format, &body, &cuts);
            assert_splits_agree(format, &noise, &cuts);
        }
    }

    #[test]
    fn events_of_any_shape_read_the_same_however_they_are_split(
        events in prop::collection::vec(plausible_event(), 1..6),
        cuts in any::<[Index; 6]>(),
    ) {
        let body: String = events.iter().map(|event| format!("data: {event}\n\n")).chain(["data: [DONE]\n".into()]).collect();
        for (format, _) in FORMATS {
            assert_splits_agree(format, body.as_bytes(), &cuts);
        }
    }

    #[test]
    fn text_that_is_no_call_is_shown_in_full(text in tangled_text()) {
        let deltas = text.chars().map(|c| format!("{}\n", json!({"message": {"content": c}})));
        let body: String = deltas.chain([json!({"done": true}).to_string()]).collect();
        let (reply, shown) = read(Format::Ollama, &[body.as_bytes()]);
        let reply = reply.unwrap();
        let is_prose = reply.finish == collie_protocol::Finish::Complete && reply.message.calls().count() == 0;
        prop_assert!(text.starts_with(&shown));
        prop_assert!(!is_prose || shown == text);
    }
}
