//! One chore for each toolkit, judged by the file that the app saved.

use serde_json::json;

use super::screen::Screen;
use crate::support::{assert_says, eventually};

#[test]
#[ignore = "needs Xvfb, openbox and mousepad"]
fn gtk3_overwrites_a_file_through_two_modal_dialogs() {
    let mut screen = Screen::new();
    screen.project.write("new.txt", "new\n");
    screen.project.write("old.txt", "old\n");
    screen.open("Mousepad", "mousepad", &["new.txt"]);
    let ([.., asked], stakes) = screen.run_gated(
        &[],
        [
            ("desktop_wait", json!({"window": "new.txt", "role": "text", "timeout_s": 60})),
            ("desktop_menu", json!({"window": "new.txt", "path": "File > Save As"})),
            ("desktop_wait", json!({"window": "Save As", "name": "Name", "role": "text", "timeout_s": 60})),
            ("desktop_type", json!({"window": "Save As", "name": "Name", "role": "text", "text": "old.txt"})),
            ("desktop_key", json!({"window": "Save As", "key": "Enter"})),
        ],
    );
    assert_eq!(stakes[0], "(the menu item \"File > Save As\")");
    assert_says(&stakes[1], "in the dialog \"Save As\"");
    // The alert has no title.
    let alert = asked.split("opened: dialog ").nth(1).unwrap().split(' ').next().unwrap();
    let ([replaced], stakes) =
        screen.run_gated(&[], [("desktop_click", json!({"window": alert, "name": "Replace"}))]);
    assert_says(replaced, "closed: window");
    eventually("the file is replaced", || screen.project.read("old.txt") == "new\n");
    assert_says(&stakes[0], "A file named “old.txt” already exists");
}

#[test]
#[ignore = "needs Xvfb, openbox and gnome-text-editor"]
fn gtk4_saves_from_a_popover() {
    let mut screen = Screen::new();
    screen.project.write("notes.txt", "old\n");
    screen.open("Text Editor", "env", &["GSK_RENDERER=cairo", "gnome-text-editor", "notes.txt"]);
    let ([_, typed, _, _], stakes) = screen.run_gated(
        &[],
        [
            ("desktop_wait", json!({"window": "notes.txt", "role": "text", "text": "old", "timeout_s": 60})),
            ("desktop_type", json!({"window": "notes.txt", "role": "text", "text": "new"})),
            ("desktop_click", json!({"window": "notes.txt", "name": "Menu"})),
            ("desktop_click", json!({"window": "notes.txt", "name": "Save"})),
        ],
    );
    assert_says(typed, "The control now holds that.");
    eventually("the file is saved", || screen.project.read("notes.txt") == "new\n");
    assert_eq!(stakes, ["(the menu item \"Save\")"]);

    // The name's own list of suggestions is open when the drop-down is filled in.
    screen.project.write("other.txt", "");
    let ([.., chosen], _) = screen.run_gated(
        &[],
        [
            ("desktop_key", json!({"window": "notes.txt", "key": "ctrl+shift+s"})),
            ("desktop_wait", json!({"window": "Save As", "name": "Name", "role": "text", "timeout_s": 60})),
            ("desktop_type", json!({"window": "Save As", "name": "Name", "role": "text", "text": "other.txt"})),
            (
                "desktop_type",
                json!({"window": "Save As", "name": "Line Ending", "role": "combobox", "text": "Windows (CR+LF)"}),
            ),
        ],
    );
    assert_says(chosen, "The control now holds that.");
}

#[test]
#[ignore = "needs Xvfb, openbox and featherpad"]
fn qt_takes_keys_and_a_choice_in_a_modal_dialog() {
    let mut screen = Screen::new();
    screen.project.write("notes.txt", "words\n");
    screen.open("notes", "env", &["QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1", "featherpad", "-s", "notes.txt"]);
    let ([.., chosen, _, _], stakes) = screen.run_gated(
        &[],
        [
            ("desktop_wait", json!({"window": "notes.txt", "text": "words", "timeout_s": 60})),
            ("desktop_type", json!({"window": "notes.txt", "text": "more\n"})),
            ("desktop_menu", json!({"window": "notes.txt", "path": "File > Save As"})),
            ("desktop_wait", json!({"window": "Save as", "name": "File name", "timeout_s": 60})),
            ("desktop_type", json!({"window": "Save as", "name": "Files of type", "text": "All Files (*)"})),
            ("desktop_type", json!({"window": "Save as", "name": "File name", "text": "copy.md"})),
            ("desktop_key", json!({"window": "Save as", "key": "Enter"})),
        ],
    );
    assert_says(chosen, "\"Files of type:\" = \"All Files (*)\"");
    eventually("the file is saved", || screen.project.exists("copy.md"));
    assert_eq!(screen.project.read("copy.md"), "more\nwords\n");
    assert_eq!(stakes[1], "(the button \"Save\" in the dialog \"Save as...\")");
}

const SHEET: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
  xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
  office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table table:name="Stock">
<table:table-row><table:table-cell><text:p>Apples</text:p></table:table-cell></table:table-row>
<table:table-row><table:table-cell><text:p>Pears</text:p></table:table-cell></table:table-row>
</table:table></office:spreadsheet></office:body></office:document>"#;

const NO_TIPS: &str = r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
</oor:items>"#;

#[test]
#[ignore = "needs Xvfb, openbox and LibreOffice Calc"]
fn libreoffice_empties_one_cell_and_no_other() {
    let mut screen = Screen::new();
    screen.project.write("stock.fods", SHEET);
    screen.project.write("profile/user/registrymodifications.xcu", NO_TIPS);
    let profile = format!("-env:UserInstallation=file://{}/profile", screen.project.project().display());
    screen.open("stock", "env", &["SAL_USE_VCLPLUGIN=gtk3", "soffice", &profile, "stock.fods"]);
    let ([_, read, _, emptied, _], stakes) = screen.run_gated(
        &[("COLLIE_DESKTOP_TIMEOUT", "30")],
        [
            ("desktop_wait", json!({"window": "stock.fods", "name": "A2", "timeout_s": 60})),
            ("desktop_read", json!({"window": "stock.fods", "role": "table"})),
            ("desktop_key", json!({"window": "stock.fods", "key": "ctrl+a"})),
            ("desktop_type", json!({"window": "stock.fods", "name": "A1", "text": ""})),
            ("desktop_key", json!({"window": "stock.fods", "key": "ctrl+s"})),
        ],
    );
    assert_says(&read, "only the filled cells in view");
    assert_says(&read, "A1: Apples\nA2: Pears");
    assert_says(emptied, "The control now holds that.");
    eventually("the file is saved", || screen.project.read("stock.fods").contains("office:meta"));
    let saved = screen.project.read("stock.fods");
    assert!(saved.contains(">Pears<") && !saved.contains(">Apples<"), "{saved}");
    assert_eq!(stakes, ["(the key ctrl+s)"]);
}
