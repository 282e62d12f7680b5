//! Shortens one tool result to a limit. Pure: text in, text out.

mod clean;
mod diff;
mod excerpt;
mod json;
mod log;
mod ordered;
mod shape;
mod signals;
#[cfg(test)]
mod tests;

use shape::Shape;

use crate::marks::MARK;
use crate::options::{Limit, Mode};

/// Within the limit, a log is rewritten only to save this many bytes and a quarter of its size: the result gains a
/// closing note, and the model a reason to read the full text.
const WORTHWHILE_BYTES: usize = 1_000;
/// A text of this size that is within its limit always passes.
pub const SMALL_BYTES: usize = 2 * WORTHWHILE_BYTES;

/// What is known about where a text came from.
#[derive(Clone, Copy, Debug)]
pub struct Hint<'a> {
    pub kind: Kind,
    pub command: Option<&'a str>,
    pub exit_code: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A shell command's output.
    Command,
    /// Matches or file names, the most relevant first.
    Listing,
    /// A page or an answer, where the beginning matters and a word like "error" means little.
    Prose,
}

impl Hint<'_> {
    fn failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }
}

/// `None` means that the text should pass byte for byte. Anything else is within the limit, markers included.
pub fn trim(text: &str, limit: Limit, hint: &Hint) -> Option<String> {
    let shape = Shape::of(hint);
    // Cutting by hunks would lose the errors of a program that ran after the diff.
    let is_diff =
        hint.kind == Kind::Command && diff::is_diff(text) && !(shape == Shape::Log && diff::reports_failure(text));
    if limit.admits(text) {
        let may_be_noisy = shape == Shape::Log && text.len() > SMALL_BYTES && !is_diff;
        if !may_be_noisy || text.contains(MARK) || json::is_json(text) {
            return None;
        }
        let at_most = text.len() - WORTHWHILE_BYTES.max(text.len() / 4);
        return Some(log::shorten(text, limit)).filter(|short| short.len() <= at_most);
    }
    let is_json = json::is_json(text);
    if is_json && let Some(minified) = json::minified(text, limit) {
        return Some(minified);
    }
    Some(match shape {
        _ if is_diff => diff::shorten(text, limit),
        Shape::Log if hint.failed() || !is_json => log::shorten(text, limit),
        Shape::Listing => ordered::shorten_listing(text, limit),
        _ => ordered::shorten(text, limit),
    })
}

/// The limit for a user who has set none.
pub fn usual_limit(hint: &Hint, mode: Mode) -> Limit {
    let (balanced, strict) = match Shape::of(hint) {
        Shape::Log if hint.failed() => (10_000, 6_000),
        Shape::Log => (6_000, 3_000),
        Shape::Listing => (8_000, 4_000),
        Shape::Content => (16_000, 8_000),
        Shape::Prose => (12_500, 6_000),
    };
    Limit { chars: if mode == Mode::Balanced { balanced } else { strict }, lines: usize::MAX }
}
