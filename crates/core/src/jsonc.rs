//! JSON as people save it: comments and trailing commas, and errors that point at the line.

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

/// `file:line:column: cause`.
pub fn located(error: &ParseError, path: &Path) -> anyhow::Error {
    anyhow!("{}:{}:{}: {}", path.display(), error.line_display(), error.column_display(), error.kind())
}
