//! What single vendors and clouds ask for, and how their passing limits are met.

use std::time::Duration;

use collie_host::Environment;
use collie_llm::{Config, connect, live};
use collie_protocol::*;
use collie_testkit::{ModelServer, Step};
use serde_json::{Value, json};

use crate::rig::*;

fn provider(name: &str) -> Config {
    Config { provider: Some(name.into()), ..Config::default() }
}

#[cfg(unix)]
fn owned_by(provider: &str, address: String, value: &str) -> Vec<Credential> {
    vec![Credential::new(KeyOwner { provider: Some(provider.into()), address: Some(address) }, value.into())]
}

async fn ask(config: &Config, variables: &[(&str, &str)]) -> Result<Reply, String> {
    let environment: Environment = variables.iter().copied().collect();
    let provider = connect(config, &environment).map_err(|error| error.to_string())?;
    let request = Request { system: "Be brief.", tools: &[], messages: &[Message::user("go")] };
    provider.complete(request, &|_| {}).await.map_err(|error| error.message)
}

fn answering() -> ModelServer {
    ModelServer::answering(|_| Step::say("ok")).strict()
}

#[tokio::test]
async fn a_gateways_variables_go_to_the_gateway_and_no_other_key_does() {
    let (gateway, other) = (answering(), answering());
    let url = gateway.url();
    let variables = [
        ("ANTHROPIC_BASE_URL", url.as_str()),
        ("ANTHROPIC_AUTH_TOKEN", "gateway-token"),
        ("ANTHROPIC_CUSTOM_HEADERS", "X-Team: a\r\nanthropic-beta: mine"),
        ("ANTHROPIC_WORKSPACE_ID", "wrkspc_1"),
    ];
    ask(&Config::default(), &variables).await.unwrap();
    ask(&provider("anthropic").with_key(Some("vendors-key")), &variables).await.unwrap();
    for request in gateway.requests() {
        let sent = ["authorization", "x-api-key", "x-team", "anthropic-workspace-id"]
            .map(|name| request.header(name));
        assert_eq!(sent, [Some("Bearer gateway-token"), None, Some("a"), Some("wrkspc_1")]);
        assert_eq!(request.path, "/v1/messages");
        assert!(request.header("anthropic-beta").unwrap().starts_with("mine,thinking-binding"));
    }
    let elsewhere = Config { base_url: Some(other.base_url()), ..provider("anthropic") };
    assert!(ask(&elsewhere, &variables).await.unwrap_err().contains("While ANTHROPIC_BASE_URL is set"));
    assert!(ask(&provider("anthropic").with_key(Some("k")), &variables[..1]).await.is_err());
    assert!(other.requests().is_empty());

    let base = gateway.base_url();
    ask(&Config::default(), &[("OPENAI_BASE_URL", &base), ("OPENAI_API_KEY", KEY)]).await.unwrap();
    ask(&Config::default(), &[("GOOGLE_GEMINI_BASE_URL", &url), ("GOOGLE_API_KEY", KEY)]).await.unwrap();
    let paths: Vec<String> = gateway.requests()[2..].iter().map(|request| request.path.clone()).collect();
    assert_eq!(paths, ["/v1/responses", "/v1beta/openai/chat/completions"]);
}

