//! What is the same on every system, through the tools, on a desktop made of data.

mod effects;
mod stage;
mod stakes;

use std::time::Duration;

use collie_protocol::ToolSource;
use serde_json::{Value, json};

use self::stage::{Stage, control};
use crate::backend::{Held, Input};
use crate::fault::Fault;
use crate::keys::{CONTROL, Key, SHIFT, SPACE};
use crate::model::{Layer, Point};
use crate::operations::Button;

const SEMANTIC: [Layer; 3] = [Layer::Uia, Layer::Msaa, Layer::Win32];

fn stage() -> Stage {
    Stage::new(Duration::from_secs(60))
}

fn lacking(layers: &[Layer]) -> Stage {
    let stage = stage();
    stage.world().faults = layers.iter().map(|layer| (*layer, Fault::unsupported("no."))).collect();
    stage
}

fn save() -> Value {
    json!({"window": "Draft", "name": "save", "role": "AXButton"})
}

fn tap(held: Held) -> [Input; 2] {
    [Input::Press(held), Input::Release(held)]
}

#[track_caller]
fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

#[tokio::test]
async fn the_highest_layer_that_can_do_it_does_it() {
    for (count, layer) in ["uia", "msaa", "win32", "keyboard"].into_iter().enumerate() {
        let stage = lacking(&SEMANTIC[..count]);
        assert_says(&stage.call("click", save()).await.text, &format!("layer={layer})"));
        let world = stage.world();
        assert_eq!(world.tried, SEMANTIC[..3.min(count + 1)]);
        assert_eq!(world.inputs, tap(Held::Key(Key::Named(&SPACE)))[..count / 3 * 2]);
    }
    let stage = lacking(&SEMANTIC);
    assert_says(&stage.call("click", json!({"window": 1, "role": "canvas"})).await.text, "layer=mouse");
    let [press, release] = tap(Held::Button(Button::Left));
    assert_eq!(stage.world().inputs, [Input::Move(Point { x: 300, y: 300 }), press, release]);
}

#[tokio::test]
async fn a_layer_that_may_have_acted_or_is_forbidden_ends_the_ladder() {
    for fault in [Fault::TimedOut.after_sending(), Fault::Boundary("elevated.".into()), Fault::failed("no.")]
    {
        let stage = stage();
        stage.world().faults = vec![(Layer::Uia, fault.clone())];
        let output = stage.call("click", save()).await;
        assert!(output.is_error);
        assert_eq!(output.is_unanswered, matches!(fault, Fault::Unanswered(_)));
        assert_eq!(stage.world().tried, [Layer::Uia]);
        assert_eq!(stage.world().inputs, []);
    }
}

#[tokio::test]
async fn a_call_that_hangs_is_left_behind_and_does_nothing_when_it_wakes() {
    let stage = Stage::new(Duration::from_millis(700));
    let (wake, hang) = std::sync::mpsc::sync_channel(0);
    stage.world().hang = Some(hang);
    stage.world().faults = vec![(Layer::Uia, Fault::unsupported("no."))];
    assert!(stage.call("click", save()).await.is_unanswered);
    wake.send(()).unwrap();
    assert_says(&stage.call("apps", json!({})).await.text, "2 windows");
    assert_eq!(stage.world().tried, [Layer::Uia]);
}

#[tokio::test]
async fn patterns_and_ranges_never_fall_to_simulated_input() {
    let stage = lacking(&SEMANTIC);
    assert!(stage.call("uia", json!({"window": "Draft", "name": "Save", "op": "invoke"})).await.is_error);
    assert!(stage.call("range", json!({"window": "Draft", "name": "Sheet", "value": "3"})).await.is_error);
    assert!(stage.call("type", json!({"window": "Draft", "name": "Save", "text": " "})).await.is_error);
    assert_eq!(stage.world().inputs, []);
}

#[tokio::test]
async fn nothing_stays_held_after_a_cancel() {
    let (ctrl, shift, left) =
        (Held::Key(Key::Named(&CONTROL)), Held::Key(Key::Named(&SHIFT)), Held::Button(Button::Left));
    let cases = [
        (
            "key",
            json!({"window": "Draft", "key": "ctrl+shift+s"}),
            vec![Input::Release(shift), Input::Release(ctrl)],
        ),
        (
            "drag",
            json!({"window": "Draft", "x": 1, "y": 1, "to_x": 9, "to_y": 9}),
            vec![Input::Release(left)],
        ),
    ];
    for (tool, args, rest) in cases {
        let stage = stage();
        stage.world().cancel_after = Some((2, stage.cancel.clone()));
        assert!(stage.call(tool, args).await.is_unanswered);
        assert_eq!(stage.world().inputs[2..], rest);
    }
}

