//! The rig against OpenCode without ctxbelt. A failure here is the rig's or the host's, never a tool's.

use ctxbelt_lab::{Host, Key, Kind, Lab, Provider, Step, Usage, eventually, mcp_server, on_both_hosts};
use serde_json::{Value, json};

on_both_hosts!(headless, served, in_the_tui);

fn headless(host: Host) {
    let lab = Lab::new(host);
    lab.skill("brewing", "Use when: tea is \"wanted\"");
    lab.write("notes.txt", "oolong at 85 degrees\n");
    lab.provider.push([
        Step::call("skill", json!({ host.pick("name", "id"): "brewing" }))
            .and_call("grep", json!({ "pattern": "oolong" }))
            .reasoning("Two things to look up."),
        Step::text("The tea is ready."),
    ]);

    assert!(lab.run(&["brew"]).success().stdout.contains("The tea is ready."));

    let [first, second] = &lab.provider.chats()[..] else { panic!("expected two steps") };
    assert_eq!(first.last_user_text(), "brew");
    assert!(first.system_text().contains("Use when: tea is \"wanted\""));
    assert!(first.tool_names().contains(&host.pick("bash", "shell")));
    assert!(second.contains("Two things to look up."));
    let results = second.tool_results();
    assert!(results[0].contains("Instructions of brewing."), "{results:?}");
    assert!(results[1].contains("oolong at 85 degrees"), "{results:?}");
}

fn served(host: Host) {
    let lab = Lab::new(host);
    let mut kitchen = mcp_server(&[("boil", "Boils a liquid")]);
    if host == Host::Two {
        kitchen["codemode"] = false.into();
    }
    lab.config(json!({ "mcp": { "kitchen": kitchen }, "command": { "pour": { "template": "Pour $ARGUMENTS now" } } }));
    let (server, provider) = (lab.serve(), &lab.provider);
    server.wait_for_mcp("kitchen");
    let session = server.session();

    // An MCP call, billed as scripted.
    let usage = Usage { input: 400, output: 30, reasoning: 20, cache_read: 600 };
    provider.push([Step::call("kitchen_boil", json!({ "text": "water" })).usage(usage)]);
    session.prompt("Make tea");
    let first = provider.wait_for(1);
    assert!(first.contains("Boils a liquid"));
    assert_eq!(first.session.as_ref(), Some(&session.id));
    assert_eq!(first.billed, Some(usage));
    assert_eq!(provider.last_chat().tool_results(), ["boil got water"]);
    eventually("the title request", || provider.requests_of(Kind::Title).len() == 1);

    session.command("pour", "two cups");
    assert_eq!(provider.last_chat().last_user_text(), "Pour two cups now");
    assert!(session.try_command("no-such-command", "").is_err());

    // Of two held answers, one is aborted and the other released.
    provider.push([Step::text("Steeping").held(), Step::text("Cooling").held()]);
    let turn = session.start_prompt("Steep it");
    provider.wait_for(4);
    session.abort();
    turn.finish().unwrap();
    let turn = session.start_prompt("Cool it");
    let held = provider.wait_for(5);
    assert_eq!(held.billed, None);
    provider.release(&held);
    turn.finish().unwrap();
    assert_eq!(provider.chats()[3].billed, None);

    provider.push([Step::error(400, "The kettle is broken")]);
    session.prompt("Again");
    let messages = session.messages();
    assert!(messages.iter().any(|message| message.to_string().contains("The kettle is broken")));
    let billed: Usage = provider.chats().iter().filter_map(|request| request.billed).sum();
    assert_eq!(messages.iter().map(recorded_usage).sum::<Usage>(), billed);

    let fork = session.fork();
    fork.prompt("And biscuits");
    assert_eq!(provider.last_chat().session, Some(fork.id));
    assert!(provider.last_chat().contains("Make tea"));

    // A later compaction is worded differently from the first.
    for count in 1..=2 {
        session.compact();
        assert_eq!(provider.requests_of(Kind::Compaction).len(), count);
        session.prompt("Go on");
        assert!(provider.last_chat().contains(Provider::SUMMARY));
    }
}

fn in_the_tui(host: Host) {
    let lab = Lab::new(host);
    lab.config(json!({ "mcp": { "kitchen": mcp_server(&[("boil", "Boils a liquid")]) } }));
    lab.provider.push([Step::text("The tea is ready.").reasoning("Leaves first.\n\nThen hot water.")]);
    let tui = lab.tui(&[]);

    tui.submit("Make tea");
    tui.wait_for("The tea is ready.");
    assert!(lab.provider.last_chat().contains("Make tea"));
    // The sidebar.
    tui.wait_for("kitchen");

    assert!(!tui.screen().contains("Then hot water."));
    tui.click("Thought");
    tui.wait_for("Then hot water.");

    tui.press(Key::Ctrl('p'));
    tui.wait_for("Commands");
    tui.press(Key::Escape);
    tui.wait_until_gone("Commands");

    tui.submit("/exit");
    assert_eq!(tui.wait_for_exit(), 0);
}

fn recorded_usage(message: &Value) -> Usage {
    let tokens = &message.get("info").unwrap_or(message)["tokens"];
    let count = |pointer| tokens.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    Usage {
        input: count("/input"),
        output: count("/output"),
        reasoning: count("/reasoning"),
        cache_read: count("/cache/read"),
    }
}
