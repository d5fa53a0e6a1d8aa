//! Steps in plain words. What the model gave is shown whole; what an app calls things is cut and quoted.

use collie_protocol::Password;
use collie_protocol::text::{count, one_line};

use crate::model::{Control, Window};
use crate::operations::{Button, ClipboardOp, MouseOp, WindowOp, words};
use crate::select::Refs;
use crate::steps::{Drag, Step, Verb};

pub(super) fn app(name: &str) -> String {
    one_line(name, 60)
}

pub(super) fn launch(program: &str, args: &[String]) -> String {
    let args = if args.is_empty() { String::new() } else { format!(" with the arguments {args:?}") };
    format!("start {program:?}{args}, outside the sandbox, and leave it running")
}

/// The step as it may be shown.
pub(super) fn masked(step: &Step, passwords: &[Password]) -> Step {
    let mut step = step.clone();
    if let Some(password) = passwords.iter().find(|it| step.typed() == Some(&it.text) && !it.text.is_empty())
    {
        let mask = if password.is_certain { "[a password]" } else { "[text that may be a password]" }.into();
        match &mut step.verb {
            Verb::Type(typed) => typed.text = mask,
            Verb::Press(press) => press.key = mask,
            Verb::Pattern(call) => call.value = Some(mask),
            Verb::Win32(call) => call.value = Some(mask),
            _ => {}
        }
    }
    step
}

pub(super) fn script(steps: &[Step], app: &str, refs: &Refs) -> String {
    let lines = steps.iter().zip(1..).map(|(step, number)| format!("\n{number}. {}", as_asked(step, refs)));
    format!("take {} in {app}:{}", count(steps.len(), "step"), lines.collect::<String>())
}

pub(super) fn as_found(verb: &Verb, window: &Window, control: Option<&Control>) -> String {
    let window = format!("the window {:?} of {}", one_line(&window.title, 120), app(&window.app));
    deed(verb, &window, control.filter(|_| !matches!(verb, Verb::Menu(_))).map(Control::title))
}

pub(super) fn as_asked(step: &Step, refs: &Refs) -> String {
    let window =
        step.window.as_ref().map_or("the whole screen".into(), |title| format!("the window {title:?}"));
    let role = one_line(step.selector.role.as_deref().unwrap_or("control"), 40);
    let control = match (&step.selector.r#ref, &step.selector.name) {
        (Some(name), _) => {
            Some(refs.get(name).map_or(format!("the control {name:?}"), |(_, seen)| seen.title()))
        }
        (None, Some(name)) => Some(format!("the {role} {name:?}")),
        (None, None) => step.selector.role.is_some().then(|| format!("the {role}")),
    };
    deed(&step.verb, &window, control)
}

fn deed(verb: &Verb, window: &str, control: Option<String>) -> String {
    let has_control = control.is_some();
    let it = control.map_or(window.into(), |control| format!("{control} in {window}"));
    let button =
        |button: Option<Button>| format!("the {} mouse button", words(button.unwrap_or(Button::Left)));
    match verb {
        Verb::Apps(_) => "list the titles of all open windows".into(),
        Verb::Inspect(_) => format!("read the controls of {it}"),
        Verb::Read(_) => format!("read the text of {it}"),
        Verb::Wait(wait) => {
            let text = wait.text.as_ref().map(|text| format!("the text {text:?} in ")).unwrap_or_default();
            format!("wait for {}{text}{it}", if wait.gone == Some(true) { "the end of " } else { "" })
        }
        Verb::Click(click) => match click.x.zip(click.y) {
            Some((x, y)) => format!("click at {x}, {y} in {it}"),
            None => format!("click {it}"),
        },
        Verb::Type(typed) if has_control => format!("replace the text of {it} with {:?}", typed.text),
        Verb::Type(typed) => format!("type {:?} into {it}", typed.text),
        Verb::Range(range) => format!("set {it} to {}", range.value),
        Verb::Menu(menu) => format!("choose {:?} from the menus of {it}", menu.items().join(" > ")),
        Verb::Pattern(call) => {
            let given =
                [("x", call.x), ("y", call.y)].map(|(name, at)| at.map(|at| format!(", {name} {at}")));
            operation(words(call.op), &it, call.value.as_deref())
                + &given.into_iter().flatten().collect::<String>()
        }
        Verb::Win32(call) => operation(words(call.op), &it, call.value.as_deref()),
        Verb::Mouse(mouse) => {
            let deed = match mouse.op() {
                MouseOp::Move => "put the pointer".into(),
                MouseOp::Scroll => {
                    format!("scroll {} down and {} right", mouse.dy.unwrap_or(0), mouse.dx.unwrap_or(0))
                }
                click => format!("{} {}", words(click), button(mouse.button)),
            };
            format!("{deed} at {}, {} in {it}", mouse.x, mouse.y)
        }
        Verb::Drag(Drag { x, y, to_x, to_y, button: held, .. }) => {
            format!("drag with {} from {x}, {y} to {to_x}, {to_y} in {it}", button(*held))
        }
        Verb::Press(press) => match press.repeat {
            Some(times @ 2..) => format!("press {:?} {times} times in {it}", press.key),
            _ => format!("press {:?} in {it}", press.key),
        },
        Verb::Manage(manage) if matches!(manage.op, WindowOp::Move | WindowOp::Resize) => {
            let place = manage.x.zip(manage.y).map(|(x, y)| format!(" to {x}, {y}")).unwrap_or_default();
            let size = manage.width.zip(manage.height).map(|(wide, high)| format!(" to {wide} by {high}"));
            format!("{} {it}{place}{}", words(manage.op), size.unwrap_or_default())
        }
        Verb::Manage(manage) => format!("{} {it}", words(manage.op)),
        Verb::Focus(_) => format!("bring {it} to the front"),
        Verb::Launch(app) => launch(&app.app, app.args.as_deref().unwrap_or_default()),
        Verb::Clipboard(call) if call.op == ClipboardOp::Get => "read the clipboard".into(),
        Verb::Clipboard(call) => {
            format!("put {:?} on the clipboard", call.text.as_deref().unwrap_or_default())
        }
        Verb::Script(_) => "take several steps".into(),
        Verb::Screenshot(_) => format!("show the model a picture of {it}"),
    }
}

fn operation(op: String, it: &str, value: Option<&str>) -> String {
    format!("use \"{op}\" on {it}{}", value.map(|value| format!(", with {value:?}")).unwrap_or_default())
}
