//! Finds the stretches of a read that an earlier read of the same file still shows, line for line.

use std::collections::HashMap;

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

/// Both hosts write a file's lines as `12: text`.
fn number_of(line: &str) -> Option<usize> {
    let digits = line.bytes().take(10).take_while(u8::is_ascii_digit).count();
    line[digits..].starts_with([':', '|']).then(|| line[..digits].parse().ok()).flatten()
}
