//! What a log line's words say about its importance, whichever program wrote it.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    /// A passing test, or a step of a download or a build.
    Routine,
    Plain,
    Warning,
    /// Reads like trouble, but may only talk about it.
    Trouble,
    /// Counts what passed, or says that nothing failed.
    Summary,
    Failure,
    /// Counts failures. A kind of its own, or it would be lost among them.
    Tally,
}

/// Words that report a failure when written as a label, like `error:`, `[ERROR]` or `KeyError`.
const LABELS: &[&str] = &["error", "fail", "fatal", "panic", "exception", "err!"];
#[rustfmt::skip]
const FAILURES: &[&str] = &[
    "traceback (", "segmentation fault", "core dumped", "not ok", "caused by:", "undefined reference",
    "command not found", "out of memory", "✗", "✘", "✕", "✖", "❌",
];
#[rustfmt::skip]
const TROUBLES: &[&str] = &[
    "assert", "expected", "mismatch", "not found", "no such", "cannot", "can't", "could not", "couldn't", "unable to",
    "denied", "refused", "timed out", "abort", "killed", "invalid", "conflict", "missing", "exit code", "exit status",
    "critical",
];
const OTHERS: &[&str] = &["warn", "passed", "passing"];

#[rustfmt::skip]
const STEPS: &[&str] = &[
    "Compiling ", "Downloading ", "Downloaded ", "Download ", "Collecting ", "Fetching ", "Unpacking ",
    "Extracting ", "Preparing to unpack ", "Selecting previously ", "Setting up ", "Get:", "Using cached ", "Progress: ",
    "Requirement already satisfied", "Receiving objects", "Resolving deltas", "Updating files", "remote: Counting",
    "remote: Compressing", "go: downloading ", "=== RUN", "=== PAUSE", "=== CONT", "Progress (",
];
const PASS_OPENINGS: &[&str] = &["ok ", "PASS ", "PASSED ", "--- PASS", "✓", "✔", "√", "[       OK ]"];
const PASS_ENDINGS: &[&str] = &[" ok", " OK", " PASSED", " PASS"];

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    builder.build([LABELS, FAILURES, TROUBLES, OTHERS].concat()).expect("a few short words fit any automaton")
});

pub fn of_line(line: &str) -> Signal {
    let line = line.trim_ascii();
    // Every word that is looked for has a letter or a symbol.
    if line.bytes().all(|byte| byte < b'A') {
        return Signal::Plain;
    }
    let said = found(line).map(|(_, signal)| signal).max().unwrap_or(Signal::Plain);
    // pytest marks the lines of a failed assertion this way.
    if said >= Signal::Failure || line.starts_with("E   ") {
        return said.max(Signal::Failure);
    }
    let passes = PASS_OPENINGS.iter().any(|opening| line.starts_with(opening))
        || PASS_ENDINGS.iter().any(|ending| without_percentage(line).ends_with(ending));
    let is_step = || {
        STEPS.iter().any(|step| line.strip_prefix("[INFO] ").unwrap_or(line).starts_with(step)) || checks_a_crate(line)
    };
    if passes && said != Signal::Summary || said == Signal::Plain && is_step() { Signal::Routine } else { said }
}

pub fn first_failure(text: &str) -> Option<usize> {
    found(text).find(|&(_, signal)| signal >= Signal::Failure).map(|(offset, _)| offset)
}

/// Cargo's `Checking serde v1.0.0`. Another program's check may be followed by what it found.
fn checks_a_crate(line: &str) -> bool {
    let version = line.strip_prefix("Checking ").and_then(|rest| rest.split(' ').nth(1));
    version.is_some_and(|version| matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]))
}

fn without_percentage(line: &str) -> &str {
    line.strip_suffix("%]").and_then(|rest| rest.rsplit_once('[')).map_or(line, |(rest, _)| rest.trim_end())
}

fn found(text: &str) -> impl Iterator<Item = (usize, Signal)> {
    WORDS
        .find_iter(text)
        .map(|found| (found.start(), judge(text.as_bytes(), found.range(), found.pattern().as_usize())))
}

fn judge(text: &[u8], stem: Range<usize>, pattern: usize) -> Signal {
    if (LABELS.len()..LABELS.len() + FAILURES.len()).contains(&pattern) {
        return Signal::Failure;
    }
    let ending = text[stem.end..].iter().take(5).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (before, word, after) = (&text[..stem.start], &text[stem.start..stem.end + ending], &text[stem.end + ending..]);
    let in_name = matches!(before, [.., b'_' | b'/' | b'\\' | b'-' | b'.'])
        || matches!(after, [b'_' | b'/' | b'\\' | b'-' | b'a'..=b'z', ..] | [b'.', b'a'..=b'z', ..]);
    let joined = before.last().is_some_and(u8::is_ascii_alphabetic);
    if in_name {
        Signal::Plain
    } else if pattern < LABELS.len() {
        judge_label(before, word, after, joined)
    } else if pattern < LABELS.len() + FAILURES.len() + TROUBLES.len() {
        Signal::Trouble
    } else if word[0].eq_ignore_ascii_case(&b'w') {
        Signal::Warning
    } else if matches!(before, [.., b'0'..=b'9', b' ']) {
        Signal::Summary
    } else {
        Signal::Plain
    }
}

fn judge_label(before: &[u8], word: &[u8], after: &[u8], joined: bool) -> Signal {
    if joined {
        let names_exception = word[0] == b'E' && matches!(after, [] | [b':', b' ', ..] | [b':']);
        return if names_exception { Signal::Failure } else { Signal::Plain };
    }
    if matches!(before, [b'0', b' '] | [.., b' ', b'0', b' '])
        || matches!(after, [b':', b' ', b'0'] | [b':', b' ', b'0', b',', ..])
    {
        return Signal::Summary;
    }
    if ends_with_count(before) && word[0].is_ascii_lowercase() && !after.starts_with(b":") {
        return Signal::Tally;
    }
    let is_label = matches!(after, [b':'] | [b':', b' ', ..] | [b'[' | b']' | b'!', ..])
        || matches!(after, [b' ', b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', ..])
        || matches!(before, [] | [.., b'0'..=b'9', b' '] | [.., b'=' | b'"'] if !after.starts_with(b"\":"));
    let is_verb = [&b"failed"[..], b"panicked"].iter().any(|verb| word.eq_ignore_ascii_case(verb));
    if is_label || is_verb || !word.iter().any(u8::is_ascii_lowercase) { Signal::Failure } else { Signal::Trouble }
}

fn ends_with_count(text: &[u8]) -> bool {
    let Some(text) = text.strip_suffix(b" ") else { return false };
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && matches!(text[..text.len() - digits], [] | [.., b' ' | b'('])
}
