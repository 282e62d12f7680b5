//! mdtracker in the real hosts, held against what the provider received.

use std::collections::BTreeMap;

use ctxbelt_lab::{Host, Lab, Step, eventually, on_both_hosts};
use serde_json::{Value, json};

use super::set_up;

on_both_hosts!(the_list_is_the_last_requests_markdown, an_attachment_of_a_run_counts, the_panel_collapses_and_opens);

/// Each file has one line with its own mark, by which its copies can be counted in a request.
const FILES: [&str; 12] = [
    "AGENTS.md",
    "rules/a.md",
    "rules/b.markdown",
    "sub/AGENTS.md",
    "sub/thrice.MD",
    "part.mdx",
    "docs/hit.md",
    "docs/other hit.md",
    "说明.md",
    "unread.md",
    ".opencode/skills/loaded/SKILL.md",
    ".opencode/skills/called/SKILL.md",
];

fn mark(path: &str) -> String {
    format!("mark-{}-end", FILES.iter().position(|file| *file == path).unwrap())
}

fn read(host: Host, path: &str) -> Step {
    Step::call("read", json!({ host.pick("filePath", "path"): path }))
}

fn show(lab: &Lab) -> Value {
    lab.command("mdtracker", &["show", "--json"]).success().json()
}

fn listed(shown: &Value, figure: &str) -> BTreeMap<String, usize> {
    let entry = |file: &Value| (file["path"].as_str().unwrap().to_owned(), file[figure].as_u64().unwrap() as usize);
    shown["files"].as_array().unwrap().iter().map(entry).collect()
}

fn copies_sent(lab: &Lab) -> BTreeMap<String, usize> {
    let body = lab.provider.last_chat().body.to_string();
    FILES
        .iter()
        .map(|path| (path.to_string(), body.matches(&mark(path)).count()))
        .filter(|(_, count)| *count > 0)
        .collect()
}

#[track_caller]
fn wait_for_list(lab: &Lab, expected: &BTreeMap<String, usize>) {
    let last = std::cell::RefCell::new(BTreeMap::new());
    eventually(&format!("the list to be {expected:?}"), || {
        let now = listed(&show(lab), "copies");
        if last.replace(now.clone()) != now {
            println!("the list is {now:?}");
        }
        now == *expected
    });
}

fn the_list_is_the_last_requests_markdown(host: Host) {
    let lab = set_up(host);
    for path in FILES {
        let name = path.split('/').nth(2).unwrap_or_default();
        let front =
            if name.is_empty() { String::new() } else { format!("---\nname: {name}\ndescription: Helps\n---\n") };
        let word = if path.contains("hit") { "needle" } else { "hay" };
        lab.write(path, format!("{front}{} {word}\nSecond line\n", mark(path)));
    }
    // Longer than a checkpoint keeps of a result.
    lab.write("part.mdx", format!("{} {}\nNot read\n", mark("part.mdx"), "hay".repeat(500)));
    lab.write("code.rs", "// needle\n");
    lab.write("folder.md/inside.txt", "");
    lab.config(json!({"instructions": ["rules/*"]}));
    let (server, provider) = (lab.serve(), &lab.provider);
    let session = server.session();

    let url = format!("file://{}/%E8%AF%B4%E6%98%8E.md", lab.project().display());
    if host == Host::One {
        session.command("called", "");
        let parts = json!([{"type": "text", "text": "see"}, {"type": "file", "mime": "text/plain", "url": url}]);
        server.post(&format!("/session/{}/message", session.id), json!({ "parts": parts }));
    } else {
        let prompt = json!({"text": "see", "files": [{"uri": url, "name": "说明.md"}], "skills": [{"id": "called"}]});
        server.post(&format!("/api/session/{}/prompt", session.id), prompt);
        server.post(&format!("/api/experimental/session/{}/wait", session.id), json!({}));
    }
    // Too long for a compaction to keep it, or what comes before it.
    provider.push([Step::text("Chatter. ".repeat(10_000))]);
    session.prompt("talk");
    provider.push([
        read(host, "sub/thrice.MD"),
        read(host, "./docs/../sub/thrice.MD"),
        read(host, &lab.path("sub/thrice.MD").to_string_lossy()),
        read(host, "absent.md"),
        read(host, "folder.md"),
        read(host, "code.rs"),
        Step::call("read", json!({host.pick("filePath", "path"): "part.mdx", "limit": 1})),
        Step::call("grep", json!({"pattern": "needle", "path": "docs"})),
        Step::call("skill", json!({host.pick("name", "id"): "loaded"})),
        Step::text("Done."),
    ]);
    session.prompt("work");

    let sent = copies_sent(&lab);
    assert_eq!((sent.len(), sent["sub/thrice.MD"]), (FILES.len() - 1, 3), "{sent:?}");
    wait_for_list(&lab, &sent);
    let chars = listed(&show(&lab), "chars");
    for (path, text) in [
        ("AGENTS.md", "mark-0-end hay\nSecond line"),
        ("sub/AGENTS.md", "mark-3-end hay\nSecond line"),
        ("sub/thrice.MD", &"1: mark-4-end hay\n2: Second line".repeat(3)),
        ("part.mdx", &format!("1: mark-5-end {}", "hay".repeat(500))),
        ("docs/hit.md", "  Line 1: mark-6-end needle"),
        ("说明.md", host.pick("1: mark-8-end hay\n2: Second line", "mark-8-end hay\nSecond line\n")),
        (".opencode/skills/loaded/SKILL.md", "mark-10-end hay\nSecond line"),
        (".opencode/skills/called/SKILL.md", "mark-11-end hay\nSecond line"),
    ] {
        assert_eq!(chars[path], text.len(), "{path}");
    }

    // The list after a compaction is already that of the request that follows it.
    session.compact();
    eventually("the mention to leave", || !listed(&show(&lab), "copies").contains_key("说明.md"));
    let foreseen = show(&lab);
    session.prompt("go on");
    let mut sent = copies_sent(&lab);
    assert_eq!((&listed(&foreseen, "copies"), sent["sub/thrice.MD"]), (&sent, 3));
    assert_eq!(listed(&foreseen, "chars")["part.mdx"] < 1250, host == Host::Two);
    // One more file, to tell the request's list from the one before it.
    lab.write("last.md", "Last");
    provider.push([read(host, "last.md"), Step::text("Done.")]);
    session.prompt("one more");
    sent.insert("last.md".into(), 1);
    wait_for_list(&lab, &sent);
    let mut measured = listed(&show(&lab), "chars");
    measured.remove("last.md");
    assert_eq!(measured, listed(&foreseen, "chars"));

    // With no record, the database gives all but the system prompt's files.
    let unseen = lab.prepare("mdtracker", &["show", "--json"]).env("XDG_STATE_HOME", lab.path("~/empty")).run().json();
    let mut in_messages = sent;
    in_messages.retain(|path, _| !FILES[..3].contains(&path.as_str()));
    assert_eq!((listed(&unseen, "copies"), &unseen["fromHistory"]), (in_messages, &json!(true)));
}

