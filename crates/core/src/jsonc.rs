//! JSON as people save it: comments and trailing commas, and errors that point at the line.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde::de::DeserializeOwned;

/// The dialect that OpenCode accepts.
pub const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    jsonc_parser::parse_to_serde_value(text, &DIALECT).map_err(|error| located(&error, path))
}

/// The text as strict JSON, for a parser that borrows from it. Lines above the JSON, such as the one that
/// `opencode export` prints, are dropped.
pub fn plain<'a>(text: &'a str, path: &Path) -> Result<Cow<'a, str>> {
    let above =
        text.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with(['{', '['])).map(str::len).sum();
    let (above, json) = text.split_at(if above < text.len() { above } else { 0 });
    if serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok() {
        return Ok(json.into());
    }
    // With as many empty lines in their place, so that an error has the right number.
    let padded = "\n".repeat(above.matches('\n').count()) + json;
    Ok(parse::<serde_json::Value>(&padded, path)?.to_string().into())
}

/// `file:line:column: cause`.
pub fn located(error: &ParseError, path: &Path) -> anyhow::Error {
    anyhow!("{}:{}:{}: {}", path.display(), error.line_display(), error.column_display(), error.kind())
}
