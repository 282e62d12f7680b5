//! Finds the stretches of a read that an earlier read of the same file still shows, line for line.

use std::collections::HashMap;
use std::path::Path;

use ctxbelt_core::conversation::{PATH_ARGUMENTS, ToolUse};

use super::items::Repeat;

/// A shorter stretch saves little, and makes the file harder to follow.
const FEWEST_LINES: usize = 20;
const FEWEST_BYTES: usize = 1000;

/// `earlier` is each such read's item and text, oldest first. Lines match only under the same number.
pub fn find(text: &str, earlier: &[(usize, Vec<&str>)]) -> Vec<Repeat> {
    let shown = earlier.iter().flat_map(|(item, stretches)| {
        stretches.iter().flat_map(|stretch| stretch.lines()).map(move |line| (line, *item))
    });
    // By number, so that only the latest sight of a line counts: the model takes that one for the file as it is.
    let shown: HashMap<_, _> = shown.filter_map(|(line, item)| Some((number_of(line)?, (line, item)))).collect();

    let mut repeats: Vec<Repeat> = Vec::new();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let bytes = at..at + line.len();
        at = bytes.end;
        let Some(number) = number_of(line) else { continue };
        let Some(&(_, source)) = shown.get(&number).filter(|(seen, _)| line.lines().next() == Some(seen)) else {
            continue;
        };
        match repeats.last_mut() {
            Some(last) if (last.bytes.end, last.source) == (bytes.start, source) => {
                (last.bytes.end, last.lines.end) = (bytes.end, number + 1)
            }
            _ => repeats.push(Repeat { bytes, lines: number..number + 1, source }),
        }
    }
    repeats.retain(|repeat| repeat.lines.len() >= FEWEST_LINES && repeat.bytes.len() >= FEWEST_BYTES);
    repeats
}

/// The lines of the file at `path`, by number, if the call writes it whole or reads it by another name.
pub fn other_sight(call: &ToolUse, path: &str) -> Option<HashMap<usize, String>> {
    let is_it = |named: &str| {
        let [one, other] = [path, named].map(|path| Path::new(path.trim().trim_start_matches("./")));
        !call.failed && (one.ends_with(other) || other.ends_with(one))
    };
    if let Some(patch) = call.argument(&["patchText"]) {
        let mut lines = patch.lines();
        lines.find(|line| line.strip_prefix("*** Add File: ").is_some_and(is_it))?;
        return Some((1..).zip(lines.map_while(|line| line.strip_prefix('+').map(String::from))).collect());
    }
    let named = call.argument(PATH_ARGUMENTS).filter(|named| is_it(named))?;
    match call.name.as_str() {
        "write" => Some((1..).zip(call.argument(&["content"])?.lines().map(String::from)).collect()),
        "read" if named != path => {
            Some(numbered(&call.result.first()?.content).map(|(number, line)| (number, line.into())).collect())
        }
        _ => None,
    }
}

pub fn agrees(stretch: &str, sight: &HashMap<usize, String>) -> bool {
    numbered(stretch).all(|(number, line)| sight.get(&number).is_none_or(|seen| seen.trim_end() == line.trim_end()))
}

fn numbered(read: &str) -> impl Iterator<Item = (usize, &str)> {
    read.lines().filter_map(|line| Some((number_of(line)?, line.split_once(' ').map_or("", |(_, text)| text))))
}

/// Both hosts write a file's lines as `12: text`.
fn number_of(line: &str) -> Option<usize> {
    let digits = line.bytes().take(10).take_while(u8::is_ascii_digit).count();
    line[digits..].starts_with([':', '|']).then(|| line[..digits].parse().ok()).flatten()
}
