//! What must not mix or leak: two projects, two hosts, and the credentials in OpenCode's config.

use ctxbelt_lab::{Host, Lab, Provider, Step, built_binaries, eventually, on_both_hosts};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::protocol::tool;
use super::set_up;

on_both_hosts!(two_projects_in_one_server_keep_apart, no_credential_reaches_a_tool_or_its_files);

const STORE: &str = "~/.opencode/token-usage.json";

/// For each session in the live store, its project and how many steps it has.
fn steps_by_project(lab: &Lab) -> Vec<(String, u64)> {
    let store: Value = serde_json::from_slice(&std::fs::read(lab.path(STORE)).unwrap_or_default()).unwrap_or_default();
    let sessions = store["sessions"].as_object().into_iter().flat_map(|sessions| sessions.values());
    let steps = |session: &Value| {
        session["models"].as_object().unwrap().values().filter_map(|model| model["steps"].as_u64()).sum()
    };
    let mut found: Vec<_> =
        sessions.map(|session| (lab.normalise(session["project"].as_str().unwrap()), steps(session))).collect();
    found.sort();
    found
}

fn two_projects_in_one_server_keep_apart(host: Host) {
    let lab = set_up(host);
    lab.command("git", &["init", "--quiet", "../other"]).success();
    lab.skill_in("~/.config/opencode/skills", "brewing", "Makes tea");
    lab.command("skill-toggle", &["off", "brewing", "--host", host.number()]).success();
    lab.write("AGENTS.md", "Rules of the first.");
    lab.write("~/other/CLAUDE.md", "Rules of the other.");
    lab.write("~/other/AGENTS.md", "Rules of the other, at some length.");
    let server = lab.serve();
    let sessions = [server.session(), server.session_in(&lab.path("~/other"))];
    for _ in 0..2 {
        for turn in sessions.each_ref().map(|session| session.start_prompt("hello")) {
            turn.finish().unwrap();
        }
    }

    for chat in lab.provider.chats() {
        assert_eq!(chat.contains("Makes tea"), chat.contains("Rules of the other"));
    }
    eventually("both projects' steps", || {
        steps_by_project(&lab) == [("[HOME]/other".into(), 2), ("[PROJECT]".into(), 2)]
    });
    for (folder, session) in [".", "~/other"].into_iter().zip(&sessions) {
        eventually("its Markdown", || {
            lab.prepare("mdtracker", &["show", "--json"]).dir(folder).run().stdout.contains(&session.id)
        });
    }
}

#[test]
fn both_hosts_at_once_in_one_project_lose_nothing() {
    let mut lab = set_up(Host::Two);
    lab.skill("brewing", "Makes tea");
    lab.command("skill-toggle", &["off", "brewing", "--host", "2"]).success();
    lab.switch_to(Host::One);
    // One after the other, each makes its tables.
    lab.run(&["hello"]).success();
    let two = Host::Two.executable();
    let run_two = || lab.command(&two, &["run", "hello", "--standalone"]).success();
    run_two();

    lab.provider.push((0..10).map(|number| Step::call("glob", json!({ "pattern": format!("nothing-{number}") }))));
    std::thread::scope(|scope| {
        scope.spawn(run_two);
        lab.run(&["hello"]).success();
    });
    let (chats, steps) = (lab.provider.chats(), steps_by_project(&lab));
    assert!(chats.iter().all(|chat| !chat.contains("Makes tea")));
    assert_eq!((steps.len(), steps.iter().map(|(_, steps)| steps).sum()), (4, chats.len() as u64));
}

fn no_credential_reaches_a_tool_or_its_files(host: Host) {
    let mut lab = set_up(host);
    lab.set_env("FROM_THE_ENVIRONMENT", "hunter2-variable");
    let headers = json!({ "X-Team": "hunter2-header", "X-Other": "{env:FROM_THE_ENVIRONMENT}" });
    let local = json!({ "type": "local", "command": [built_binaries().join("lab-mcp"), "--token=hunter2-flag"], "environment": { "NOTES_KEY": "hunter2-environment" } });
    // It hangs up on everyone, so the host's error has its address.
    let rude = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = rude.local_addr().unwrap();
    std::thread::spawn(move || rude.incoming().for_each(drop));
    let remote = json!({ "type": "remote", "url": format!("http://{address}/mcp?key=hunter2-query"), "headers": headers, "oauth": false });
    lab.config(json!({ "provider": { Provider::ID: { "options": { "headers": headers } } }, "mcp": { "notes": local, "far": remote } }));
    let hooks = [
        "prompt",
        "permissions",
        "request",
        "params",
        "compaction",
        "sent",
        "tool.before",
        "tool.after",
        "event",
        "mcp",
    ];
    let hooks = hooks.map(|on| json!({ "on": on, "observe": true, "batch": true }));
    let recorder = tool(&lab, "recorder", json!(hooks), "cat >> ~/calls");
    lab.write(
        "ctxbelt.toml",
        format!("{recorder}[micromanager]\nlogLevel = \"debug\"\n[likecodex]\ndebugSummaries = true\n"),
    );
    lab.provider.push([Step::call("glob", json!({ "pattern": "*" })), Step::error(400, "Not today")]);
    lab.run(&["hello"]);
    lab.run(&["--continue", "again"]).success();

    let commands = "context-preview --measure-mcp --yes; context-preview --json; context-preview session --json; skill-toggle --json; \
        context-preview advise; token-usage show --json; mdtracker show --json; likecodex stats; micromanager show; ctxbelt doctor --json";
    lab.command("sh", &["-c", &format!("({commands}) > ~/reports 2>&1")]);
    assert!(lab.read("~/calls").contains(r#""hook":"sent""#) && lab.read("~/reports").contains("far"));
    let places = [
        "~/calls",
        "~/reports",
        "~/.local/state/ctxbelt",
        "~/.local/share/ctxbelt",
        "~/.cache/opencode/context-preview",
        STORE,
    ];
    for entry in places.into_iter().flat_map(|place| WalkDir::new(lab.path(place))).map(Result::unwrap) {
        let text = if entry.file_type().is_file() { lab.read(entry.path()) } else { String::new() };
        for secret in ["hunter2", Provider::API_KEY] {
            let found =
                text.find(secret).map(|at| &text[text.floor_char_boundary(at.saturating_sub(300))..at + secret.len()]);
            assert_eq!(found, None, "in {}", entry.path().display());
        }
    }
}
