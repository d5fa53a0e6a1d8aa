//! Windows and controls, as every system's are described.

/// Pixels on the screen.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
pub(crate) struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    pub fn centre(self) -> Point {
        Point { x: self.x.saturating_add(self.width / 2), y: self.y.saturating_add(self.height / 2) }
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn shifted(self, by: Point) -> Self {
        Self { x: self.x.saturating_add(by.x), y: self.y.saturating_add(by.y), ..self }
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Window {
    pub id: u64,
    pub title: String,
    pub app: String,
    /// 0 if it is not known.
    pub pid: u32,
    /// What a screenshot of it covers, and what points in it are measured from.
    pub rect: Rect,
    pub is_active: bool,
}

#[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Control {
    /// The backend's own name for it, which lasts as long as the control does.
    pub key: String,
    pub role: String,
    pub name: String,
    /// The start of its text or number. Never filled in for a password.
    pub value: String,
    pub rect: Rect,
    pub depth: usize,
    pub is_password: bool,
    pub is_editable: bool,
    pub is_disabled: bool,
    pub is_focused: bool,
    pub is_checked: bool,
    pub is_selected: bool,
    /// The button that Enter presses in its dialog.
    pub is_default: bool,
    pub is_multiline: bool,
    /// Clicking it only shows a menu.
    pub opens_menu: bool,
    /// It has more in it than is listed.
    pub is_cut: bool,
    /// A hash of all its text, which shows a change beyond `value`.
    pub text_hash: u64,
    /// The selected characters, or twice the caret's place.
    pub caret: Option<(i32, i32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[allow(dead_code, reason = "each system has only some of them")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Layer {
    Uia,
    Msaa,
    Win32,
    Atspi,
    SystemEvents,
    Keyboard,
    Mouse,
    /// Not a rung of the ladder: the window manager, the clipboard, the screen, a new process.
    System,
}

impl Layer {
    pub fn by(self, method: &'static str) -> Done {
        Done { layer: self, method, data: String::new() }
    }
}

/// How something was done, and whatever the app said.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Done {
    pub layer: Layer,
    pub method: &'static str,
    pub data: String,
}

impl Done {
    pub fn giving(self, data: impl Into<String>) -> Self {
        Self { data: data.into(), ..self }
    }
}
