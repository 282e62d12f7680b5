//! Tells from a shell command whether its output is a log, or something that was asked for line by line.

use super::{Hint, Kind};

/// Words that stand before the program.
const PREAMBLES: [&str; 8] = ["xargs", "sudo", "env", "time", "if", "then", "else", "do"];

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
            Kind::Command => {
                let pipelines = pipelines(hint.command.unwrap_or_default());
                // A pipeline's status is that of its last program, so after a failure that one has had its say too.
                let ends =
                    pipelines.clone().filter(|_| hint.failed()).filter_map(|all| Some(all.rsplit_once(" | ")?.1));
                pipelines.chain(ends).filter_map(printed).max().unwrap_or(Self::Log)
            }
        }
    }
}

/// Quoting is ignored: a misread command is taken for a log, whose trimming suits anything tolerably.
fn pipelines(command: &str) -> impl Iterator<Item = &str> + Clone {
    command.split(['\n', ';']).flat_map(|list| list.split("&&")).flat_map(|list| list.split("||"))
}

/// `None` for a pipeline that prints next to nothing.
fn printed(pipeline: &str) -> Option<Shape> {
    let is_preamble = |word: &&str| word.contains('=') || PREAMBLES.contains(word) || word.starts_with('-');
    let mut words = pipeline.split_whitespace().skip_while(is_preamble);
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
        _ if program.starts_with('#') => return None,
        "for" | "done" | "fi" | "[" | "[[" | "cd" | "pwd" | "echo" | "printf" | "export" | "true" | "wc" => {
            return None;
        }
        "grep" | "egrep" | "rg" | "find" | "fd" | "ls" | "tree" | "ls-files" | "log" | "status" => Shape::Listing,
        _ if words.any(|word| word.trim_end_matches(['"', '\'']).ends_with(".log")) => Shape::Log,
        "cat" | "bat" | "nl" | "sed" | "head" | "tail" | "jq" | "diff" | "show" | "blame" => Shape::Content,
        "curl" if !pipeline.contains(" | ") => Shape::Prose,
        _ => Shape::Log,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_found_among_the_shells_words() {
        let shape = |command: &str| Shape::of(&Hint { kind: Kind::Command, command: Some(command), exit_code: None });
        for form in ["# a look\n%", "for f in a b; do % $f; done", "sudo %", "if [ -f a ]; then % a; fi"] {
            assert_eq!(
                [form.replace('%', "cat"), form.replace('%', "make")].map(|it| shape(&it)),
                [Shape::Content, Shape::Log]
            );
        }
    }
}