fn an_attachment_of_a_run_counts(host: Host) {
    let lab = set_up(host);
    lab.write("notes.md", "Tea\n");
    lab.write("docs/deep.md", "Tea\n");
    lab.run(&["look", "-f", "notes.md", "-f", "docs/deep.md"]).success();
    let (shown, size) = (show(&lab), host.pick("1: Tea", "Tea\n").len());
    // OpenCode 2 sends a file's name without its folder.
    let expected = [("notes.md".into(), size), (host.pick("docs/deep.md", "deep.md").into(), size)];
    assert_eq!((listed(&shown, "chars"), &shown["fromHistory"]), (expected.into(), &json!(false)));
}

fn the_panel_collapses_and_opens(host: Host) {
    let lab = set_up(host);
    lab.write("AGENTS.md", " tea".repeat(4001));
    let names: Vec<_> = (1..=6).map(|number| format!("文档/很长很长的设计说明{number}.md")).collect();
    names.iter().for_each(|name| drop(lab.write(name, "# Tea")));
    let tui = lab.tui(&[]);
    tui.wait_for("skill-toggle");
    tui.submit("hello");
    let screen = tui.wait_for("⚠ 16,004ch / 4,001t");
    assert!(["▼ Markdown Context", "1 file · 4,001 tokens"].iter().all(|text| screen.contains(text)), "{screen}");
    tui.wait_for("Token Usage");

    lab.provider.push(names.iter().map(|name| read(host, name)).chain([Step::text("All read.")]));
    tui.submit("read them");
    let screen = tui.wait_for("7 files · 4,025 tokens · 1 over");
    assert!(screen.contains("▶ Markdown Context") && !screen.contains("4,001t"), "{screen}");
    tui.wait_for("All read.");
    tui.click("▶ Markdown Context");
    tui.wait_until(|screen| screen.matches(" 8ch / 4t").count() == 6);

    // The click outlasts a change to the list, and belongs to its session.
    lab.provider.push([read(host, &names[0]), Step::text("Read again.")]);
    tui.submit("again");
    tui.wait_for("1.md ×2");
    tui.wait_for("Read again.");
    tui.click("▼ Markdown Context");
    tui.wait_for("▶ Markdown Context");
    tui.submit("/new");
    tui.wait_until_gone("Markdown Context");
    tui.submit("afresh");
    tui.wait_until(|screen| screen.contains("▼ Markdown Context") && screen.contains("1 file · 4,001 tokens"));

    // Without the space, OpenCode 2 takes the first Enter to complete the name.
    tui.submit("/test-md-tracker ");
    let screen = tui.wait_for("Several files");
    assert_eq!(screen.matches("pass        pass").count(), 5, "{screen}");
    let leaked = ["Markdown Context", "test-md-tracker", "Several files  "];
    assert!(lab.provider.requests().iter().all(|request| !leaked.iter().any(|text| request.contains(text))));
}
