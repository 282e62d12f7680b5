//! Tells from a shell command whether its output is a log, or something that was asked for line by line.

use super::{Hint, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Listing,
    /// A file or a diff.
    Content,
    Prose,
    Log,
}

impl Shape {
    pub fn of(hint: &Hint) -> Self {
        match hint.kind {
            Kind::Listing => Self::Listing,
            Kind::Prose => Self::Prose,
            // One program that writes a log makes the whole output a log.
            Kind::Command => pipelines(hint.command.unwrap_or_default()).filter_map(printed).max().unwrap_or(Self::Log),
        }
    }
}

/// Quoting is ignored: a misread command is taken for a log, whose trimming suits anything tolerably.
fn pipelines(command: &str) -> impl Iterator<Item = &str> {
    command.split(['\n', ';']).flat_map(|list| list.split("&&")).flat_map(|list| list.split("||"))
}

/// `None` for a pipeline that prints next to nothing.
fn printed(pipeline: &str) -> Option<Shape> {
    let mut words = pipeline.split_whitespace().skip_while(|word| word.contains('='));
    let mut program = words.next()?.rsplit('/').next()?;
    if program == "git" {
        program = loop {
            match words.next()? {
                "-C" | "-c" => _ = words.next(),
                word if !word.starts_with('-') => break word,
                _ => {}
            }
        };
    }
    Some(match program {
        "cd" | "pwd" | "echo" | "printf" | "export" | "true" | "wc" => return None,
        "grep" | "egrep" | "rg" | "find" | "fd" | "ls" | "tree" | "ls-files" | "log" | "status" => Shape::Listing,
        _ if words.any(|word| word.trim_end_matches(['"', '\'']).ends_with(".log")) => Shape::Log,
        "cat" | "bat" | "nl" | "sed" | "head" | "tail" | "jq" | "diff" | "show" | "blame" => Shape::Content,
        _ => Shape::Log,
    })
}
