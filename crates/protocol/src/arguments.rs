//! Reads the arguments that a model sent, forgiving a slip of type wherever its meaning is plain.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Map, Value};

use crate::schema::compact;

/// Other agents' tools take these beside any call. They explain the call, and do not change it.
const REMARKS: &[&str] = &["description", "explanation", "justification", "activeForm"];

pub(crate) struct Arguments<Args> {
    pub args: Args,
    /// A sentence for the model, if it sent an argument that the tool does not have.
    pub unknown: Option<String>,
}

/// The error is worded for the model. An argument that the tool does not have is one: without an argument such as
/// `append`, the call would do something else than was meant.
pub fn parse<Args: DeserializeOwned + JsonSchema>(tool: &str, args: &Value) -> Result<Args, String> {
    let Arguments { args, unknown } = read(tool, args)?;
    unknown.map_or(Ok(args), |unknown| Err(format!("{unknown} Nothing was done.")))
}

pub(crate) fn read<Args: DeserializeOwned + JsonSchema>(
    tool: &str,
    args: &Value,
) -> Result<Arguments<Args>, String> {
    let takes = || {
        let schema = compact::<Args>();
        let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        format!("It takes: {}.", names.map(String::as_str).collect::<Vec<_>>().join(", "))
    };
    let unknown = RefCell::default();
    let parsed = Args::deserialize(Lenient { value: args.clone(), unknown: &unknown });
    let names: Vec<String> = unknown.into_inner();
    let unknown = (!names.is_empty()).then(|| format!("{tool} has no argument `{}`.", names.join("` or `")));
    match parsed {
        Ok(args) => Ok(Arguments { args, unknown: unknown.map(|unknown| format!("{unknown} {}", takes())) }),
        Err(cause) => {
            let unknown = unknown.map(|unknown| unknown + " ").unwrap_or_default();
            Err(format!("bad arguments for {tool}: {cause}. {unknown}{}", takes()))
        }
    }
}

/// A value that turns into whatever type is asked for, if it can mean nothing else.
struct Lenient<'a> {
    value: Value,
    unknown: &'a RefCell<Vec<String>>,
}

impl Lenient<'_> {
    /// The JSON inside a string, as in `"3"` or `"[1, 2]"`.
    fn unquoted(&self) -> Option<Value> {
        serde_json::from_str(self.value.as_str()?).ok()
    }

    fn whole_number(self) -> Value {
        let number = self.unquoted().filter(Value::is_number).unwrap_or(self.value);
        let is_whole = |float: &f64| number.is_f64() && float.fract() == 0.0 && float.abs() < 1e15;
        number.as_f64().filter(is_whole).map(|float| Value::from(float as i64)).unwrap_or(number)
    }

    /// Models send null for what they mean to leave out.
    fn visit_fields<'de, V: Visitor<'de>>(
        self,
        known: Option<&[&str]>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let unknown = self.unknown;
        let mut fields = match self.unquoted().filter(Value::is_object).unwrap_or(self.value) {
            Value::Object(fields) => fields,
            other => return other.deserialize_map(visitor),
        };
        fields.retain(|_, value| !value.is_null());
        let is_unknown = |name: &&String| {
            known.is_some_and(|known| !known.contains(&name.as_str())) && !REMARKS.contains(&name.as_str())
        };
        for name in fields.keys().filter(is_unknown) {
            if !unknown.borrow().contains(name) {
                unknown.borrow_mut().push(name.clone());
            }
        }
        let fields = fields.into_iter().map(|(name, value)| (name, Lenient { value, unknown }));
        MapDeserializer::new(fields).deserialize_any(visitor)
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.whole_number().$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Error;

    whole_numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    whole_numbers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    serde::forward_to_deserialize_any!(f32 char str bytes byte_buf unit unit_struct identifier ignored_any);
    serde::forward_to_deserialize_any!(tuple tuple_struct);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.deserialize_any(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.unquoted().filter(Value::is_number).unwrap_or(self.value).deserialize_f64(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let spelled = self.value.as_str().map_or_else(|| self.value.to_string(), str::to_lowercase);
        match spelled.trim() {
            "true" | "yes" | "1" => visitor.visit_bool(true),
            "false" | "no" | "0" => visitor.visit_bool(false),
            _ => self.value.deserialize_bool(visitor),
        }
    }

    /// A fraction is refused, because `1.10` has already lost its last digit.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Number(number) if !number.is_f64() => visitor.visit_string(number.to_string()),
            Value::Bool(flag) => visitor.visit_string(flag.to_string()),
            other => other.deserialize_string(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let unknown = self.unknown;
        let values = match self.unquoted().filter(Value::is_array).unwrap_or(self.value) {
            Value::Array(values) => values,
            only => vec![only],
        };
        SeqDeserializer::new(values.into_iter().map(|value| Lenient { value, unknown }))
            .deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_fields(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.visit_fields(Some(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let given = self.value.as_str().unwrap_or_default().trim().replace(['-', ' '], "_");
        let meant = variants.iter().find(|variant| variant.eq_ignore_ascii_case(&given));
        meant.map_or(self.value, |variant| Value::from(*variant)).deserialize_enum(name, variants, visitor)
    }
}

impl IntoDeserializer<'_, Error> for Lenient<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
    struct Args {
        title: String,
        #[serde(alias = "skip")]
        offset: Option<u64>,
        #[serde(default)]
        all: bool,
        #[serde(default)]
        steps: Vec<Step>,
    }

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    #[serde(rename_all = "snake_case")]
    enum Step {
        InProgress,
    }

    #[test]
    fn a_slip_of_type_is_forgiven_where_its_meaning_is_plain() {
        let meant =
            Ok(Args { title: "12".into(), offset: Some(2), all: true, steps: vec![Step::InProgress] });
        for sent in [
            json!({"title": "12", "offset": "2", "all": "True", "steps": "[\"in_progress\"]"}),
            json!({"title": 12, "offset": 2.0, "all": 1, "steps": "In progress"}),
            json!({"title": "12", "skip": "2.0", "all": "yes", "steps": ["IN-PROGRESS"], "other": null}),
        ] {
            assert_eq!(parse("t", &sent), meant, "{sent}");
        }
        for (name, value) in [("offset", json!(2.5)), ("offset", json!(-1)), ("all", json!("maybe"))] {
            assert!(parse::<Args>("t", &json!({"title": "", name: value})).is_err(), "{name}");
        }
        assert!(parse::<Args>("t", &json!({"title": 1.10})).is_err());
    }

    #[test]
    fn a_missing_or_unknown_argument_is_named_beside_those_the_tool_takes() {
        let takes = "It takes: title, offset, all, steps.";
        let missing = parse::<Args>("t", &json!({"name": ""})).unwrap_err();
        assert_eq!(
            missing,
            format!("bad arguments for t: missing field `title`. t has no argument `name`. {takes}")
        );
        let sent = json!({"title": "", "skip": 1, "description": "Why", "append": true});
        let refusal = format!("t has no argument `append`. {takes} Nothing was done.");
        assert_eq!(parse::<Args>("t", &sent), Err(refusal));
    }
}
