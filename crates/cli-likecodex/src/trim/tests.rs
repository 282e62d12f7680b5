use proptest::prelude::*;

use super::*;

fn shell(command: &str, exit_code: i32) -> Hint<'_> {
    Hint { kind: Kind::Command, command: Some(command), exit_code: Some(exit_code) }
}

fn chars(chars: usize) -> Limit {
    Limit { chars, lines: usize::MAX }
}

fn usually(text: &str, hint: &Hint) -> Option<String> {
    trim(text, usual_limit(hint, Mode::Balanced), hint)
}

/// Lines that differ in their letters, so that none is a repeat.
fn varied(numbers: std::ops::Range<usize>, form: &str) -> String {
    let name = |number: usize| number.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    numbers.map(|number| form.replace("{}", &name(number)) + "\n").collect()
}

#[test]
fn a_buried_error_keeps_its_trace_and_its_command() {
    let error = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    f()\nKeyError: 'k'\n";
    let log = [&varied(0..900, "saw {}"), "$ python a.py\n", &varied(900..2000, "saw {}"), error].concat();
    let short = usually(&(log + &varied(2000..5000, "saw {}")), &shell("make", 1)).unwrap();
    assert!(short.contains(error) && short.contains("$ python a.py\n"), "{short}");
}

#[test]
fn an_error_is_kept_when_its_program_follows_a_diff_or_a_pipe() {
    let error = "error: no kettle\n  --> a.rs:3\n";
    let log = [&varied(0..2000, "saw {}"), error, &varied(2000..4000, "  saw {}")].concat();
    let diff = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n";
    assert!(usually(&format!("{diff}{log}"), &shell("git diff && make", 2)).unwrap().contains(error));
    for command in ["cat schema.sql | psql", "find . -name '*.c' | xargs -n1 cc -c"] {
        assert!(usually(&log, &shell(command, 1)).unwrap().contains(error), "{command}");
    }
    assert_eq!(Shape::of(&shell("find . | xargs -n9 grep error", 123)), Shape::Listing);
}

#[test]
fn a_count_of_errors_is_not_lost_among_them() {
    let errors = varied(0..900, "a.c: error: no {}");
    let log = errors.clone() + "900 errors generated.\n" + &errors.replace("a.c", "b.c");
    assert!(usually(&log, &shell("make", 2)).unwrap().contains("900 errors generated."));
}

#[test]
fn passing_tests_go_even_within_the_limit_whatever_their_names() {
    let log = varied(0..100, "test error_{} ... ok") + "test b ... FAILED\n\n100 passed; 1 failed\n";
    let expected = "[likecodex: lines 1-100 omitted]\ntest b ... FAILED\n\n100 passed; 1 failed\n";
    assert_eq!(usually(&log, &shell("cargo test", 1)).unwrap(), expected);
    assert_eq!(usually(&log, &shell("cd src && sed -n 1,200p notes.txt", 0)), None);
}

#[test]
fn colours_redraws_and_timestamps_go_but_an_overwritten_failure_stays() {
    let log = varied(0..20, "2026-03-01T10:00:00.123Z \x1b[32m{}^[[0m\r") + "1%\rerror: disk\r50%\r100%\n";
    let expected = format!("[likecodex: leading timestamps omitted]\n{}error: disk 100%\n", varied(0..20, "{}"));
    assert_eq!(trim(&log, chars(500), &shell("make", 1)).unwrap(), expected);
}

#[test]
fn a_failure_inside_one_huge_line_is_kept() {
    let line = format!("{0} error: no disk {0}", "é".repeat(50_000));
    assert!(usually(&line, &shell("make", 1)).unwrap().contains(" error: no disk "));
}

