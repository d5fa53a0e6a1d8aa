//! Tool arguments: the schema that a model is shown, and the reading of what it sends back.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// The schema of `Args`, less everything a model has no use for: it is sent with every request.
pub(crate) fn compact<Args: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Args>().to_value();
    trim(&mut schema);
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
        root.entry("properties").or_insert_with(|| json!({}));
    }
    schema
}

fn trim(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "format" | "minimum" | "default"));
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(only) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(items) = schema.get_mut("items") {
        trim(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(trim);
    }
}

/// Reads what a model sent. The error is worded for the model.
pub fn parse<Args: DeserializeOwned + JsonSchema>(tool: &str, args: &Value) -> Result<Args, String> {
    Args::deserialize(args).or_else(|cause| {
        let schema = compact::<Args>();
        Args::deserialize(unquoted(args, &schema)).map_err(|_| {
            let names: Vec<&str> = schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str)
                .collect();
            format!("bad arguments for {tool}: {cause}. It takes: {}.", names.join(", "))
        })
    })
}

/// Small models quote numbers, booleans and lists, and send null for what they mean to leave out.
fn unquoted(args: &Value, schema: &Value) -> Value {
    let given = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let read = given.map(|(name, value)| {
        let wants_other = schema["properties"][name]["type"].as_str().is_some_and(|kind| kind != "string");
        let inner = value.as_str().filter(|_| wants_other).and_then(|text| serde_json::from_str(text).ok());
        (name.clone(), inner.unwrap_or_else(|| value.clone()))
    });
    Value::Object(read.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize, JsonSchema)]
    struct Args {
        title: String,
        /// Lines to skip
        offset: Option<u64>,
        #[serde(default)]
        all: bool,
    }

    #[test]
    fn the_schema_holds_only_what_a_model_needs() {
        let properties = json!({
            "title": {"type": "string"},
            "offset": {"description": "Lines to skip", "type": "integer"},
            "all": {"type": "boolean"},
        });
        assert_eq!(
            compact::<Args>(),
            json!({"type": "object", "properties": properties, "required": ["title"]})
        );
    }

    #[test]
    fn quoted_numbers_are_read_and_text_stays_text() {
        let args = parse("t", &json!({"title": "12", "offset": "3", "all": null}));
        assert_eq!(args, Ok(Args { title: "12".into(), offset: Some(3), all: false }));
    }

    #[test]
    fn a_missing_argument_is_named_beside_those_the_tool_takes() {
        let error = parse::<Args>("t", &json!({})).unwrap_err();
        assert_eq!(error, "bad arguments for t: missing field `title`. It takes: title, offset, all.");
    }
}
