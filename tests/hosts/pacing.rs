//! The calls that the shim spares a step: batches, thinning, leases and what is left out.

use ctxbelt_lab::{Host, Lab, Step, on_both_hosts};
use serde_json::{Value, json};

use super::protocol::tool;
use super::set_up;

on_both_hosts!(observers_miss_nothing_and_a_lease_ends_on_its_terms, a_second_clone_finds_its_own_sessions);

/// The calls that a tool which ran `cat >> NAME.calls` has had.
fn calls(lab: &Lab, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(lab.path(format!("{name}.calls"))).unwrap();
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

fn observers_miss_nothing_and_a_lease_ends_on_its_terms(host: Host) {
    let lab = set_up(host);
    let recorder = |name: &str, hook: Value, reply: &str| {
        tool(&lab, name, json!([hook]), &format!("cat >> {name}.calls; printf %s '{reply}'"))
    };
    let first_text = host.pick("/messages/0/parts/0/text", "/messages/0/content/0/text");
    let leased = json!({
        "patches": [{ "op": "append", "path": first_text, "value": " LEASED" }],
        "lease": { "list": "messages", "atMost": { r#""role":"assistant""#: 3 }, "distinct": ["pattern"] },
    });
    let steps = json!({ "on": "request", "fields": ["messages"], "omit": ["/messages/*/info", "/messages/*/id"], "when": [{ "/kind": "chat" }] });
    let mut whole_steps = steps.clone();
    whole_steps["omit"] = json!(["/messages/*/info/summary"]);
    let tools = [
        recorder("batcher", json!({ "on": "tool.before", "observe": true, "batch": true }), "{}"),
        recorder("thinner", json!({ "on": "sent", "observe": true, "thin": [], "fields": ["messages"] }), "{}"),
        recorder("omitter", steps, "{}"),
        recorder("tenant", whole_steps, &leased.to_string()),
    ];
    lab.write("ctxbelt.toml", tools.concat());
    let patterns = ["p1", "p2", "p3", "p4", "p5", "p1", "p7"];
    lab.provider.push(patterns.map(|pattern| Step::call("glob", json!({ "pattern": pattern }))));

    lab.run(&["hello"]).success();

    let batched = calls(&lab, "batcher");
    assert_eq!(Vec::from_iter(batched.iter().map(|call| &call["payload"]["input"]["pattern"])), patterns);
    assert!(batched.iter().all(|call| call["at"].is_i64()));
    assert!(calls(&lab, "thinner").last().unwrap().to_string().contains("p7"));
    let omitted = calls(&lab, "omitter");
    assert_eq!(omitted.len(), 8);
    assert!(omitted.iter().all(|call| call["payload"]["messages"][0].get(host.pick("info", "id")).is_none()));

    assert!(lab.provider.chats().iter().all(|chat| chat.last_user_text().matches("LEASED").count() == 1));
    let steps_in = |call: &Value| call.to_string().matches(r#""role":"assistant""#).count();
    let called_after = Vec::from_iter(calls(&lab, "tenant").iter().map(steps_in));
    // On OpenCode 2 the first step changes `frozen`.
    assert_eq!(called_after, host.pick(vec![0, 4, 6], vec![0, 1, 5, 6]));
}

/// OpenCode gives both one project, whose root is the first's.
fn a_second_clone_finds_its_own_sessions(host: Host) {
    let lab = set_up(host);
    lab.command("git", &["clone", "--quiet", ".", "../second"]).success();
    lab.run(&["in the first"]).success();
    lab.opencode(&["run", "in the second"]).dir("../second").run().success();

    for (folder, prompt) in [(".", "in the first"), ("../second", "in the second")] {
        assert!(lab.prepare("micromanager", &["show"]).dir(folder).run().success().stdout.contains(prompt));
    }
    let history = ctxbelt_lab::History::open(&lab);
    let listed =
        host.pick("SELECT group_concat(sandboxes) FROM project", "SELECT group_concat(directory) FROM worktree");
    let listed: String = history.connection.query_row(listed, [], |row| row.get(0)).unwrap();
    assert!(listed.contains("second"), "the index is of use only while OpenCode lists every checkout: {listed}");
}