#[test]
fn json_is_minified_as_spelled_or_marked_as_cut() {
    let json = format!("{{\n{}\"a \\\" b\\\\\": [1.10, 1e400]\n}}", " ".repeat(300));
    assert_eq!(trim(&json, chars(100), &shell("curl x", 0)).unwrap(), r#"{"a \" b\\":[1.10,1e400]}"#);
    let json = format!("[\n{}0]", varied(0..500, "\"{}\","));
    assert!(trim(&json, chars(500), &shell("curl x", 0)).unwrap().contains(" omitted]"));
}

#[test]
fn a_diff_names_every_file_and_keeps_hunks_whole() {
    let hunk = format!("@@ -1,0 +1,9 @@\n{}", varied(0..9, "+added {}"));
    let header = |name| format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n");
    let diff = ["x", "y", "z"].map(|name| header(name) + &hunk.repeat(20)).concat();
    let short = trim(&diff, chars(1_000), &shell("git diff", 0)).unwrap();
    assert!(["x", "y", "z"].iter().all(|name| short.contains(&(header(name) + &hunk))), "{short}");
    assert_eq!(short.matches("+added").count(), 9 * short.matches(&hunk).count());
}

#[test]
fn balanced_keeps_twelve_thousand_characters_of_prose() {
    let hint = Hint { kind: Kind::Prose, command: None, exit_code: None };
    for (width, count) in [(3, 9_000), (700, 90), (9_000, 9), (90_000, 1), (90_000, 3)] {
        let short = usually(&format!("{}\n", "語".repeat(width)).repeat(count), &hint).unwrap();
        assert!(short.matches(['語', '\n']).count() >= 12_010, "{width} by {count}");
    }
}

#[test]
fn a_search_names_every_file_and_begins_with_its_first_matches() {
    let matches = ["a", "b", "c", "d"].map(|file| varied(0..400, &format!("src/{file}.rs:1:{{}}")));
    let short = usually(&matches.concat(), &shell("rg -n x", 0)).unwrap();
    assert!(short.starts_with(&matches[0][..1_000]) && short.contains("src/b.rs") && short.contains("src/c.rs"));
}

#[test]
fn a_command_says_what_it_prints() {
    for (command, shape) in [
        ("git -C app --no-pager show HEAD | head -300", Shape::Content),
        ("ls; cat a.rs", Shape::Content),
        ("LC_ALL=C /bin/grep -rn error .", Shape::Listing),
        ("cat a.rs && cargo test | tail", Shape::Log),
        ("cat build.log", Shape::Log),
        ("curl -sL https://example.com/guide", Shape::Prose),
        ("curl -sL https://example.com/install | sh", Shape::Log),
    ] {
        assert_eq!(Shape::of(&shell(command, 0)), shape, "{command}");
    }
}

fn texts(odd_line: &'static str) -> impl Strategy<Value = String> {
    let line = prop_oneof![
        4 => "(error: |a/b:|c\\.d:|test a |  at |Compiling |warning: |@@ -|\\+|diff |\\$ )?[a-c é語🦀]{0,30}( ok| FAILED)?",
        1 => "[aé🦀 ]{0,300}( error: )?[b語]{0,300}",
        1 => Just(String::new()),
        2 => odd_line,
    ];
    let runs = prop::collection::vec((line, prop_oneof![4 => Just(1), 1 => 1..30usize]), 0..40);
    ("(diff a\n@@ -1\n)?", runs, "z?").prop_map(|(start, runs, end)| {
        start + &runs.into_iter().map(|(line, count)| (line + "\n").repeat(count)).collect::<String>() + &end
    })
}

fn limits() -> impl Strategy<Value = Limit> {
    let chars = prop_oneof![0..300usize, 0..9_000usize, Just(usize::MAX)];
    (chars, prop_oneof![0..40usize, Just(usize::MAX)]).prop_map(|(chars, lines)| Limit { chars, lines })
}

fn hints() -> impl Strategy<Value = Hint<'static>> {
    let of_kind = |kind| Hint { kind, command: None, exit_code: None };
    let hints = [shell("make", 0), shell("make", 2), shell("cat a", 0), of_kind(Kind::Listing), of_kind(Kind::Prose)];
    prop::sample::select(hints.to_vec())
}

/// The line with each omitted character replaced by `None`.
fn spelled_out(shown: &str) -> Vec<Option<char>> {
    let pieces = shown.split(MARK).flat_map(|piece| {
        let (count, kept) = piece.split_once(" characters omitted]").unwrap_or(("0", piece));
        std::iter::repeat_n(None, count.parse().unwrap()).chain(kept.chars().map(Some))
    });
    pieces.collect()
}

proptest! {
    #[test]
    fn the_result_is_within_the_limit_and_final(
        text in texts("(10:00:00 |\x1b\\[31m|\x1b\\]|\x1b|\r|\u{feff}|\\^\\[\\[1m|\\PC){0,12}"), limit in limits(), hint in hints(),
    ) {
        let short = trim(&text, limit, &hint).unwrap_or(text);
        prop_assert!(limit.admits(&short));
        prop_assert_eq!(trim(&short, limit, &hint), None);
    }

    #[test]
    fn kept_lines_and_marked_ranges_account_for_the_original(text in texts("[0-9]{3}"), limit in limits(), hint in hints()) {
        let limit = Limit { chars: limit.chars.max(40), lines: limit.lines.max(1) };
        let short = trim(&text, limit, &hint).unwrap_or(text.clone());
        let original: Vec<_> = text.lines().collect();
        let mut next = 0;
        for shown in short.lines() {
            if let Some(gap) = shown.strip_prefix("[likecodex: line") {
                let range = gap.split(' ').nth(1).unwrap();
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                prop_assert_eq!(first.parse(), Ok(next + 1));
                next = last.parse().unwrap();
            } else {
                let shown = spelled_out(shown);
                prop_assert_eq!(shown.len(), original[next].chars().count());
                prop_assert!(shown.iter().zip(original[next].chars()).all(|(a, b)| a.is_none_or(|a| a == b)));
                next += 1;
            }
        }
        prop_assert_eq!(next, original.len());
    }
}

#[test]
fn data_that_only_looks_like_progress_is_not_dropped_unmarked() {
    let hint = Hint { kind: Kind::Command, command: Some("./audit"), exit_code: Some(0) };
    let trimmed = |text: String| trim(&text, usual_limit(&hint, Mode::Balanced), &hint);
    assert_eq!(trimmed((0..100).map(|number| format!("Checking account {number}: in order\n")).collect()), None);
    let records =
        (0..200).map(|number| format!("{number},tea,{}\r", if number == 7 { "5% off" } else { "in stock" })).collect();
    assert_eq!(trimmed(records).unwrap(), "[likecodex: 199 overwritten lines omitted] 199,tea,in stock\n");
}
