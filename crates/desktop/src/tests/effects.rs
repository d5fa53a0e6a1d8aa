//! A result says what the app shows afterwards.

use serde_json::json;

use super::stage::{World, control};
use super::{SEMANTIC, assert_says, lacking, save, stage};
use crate::model::{Control, Window};

#[tokio::test]
async fn a_click_reports_what_changed_or_that_nothing_did() {
    let stage = stage();
    assert_says(&stage.call("click", save()).await.text, "nothing changed");

    stage.world().reaction = Some(|world: &mut World| {
        world.controls[3].is_disabled = true;
        world.controls[4] = control("label", "Saved", [0, 0, 9, 9]);
        world.windows.push(Window { id: 3, title: "Sure?".into(), ..world.windows[0].clone() });
        world.windows.push(Window { id: 4, title: "Bank".into(), ..world.windows[1].clone() });
    });
    let text = stage.call("click", save()).await.text;
    for line in [
        "opened: window 3 editor \"Sure?\"",
        "opened: window 4, of another app",
        "push button \"&Save...\" disabled\n",
        "label \"Saved\"\n",
        "gone: push button \"Don't save\"",
    ] {
        assert_says(&text, line);
    }
    assert!(!text.contains("Bank"), "{text}");
}

#[tokio::test]
async fn a_selection_in_a_text_is_a_change() {
    let stage = stage();
    stage.world().reaction = Some(|world: &mut World| world.controls[1].caret = Some((0, 6)));
    assert_says(&stage.call("click", save()).await.text, "editable, characters 0 to 6 selected");
}

#[tokio::test]
async fn typed_text_is_read_back() {
    type Reaction = fn(&mut World);
    let cases: [(Reaction, &str); 3] = [
        (|_| {}, "ERROR: it was sent, but the control still holds what it held before"),
        (|world| world.controls[1].value = "An".into(), "<<holds: \"An\""),
        (|world| world.controls[1].value = "Ann".into(), "The control now holds that."),
    ];
    for (reaction, expected) in cases {
        let stage = stage();
        stage.world().reaction = Some(reaction);
        let output = stage.call("type", json!({"window": "Draft", "name": "Name", "text": "Ann"})).await;
        assert_says(&output.text, expected);
    }
}

#[tokio::test]
async fn keys_stand_in_only_where_they_stay_inside_the_control() {
    let stage = lacking(&SEMANTIC);
    let table = Control { is_editable: true, ..control("table", "Stock", [100, 400, 400, 200]) };
    stage.world().controls.extend([table, control("table cell", "Ann", [100, 400, 40, 20])]);
    for (name, text) in [("Stock", ""), ("Ann", "x"), ("Sheet", "x"), ("Name", "a\tb"), ("Name", "a\n")] {
        assert!(stage.call("type", json!({"window": "Draft", "name": name, "text": text})).await.is_error);
    }
    assert_eq!(stage.world().inputs, []);
}

#[tokio::test]
async fn a_list_that_is_cut_says_so() {
    let stage = stage();
    stage.world().controls.push(Control { is_cut: true, ..control("list", "Mail", [0, 0, 9, 9]) });
    for tool in ["inspect", "read"] {
        assert_says(&stage.call(tool, json!({"window": "Draft"})).await.text, "A long list is cut");
    }
}
