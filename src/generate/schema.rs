//! The JSON Schema of `ctxbelt.toml`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

pub fn of_options() -> Value {
    let mut own_tool = with_common_keys(json!({"type": "object", "description": "A tool of your own."}));
    own_tool["required"] = json!(["command"]);
    json!({
        // The draft that editors' TOML plugins know.
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "ctxbelt.toml",
        "type": "object",
        "properties": {
            ctxbelt_preview::TOOL.name: table::<ctxbelt_preview::PreviewOptions>(),
            ctxbelt_likecodex::TOOL.name: table::<ctxbelt_likecodex::LikecodexOptions>(),
            ctxbelt_usage::TOOL.name: table::<ctxbelt_usage::UsageOptions>(),
            ctxbelt_mdtrack::TOOL.name: table::<ctxbelt_mdtrack::Thresholds>(),
            ctxbelt_micro::TOOL.name: table::<ctxbelt_micro::Settings>(),
        },
        "additionalProperties": own_tool,
    })
}

fn table<Options: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut table = with_common_keys(Options::json_schema(&mut settings.into_generator()).to_value());
    table["additionalProperties"] = false.into();
    table
}

fn with_common_keys(mut table: Value) -> Value {
    table["properties"]["enabled"] =
        json!({"description": "Whether the plugin calls the tool.", "type": "boolean", "default": true});
    table["properties"]["command"] = json!({
        "description": "A program that speaks the protocol, or a list of it and its arguments.",
        "type": ["string", "array"], "items": {"type": "string"}, "minItems": 1,
    });
    table
}