#[tokio::test]
async fn typing_stops_when_another_app_comes_to_the_front() {
    let stage = lacking(&SEMANTIC);
    stage.world().front_for = Some(6);
    let output = stage.call("type", json!({"window": "Draft", "label": "Name", "text": "é語 secret"})).await;
    assert!(output.is_unanswered, "{}", output.text);
    assert_eq!(stage.world().inputs[1], Input::Press(Held::Key(Key::Char('a'))));
    assert_eq!(stage.world().inputs[4..], [Input::Text('é'), Input::Text('語')]);
}

#[tokio::test]
async fn a_point_is_scaled_from_its_screenshot_and_kept_inside_the_window() {
    let stage = stage();
    let at = |x: f64, y: f64| json!({"window": "Draft", "op": "move", "x": x, "y": y, "image_width": 200, "image_height": 150});
    for (x, y, is_inside) in [(0.0, 0.0, true), (199.9, 149.0, true), (200.0, 0.0, false), (0.0, -0.1, false)]
    {
        assert_eq!(stage.call("mouse", at(x, y)).await.is_error, !is_inside);
    }
    assert_eq!(stage.world().inputs, [Point { x: 102, y: 52 }, Point { x: 898, y: 648 }].map(Input::Move));
}

#[tokio::test]
async fn an_apps_text_is_fenced_and_a_password_is_left_out() {
    let stage = stage();
    let listing = stage.call("inspect", json!({"window": "editor"})).await.text;
    assert_says(
        &listing,
        "(method=walk layer=uia)\n<<e1 label \"Name:\" at 10,10 50x20\ne2 text \"Name:\" editable",
    );
    assert_says(&listing, "e3 password text \"Secret\" password at");
    assert!(!stage.call("read", json!({"window": "Draft"})).await.text.contains("hunter2"));
    let secret = |op: Value| json!({"window": "Draft", "ref": "e3", "op": op});
    for (tool, op) in [("read", Value::Null), ("uia", "get_value".into()), ("win32", "get_text".into())] {
        assert_says(&stage.call(tool, secret(op)).await.text, "is never read");
    }
    assert_eq!(stage.world().tried, []);
}

#[tokio::test]
async fn the_question_names_the_deed_the_control_and_the_app() {
    let stage = stage();
    let asked =
        stage.plan("type", &json!({"window": "dra", "name": "name", "text": "Ann\nLee"})).await.unwrap();
    let action = r#"replace the text of the text "Name:" in the window "Draft" of editor with "Ann\nLee""#;
    assert_eq!(asked, ("desktop/control/editor".into(), action.into()));

    let steps =
        json!([{"action": "click", "name": "Save"}, {"action": "key", "window": "Save as", "key": "Enter"}]);
    let asked = stage.plan("script", &json!({"window": "Draft", "steps": steps})).await.unwrap();
    let action = "take 2 steps in editor:\n1. click the control \"Save\" in the window \"Draft\"\n\
                  2. press \"Enter\" in the window \"Save as\"";
    assert_eq!(asked, ("desktop/control/editor".into(), action.into()));

    let read = json!({"action": "read"});
    let cases = [
        (json!([read]), "desktop/read/editor"),
        (json!([read, {"action": "read", "window": "Inbox"}]), "desktop/script"),
        (json!([read, {"action": "clipboard", "op": "get"}]), "desktop/script"),
        (json!([read, {"action": "launch", "app": "sh"}]), "desktop/script"),
    ];
    for (steps, target) in cases {
        assert_eq!(
            stage.plan("script", &json!({"window": "Draft", "steps": steps})).await.unwrap().0,
            target
        );
    }
}

#[tokio::test]
async fn a_program_cannot_pass_for_one_in_another_folder() {
    let program = std::env::current_exe().unwrap();
    let detour = program.parent().unwrap().join("../deps").join(program.file_name().unwrap());
    assert!(stage().plan("launch", &json!({"app": program})).await.is_ok());
    assert_says(&stage().plan("launch", &json!({"app": detour})).await.unwrap_err(), "no `..`");
}

