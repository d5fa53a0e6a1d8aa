//! `desktop.json`: which widgets are on, and where. Widgets and keys that are not known here are kept.

use collie_host::{FileError, JsonFile, Paths, json_number};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{App, Error, Place, Result};

type Object = Map<String, Value>;

const SLOTS: [&str; 6] = ["tl", "tr", "bl", "br", "center", "bottom"];
const UNITS: [&str; 2] = ["celsius", "fahrenheit"];

fn defaults() -> [(&'static str, Value); 6] {
    [
        ("brand", json!({"on": true, "slot": "center"})),
        ("clock", json!({"on": true, "slot": "tr", "weather": true, "place": null, "unit": "celsius"})),
        ("music", json!({"on": true, "slot": "tr"})),
        ("launcher", json!({"on": !cfg!(target_os = "macos"), "slot": "bl", "apps": []})),
        ("command", json!({"on": true, "slot": "bottom", "cwd": ""})),
        ("morning", json!({"on": true})),
    ]
}

pub struct LayoutFile(JsonFile);

/// The file over the defaults, with each known value in its usual spelling.
#[derive(Debug, Serialize)]
pub struct Layout {
    #[serde(flatten)]
    content: Object,
    /// A sentence on each value that could not be used, and whose default stands in.
    pub faults: Vec<String>,
}

impl LayoutFile {
    pub fn of(paths: &Paths) -> Self {
        Self(JsonFile { path: paths.state.join("desktop.json") })
    }

    /// A file that cannot be read gives the defaults and a fault, so that the desktop is never blank.
    pub fn read(&self) -> Layout {
        match self.0.read() {
            Ok(content) => Layout::over_defaults(content),
            Err(error) => Layout { faults: vec![error.to_string()], ..Layout::over_defaults(Object::new()) },
        }
    }

    /// Sets the given keys of the given widgets, and touches nothing else.
    pub fn change(&self, widgets: Object) -> Result<()> {
        self.0.update(|content: &mut Object| {
            let misshapen = |name: &str| FileError::new(&self.0.path, format!("`{name}` must be an object"));
            let saved = object_at(content, "widgets").ok_or_else(|| misshapen("widgets"))?;
            for (name, keys) in widgets {
                let Value::Object(keys) = keys else {
                    return Err(Error::Refused(format!("`widgets.{name}` must be an object.")));
                };
                let widget = object_at(saved, &name).ok_or_else(|| misshapen(&name))?;
                for (key, value) in keys {
                    let mut value = understand(&name, &key, value).map_err(Error::Refused)?;
                    // The page was not shown these, so it cannot have meant to remove them.
                    let unusable = widget.get_mut(&key).map(|was| take_unusable_apps(&name, &key, was));
                    if let Value::Array(entries) = &mut value {
                        entries.extend(unusable.into_iter().flatten());
                    }
                    widget.insert(key, value);
                }
            }
            Ok(())
        })
    }
}

fn object_at<'a>(parent: &'a mut Object, key: &str) -> Option<&'a mut Object> {
    let value = parent.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = json!({});
    }
    value.as_object_mut()
}

impl Layout {
    fn over_defaults(mut content: Object) -> Self {
        let mut faults = Vec::new();
        let mut take = |parent: &mut Object, key: &str| {
            object_at(parent, key).map(std::mem::take).unwrap_or_else(|| {
                faults.push(format!("in desktop.json, `{key}` must be an object."));
                Object::new()
            })
        };
        let mut widgets = take(&mut content, "widgets");
        let given = defaults().map(|(name, usual)| (name, usual, take(&mut widgets, name)));
        for (name, mut widget, given) in given {
            for (key, mut value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
                for entry in take_unusable_apps(name, &key, &mut value) {
                    faults.push(format!("in desktop.json, the dock's entry `{entry}` has no `path`."));
                }
                match understand(name, &key, value) {
                    Ok(value) => widget[&key] = value,
                    Err(fault) => faults.push(format!("in desktop.json, {fault}")),
                }
            }
            widgets.insert(name.into(), widget);
        }
        content.insert("widgets".into(), widgets.into());
        content.shift_remove("faults");
        Self { content, faults }
    }

    fn value(&self, widget: &str, key: &str) -> &Value {
        &self.content["widgets"][widget][key]
    }

    pub fn is_on(&self, widget: &str) -> bool {
        self.value(widget, "on") == true
    }

    /// The place whose weather the clock shows, and the unit. None unless it shows any.
    pub fn weather_wanted(&self) -> Option<(Place, &str)> {
        let is_shown = self.is_on("clock") && self.value("clock", "weather") == true;
        place(self.value("clock", "place")).zip(self.value("clock", "unit").as_str()).filter(|_| is_shown)
    }

    /// The dock's app with that path. Nothing else is ever launched.
    pub fn app(&self, path: &str) -> Result<App> {
        let apps = apps(self.value("launcher", "apps")).unwrap_or_default();
        let found = apps.into_iter().find(|app| app.path == path);
        found.ok_or_else(|| Error::Refused("that app is not in the dock. Add it in edit mode first.".into()))
    }
}

/// A known key's value in its usual spelling, and any other as it is.
fn understand(widget: &str, key: &str, value: Value) -> std::result::Result<Value, String> {
    let word = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    let one_of = |words: &[&str]| (words.contains(&word.as_str()).then(|| json!(word)), words.join(", "));
    let (understood, expected) = match (widget, key) {
        _ if defaults().iter().all(|(known, _)| *known != widget) => return Ok(value),
        (_, "on") | ("clock", "weather") => (switch(&word).map(Value::Bool), "true or false".into()),
        (_, "slot") => one_of(&SLOTS),
        ("clock", "unit") => one_of(&UNITS),
        ("clock", "place") if !value.is_null() => {
            (place(&value).map(|place| json!(place)), "a `name`, a `latitude` and a `longitude`".into())
        }
        ("launcher", "apps") => (apps(&value).map(|apps| json!(apps)), "a list of `label` and `path`".into()),
        ("command", "cwd") => (value.is_string().then_some(value), "a folder's path".into()),
        _ => return Ok(value),
    };
    understood.ok_or_else(|| format!("`widgets.{widget}.{key}` takes {expected}."))
}

fn switch(word: &str) -> Option<bool> {
    match word {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    }
}

fn place(value: &Value) -> Option<Place> {
    let degrees = |key: &str, most: f64| json_number(&value[key]).filter(|degrees| degrees.abs() <= most);
    let text = |key: &str| value[key].as_str().unwrap_or_default().trim().to_owned();
    let (latitude, longitude) = (degrees("latitude", 90.0)?, degrees("longitude", 180.0)?);
    Some(Place { name: text("name"), region: text("region"), latitude, longitude })
}

/// One entry that is mistyped does not cost the dock the others.
fn take_unusable_apps(widget: &str, key: &str, value: &mut Value) -> Vec<Value> {
    match (widget, key, value) {
        ("launcher", "apps", Value::Array(entries)) => {
            entries.extract_if(.., |entry| App::read(entry).is_none()).collect()
        }
        _ => Vec::new(),
    }
}

fn apps(value: &Value) -> Option<Vec<App>> {
    value.as_array()?.iter().map(App::read).collect()
}
