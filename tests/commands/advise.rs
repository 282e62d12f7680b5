//! `context-preview advise` and `skill-toggle off --unused`, on small databases.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use ctxbelt_lab::Host::{One, Two};
use ctxbelt_lab::{History, Host, Sandbox};
use serde_json::{Value, json};

fn days_ago(days: i64) -> i64 {
    jiff::Timestamp::now().as_millisecond() - days * 86_400_000
}

pub fn backdate(path: &Path) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(90 * 86_400)).unwrap();
}

pub fn unused(advice: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        advice["unused"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

fn advise(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox.command("context-preview", &[&["advise", "--json"], options].concat()).success().json()
}

/// Old skills, and three sessions of one request each in the period.
fn project(host: Host, skills: &[&str]) -> (Sandbox, History) {
    let sandbox = Sandbox::default();
    skills.iter().for_each(|name| backdate(&sandbox.skill(name, "Does as it is named")));
    let history = History::create(&sandbox, &[One, Two]);
    for id in ["a", "b", "c"] {
        history.session(host, id, None, sandbox.project().to_str().unwrap(), days_ago(50));
        history.step(host, id, &format!("step_{id}"), days_ago(2), "acme/big", 1000);
    }
    (sandbox, history)
}

fn call(history: &History, session: &str, at: i64, tool: &str, state: Value) {
    let content = json!({ "content": [{ "type": "tool", "name": tool, "state": state }] });
    history.message(Two, session, &format!("{session}{tool}{state}"), at, "assistant", &content);
}

#[test]
fn only_use_in_this_project_and_period_counts() {
    let (sandbox, history) = project(Two, &["recent", "stale", "elsewhere", "catted", "parted", "listed"]);
    sandbox.skill("fresh", "Installed today");
    backdate(&sandbox.write(".opencode/skills/folder/SKILL.md", "---\nname: titled\ndescription: Two names\n---\n"));
    history.session(Two, "other", None, &format!("{}-2", sandbox.project().display()), days_ago(50));
    for (session, age, id) in [("a", 29, "recent"), ("a", 31, "stale"), ("other", 1, "elsewhere"), ("b", 1, "folder")] {
        call(&history, session, days_ago(age), "skill", json!({ "input": { "id": id } }));
    }
    call(
        &history,
        "a",
        days_ago(1),
        "shell",
        json!({ "input": { "command": "cat .opencode/skills/catted/SKILL.md|wc" } }),
    );
    call(&history, "a", days_ago(1), "glob", json!({ "input": "{\"pat", "content": [{ "text": "listed/SKILL.md" }] }));
    let part = json!({ "type": "tool", "name": "skill", "state": { "input": { "id": "parted" } } });
    let parts = format!("CREATE TABLE session_part AS SELECT 'step_a' message_id, 'tool' type, '{part}' data");
    history.connection.execute_batch(&parts).unwrap();

    for host in ["1", "2"] {
        let advice = advise(&sandbox, &["--host", host]);
        assert_eq!(unused(&advice), ["elsewhere", "listed", "stale"]);
        assert_eq!(advice["tooNew"], json!(["fresh"]));
    }
    assert_eq!(unused(&advise(&sandbox, &["--days", "40"])), ["elsewhere", "listed"]);
}

#[test]
fn each_request_is_priced_by_its_model_and_its_cache() {
    let (sandbox, history) = project(One, &["idle"]);
    assert_eq!(advise(&sandbox, &[])["unused"][0]["cost"], Value::Null);
    assert!(sandbox.command("context-preview", &["advise"]).success().stdout.contains("unknown  idle"));

    let cost = json!({ "input": 10, "output": 50, "cache_read": 1, "cache_write": 100 });
    sandbox.write(
        "opencode.json",
        json!({ "provider": { "acme": { "models": { "big": { "cost": cost } } } } }).to_string(),
    );
    let at = days_ago(3);
    history.session(One, "fork", None, sandbox.project().to_str().unwrap(), days_ago(1));
    for (session, id, read, write) in [("a", "hit", 900, 50), ("a", "write", 0, 900), ("fork", "copy", 900, 50)] {
        let tokens = json!({ "input": 5, "output": 5, "cache": { "read": read, "write": write } });
        let step = json!({ "role": "assistant", "providerID": "acme", "modelID": "big", "tokens": tokens });
        history.message(One, session, id, at, "assistant", &step);
    }
    history.step(One, "a", "unpriced", at, "acme/other", 1000);
    history.step(One, "a", "before", days_ago(40), "acme/big", 1000);

    let idle = advise(&sandbox, &[])["unused"][0].take();
    let tokens = idle["tokens"].as_f64().unwrap();
    assert_eq!((idle["tokensSpent"].as_f64(), idle["unpricedRequests"].as_u64()), (Some(6.0 * tokens), Some(1)));
    assert!((idle["cost"].as_f64().unwrap() - tokens * (3.0 * 10.0 + 1.0 + 100.0) / 1e6).abs() < 1e-9, "{idle}");
}

#[test]
fn little_history_switches_nothing_off_and_still_finds_large_files() {
    let sandbox = Sandbox::default();
    backdate(&sandbox.skill("idle", "Never used"));
    sandbox.write("AGENTS.md", "word ".repeat(4100));
    let lack = || advise(&sandbox, &[])["tooLittleHistory"].as_str().unwrap().to_owned();
    assert!(lack().contains("no sessions"));
    let history = History::create(&sandbox, &[One]);
    for (id, age, expected) in [("young", 2, "go back 2 days"), ("old", 20, "3 sessions")] {
        history.session(One, id, None, sandbox.project().to_str().unwrap(), days_ago(age));
        history.step(One, id, id, days_ago(1), "acme/big", 1000);
        assert!(lack().contains(expected), "{}", lack());
    }
    assert_eq!(advise(&sandbox, &[])["oversizedInstructions"][0]["path"], json!(sandbox.path("AGENTS.md")));
    assert_eq!(sandbox.command("skill-toggle", &["off", "--unused", "--json"]).success().json()["changed"], json!([]));
}

#[test]
fn a_server_stays_old_when_its_config_is_edited() {
    let (sandbox, history) = project(Two, &[]);
    let config = |names: &[&str]| {
        let server = |name: &&str| (name.to_string(), json!({ "type": "local", "command": ["true"] }));
        sandbox.write("opencode.json", json!({ "mcp": Value::Object(names.iter().map(server).collect()) }).to_string())
    };
    backdate(&config(&["git", "git-hub", "aborted"]));
    call(&history, "a", days_ago(1), "git-hub_search", json!({}));
    call(
        &history,
        "a",
        days_ago(1),
        "execute",
        json!({ "status": "error", "input": { "code": "tools.aborted.go()" } }),
    );
    assert_eq!(unused(&advise(&sandbox, &[])), ["mcp:git"]);
    assert!(sandbox.command("context-preview", &["advise"]).success().stdout.contains("not measured"));

    config(&["git", "added"]);
    let advice = advise(&sandbox, &[]);
    assert_eq!((unused(&advice), &advice["tooNew"]), (vec!["mcp:git"], &json!(["mcp:added"])));
    sandbox.command("skill-toggle", &["off", "--unused"]).success();
    assert!(unused(&advise(&sandbox, &[])).is_empty());
}

#[test]
fn each_command_switches_off_its_own_skill_only() {
    let (sandbox, _history) = project(One, &["all", "-dash", "it's $(odd)", "plain"]);
    for left in (0..4).rev() {
        let advice = advise(&sandbox, &["--host", "1"]);
        sandbox.command("sh", &["-c", advice["unused"][0]["command"].as_str().unwrap()]).success();
        assert_eq!(unused(&advise(&sandbox, &["--host", "1"])).len(), left, "{advice:#}");
    }
}

#[test]
fn a_terminal_is_asked_first() {
    let (sandbox, _history) = project(One, &["idle"]);
    for (answer, left) in [("n\r", 1), ("y\r", 0)] {
        let terminal = sandbox.prepare("skill-toggle", &["off", "--unused"]).in_terminal(120, 30);
        assert!(terminal.wait_for("[y/N]").contains("idle"));
        terminal.type_text(answer);
        terminal.wait_for_exit();
        assert_eq!(unused(&advise(&sandbox, &[])).len(), left);
    }
    sandbox.command("skill-toggle", &["on", "--unused"]).failure();
}

#[test]
fn the_slash_command_applies_the_list_and_shows_it() {
    let (sandbox, _history) = project(Two, &["idle"]);
    let call =
        json!({ "hook": "slash", "host": 2, "payload": { "command": "skill-toggle", "arguments": "off --unused" } });
    let reply = sandbox.prepare("context-preview", &["hook"]).stdin(call.to_string()).run().success().stdout;
    assert!(reply.contains("Unused in this project") && reply.contains("Now off: idle"), "{reply}");
    assert!(unused(&advise(&sandbox, &["--host", "2"])).is_empty());
}
