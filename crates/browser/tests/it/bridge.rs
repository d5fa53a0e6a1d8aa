use collie_browser::{Bridge, Client, Token};
use collie_host::{Environment, Paths};
use collie_net::{Url, client_for};
use collie_testkit::Home;
use serde_json::{Value, json};

pub fn paths(home: &Home) -> Paths {
    Paths::resolve(&Environment::from_iter([("HOME", home.home())])).unwrap()
}

struct Running {
    port: u16,
    token: Token,
}

impl Running {
    async fn start() -> Self {
        let token = Token::saved_or_new(&paths(&Home::new())).unwrap();
        let bridge = Bridge::bind(0, token.clone(), None).await.unwrap();
        let port = bridge.port();
        tokio::spawn(bridge.serve());
        Self { port, token }
    }

    async fn send(&self, path: &str, headers: &[(&str, &str)], body: Option<&str>) -> collie_net::Response {
        let url = Url::parse(&format!("http://127.0.0.1:{}{path}", self.port)).unwrap();
        let client = client_for(&url).unwrap();
        let request = body.map_or(client.get(url.clone()), |body| client.post(url).body(body.to_owned()));
        headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, *value))
            .send()
            .await
            .unwrap()
    }

    async fn with_token(&self, path: &str, body: Option<&str>) -> collie_net::Response {
        let bearer = format!("Bearer {}", self.token.reveal());
        self.send(path, &[("x-collie-bridge", "1"), ("authorization", &bearer)], body).await
    }

    async fn json(&self, path: &str, body: Option<Value>) -> Value {
        let response = self.with_token(path, body.map(|body| body.to_string()).as_deref()).await;
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
    }
}

#[tokio::test]
async fn only_a_local_program_with_the_header_and_the_token_gets_in() {
    let bridge = Running::start().await;
    let bearer = format!("Bearer {}", bridge.token.reveal());
    let (header, token) = (("x-collie-bridge", "1"), ("authorization", bearer.as_str()));
    let cases: [(&[(&str, &str)], u16); 9] = [
        (&[header, token], 200),
        (&[header, token, ("origin", "chrome-extension://abc")], 200),
        (&[token], 403),
        (&[("x-collie-bridge", ""), token], 403),
        (&[header, token, ("origin", "http://127.0.0.1")], 403),
        (&[header, token, ("origin", "null")], 403),
        (&[header, token, ("host", "localhost.a.test")], 403),
        (&[header], 401),
        (&[header, ("authorization", "Bearer wrong")], 401),
    ];
    for (headers, status) in cases {
        let response = bridge.send("/poll?wait=0", headers, None).await;
        assert_eq!(response.status(), status, "{headers:?}");
        assert!(!response.headers().contains_key("access-control-allow-origin"));
    }
    assert_eq!(bridge.send("/health", &[], None).await.status(), 200);
    assert_eq!(bridge.send("/health", &[("origin", "https://a.test")], None).await.status(), 403);
    assert_eq!(bridge.json("/health", None).await["rejected_unauthorized"], 2);
}

#[tokio::test]
async fn with_no_extension_a_command_is_refused_at_once_and_says_since_when() {
    let bridge = Running::start().await;
    let reply = bridge.json("/enqueue", Some(json!({"action": "read", "timeout": 600}))).await;
    assert_eq!(reply["ok"], false);
    assert!(
        reply["error"].as_str().unwrap().contains("has not called since the bridge started at"),
        "{reply}"
    );
}

#[tokio::test]
async fn a_command_goes_out_by_poll_and_its_result_comes_back() {
    let bridge = Running::start().await;
    assert_eq!(bridge.json("/poll?v=9.9&wait=0", None).await, json!({}));
    let health = Client::new(bridge.port, bridge.token.clone()).unwrap().health().await.unwrap();
    assert_eq!((health.extension_connected, health.extension_version.as_deref()), (true, Some("9.9")));

    let answers = [
        (json!({"text": "hi"}), json!({"ok": true, "data": {"text": "hi"}})),
        (json!({"error": "no"}), json!({"ok": false, "error": "no"})),
    ];
    for (data, expected) in answers {
        let extension = async {
            let command = bridge.json("/poll?v=9.9", None).await;
            assert_eq!(
                (&command["action"], &command["space"], &command["max"]),
                (&json!("read"), &json!("s"), &json!(5))
            );
            bridge.json("/result", Some(json!({"id": command["id"], "data": data}))).await
        };
        let order = json!({"action": "read", "space": "s", "max": 5});
        assert_eq!(tokio::join!(bridge.json("/enqueue", Some(order)), extension).0, expected);
    }
}

#[tokio::test]
async fn a_command_that_timed_out_is_never_delivered_later() {
    let bridge = Running::start().await;
    bridge.json("/poll?wait=0", None).await;
    let reply = bridge.json("/enqueue", Some(json!({"action": "click", "timeout": -1}))).await;
    assert!(reply["error"].as_str().unwrap().ends_with("Nothing was done."), "{reply}");
    assert_eq!(bridge.json("/poll?wait=0", None).await, json!({}));
    assert_eq!(bridge.with_token("/enqueue", Some("{")).await.status(), 400);
}

#[tokio::test]
async fn a_space_is_released_when_its_holder_goes() {
    let bridge = Running::start().await;
    let lease = bridge.with_token("/hold?space=run", None).await;
    assert_eq!(bridge.json("/poll?wait=0", None).await, json!({}));
    drop(lease);
    let command = bridge.json("/poll", None).await;
    assert_eq!((&command["action"], &command["space"]), (&json!("release"), &json!("run")));
}

#[tokio::test]
async fn a_listener_without_the_token_is_not_taken_for_the_bridge() {
    let (ours, stranger) = (Running::start().await, Running::start().await);
    let refusal = Client::new(stranger.port, ours.token).unwrap().health().await.unwrap_err();
    assert!(refusal.contains("is not your browser bridge"), "{refusal}");
}
