//! A window at one moment: what has the focus, what lies at a point, and how each thing is listed.

use collie_protocol::text::one_line;

use crate::model::{Control, Point, Rect, Window};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct View {
    pub window: Window,
    pub is_dialog: bool,
    pub controls: Vec<Control>,
    pub popups: Vec<Rect>,
}

/// The places of the controls that hold the one at `at`, the nearest first.
pub(crate) fn ancestors(controls: &[Control], at: usize) -> impl Iterator<Item = usize> {
    let parent = |at: &usize| controls[..*at].iter().rposition(|it| it.depth < controls[*at].depth);
    std::iter::successors(parent(&at), parent)
}

pub(crate) fn inside(controls: &[Control], at: usize) -> &[Control] {
    let later = &controls[at + 1..];
    &later[..later.iter().take_while(|it| it.depth > controls[at].depth).count()]
}

/// Empty if the control is not among them.
pub(crate) fn contents<'a>(controls: &'a [Control], control: &Control) -> &'a [Control] {
    controls.iter().position(|it| it.key == control.key).map_or(&[], |at| inside(controls, at))
}

impl View {
    pub fn find(&self, key: &str) -> Option<&Control> {
        self.controls.iter().find(|it| it.key == key)
    }

    /// The control as this walk saw it, though the app may have made it anew.
    pub fn own(&self, control: &Control) -> Option<&Control> {
        let is_remade = |it: &&Control| it.is_like(control) && !it.rect.is_empty();
        self.find(&control.key).or_else(|| self.controls.iter().find(is_remade))
    }

    pub fn around<'a>(&'a self, control: &Control) -> impl Iterator<Item = &'a Control> + use<'a> {
        let at = self.controls.iter().position(|it| it.key == control.key);
        at.into_iter().flat_map(|at| ancestors(&self.controls, at)).map(|at| &self.controls[at])
    }

    pub fn is_choice(&self, control: &Control) -> bool {
        control.is_one_of(&["menuitem", "listitem", "cell"])
            && self.around(control).any(|it| it.is_a("combobox"))
    }

    fn is_in_popup(&self, control: &Control) -> bool {
        control.is_one_of(&["menuitem", "menu"])
            || self.is_choice(control)
            || self.around(control).any(|it| self.popups.contains(&it.rect))
    }

    /// What a key would go to. An open menu takes the keys, whatever claims to have the focus.
    pub fn focus(&self) -> Option<&Control> {
        if !self.popups.is_empty() {
            let is_lit = |it: &&Control| (it.is_selected || it.is_focused) && self.is_in_popup(it);
            // A menu's own title stays lit while its items, which may not be listed, have the keys.
            return self.controls.iter().rfind(is_lit).filter(|it| !it.opens_menu);
        }
        // Qt's current tab always claims the focus, and a spreadsheet does while a field beside it has it.
        let focused = || self.controls.iter().filter(|it| it.is_focused && !it.is_a("tab"));
        focused().rfind(|it| it.is_field() || it.is_a("button")).or_else(|| focused().next_back())
    }

    /// Whether a person would see no difference. Some apps make their controls anew for each look.
    pub fn looks_like(&self, other: &Self) -> bool {
        let seen = |it: &Control| Control { key: String::new(), ..it.clone() };
        (&self.window, &self.popups) == (&other.window, &other.popups)
            && self.controls.iter().map(seen).eq(other.controls.iter().map(seen))
    }

    /// What a click there would go to.
    pub fn at(&self, point: Point) -> Option<&Control> {
        let is_in_popup = self.popups.iter().any(|popup| popup.contains(point));
        let clips =
            |it: &Control| it.role == "scroll pane" && !it.rect.is_empty() && !it.rect.contains(point);
        let under = self.controls.iter().rev().filter(|it| it.rect.contains(point) && !it.is_scenery());
        under
            .filter(|it| match is_in_popup {
                true => self.is_in_popup(it),
                false => !self.around(it).any(clips),
            })
            .min_by_key(|it| i64::from(it.rect.width) * i64::from(it.rect.height))
    }

    /// What a click on the control would go to, since a label passes its clicks on.
    pub fn receiver<'a>(&'a self, control: &'a Control) -> &'a Control {
        let holder = self.around(control).find(|it| !it.is_scenery());
        let holder = holder.filter(|it| control.is_scenery() && it.rect.contains(control.rect.centre()));
        holder.filter(|it| it.is_one_of(&["button", "menuitem", "listitem", "cell"])).unwrap_or(control)
    }

    /// Whether Enter and Tab are text in it. In a message box, however many lines it has, Enter sends.
    pub fn is_document(&self, control: &Control) -> bool {
        let is_large = control.rect.height > self.window.rect.height / 3;
        control.is_editable && (control.is_multiline && is_large || control.is_a("paragraph"))
    }
}

impl Window {
    pub fn line(&self) -> String {
        let (app, title) = (one_line(&self.app, 60), one_line(&self.title, 200));
        let active = if self.is_active { " active" } else { "" };
        format!("{} {app} {title:?} pid {}{}{active}", self.id, self.pid, place(self.rect, Rect::default()))
    }
}

impl Control {
    fn is_scenery(&self) -> bool {
        self.is_container() || self.is_one_of(&["label", "icon", "image"])
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.role, &self.name, self.rect) == (&other.role, &other.name, other.rect)
    }

    pub fn is_worth_listing(&self) -> bool {
        !(self.is_scenery() && self.name.is_empty() && self.value.is_empty() && !self.is_cut)
    }

    /// As a question names it.
    pub fn title(&self) -> String {
        match (one_line(&self.role, 40), one_line(&self.name, 120)) {
            (role, name) if name.is_empty() => format!("the unnamed {role}"),
            (role, name) => format!("the {role} {name:?}"),
        }
    }

    /// As a listing shows it, less its place.
    pub fn state(&self) -> String {
        let mut line = one_line(&self.role, 40);
        if !self.name.is_empty() {
            line += &format!(" {:?}", one_line(&self.name, 120));
        }
        if !self.value.is_empty() && self.value != self.name {
            let start: String = self.value.chars().take(80).collect();
            line += &format!(" = {start:?}{}", if start.len() < self.value.len() { "…" } else { "" });
        }
        let states = [
            (self.is_password, " password"),
            (self.is_editable, " editable"),
            (self.is_disabled, " disabled"),
            (self.is_focused, " focused"),
            (self.is_checked, " checked"),
            (self.is_selected, " selected"),
            (self.is_default, " default"),
            (self.is_cut, " cut"),
        ];
        line.extend(states.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word));
        line
    }

    pub fn line(&self, window: &Window) -> String {
        self.state() + &place(self.rect, window.rect)
    }
}

fn place(rect: Rect, origin: Rect) -> String {
    let (x, y) = (rect.x.saturating_sub(origin.x), rect.y.saturating_sub(origin.y));
    if rect.is_empty() { String::new() } else { format!(" at {x},{y} {}x{}", rect.width, rect.height) }
}
