//! Shortens one tool result to a limit. Pure: text in, text out.

use crate::marks::MARK;
use crate::options::{Limit, Mode};

/// What is known about where a text came from.
#[derive(Clone, Copy, Debug)]
pub struct Hint<'a> {
    pub kind: Kind,
    pub command: Option<&'a str>,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Command,
    Listing,
    Prose,
}

/// `None` means that the text should pass byte for byte.
pub fn trim(text: &str, limit: Limit, _hint: &Hint) -> Option<String> {
    if limit.admits(text) {
        return None;
    }
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let head = |kept: usize| format!("{}{MARK}lines {}-{} omitted]", lines[..kept].concat(), kept + 1, lines.len());
    let fitting = Vec::from_iter(0..lines.len()).partition_point(|&kept| limit.admits(&head(kept)));
    Some(fitting.checked_sub(1).map(head).unwrap_or_default())
}

/// The limit for a user who has set none.
pub fn usual_limit(hint: &Hint, mode: Mode) -> Limit {
    let chars = if hint.kind == Kind::Prose { 13_000 } else { 8_000 };
    Limit { chars: if mode == Mode::Balanced { chars } else { chars / 2 }, lines: usize::MAX }
}
