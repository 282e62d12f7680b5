//! Shortens JSON without losing anything, where whitespace alone makes it too long.

use serde::de::IgnoredAny;

use crate::options::Limit;

pub fn is_json(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    text.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Works on the text, as parsing and printing would respell numbers and merge repeated keys.
pub fn minified(json: &str, limit: Limit) -> Option<String> {
    let (mut in_string, mut escaped) = (false, false);
    let significant = json.chars().filter(|&character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        in_string || !character.is_ascii_whitespace()
    });
    let minified: String = significant.take(limit.chars.saturating_add(1)).collect();
    limit.admits(&minified).then_some(minified)
}
