//! Each way of using a skill or a server is recognised in what the real hosts store.

use ctxbelt_lab::{History, Host, Lab, Step, eventually, mcp_server, on_both_hosts};
use serde_json::{Value, json};

use crate::commands::advise::{backdate, unused};

on_both_hosts!(every_route_is_a_use);

fn advice(lab: &Lab) -> Value {
    lab.command("context-preview", &["advise", "--json"]).success().json()
}

fn every_route_is_a_use(host: Host) {
    let mut lab = Lab::new(host);
    for name in ["loaded", "called", "activated", "opened", "attached", "delegated", "idle"] {
        backdate(&lab.skill(name, "Does as it is named"));
    }
    let servers = ["direct", "my.script-ed", "failing", "spare"];
    for name in servers {
        lab.config(json!({ "mcp": { name: mcp_server(&[("boil", "Boils")]) } }));
    }
    if host == Host::Two {
        let direct =
            json!({ "type": "local", "command": mcp_server(&[("boil", "Boils")])["command"], "codemode": false });
        lab.config(json!({ "mcp": { "direct": null } }));
        backdate(&lab.write("opencode.json", json!({ "mcp": { "servers": { "direct": direct } } }).to_string()));
    }
    let server = lab.serve();
    servers.iter().for_each(|name| server.wait_for_mcp(name));

    let load = |name: &str| Step::call("skill", json!({ host.pick("name", "id"): name }));
    let boil = |tool: &str| Step::call(tool, json!({ "text": "water" }));
    let script = |code: &str| Step::call("execute", json!({ "code": code }));
    let task =
        json!({ "description": "look", "prompt": "look around", host.pick("subagent_type", "agent"): "general" });
    lab.provider.push([
        load("loaded"),
        Step::call("read", json!({ host.pick("filePath", "path"): ".opencode/skills/opened/SKILL.md" })),
        boil("direct_boil"),
        host.pick(boil("my_script-ed_boil"), script("return tools['my_script-ed'].boil({ text: 'water' })")),
        host.pick(
            boil("failing_boil"),
            script("await tools['fail' + 'ing'].boil({ text: 'water' }); throw new Error('spilt')"),
        ),
        Step::call(host.pick("task", "subagent"), task),
        load("delegated"),
    ]);
    server.session().prompt("work");
    let results = lab.provider.last_chat().tool_results();
    assert!(results[2..4].iter().all(|result| result.contains("boil got water")), "{results:?}");

    let (second, third) = (server.session(), server.session());
    let url = format!("file://{}", lab.path(".opencode/skills/attached/SKILL.md").display());
    if host == Host::One {
        second.command("called", "now");
        second.command("activated", "");
        let parts = json!([{ "type": "text", "text": "see" }, { "type": "file", "mime": "text/plain", "url": url }]);
        server.post(&format!("/session/{}/message", third.id), json!({ "parts": parts }));
    } else {
        server.post(
            &format!("/api/experimental/session/{}/skill", second.id),
            json!({ "id": "activated", "resume": false }),
        );
        second.prompt("go on");
        let prompt = json!({ "text": "see", "skills": [{ "id": "called" }], "files": [{ "uri": url }] });
        server.post(&format!("/api/session/{}/prompt", third.id), prompt);
    }
    eventually("the third session's step", || advice(&lab)["sessions"] == 3);
    drop(server);

    backdate(&lab.path("~/.config/opencode/opencode.json"));
    let aged = format!("UPDATE {} SET time_created = 1", host.pick("session", "session_v2"));
    History::open(&lab).connection.execute_batch(&aged).unwrap();
    assert_eq!(unused(&advice(&lab)), ["idle", "mcp:spare"]);

    lab.command("context-preview", &["--measure-mcp", "--yes"]).success();
    let measured = advice(&lab);
    let requests = measured["requests"].as_u64().unwrap();
    assert_eq!(requests, lab.provider.chats().len() as u64);
    for row in measured["unused"].as_array().unwrap() {
        assert_eq!(row["tokensSpent"], row["tokens"].as_u64().unwrap() * requests);
    }

    // OpenCode 2's copies tell as much as the originals.
    if host == Host::One {
        lab.switch_to(Host::Two);
        let server = lab.serve();
        let connection = History::open(&lab).connection;
        server.session();
        let copied = "SELECT count(*) FROM session_v2 WHERE id IN (SELECT id FROM session)";
        eventually("the migration", || connection.query_row(copied, [], |row| row.get(0)) == Ok(4));
        drop(server);
        connection.execute_batch("DELETE FROM part; DELETE FROM message").unwrap();
        let advice = lab.command("context-preview", &["advise", "--json", "--host", "1"]).success().json();
        assert_eq!(unused(&advice), ["idle", "mcp:spare"]);
    }
}
