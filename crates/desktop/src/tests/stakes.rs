//! What asks after "always" for the app, and what is kept out of a question.

use collie_protocol::Password;
use serde_json::{Value, json};

use super::stage::{Stage, control};
use super::{assert_says, stage};
use crate::model::{Control, Rect};

const FIELD: usize = 0;
const DOCUMENT: usize = 1;
const MESSAGE: usize = 2;
const ROW: usize = 4;

fn german() -> Stage {
    let stage = stage();
    let text = |name, rect| Control { is_editable: true, is_multiline: true, ..control("text", name, rect) };
    stage.world().controls = vec![
        Control { is_multiline: false, ..text("Titel", [100, 50, 200, 20]) },
        text("Notiz", [500, 50, 400, 500]),
        text("Nachricht", [500, 560, 400, 60]),
        control("list", "Aufgaben", [100, 100, 300, 60]),
        Control { depth: 1, is_selected: true, ..control("list item", "Milch", [100, 100, 300, 30]) },
        Control { depth: 2, ..control("push button", "", [370, 100, 30, 30]) },
        control("push button", "Löschen", [100, 200, 80, 20]),
        control("push button", "Öffnen…", [200, 200, 80, 20]),
        control("check box", "Fett", [300, 200, 80, 20]),
        control("page tab", "Archiv", [100, 230, 80, 20]),
    ];
    stage
}

/// What the target has beyond the app's own.
async fn stake(stage: &Stage, tool: &str, mut args: Value) -> String {
    args["window"] = "Draft".into();
    stage.plan(tool, &args).await.unwrap().0.strip_prefix("desktop/control/editor").unwrap().trim().into()
}

#[tokio::test]
async fn moving_about_and_filling_in_stay_under_the_apps_target() {
    let stage = german();
    let calls = [
        (FIELD, "click", json!({"name": "Fett"})),
        (FIELD, "click", json!({"name": "Archiv"})),
        (FIELD, "click", json!({"x": 10, "y": 60})),
        (FIELD, "type", json!({"name": "Nachricht", "text": "a\nb"})),
        (FIELD, "type", json!({"text": "a b\t"})),
        (FIELD, "key", json!({"key": "Delete"})),
        (DOCUMENT, "type", json!({"text": "a\n\tb\n"})),
        (ROW, "key", json!({"key": "shift+Down"})),
        (ROW, "key", json!({"key": "Esc"})),
    ];
    for (focus, tool, args) in calls {
        stage.focus(focus);
        assert_eq!(stake(&stage, tool, args.clone()).await, "", "{args}");
    }
}

#[tokio::test]
async fn what_may_not_be_undone_has_its_own_target_by_whatever_way_it_is_reached() {
    let stage = german();
    stage.world().controls.push(control("dialog", "Seitenleiste", [100, 600, 80, 20]));
    let delete = "(the push button \"Löschen\")";
    let calls = [
        (FIELD, "click", json!({"name": "Löschen"}), delete),
        (FIELD, "click", json!({"x": 10, "y": 160}), delete),
        (FIELD, "click", json!({"name": "Öffnen"}), "(the push button \"Öffnen…\")"),
        (
            8,
            "key",
            json!({"key": "space", "repeat": 2}),
            "(the key space on the check box \"Fett\", 2 times)",
        ),
        (FIELD, "uia", json!({"name": "Löschen", "op": "toggle"}), delete),
        (FIELD, "win32", json!({"name": "Löschen", "op": "click"}), delete),
        (6, "key", json!({"key": "Return"}), delete),
        (6, "type", json!({"text": " "}), delete),
        (FIELD, "mouse", json!({"x": 280, "y": 60}), "(the unnamed push button (e1) in the row \"Milch\")"),
        (FIELD, "click", json!({"x": 10, "y": 400}), "(whatever is at 10, 400)"),
        (FIELD, "menu", json!({"path": "Datei > Leeren…"}), "(the menu item \"Datei > Leeren…\")"),
        (FIELD, "type", json!({"text": "a\t "}), "(typing that goes on past the text \"Titel\")"),
        (FIELD, "window", json!({"op": "close"}), "(closing the window)"),
        (DOCUMENT, "key", json!({"key": "Control+S"}), "(the key ctrl+s)"),
        (MESSAGE, "type", json!({"text": "Hallo\n"}), "(the key enter on the text \"Nachricht\")"),
        (
            ROW,
            "key",
            json!({"key": "Del"}),
            "(the key delete on the list \"Aufgaben\", with \"Milch\" selected)",
        ),
        (ROW, "key", json!({"key": "d"}), "(typing on the list \"Aufgaben\", with \"Milch\" selected)"),
    ];
    for (focus, tool, args, expected) in calls {
        stage.focus(focus);
        assert_eq!(stake(&stage, tool, args).await, expected);
    }

    stage.focus(DOCUMENT);
    stage.world().popups.push(Rect { x: 500, y: 50, width: 100, height: 100 });
    assert_says(&stake(&stage, "key", json!({"key": "Enter"})).await, "whatever has the focus");
    assert_says(&stake(&stage, "click", json!({"x": 410, "y": 10})).await, "whatever is at");
}

