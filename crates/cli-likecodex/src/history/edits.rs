//! What stands in a request in place of a shortened item.

use std::path::PathBuf;

use ctxbelt_core::conversation::{Message, Part, ToolUse};
use ctxbelt_core::hooks::Change;
use ctxbelt_core::protocol::Patch;
use serde_json::Value;

use super::Policy;
use super::items::{Item, Repeat, What};
use crate::marks::MARK;
use crate::options::Limit;

/// In bytes. A shorter argument, such as a path, stays.
pub const LONG_ARGUMENT: usize = 400;

/// A pointer is about as long as this, so such a text is not even saved.
const SHORTEST_POINTED_TO: usize = 160;

/// Gives the file that holds a text, or `None` if it cannot be saved.
pub type Save<'a> = &'a mut dyn FnMut(&str) -> Option<PathBuf>;

pub fn patches(item: &Item, messages: &[Message], policy: &Policy, save: Save) -> Vec<Patch> {
    if !item.is_shortened && item.repeats.is_empty() {
        return vec![];
    }
    match (&messages[item.message].parts[item.part], item.what) {
        (Part::Tool(call), What::Arguments) => {
            Vec::from_iter(arguments(call, save).map(|input| call.patch_input(input)))
        }
        (Part::Tool(call), _) if item.is_shortened => {
            let short =
                |text: &ctxbelt_core::hooks::Text| call.patch_result(text, result(&text.content, policy, save)?);
            call.result.iter().filter_map(short).collect()
        }
        (Part::Tool(call), _) => Vec::from_iter(
            call.result.first().and_then(|text| call.patch_result(text, with_references(item, &text.content))),
        ),
        (Part::Text(text), _) => {
            let change = |with| Change { range: 0..text.content.len(), with };
            Vec::from_iter(
                shortened(&text.content, policy.text_limit, save).and_then(|short| text.patch(&[change(short)])),
            )
        }
        (Part::Reasoning { text, .. }, _) => Vec::from_iter(text.remove_part()),
        _ => vec![],
    }
}

/// The item's text as the request has it, for a replay.
pub fn shown(item: &Item, messages: &[Message], policy: &Policy, save: Save) -> String {
    match (&messages[item.message].parts[item.part], item.what) {
        (Part::Tool(call), What::Arguments) => {
            let short = item.is_shortened.then(|| arguments(call, save)).flatten();
            short.unwrap_or_else(|| serde_json::from_str(call.input.get()).unwrap_or_default()).to_string()
        }
        (Part::Tool(call), _) => {
            let mut show = |text: &str| {
                item.is_shortened
                    .then(|| result(text, policy, save))
                    .flatten()
                    .unwrap_or_else(|| with_references(item, text))
            };
            call.result.iter().map(|text| show(&text.content)).collect()
        }
        (Part::Reasoning { .. }, _) if item.is_shortened => String::new(),
        (Part::Text(text) | Part::Attachment { text, .. } | Part::Reasoning { text, .. }, _) => item
            .is_shortened
            .then(|| shortened(&text.content, policy.text_limit, save))
            .flatten()
            .unwrap_or_else(|| text.content.clone()),
        (Part::Media { .. }, _) => String::new(),
    }
}

/// A write's arguments, with a pointer in place of each long one.
pub fn arguments(call: &ToolUse, save: Save) -> Option<Value> {
    let mut input: Value = serde_json::from_str(call.input.get()).ok()?;
    for value in input.as_object_mut()?.values_mut() {
        let Some(text) = value.as_str().filter(|text| text.len() >= LONG_ARGUMENT) else { continue };
        // A patch's headings stay, to say which files it changed.
        let headings: String =
            text.split_inclusive('\n').filter(|line| super::items::file_in_heading(line).is_some()).collect();
        *value = format!("{headings}{}", pointer(text, 0, &save(text)?.to_string_lossy())).into();
    }
    Some(input)
}

fn result(text: &str, policy: &Policy, save: Save) -> Option<String> {
    let (own, rules) = split_rules(text);
    Some(shortened(own, policy.result_limit, save)? + rules)
}

/// As much of the start as `limit` leaves room for, then a pointer. `None` if that would not be shorter.
fn shortened(text: &str, limit: Option<Limit>, save: Save) -> Option<String> {
    if limit.is_some_and(|limit| limit.admits(text)) || text.len() < SHORTEST_POINTED_TO {
        return None;
    }
    let path = save(text)?.to_string_lossy().into_owned();
    let room = |limit: Limit| Limit {
        chars: limit.chars.saturating_sub(pointer(text, text.lines().count(), &path).len()),
        lines: limit.lines.saturating_sub(1),
    };
    let kept = limit.map_or("", |limit| head(text, room(limit)));
    Some(format!("{kept}{}", pointer(text, kept.matches('\n').count(), &path))).filter(|short| short.len() < text.len())
}

pub fn short_size(text: &str, limit: Option<Limit>, policy: &Policy) -> usize {
    shortened(text, limit, &mut |_| Some("x".repeat(policy.path_length).into())).map_or(text.len(), |short| short.len())
}

/// Whole lines, or as much of the first as fits.
fn head(text: &str, limit: Limit) -> &str {
    let fitting = &text[..text.char_indices().nth(limit.chars).map_or(text.len(), |(at, _)| at)];
    let lines = fitting.split_inclusive('\n').take(limit.lines);
    &text[..lines
        .enumerate()
        .filter(|(index, line)| *index == 0 || line.ends_with('\n'))
        .map(|(_, line)| line.len())
        .sum()]
}

fn pointer(text: &str, kept_lines: usize, path: &str) -> String {
    format!(
        "{MARK}old; lines {}-{} are in {path}]",
        kept_lines + 1,
        memchr::memchr_iter(b'\n', text.trim_end().as_bytes()).count() + 1
    )
}

/// A read's own output, and the instruction files that OpenCode 1 has put after it.
pub fn split_rules(text: &str) -> (&str, &str) {
    let start = text.ends_with("</system-reminder>").then(|| text.find("\n<system-reminder>\n")).flatten();
    text.split_at(start.unwrap_or(text.len()))
}

pub fn read_of<'a>(item: &Item, messages: &'a [Message]) -> Option<(&'a ToolUse, &'a str)> {
    match (&messages[item.message].parts[item.part], item.what) {
        (Part::Tool(call), What::Result) if call.name == "read" && call.result.len() == 1 => {
            Some((call, &call.result[0].content))
        }
        _ => None,
    }
}

/// The stretches of a read that it shows itself.
pub fn unrepeated<'a>(item: &Item, text: &'a str) -> Vec<&'a str> {
    let starts = [0].into_iter().chain(item.repeats.iter().map(|repeat| repeat.bytes.end));
    let ends = item.repeats.iter().map(|repeat| repeat.bytes.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
}

fn with_references(item: &Item, text: &str) -> String {
    let references = item.repeats.iter().map(reference).chain([String::new()]);
    unrepeated(item, text)
        .into_iter()
        .zip(references)
        .map(|(stretch, reference)| format!("{stretch}{reference}"))
        .collect()
}

pub fn reference(repeat: &Repeat) -> String {
    format!(
        "{MARK}lines {}-{} are the same as where this file was last shown above]\n",
        repeat.lines.start,
        repeat.lines.end - 1
    )
}
