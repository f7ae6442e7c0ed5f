//! The JSON schema, for control panels and editors. Keys that start with `x-` are our own.

use serde_json::{Map, Value, json};

use crate::file::File;
use crate::setting::{Kind, Setting};

pub fn render(files: &[File]) -> String {
    let mut properties = Map::new();
    for file in files {
        properties.extend(file.settings.iter().map(|it| (it.name.clone(), property(it, file))));
        let ignored = json!({ "deprecated": true, "description": "Accepted with no effect." });
        properties.extend(file.ignored.iter().map(|name| (name.clone(), ignored.clone())));
    }
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Server settings",
        "type": "object",
        "properties": properties,
    });
    // The order would otherwise depend on which features other crates ask of serde_json.
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

fn property(setting: &Setting, file: &File) -> Value {
    let mut property = match &setting.kind {
        Kind::Bool => json!({ "type": "boolean" }),
        Kind::Int { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Kind::Float { min, max } => {
            json!({ "type": "number", "minimum": as_written(*min), "maximum": as_written(*max) })
        }
        Kind::Text => json!({ "type": "string" }),
        Kind::Choice { variants, .. } => {
            let each =
                variants.iter().map(|(name, value)| json!({ "const": value, "title": name }));
            json!({ "oneOf": each.collect::<Vec<_>>() })
        }
    };
    property["title"] = json!(setting.label);
    property["description"] = json!(setting.help);
    property["default"] = json!(setting.default);
    property["x-group"] = json!(file.title);
    property["x-ui"] = json!(setting.ui);
    property["x-flags"] = json!(setting.flags);
    if let Some(check) = &setting.check {
        property["x-check"] = json!(check);
    }
    if setting.has("read_only") || setting.has("server_owned") {
        property["readOnly"] = json!(true);
    }
    if setting.has("secret") {
        property["writeOnly"] = json!(true);
    }
    property
}

/// Widens 0.1 to 0.1, where a cast would give 0.10000000149011612.
fn as_written(number: f32) -> Option<f64> {
    number.to_string().parse().ok()
}
