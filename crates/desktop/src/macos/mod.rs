//! macOS: labelled controls, menus and windows, through System Events.

mod script;

use std::hash::{DefaultHasher, Hash, Hasher};

use image::RgbImage;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use self::script::Runner;
use crate::backend::{Action, Backend, Change, Devices, MAX_DEPTH, TEXT_CHARS, VALUE_CHARS};
use crate::fault::{Fault, Result};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Rect, Window};
use crate::{Setup, clipboard};

/// Each control costs Apple events, which are slow.
const MAX_CONTROLS: usize = 400;

struct MacOs {
    runner: Runner,
    clipboard: clipboard::Kept,
}

#[derive(Deserialize)]
struct Listed {
    app: String,
    pid: u32,
    title: String,
    rect: Rect,
    is_active: bool,
}

pub(crate) fn connect(setup: &Setup, limit: Limit) -> Result<Box<dyn Backend>> {
    let runner = Runner { environment: setup.environment.clone(), limit };
    Ok(Box::new(MacOs { runner, clipboard: clipboard::Kept::default() }))
}

impl MacOs {
    fn ask<T: DeserializeOwned>(&self, window: &Window, mut request: Value) -> Result<T> {
        (request["pid"], request["title"]) = (window.pid.into(), window.title.as_str().into());
        self.runner.ask(&request)
    }

    fn order(&self, window: &Window, method: &'static str, request: Value) -> Result<Done> {
        self.runner.limit.check()?;
        self.ask::<IgnoredAny>(window, request)
            .map(|_| Layer::SystemEvents.by(method))
            .map_err(Fault::after_sending)
    }
}

impl Backend for MacOs {
    fn windows(&mut self) -> Result<(Vec<Window>, Done)> {
        let mut windows: Vec<Window> = Vec::new();
        for Listed { app, pid, title, rect, is_active } in
            self.runner.ask::<Vec<Listed>>(&json!({"op": "windows"}))?
        {
            // System Events has no ids for windows. Of two with one title, only the one in front can be reached.
            let mut hasher = DefaultHasher::new();
            (pid, &title).hash(&mut hasher);
            let id = hasher.finish() >> 32;
            if windows.iter().all(|window| window.id != id) {
                windows.push(Window { id, title, app, pid, rect, is_active });
            }
        }
        Ok((windows, Layer::SystemEvents.by("AXWindows")))
    }

    fn controls(&mut self, window: &Window, _with_menus: bool) -> Result<(Vec<Control>, Done)> {
        let request =
            json!({"op": "controls", "max": MAX_CONTROLS, "depth": MAX_DEPTH, "chars": VALUE_CHARS});
        Ok((self.ask(window, request)?, Layer::SystemEvents.by("AXChildren")))
    }

    fn max_controls(&self) -> usize {
        MAX_CONTROLS
    }

    fn layers(&self) -> &'static [Layer] {
        &[Layer::SystemEvents]
    }

    fn act(&mut self, _: Layer, window: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        let Control { key, role, name, .. } = control;
        let request = |op: &str, value: Value| json!({"op": op, "key": key, "role": role, "name": name, "value": value, "chars": TEXT_CHARS});
        match action {
            Action::Read => Ok(Layer::SystemEvents
                .by("AXValue")
                .giving(self.ask::<String>(window, request("read", Value::Null))?)),
            Action::Click => self.order(window, "AXPress", request("press", Value::Null)),
            Action::Focus => self.order(window, "AXFocused", request("focus", Value::Null)),
            Action::SetText(text) => self.order(window, "AXValue", request("set", text.into())),
            Action::SetNumber(number) => self.order(window, "AXValue", request("set", number.into())),
        }
    }

    fn menu(&mut self, window: &Window, path: &[String]) -> Result<Done> {
        self.order(window, "AXPress", json!({"op": "menu", "path": path}))
    }

    fn change(&mut self, window: &Window, change: Change) -> Result<Done> {
        let (method, op, value) = match change {
            Change::Focus => ("AXRaise", "raise", Value::Null),
            Change::Minimize => ("AXMinimized", "minimize", true.into()),
            Change::Restore => ("AXMinimized", "minimize", false.into()),
            Change::Close => ("AXPress", "button", "AXCloseButton".into()),
            Change::Maximize => {
                return Err(Fault::unsupported("on macOS, choose Window > Zoom with desktop_menu."));
            }
            Change::Place(Rect { x, y, width, height }) => {
                ("AXPosition", "place", json!([x, y, width, height]))
            }
        };
        self.order(window, method, json!({"op": op, "value": value}))
    }

    fn devices(&mut self) -> Result<&mut dyn Devices> {
        Err(Fault::unsupported(
            "on macOS, Collie works labelled controls and menus, and has no keyboard or mouse.",
        ))
    }

    fn clipboard(&mut self) -> Result<&mut arboard::Clipboard> {
        self.clipboard.open()
    }

    fn capture(&mut self, window: Option<&Window>) -> Result<(RgbImage, Done)> {
        let folder =
            tempfile::tempdir().map_err(|cause| Fault::Failed(format!("cannot make a folder: {cause}.")))?;
        let file = folder.path().join("screen.png").to_string_lossy().into_owned();
        let mut args = vec!["-x".to_owned()];
        if let Some(window) = window {
            self.change(window, Change::Focus)?;
            let Rect { x, y, width, height } = window.rect;
            args.push(format!("-R{x},{y},{width},{height}"));
        }
        let args: Vec<&str> = args.iter().chain([&file]).map(String::as_str).collect();
        self.runner.run("/usr/sbin/screencapture", &args, "")?;
        let denied = |_| {
            Fault::Boundary(
                "macOS gave no picture. The app that runs Collie needs Screen Recording access.".into(),
            )
        };
        Ok((image::open(file).map_err(denied)?.into_rgb8(), Layer::System.by("screencapture")))
    }
}
