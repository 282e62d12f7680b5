//! Shortens a unified diff by whole hunks, so that each one shown is complete and each file is at least named.

use std::ops::Range;

use super::excerpt::{Excerpt, usual_width};
use super::signals::{self, Signal};
use crate::options::Limit;

/// Whether the text is a diff from its first line on. A log that only quotes one is not.
pub fn is_diff(text: &str) -> bool {
    ["diff ", "commit ", "--- ", "Index: "].iter().any(|opening| text.starts_with(opening))
        && memchr::memmem::find(text.as_bytes(), b"\n@@ -").is_some()
}

/// Whether a line that is no part of the diff does.
pub fn reports_failure(text: &str) -> bool {
    let is_foreign = |line: &&str| !is_hunk_line(line) && !line.starts_with("@@") && !line.starts_with("diff ");
    text.lines().filter(is_foreign).any(|line| signals::of_line(line) >= Signal::Failure)
}

pub fn shorten(text: &str, limit: Limit) -> String {
    let lines: Vec<_> = text.lines().collect();
    let mut excerpt = Excerpt::new(&lines, limit);
    let mut parts = parts(&lines);
    // Another command may have printed after the diff, and failed.
    let trailing = (0..lines.len()).rev().take_while(|&index| !is_hunk_line(lines[index]));
    let mut closing: Vec<_> = trailing.collect();
    closing.sort_by_key(|&index| signals::of_line(lines[index]) < Signal::Failure);
    let names = parts.iter().filter(|part| part.turn == 0).map(|part| part.lines.start);
    for index in closing.into_iter().take(10).chain(names) {
        excerpt.keep(index, usual_width(limit));
    }
    parts.sort_by_key(|part| part.turn);
    parts.retain(|part| !excerpt.keep_whole(part.lines.clone()));
    // A hunk that is too large, such as a new file, would leave the room unused.
    if let Some(part) = parts.first().filter(|_| !excerpt.fills(0.5)) {
        part.lines.clone().all(|index| excerpt.keep(index, usual_width(limit)));
    }
    excerpt.finish()
}

/// A header, whose turn is 0, or a file's nth hunk. Files take turns, so that the first does not use all the room.
struct Part {
    lines: Range<usize>,
    turn: usize,
}

fn parts(lines: &[&str]) -> Vec<Part> {
    let mut parts = vec![Part { lines: 0..1, turn: 0 }];
    for (index, line) in lines.iter().enumerate().skip(1) {
        let last = parts.len() - 1;
        let turn = parts[last].turn;
        let names_files = line.starts_with("--- ") && lines.get(index + 1).is_some_and(|next| next.starts_with("+++ "));
        if line.starts_with("@@") {
            parts.push(Part { lines: index..index + 1, turn: turn + 1 });
        } else if line.starts_with("diff ") || turn > 0 && (names_files || !line.is_empty() && !is_hunk_line(line)) {
            parts.push(Part { lines: index..index + 1, turn: 0 });
        } else {
            parts[last].lines.end += 1;
        }
    }
    parts
}

fn is_hunk_line(line: &str) -> bool {
    line.starts_with([' ', '+', '-', '\\'])
}
