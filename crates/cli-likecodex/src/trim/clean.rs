//! Takes from a log's lines what a terminal would not show, and the timestamp that they all begin with.

use std::borrow::Cow;

use memchr::{memchr, memchr3};

use super::signals;
use crate::marks::MARK;

/// Less than this is not worth a mark.
const FEW_BYTES: usize = 200;

/// The text without escape sequences, and without the drafts that a carriage return overwrote, unless they failed.
pub fn as_displayed(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    let mut displayed = String::with_capacity(text.len() + 1);
    text.lines().for_each(|line| displayed.extend([&line_as_displayed(line), "\n"]));
    displayed.into()
}

fn is_plain(text: &str) -> bool {
    memchr3(b'\x1b', b'\r', b'^', text.as_bytes()).is_none()
}

fn line_as_displayed(line: &str) -> Cow<'_, str> {
    if is_plain(line) {
        return line.into();
    }
    let line = &*without_spelled_colours(line);
    let mut plain = String::with_capacity(line.len());
    plain.extend(anstream::adapter::strip_str(line));
    if memchr(b'\r', plain.as_bytes()).is_none() {
        return plain.into();
    }
    let mut drafts = plain.split('\r').filter(|draft| !draft.trim().is_empty());
    let last = drafts.next_back();
    let (failed, dropped): (Vec<_>, Vec<_>) = drafts.partition(|draft| signals::first_failure(draft).is_some());
    // They may be records with an old Mac's line ends.
    let is_progress = 2 * dropped.iter().filter(|draft| draft.contains('%')).count() > dropped.len()
        || dropped.iter().map(|draft| draft.len()).sum::<usize>() < FEW_BYTES;
    let mark = (!is_progress).then(|| format!("{MARK}{} overwritten lines omitted]", dropped.len()));
    Vec::from_iter(mark.as_deref().into_iter().chain(failed).chain(last)).join(" ").into()
}

/// Some log viewers, such as `gh run view`, spell the escape character `^[`.
fn without_spelled_colours(line: &str) -> Cow<'_, str> {
    let Some((start, rest)) = line.split_once("^[[") else { return line.into() };
    let pieces = rest.split("^[[").flat_map(|piece| {
        let after_colour = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m');
        after_colour.map_or(["^[[", piece], |text| ["", text])
    });
    [start].into_iter().chain(pieces).collect()
}

/// Whether nearly every line begins with a timestamp, by an even sample.
pub fn share_timestamps(lines: &[&str]) -> bool {
    let sample = lines.iter().step_by(lines.len() / 200 + 1).filter(|line| !line.is_empty());
    let stamped = sample.clone().filter(|line| after_timestamp(line).is_some()).count();
    stamped >= 10 && stamped * 4 >= sample.count() * 3
}

/// What follows a leading time of day such as `2026-03-01T10:00:00.5Z`, `2026/03/01 10:00:00,5` or `[10:00:00]`.
pub fn after_timestamp(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    let stamp = line.strip_prefix('[').unwrap_or(line);
    let time = after_pattern(stamp, "0000-00-00T").unwrap_or(stamp);
    let rest = after_pattern(time, "00:00:00")?;
    let fraction_and_zone = rest.bytes().take_while(|byte| matches!(byte, b'0'..=b':' | b'+'..=b'.' | b'Z')).count();
    let rest = &rest[fraction_and_zone..];
    let rest = if stamp.len() < line.len() { rest.strip_prefix(']')? } else { rest };
    rest.strip_prefix([' ', '\t']).or(rest.is_empty().then_some(rest))
}

fn after_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(pattern.len())?;
    let agrees =
        |pair: (u8, u8)| matches!(pair, (b'0', b'0'..=b'9') | (b'-', b'-' | b'/') | (b'T', b'T' | b' ') | (b':', b':'));
    pattern.bytes().zip(start.bytes()).all(agrees).then_some(rest)
}