#[tokio::test]
async fn only_what_was_approved_is_acted_on() {
    let stage = stage();
    assert_says(&stage.run("click", &save()).await.text, "not put to the policy");

    stage.plan("click", &save()).await.unwrap();
    stage.world().controls[3].name = "Delete all".into();
    assert_says(&stage.run("click", &save()).await.text, "changed after the call was approved");

    let script = json!({"window": "Draft", "steps": [{"action": "wait"}, {"action": "key", "window": "Bank", "key": "a"}]});
    stage.plan("script", &script).await.unwrap();
    stage.world().windows[1].title = "Bank".into();
    assert_says(&stage.run("script", &script).await.text, "step 2 of 2 failed");
    assert!(stage.world().tried.is_empty());
    assert!(stage.world().inputs.is_empty());
}

#[tokio::test]
async fn a_script_is_bounded_checked_whole_and_stops_at_a_failure() {
    let stage = stage();
    stage.world().controls.push(control("check box", "Bold", [250, 120, 60, 20]));
    let click = json!({"action": "desktop_click", "name": "Bold"});
    let script =
        async |steps: Vec<Value>| stage.call("script", json!({"window": "Draft", "steps": steps})).await.text;
    assert_says(&script(vec![click.clone(); 101]).await, "1 to 100 steps");
    for late in [
        json!({"action": "script", "steps": []}),
        json!({"action": "screenshot"}),
        json!({"action": "key", "key": "?!"}),
    ] {
        assert_says(&script(vec![click.clone(), late]).await, "ERROR: step 2:");
    }
    assert_eq!(stage.world().tried.len(), 0);
    let text = script(vec![click.clone(), json!({"action": "click", "name": "Quit"}), click.clone()]).await;
    assert_says(&text, "step 2 of 3 failed");
    assert_says(&text, "\n1. It was sent, but nothing changed");
    assert_says(&script(vec![click; 100]).await, "100. It was sent");
    assert_eq!(stage.world().tried.len(), 101);
}

#[tokio::test]
async fn a_call_that_is_unclear_does_nothing_and_gives_nothing_away() {
    let stage = stage();
    stage.world().controls.push(control("push button", "Save", [0, 0, 9, 9]));
    assert_eq!(stage.plan("click", &save()).await.unwrap().0, "desktop/read/editor");
    assert_says(&stage.run("click", &save()).await.text, "as `ref`.\n<<e1 push button \"&Save...\" at 10,70");
    stage.world().windows[1].app = "editor".into();
    let either = json!({"window": "editor", "key": "a"});
    assert_eq!(stage.plan("key", &either).await.unwrap().0, "desktop/windows");
    assert_says(&stage.run("key", &either).await.text, "\n2 editor \"Inbox\"");
    assert!(stage.world().tried.is_empty());
    assert!(stage.world().inputs.is_empty());
    let cases = [
        ("click", json!({"window": "Draft", "name": "ave"}), "no control in the window matches"),
        ("click", json!({"window": "Draft"}), "name a control"),
        ("click", json!({"window": "Draft", "x": 3}), "name a control"),
        ("click", json!({"window": "Inbox", "ref": "e1"}), "not a ref in this window"),
        ("click", json!({"window": "Draft", "ref": "e0"}), "not a ref in this window"),
        ("read", json!({"window": "Bank"}), "no window matches"),
        ("read", json!({"window": " "}), "`window` is blank"),
        ("type", json!({"window": "Draft", "nmae": "Name", "text": "x"}), "no argument `nmae`"),
        ("mouse", json!({"window": "Draft", "x": 1, "y": 1, "image_wdith": 9}), "no argument `image_wdith`"),
        ("mouse", json!({"window": "Draft", "op": "click", "x": 1, "y": 1, "dy": 1}), "only scroll takes"),
        ("script", json!({"window": "Draft", "steps": [{"action": "read", "all": 1}]}), "no argument `all`"),
        ("type", json!({"window": "Draft", "text": "\u{8}"}), "control character"),
        ("wait", json!({"window": "Draft", "timeout_s": 1e99}), "from 0 to 120"),
        ("window", json!({"window": "Draft", "op": "resize", "width": 5}), "resize needs"),
        ("win32", json!({"window": "Draft", "name": "Save", "op": "WM_QUIT"}), "unknown variant"),
    ];
    for (tool, args, expected) in cases {
        let refusal = stage.plan(tool, &args).await.unwrap_err();
        assert_says(&refusal, expected);
        assert!(!refusal.contains("Inbox") && !refusal.contains("Sheet"), "{refusal}");
    }
}

#[test]
fn the_tools_are_small_enough_to_load_in_one_turn() {
    let specs = stage().source.tools().into_iter().map(|tool| tool.spec());
    let bytes: usize =
        specs.map(|it| it.name.len() + it.description.len() + it.parameters.to_string().len()).sum();
    assert!(bytes <= 8 << 10, "{bytes}");
}
