//! Names for the controls that their app leaves nameless, from what a person sees in and around them.

use crate::model::Control;
use crate::view::{ancestors, inside};

pub(crate) fn name_the_nameless(controls: &mut [Control]) {
    name_by_contents(controls);
    name_by_wrapper(controls);
    name_fields(controls);
    // GTK 4 shows a drop-down's choice on a button inside it.
    for at in 0..controls.len() {
        let button = inside(controls, at).first().filter(|it| it.is_a("button"));
        if let Some(button) =
            button.filter(|_| controls[at].is_a("combobox") && controls[at].value.is_empty())
        {
            controls[at].value = button.name.clone();
        }
    }
}

fn name_by_contents(controls: &mut [Control]) {
    for at in 0..controls.len() {
        let kinds = ["button", "menuitem", "listitem", "cell", "checkbox", "radio", "tab"];
        if controls[at].name.is_empty() && controls[at].is_one_of(&kinds) {
            // What is inside a tab is its whole page.
            let own = |it: &&Control| {
                let rect = controls[at].rect;
                rect.is_empty() || !it.rect.is_empty() && rect.contains(it.rect.centre())
            };
            let shown = inside(controls, at).iter().filter(own).filter(|it| !it.name.is_empty());
            let texts = shown.filter(|it| it.is_one_of(&["label", "icon", "image", "cell"]));
            controls[at].name = texts.take(3).map(|it| it.name.as_str()).collect::<Vec<_>>().join(" ");
        }
    }
}

/// GTK puts a tool button's tooltip on a panel around it.
fn name_by_wrapper(controls: &mut [Control]) {
    for at in 0..controls.len() {
        let Some(parent) = ancestors(controls, at).next() else { continue };
        let (own, outer) = (controls[at].rect, controls[parent].rect);
        let is_wrapped = controls[parent].is_container()
            && !own.is_empty()
            && (own.x, own.y, own.height) == (outer.x, outer.y, outer.height);
        if is_wrapped && controls[at].is_a("button") {
            let name = std::mem::take(&mut controls[parent].name);
            if controls[at].name.is_empty() {
                controls[at].name = name;
            }
        }
    }
}

/// Many forms do not tie a field to its label. A person goes by the label to its left, or else just above.
fn name_fields(controls: &mut [Control]) {
    let is_free = |at: usize| !ancestors(controls, at).any(|it| controls[it].is_a("button"));
    let labels: Vec<Control> = (controls.iter().enumerate())
        .filter(|(at, it)| it.is_a("label") && !it.name.is_empty() && !it.rect.is_empty() && is_free(*at))
        .map(|(_, it)| it.clone())
        .collect();
    let is_field = |it: &Control| {
        ["textbox", "combobox", "spinbutton", "slider", "list"].iter().any(|kind| it.is_a(kind))
    };
    for field in controls.iter_mut().filter(|it| it.name.is_empty() && is_field(it)) {
        let at = field.rect;
        let beside = labels.iter().filter(|label| {
            label.rect.right() <= at.x
                && (at.y..at.bottom().min(at.y.saturating_add(40))).contains(&label.rect.centre().y)
        });
        let above = labels.iter().filter(|label| {
            label.rect.x.abs_diff(at.x) <= 20 && (0..=20).contains(&at.y.saturating_sub(label.rect.bottom()))
        });
        if let Some(label) = beside.max_by_key(|it| it.rect.x).or_else(|| above.max_by_key(|it| it.rect.y)) {
            field.name.clone_from(&label.name);
        }
    }
}