#[tokio::test]
async fn an_alert_is_known_by_what_it_says_and_enter_by_its_default_button() {
    let stage = stage();
    let yes = Control { is_default: true, ..control("push button", "Ja", [100, 200, 80, 20]) };
    stage.world().controls = vec![control("label", "Alles löschen?", [100, 100, 80, 20]), yes];
    stage.world().is_dialog = true;
    let expected = "(the push button \"Ja\" in the dialog \"Draft\", which says \"Alles löschen?\")";
    assert_eq!(stake(&stage, "key", json!({"key": "Enter"})).await, expected);
    assert_eq!(stake(&stage, "click", json!({"name": "Ja"})).await, expected);
}

#[tokio::test]
async fn neither_a_script_nor_a_focus_that_moved_gets_past_the_question() {
    let stage = german();
    let steps = json!([{"action": "click", "name": "Archiv"}, {"action": "click", "name": "Löschen"}]);
    let text = stage.call("script", json!({"window": "Draft", "steps": steps})).await.text;
    assert_says(&text, "step 2 of 2 failed, and no later one ran: this step may not be undoable");
    assert_eq!(stage.world().tried.len(), 1);

    stage.focus(FIELD);
    let delete = json!({"window": "Draft", "key": "Delete"});
    stage.plan("key", &delete).await.unwrap();
    stage.focus(ROW);
    assert_says(&stage.run("key", &delete).await.text, "the user was not asked about");
    assert_eq!(stage.world().inputs, []);
}

#[tokio::test]
async fn a_password_is_named_to_the_runtime_and_never_quoted() {
    let stage = stage();
    stage.focus(2);
    let later =
        json!([{"action": "wait"}, {"action": "type", "window": "Login", "name": "PIN", "text": "s3cret"}]);
    let calls = [
        ("type", json!({"window": "Draft", "name": "Secret", "text": "s3cret"}), true),
        ("type", json!({"window": "Draft", "text": "s3cret"}), true),
        ("uia", json!({"window": "Draft", "name": "Secret", "op": "set_value", "value": "s3cret"}), true),
        ("script", json!({"window": "Draft", "steps": later}), false),
    ];
    for (tool, args, is_certain) in calls {
        assert_eq!(stage.tool(tool).passwords(&args).await, [Password { text: "s3cret".into(), is_certain }]);
        let shown = format!("{:?}{:?}", stage.plan(tool, &args).await.unwrap(), stage.run(tool, &args).await);
        assert!(!shown.contains("s3cret"), "{shown}");
    }
    let plain = json!({"window": "Draft", "name": "Name", "text": "Ann"});
    assert_eq!(stage.tool("type").passwords(&plain).await, []);
    let key = json!({"window": "Draft", "key": "x"});
    assert_eq!(stage.tool("key").passwords(&key).await, [Password { text: "x".into(), is_certain: true }]);

    stage.world().controls.clear();
    let unseen = stage.tool("type").passwords(&json!({"window": "Draft", "text": "s3cret"})).await;
    assert_eq!(unseen, [Password { text: "s3cret".into(), is_certain: false }]);
}

#[tokio::test]
async fn the_first_key_to_a_window_behind_is_asked_about_and_then_sent() {
    let stage = german();
    stage.world().controls.remove(DOCUMENT);
    stage.focus(ROW - 1);
    let delete = json!({"window": "Inbox", "key": "Delete"});
    let (target, _) = stage.plan("key", &delete).await.unwrap();
    assert_eq!(target, "desktop/control/mail (the key delete on whatever has the focus)");
    assert!(!stage.run("key", &delete).await.is_error);
    assert_eq!(stage.world().inputs.len(), 2);
}
