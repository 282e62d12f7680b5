//! MCP switches and costs in the real hosts, judged by what the provider receives.

use ctxbelt_core::tokens::Encoding;
use ctxbelt_lab::{Host, Kind, Lab, Request, Step, eventually, mcp_server, on_both_hosts};
use serde_json::{Value, json};

use super::set_up;

on_both_hosts!(off_refused_and_on_again, the_saving_is_what_the_request_loses);

const KITCHEN: [&str; 2] = ["Boils a liquid", "Mind the stove"];

fn server(tools: &[(&str, &str)], instructions: &str) -> Value {
    let mut server = mcp_server(tools);
    server["environment"] = json!({ "LAB_MCP_INSTRUCTIONS": instructions });
    server
}

fn call(host: Host, server: &str, tool: &str) -> Step {
    match host {
        Host::One => Step::call(&format!("{server}_{tool}"), json!({ "text": "it" })),
        Host::Two => {
            Step::call("execute", json!({ "code": format!("return await tools.{server}.{tool}({{text: 'it'}})") }))
        }
    }
}

fn opening(request: &Request) -> String {
    format!("{}{}", request.body["tools"], request.system_text())
}

fn toggle(lab: &Lab, words: &[&str]) -> Value {
    lab.command("skill-toggle", &[words, &["--json"]].concat()).success().json()
}

fn off_refused_and_on_again(host: Host) {
    let lab = set_up(host);
    lab.config(json!({ "mcp": {
        "kitchen": server(&[("boil", KITCHEN[0])], KITCHEN[1]),
        "garden": server(&[("dig", "Digs a hole"), ("mow", "Mows the lawn")], "Shut the gate"),
    } }));
    let (host_server, provider) = (lab.serve(), &lab.provider);
    ["kitchen", "garden"].iter().for_each(|name| host_server.wait_for_mcp(name));
    let running = host_server.session();
    running.prompt("first");
    let began_with = provider.last_chat();
    assert!(KITCHEN.iter().all(|text| began_with.contains(text)) && began_with.contains("Digs a hole"));

    toggle(&lab, &["off", "mcp:kitchen", "mcp:garden/dig"]);

    // The running session keeps its prompt and gets no notice, but cannot call them any more.
    provider.push([call(host, "kitchen", "boil"), call(host, "garden", "dig"), call(host, "garden", "mow")]);
    running.prompt("second");
    assert_eq!(opening(&provider.last_chat()), opening(&began_with));
    assert_eq!(provider.last_chat().texts("user").len(), began_with.texts("user").len() + 1);
    let results = provider.last_chat().tool_results();
    assert!(results[0].contains("has switched the MCP server") && !results[0].contains("boil got"), "{results:?}");
    assert!(results[1].contains("has switched the tool") && !results[1].contains("dig got"), "{results:?}");
    assert!(results[2].contains("mow got it"), "{results:?}");

    // A new one never hears of them, nor do its subagent and its search. Rules that it already had stay.
    let (fresh, earlier) = (host_server.session(), provider.requests().len());
    let (path, rules) = host.pick(
        ("/session", json!({ "permission": [{ "permission": "webfetch", "pattern": "*", "action": "deny" }] })),
        ("/api/session", json!({ "permissions": [{ "action": "webfetch", "resource": "*", "effect": "deny" }] })),
    );
    host_server.request("PATCH", &format!("{path}/{}", fresh.id), Some(rules)).unwrap();
    let task = json!({ "description": "look", "prompt": "look", host.pick("subagent_type", "agent"): "general" });
    if host == Host::Two {
        provider.push([Step::call("execute", json!({ "code": "return await search({query: 'boil dig mow'})" }))]);
    }
    provider.push([Step::call(host.pick("task", "subagent"), task)]);
    fresh.prompt("third");
    let requests = provider.requests().split_off(earlier);
    assert!(requests.iter().any(|request| request.kind == Kind::Chat && request.session.as_ref() != Some(&fresh.id)));
    for request in requests.iter().filter(|request| request.kind == Kind::Chat) {
        assert!(!KITCHEN.iter().any(|text| request.contains(text)) && !request.contains("Digs a hole"));
        assert!(request.contains("Mows the lawn") && request.contains("Shut the gate"));
        assert!(!request.tool_names().contains(&"webfetch"));
    }
    let without = provider.last_chat();
    assert!(host == Host::One || without.tool_results()[0].contains("Mows the lawn"), "{:?}", without.tool_results());

    if host == Host::One {
        // A client's own choice of tools replaces the session's rules.
        let prompt = json!({ "parts": [{ "type": "text", "text": "more" }], "tools": { "webfetch": false } });
        host_server.post(&format!("/session/{}/message", fresh.id), prompt);
        assert_eq!(opening(&provider.last_chat()), opening(&without));
    }

    toggle(&lab, &["on", "mcp:all"]);
    fresh.prompt("fourth");
    assert_eq!(opening(&provider.last_chat()), opening(&without));
    provider.push([call(host, "kitchen", "boil")]);
    host_server.session().prompt("fifth");
    assert!(KITCHEN.iter().all(|text| provider.last_chat().contains(text)));
    assert!(provider.last_chat().tool_results()[0].contains("boil got it"));
}