#[tokio::test]
async fn an_address_with_no_provider_gets_no_key_that_has_other_uses() {
    let server = answering();
    let config = Config { base_url: Some(server.base_url()), ..model("m") };
    ask(&config, &[("XAI_API_KEY", KEY), ("GOOGLE_API_KEY", KEY), ("HF_TOKEN", KEY)]).await.unwrap();
    assert_eq!(server.requests()[0].header("authorization"), None);
    assert!(ask(&Config::default(), &[("HF_TOKEN", KEY)]).await.unwrap_err().contains("no model provider"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_key_command_is_run_again_when_its_key_is_refused_and_its_key_is_never_shown() {
    let server =
        ModelServer::start([Step::error(401, "old"), Step::error(401, "bad key-2 and header-secret")]);
    let home = collie_testkit::Home::new();
    let config = Config {
        base_url: Some(server.base_url()),
        key_commands: owned_by("openai", server.base_url(), "echo >>runs; echo key-$(($(wc -l <runs)))"),
        headers: owned_by("openai", server.base_url(), r#"{"X-Auth": "Bearer header-secret"}"#),
        ..provider("openai")
    };
    let error = ask(&config, &[("HOME", home.home().to_str().unwrap()), ("PATH", "/usr/bin:/bin")])
        .await
        .unwrap_err();
    assert!(error.contains("bad [key] and [key]") && error.contains("KEY_COMMAND"), "{error}");
    let requests = server.requests();
    assert_eq!(
        [0, 1].map(|index| requests[index].header("authorization").unwrap()),
        ["Bearer key-1", "Bearer key-2"]
    );
    assert_eq!(requests[0].header("x-auth"), Some("Bearer header-secret"));
}

#[tokio::test]
async fn each_cloud_is_asked_at_its_own_path_with_its_own_credential() {
    let server = ModelServer::answering(|request| match request.format() {
        Some(_) => Step::say("ok").thinking("hm").usage(7, 3),
        None => Step::raw(r#"{"access_token": "from-metadata", "expires_in": 3600}"#),
    });
    let (url, host) = (server.url(), server.address().to_string());
    let at = |name: &str, id: &str| Config {
        base_url: Some(url.clone()),
        model: Some(id.into()),
        ..provider(name)
    };
    let last = || server.requests().pop().unwrap();

    ask(&provider("azure"), &[("AZURE_OPENAI_ENDPOINT", &url), ("AZURE_OPENAI_API_KEY", KEY)]).await.unwrap();
    assert_eq!((&*last().path, last().header("api-key")), ("/openai/v1/responses", Some(KEY)));

    let aws = [
        ("AWS_ACCESS_KEY_ID", "AKIDDUMMY"),
        ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ("AWS_REGION", "eu-west-1"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ];
    let reply = ask(&at("bedrock", "amazon.nova-pro-v1:0"), &aws).await.unwrap();
    assert_eq!((reply.message.text(), reply.usage.input, reply.usage.output), ("ok".into(), 7, 3));
    assert_eq!(last().path, "/model/amazon.nova-pro-v1%3A0/converse-stream");
    assert!(last().header("authorization").unwrap().contains("/eu-west-1/bedrock/aws4_request"));
    assert!(ask(&at("bedrock", "m"), &aws[2..]).await.unwrap_err().contains("AWS_PROFILE"));

    let google = [("GCE_METADATA_HOST", host.as_str())];
    ask(&at("vertex", "gemini-3.8-flash"), &google).await.unwrap();
    assert_eq!(last().path, "/endpoints/openapi/chat/completions");
    assert_eq!(last().json()["model"], "google/gemini-3.8-flash");
    ask(&at("vertex", "claude-opus-5-5"), &google).await.unwrap();
    assert_eq!(last().path, "/publishers/anthropic/models/claude-opus-5-5:streamRawPredict");
    assert_eq!(
        (last().header("authorization"), last().json().get("model")),
        (Some("Bearer from-metadata"), None)
    );
}

#[tokio::test]
async fn a_clouds_token_is_not_shown_when_the_server_quotes_it() {
    let server = ModelServer::answering(|_| Step::error(403, "expected x-amz-security-token:session-token"));
    let config = Config { base_url: Some(server.url()), ..provider("bedrock") };
    let aws = [
        ("AWS_ACCESS_KEY_ID", "AKIDDUMMY"),
        ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ("AWS_SESSION_TOKEN", "session-token"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ];
    assert!(ask(&config, &aws).await.unwrap_err().contains("x-amz-security-token:[key]"));
}

#[tokio::test]
async fn thinking_is_shown_and_calls_stream_with_no_effort_set() {
    let claude = Rig::with("anthropic", model("claude-opus-5-5"), [Step::say("a")]);
    let gpt = Rig::with("openai", model("gpt-6.2-sol"), [Step::say("a")]);
    for rig in [&claude, &gpt] {
        rig.ask().await.unwrap();
    }
    assert_eq!(claude.body(0)["thinking"]["display"], "summarized");
    assert_eq!(claude.body(0)["tools"][0]["eager_input_streaming"], true);
    assert_eq!(gpt.body(0)["reasoning"], json!({"summary": "auto"}));
}

#[tokio::test]
async fn a_gateway_that_refuses_added_tools_gets_them_as_text() {
    let rig = Rig::with(
        "anthropic",
        model("claude-opus-5-5"),
        [Step::error(400, "defer_loading: extra"), Step::say("a")],
    );
    let added = Block::Tools { tools: rig.tools.clone(), text: "MORE".into() };
    rig.send(&[Message::user("go"), Message { role: Role::User, blocks: vec![added] }]).await.unwrap();
    let holds = |index| ["tool_addition", "MORE"].map(|part| rig.text(index).contains(part));
    assert_eq!([holds(0), holds(1)], [[true, false], [false, true]]);
}

#[tokio::test]
async fn ollama_has_an_added_tool_in_its_list_since_it_drops_calls_to_any_other() {
    let rig = Rig::with("ollama", model("m"), [Step::say("a")]);
    let tools = vec![ToolSpec { name: "added".into(), ..rig.tools[0].clone() }];
    let added = Message { role: Role::User, blocks: vec![Block::Tools { tools, text: "MORE".into() }] };
    rig.send(&[Message::user("go"), added]).await.unwrap();
    assert_eq!(rig.body(0)["tools"][rig.tools.len()]["function"]["name"], "added");
}

#[tokio::test]
async fn so_has_ollama_behind_chat_completions_and_no_other_server() {
    for (fingerprint, is_listed) in [("fp_ollama", true), ("fp_44709d6fcb", false)] {
        let call = json!({"id": "call_1", "function": {"name": "read", "arguments": "{}"}});
        let mut event = delta(json!({"tool_calls": [call]}));
        event["system_fingerprint"] = fingerprint.into();
        let loading = Rig::new(CHAT, [Step::raw(events([event, finish("tool_calls")]))]);
        let mut history = vec![Message::user("go")];
        loading.step(&mut history).await;
        let tools = vec![ToolSpec { name: "added".into(), ..loading.tools[0].clone() }];
        history.push(Message { role: Role::User, blocks: vec![Block::Tools { tools, text: "MORE".into() }] });

        let resumed = Rig::new(CHAT, [Step::say("a")]);
        resumed.send(&history).await.unwrap();
        assert_eq!(resumed.body(0)["tools"][2]["function"]["name"] == "added", is_listed, "{fingerprint}");
    }
}

#[tokio::test]
async fn deepseek_and_kimi_get_what_they_want_at_once_or_after_one_refusal() {
    let schema = json!({"type": "object", "$defs": {"n": {"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}}},
        "properties": {"any": {"description": "d"}, "mode": {"enum": ["a"]}, "tree": {"$ref": "#/$defs/n"},
            "id": {"type": ["string", "null"]}, "or": {"type": "string", "oneOf": [{"const": "x"}, {"const": "y"}]}}});
    for (name, id, requests) in [
        ("deepseek", "deepseek-v4-pro", 1),
        ("moonshot", "kimi-k3", 1),
        (CHAT, "deepseek-x", 2),
        (CHAT, "kimi-x", 2),
    ] {
        let mut rig = Rig::with(name, model(id), [Step::say("a")]);
        rig.tools[0].parameters = schema.clone();
        rig.send(&[Message::user("a"), Message::assistant("another model's"), Message::user("b")])
            .await
            .unwrap();
        assert_eq!(rig.server.requests().len(), requests, "{name} {id}");
        if id.starts_with("kimi") {
            let sent = &rig.body(requests - 1)["tools"][1]["function"]["parameters"]["properties"];
            assert_eq!(
                (&sent["mode"], &sent["any"]["description"]),
                (&json!({"type": "string", "enum": ["a"]}), &json!("d"))
            );
        }
    }
}

#[tokio::test]
async fn an_unlisted_model_takes_the_vendors_limits_or_its_familys_and_no_price() {
    let rig = Rig::with("anthropic", model("claude-opus-4-9"), [Step::say("a")]);
    rig.ask().await.unwrap();
    assert_eq!((&rig.body(0)["max_tokens"], rig.provider.model().price), (&json!(32_000), None));
    assert!(rig.notices.lock().unwrap()[0].contains("the limits of claude-opus-4-8"));

    let listed = json!({"data": [{"id": "novel", "max_input_tokens": 500_000, "max_tokens": 20_000}]});
    let server = ModelServer::start([Step::raw(listed.to_string()), Step::say("a")]);
    ask(&model("novel"), &[("ANTHROPIC_BASE_URL", &server.url()), ("ANTHROPIC_API_KEY", KEY)]).await.unwrap();
    assert_eq!(server.requests()[1].json()["max_tokens"], 20_000);
}

#[tokio::test]
async fn a_cap_that_a_plan_cannot_bear_is_lowered_and_stays_low() {
    for (status, said, cap) in [
        (
            413,
            "Request too large on tokens per minute (TPM): Limit 8000, Requested 34000, please reduce it",
            4000,
        ),
        (
            402,
            "This needs more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 4000.",
            3000,
        ),
    ] {
        let rig = Rig::with(
            "groq",
            model("openai/gpt-oss-120b"),
            [Step::error(status, said), Step::say("a"), Step::say("b")],
        );
        for _ in 0..2 {
            rig.ask().await.unwrap();
        }
        assert_eq!([0, 1, 2].map(|index| rig.body(index)["max_tokens"].clone()), [32_000, cap, cap]);
        assert_eq!(rig.notices.lock().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_passing_limit_is_retried_after_the_wait_that_it_names() {
    let error = |code: &str, message: &str| json!({"error": {"type": "invalid_request_error", "code": code, "message": message}});
    let quota = |link: &str| {
        Step::http(429, error("insufficient_quota", &format!("Quota exceeded. See {link}")).to_string())
    };
    for (step, class, wait) in [
        (
            Step::raw(events([error("rate_limit_exceeded", "Please try again in 28s.")])),
            ErrorClass::Retry,
            Some(28),
        ),
        (quota("https://a.test/error-code#token-limit"), ErrorClass::Retry, Some(20)),
        (quota("https://a.test/billing"), ErrorClass::PlanLimit, None),
    ] {
        let error = Rig::new("openai", [step]).ask().await.unwrap_err();
        assert_eq!((error.class, error.retry_after), (class, wait.map(Duration::from_secs)), "{error}");
    }
}

#[tokio::test]
async fn a_call_that_the_server_cannot_read_goes_back_to_the_model() {
    let written = json!({"name": "read", "arguments": {"note": "spend limit"}}).to_string();
    let error: Value = json!({"error": {"code": "tool_use_failed", "message": "missing path", "failed_generation": written}});
    for step in [Step::http(400, error.to_string()), Step::raw(events([error.clone()]))] {
        let reply = Rig::new("groq", [step]).ask().await.unwrap();
        let call = reply.message.calls().next().unwrap();
        assert!(call.name == "read" && call.fault.as_ref().unwrap().contains("missing path"));
    }
}

#[tokio::test]
async fn the_live_examination_tells_a_sound_route_from_one_without_tools() {
    let examine = async |steps: Vec<Step>| {
        let server = ModelServer::start(steps).strict();
        let config =
            Config { base_url: Some(format!("{}?key=hidden", server.base_url())), ..provider("anthropic") };
        let report = live::examine(&config, &with_every_key()).await.unwrap();
        assert!(![KEY, "hidden"].iter().any(|secret| json!(report).to_string().contains(secret)));
        report.probes.iter().map(|probe| probe.status).collect::<Vec<_>>()
    };
    let (ok, call) = (Step::say("OK 4172"), Step::call("get_code", json!({"door": "front"})).thinking("hm"));
    let sound = vec![ok.clone(), call, ok.clone(), ok.clone(), ok.clone().usage(5, 1).cached(4000)];
    assert_eq!(examine(sound).await, [live::Status::Ok; 4]);
    assert_eq!(examine(vec![ok.clone(), ok]).await, [live::Status::Ok, live::Status::Fail]);
}
