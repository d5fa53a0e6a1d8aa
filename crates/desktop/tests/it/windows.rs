//! The Windows layers, against a real window in a second process.

use base64::Engine;
use collie_host::Environment;
use collie_protocol::{CancellationToken, ToolContext, ToolOutput};
use serde_json::{Value, json};

use crate::form::{Form, TITLE};

struct Desk {
    form: Form,
    sources: [std::sync::Arc<dyn collie_protocol::ToolSource>; 2],
}

impl Desk {
    fn new(patience_s: u64) -> Self {
        let setup = collie_desktop::Setup {
            environment: Environment::default(),
            cwd: ".".into(),
            patience: std::time::Duration::from_secs(patience_s),
            fence: str::to_owned,
        };
        Self {
            form: Form::open(),
            sources: [collie_desktop::control(setup.clone()), collie_desktop::capture(setup)],
        }
    }

    async fn call(&self, name: &str, mut args: Value) -> ToolOutput {
        let mut tools = self.sources.iter().flat_map(|source| source.tools());
        let tool = tools.find(|tool| tool.name().trim_start_matches("desktop_") == name).unwrap();
        if !["apps", "clipboard"].contains(&name) && args.get("window").is_none() {
            args["window"] = TITLE.into();
        }
        match tool.live_effect(&args).await {
            Ok(_) => {
                tool.run(&args, ToolContext { cancel: &CancellationToken::new(), progress: &|_| {} }).await
            }
            Err(cause) => ToolOutput::error(cause),
        }
    }

    async fn says(&self, name: &str, args: Value, expected: &str) -> String {
        let text = self.call(name, args.clone()).await.text;
        assert!(text.contains(expected), "{name} {args}: expected {expected:?} in:\n{text}");
        text
    }
}

#[tokio::test]
#[ignore = "needs a Windows desktop"]
async fn classic_controls_are_worked_by_messages() {
    let desk = Desk::new(20);
    let name =
        |op: &str, value: Option<&str>| json!({"name": "Name", "role": "edit", "op": op, "value": value});
    desk.says("win32", name("set_text", Some("Zoë 日本 🐑")), "method=WM_SETTEXT layer=win32").await;
    desk.says("win32", name("get_text", None), "Zoë 日本 🐑").await;
    desk.says("win32", name("get_state", None), "layer=msaa").await;
    desk.says("win32", name("click", None), "not for this kind of control").await;
    for _ in 0..2 {
        desk.says("win32", json!({"name": "Agree", "op": "check"}), "layer=win32").await;
    }
    desk.form.expect("agree");
    desk.says("win32", json!({"role": "list", "op": "select", "value": "Green"}), "LB_SETCURSEL").await;
    desk.form.expect("list 1");
    desk.says("win32", json!({"role": "combo box", "op": "select", "value": "Blue"}), "CB_SETCURSEL").await;
    desk.form.expect("combo 2");
    desk.says("win32", json!({"role": "list", "op": "get_items"}), "Red\nGreen\nBlue").await;
    desk.says("win32", json!({"name": "Send", "op": "click"}), "method=BM_CLICK").await;
    desk.form.expect("send Zoë 日本 🐑|hunter2|1");
}

#[tokio::test]
#[ignore = "needs a Windows desktop"]
async fn the_ladder_fills_in_a_form_with_no_simulated_input_and_reads_no_password() {
    let desk = Desk::new(20);
    let steps = json!([
        {"action": "type", "name": "Name", "text": "Ann"},
        {"action": "type", "name": "Secret", "text": "swordfish"},
        {"action": "inspect"},
        {"action": "read"},
    ]);
    let text = desk.says("script", json!({"steps": steps}), "= \"Ann\"").await;
    assert!(!text.contains("SendInput") && !text.contains("swordfish"), "{text}");
    desk.says("click", json!({"name": "Send"}), "method=").await;
    desk.form.expect("send Ann|swordfish|0");
    desk.says("win32", json!({"name": "Secret", "role": "edit", "op": "get_text"}), "is never read").await;

    // A click that opens a dialog returns while the dialog is open.
    desk.says("win32", json!({"name": "Ask", "op": "click"}), "method=").await;
    desk.says("wait", json!({"window": "Collie question", "name": "OK"}), "It is there").await;
    desk.says("click", json!({"window": "Collie question", "name": "OK"}), "method=").await;
    desk.form.expect("answered");
    desk.says("window", json!({"op": "close"}), "method=").await;
    desk.says("wait", json!({"gone": true}), "It is gone").await;
}

#[tokio::test]
#[ignore = "needs a Windows desktop"]
async fn the_keyboard_types_unicode_and_pastes_the_clipboard() {
    let desk = Desk::new(20);
    desk.says("focus", json!({"name": "Name", "role": "edit"}), "method=").await;
    desk.says("type", json!({"text": "aB é語🐑x"}), "method=SendInput layer=keyboard").await;
    desk.says("key", json!({"key": "Backspace"}), "layer=keyboard").await;
    desk.says("clipboard", json!({"op": "set", "text": " pasted ✓"}), "method=").await;
    desk.says("clipboard", json!({"op": "get"}), " pasted ✓").await;
    desk.says("key", json!({"key": "ctrl+v"}), "layer=keyboard").await;
    desk.says("wait", json!({"text": "pasted"}), "It is there").await;
    desk.says("click", json!({"name": "Send"}), "method=").await;
    desk.form.expect("send aB é語🐑 pasted ✓|hunter2|0");
}

#[tokio::test]
#[ignore = "needs a Windows desktop"]
async fn the_mouse_lands_where_a_shrunken_screenshot_shows() {
    let desk = Desk::new(20);
    let shot = desk.call("screenshot", json!({"max_dim": 200})).await;
    assert!(shot.text.contains("image_width 200 and image_height 150"), "{}", shot.text);
    let bytes = base64::engine::general_purpose::STANDARD.decode(&shot.images[0].base64).unwrap();
    let [red, green, blue] = image::load_from_memory(&bytes).unwrap().to_rgb8().get_pixel(150, 100).0;
    assert!(red > 200 && green < 60 && blue < 60, "the form is red, and this is {red} {green} {blue}");

    let point = json!({"x": 150, "y": 100, "image_width": 200, "image_height": 150});
    desk.says("click", point, "method=SendInput layer=mouse").await;
    desk.form.expect("down 451 301");
    desk.form.expect("up 451 301");
    desk.says("drag", json!({"x": 400, "y": 350, "to_x": 500, "to_y": 400}), "layer=mouse").await;
    desk.form.expect("down 400 350");
    desk.form.expect("up 500 400");
    desk.says("window", json!({"op": "move", "x": 70, "y": 90}), "method=").await;
    desk.says("apps", json!({}), "at 70,90 600x450").await;
}

#[tokio::test]
#[ignore = "needs a Windows desktop"]
async fn a_hung_window_times_out_and_the_click_happens_once() {
    let mut desk = Desk::new(3);
    let hang = desk.call("win32", json!({"name": "Hang", "op": "click"})).await;
    assert!(hang.is_unanswered, "{}", hang.text);
    desk.form.expect("hanging");
    desk.says("click", json!({"name": "Send"}), "timed out").await;
    desk.says("mouse", json!({"x": 450, "y": 300}), "timed out").await;
    desk.says("apps", json!({}), TITLE).await;
    desk.form.wake();
    desk.says("click", json!({"name": "Agree"}), "method=").await;
    desk.form.expect("agree");
}
