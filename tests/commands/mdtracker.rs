//! mdtracker's commands and hooks, from a shell.

use ctxbelt_lab::{Sandbox, built_binaries};
use serde_json::{Value, json};

fn sandbox() -> Sandbox {
    Sandbox::new(&built_binaries())
}

fn hook(sandbox: &Sandbox, hook: &str, session: &str, payload: Value) -> Value {
    let call = json!({"hook": hook, "host": 1, "session": session, "payload": payload});
    sandbox.prepare("mdtracker", &["hook"]).stdin(call.to_string()).run().success().json()
}

/// Seven instruction files, of 1 to 7 tokens.
fn seven_files(sandbox: &Sandbox) -> Value {
    let file =
        |n| format!("Instructions from: {}\n{}\n", sandbox.path(format!("{n}.md")).display(), " secret".repeat(n));
    json!({"system": [(1..=7).map(file).collect::<String>()]})
}

#[test]
fn count_reads_files_as_they_are_saved_and_goes_on_past_a_missing_one() {
    let sandbox = sandbox();
    sandbox.write("plain.md", "hello world");
    sandbox.write("bom.md", "\u{feff}hello world");
    sandbox.write("wide.md", "\u{feff}hello world".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let arguments = ["count", "--json", "plain.md", "absent.md", "bom.md", "wide.md", "-"];
    let outcome = sandbox.prepare("mdtracker", &arguments).stdin("hello world").run().failure();
    assert!(outcome.stderr.contains("cannot read absent.md"), "{outcome}");
    assert_eq!(outcome.json()["totals"], json!({"files": 4, "chars": 44, "tokens": 8, "overLimit": 0}));
}

#[test]
fn count_follows_the_encoding_and_the_threshold() {
    let sandbox = sandbox();
    sandbox.write("a.md", "お誕生日おめでとう");
    sandbox.write("ctxbelt.toml", "[mdtracker]\nwarnTokens = 8\n");
    let count = |encoding| sandbox.command("mdtracker", &["count", "a.md", "--encoding", encoding]).success().stdout;
    assert_eq!(count("cl100k"), "⚠ 9ch / 9t  a.md\n1 file · 9 tokens · 1 over 8\n");
    assert_eq!(count("o200k_base"), "  9ch / 8t  a.md\n1 file · 8 tokens\n");
}

#[test]
fn a_session_keeps_counts_alone_and_refreshes_only_on_a_change() {
    let sandbox = sandbox();
    assert!(sandbox.command("mdtracker", &["show"]).failure().stderr.contains("no request has been seen"));
    assert_eq!(hook(&sandbox, "sent", "ses_a", seven_files(&sandbox)), json!({"effects": [{"type": "refresh"}]}));
    assert_eq!(hook(&sandbox, "sent", "ses_a", seven_files(&sandbox)), json!({}));
    hook(&sandbox, "sent", "ses_b", json!({"system": ["None."]}));

    let show = |session| sandbox.command("mdtracker", &["show", session, "--json"]).success().json();
    let largest =
        json!({"path": "7.md", "chars": 49, "tokens": 7, "overLimit": false, "copies": 1, "sources": ["instructions"]});
    assert_eq!((&show("ses_a")["files"][0], &show("ses_b")["files"]), (&largest, &json!([])));
    sandbox.write("~/other/.git/HEAD", "");
    sandbox.prepare("mdtracker", &["show"]).dir("~/other").run().failure();

    let kept = walkdir::WalkDir::new(sandbox.path("~/.local/state/ctxbelt/sessions")).into_iter().flatten();
    let kept: String = kept.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    assert!(kept.contains("7.md") && !kept.contains("secret"));
}

#[test]
fn both_thresholds_are_options() {
    let sandbox = sandbox();
    hook(&sandbox, "sent", "ses_a", seven_files(&sandbox));
    let collapsed = || hook(&sandbox, "panel", "ses_a", json!({}))["collapsed"].take();
    assert_eq!((&collapsed()["byDefault"], &collapsed()["rows"][1][1]), (&json!(true), &Value::Null));
    sandbox.write("ctxbelt.toml", "[mdtracker]\nwarnTokens = 5\ncollapseAbove = 7\n");
    assert_eq!((&collapsed()["byDefault"], &collapsed()["rows"][1][1]["text"]), (&json!(false), &json!(" · 2 over")));
}

#[test]
fn the_self_test_passes_and_leaves_nothing() {
    let sandbox = sandbox();
    let scratch = sandbox.path("~/scratch");
    std::fs::create_dir(&scratch).unwrap();
    let outcome = sandbox.prepare("mdtracker", &["self-test"]).env("TMPDIR", &scratch).run().success();
    assert_eq!(outcome.stdout.matches("pass").count(), 10, "{outcome}");
    assert!(scratch.read_dir().unwrap().next().is_none() && !sandbox.path("~/.local/state/ctxbelt").exists());
}