fn the_saving_is_what_the_request_loses(host: Host) {
    let lab = set_up(host);
    let names: Vec<_> = (0..40).map(|number| format!("find_{number}")).collect();
    let tools: Vec<_> =
        names.iter().map(|name| (&**name, "Finds the records that match.\nIt pages through them.")).collect();
    let schema = json!({ "type": "object", "required": ["text"], "properties": {
        "text": { "type": "string", "description": "What to look for, in the words of the record" },
        "limit": { "type": "integer", "description": "How many to give", "minimum": 1, "default": 20 },
        "order": { "type": "string", "enum": ["newest", "oldest"] },
        "labels": { "type": "array", "items": { "type": "object", "properties": { "name": { "type": "string" } } } },
    } });
    let archive = |count: usize| {
        let mut archive = server(&tools[..count], "Search before you ask.\nQuote what you find.");
        archive["environment"]["LAB_MCP_SCHEMA"] = schema.to_string().into();
        archive
    };
    let mut direct = archive(10);
    direct["codemode"] = false.into();
    // The first one's name begins those of the second's tools.
    lab.config(json!({ "mcp": { "archive": archive(40), "archive_new": archive(3), "direct": direct } }));
    lab.command("context-preview", &["--measure-mcp"]).success();
    let host_server = lab.serve();
    ["archive", "archive_new", "direct"].iter().for_each(|name| host_server.wait_for_mcp(name));
    let size = || {
        host_server.session().prompt("hello");
        Encoding::Cl100k.count(&opening(&lab.provider.last_chat())) as f64
    };

    let mut before = size();
    for name in ["mcp:direct/find_1", "mcp:direct", "mcp:archive", "mcp:archive_new"] {
        let promised = toggle(&lab, &["off", name])["savedTokens"].as_f64().unwrap();
        let after = size();
        println!("{host:?} {name}: promised {promised}, saved {}", before - after);
        assert!((promised / (before - after) - 1.0).abs() <= 0.05, "{name}: {promised}, {}", before - after);
        before = after;
    }

    // The breakdown of a session agrees, though on OpenCode 1 it adds measured tools that no hook shows.
    toggle(&lab, &["on", "mcp:archive_new"]);
    let session = host_server.session();
    session.prompt("hello");
    eventually("the breakdown to count one server", || {
        let printed = lab.command("context-preview", &["session", &session.id, "--json"]).stdout;
        let breakdown: Value = serde_json::from_str(&printed).unwrap_or_default();
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let items = list(&breakdown["categories"]).into_iter().flat_map(|category| list(&category["items"]));
        let names = items.filter(|item| item["tokens"] != 0).filter_map(|item| item["name"].as_str().map(String::from));
        names.filter(|name| name.starts_with("archive") || name == "direct").eq(["archive_new"])
    });
}
