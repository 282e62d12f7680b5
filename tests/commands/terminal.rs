//! What every command does on a terminal: colour only where it is wanted, and no line wider than the screen.

use ctxbelt_lab::{History, Host, Sandbox};
use serde_json::json;

const LINES: [&str; 12] = [
    "context-preview --host 1",
    "context-preview advise --host 1",
    "skill-toggle --host 1",
    "token-usage show",
    "token-usage daily",
    "token-usage sessions",
    "token-usage --help",
    "mdtracker count a-file-with-a-rather-long-name-for-a-narrow-terminal.md",
    "mdtracker self-test",
    "likecodex replay",
    "likecodex stats",
    "ctxbelt doctor",
];

fn project() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.skill("a-skill-with-a-rather-long-name-for-a-narrow-terminal", "Does much");
    sandbox.write("a-file-with-a-rather-long-name-for-a-narrow-terminal.md", "Tea");
    let history = History::create(&sandbox, &[Host::One]);
    history.session(Host::One, "ses_0123456789abcdefghijklmnop", None, sandbox.project().to_str().unwrap(), 1);
    history.step(Host::One, "ses_0123456789abcdefghijklmnop", "msg_1", 2, "acme/a-model-with-a-long-name", 1_234_567);
    let insert = "INSERT INTO part VALUES ('prt_1', 'msg_1', 'ses_0123456789abcdefghijklmnop', 0, ?1)";
    history.connection.execute(insert, [json!({"type": "text", "text": "Done"}).to_string()]).unwrap();
    sandbox
}

#[test]
fn no_color_leaves_no_escape_on_a_terminal() {
    let sandbox = project();
    let on_terminal = |line: &str, no_color: &str| {
        let script = sandbox.prepare("script", &["--quiet", "--command", line, "/dev/null"]);
        script.env("TERM", "xterm").env("NO_COLOR", no_color).run().stdout
    };
    assert!(on_terminal(LINES[0], "").contains('\x1b'));
    for line in LINES {
        let shown = on_terminal(line, "1");
        assert!(!shown.is_empty() && !shown.contains('\x1b'), "{line}: {shown:?}");
    }
}

#[test]
fn no_line_is_wider_than_a_narrow_terminal() {
    let sandbox = project();
    // A single name or path is left whole, to be copied.
    let is_too_wide = |row: &&str| row.trim_end().chars().count() > 50 && row.trim().contains(' ');
    let mut too_wide = Vec::new();
    for line in LINES {
        let command = format!("stty cols 50 rows 24; {line}");
        let shown = sandbox
            .prepare("script", &["--quiet", "--command", &command, "/dev/null"])
            .env("NO_COLOR", "1")
            .run()
            .stdout;
        too_wide.extend(shown.lines().filter(is_too_wide).map(|row| format!("{line}: {row}")));
    }
    assert!(too_wide.is_empty(), "{}", too_wide.join("\n"));
}
