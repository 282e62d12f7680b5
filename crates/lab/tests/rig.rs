//! The parts of the rig that need no OpenCode.

use std::io::Read;
use std::process::Stdio;

use ctxbelt_lab::{Key, Sandbox, mcp_server};
use serde_json::{Value, json};

#[test]
fn a_command_sees_only_the_sandbox() {
    let sandbox = Sandbox::default();
    let script = sandbox.script("~/report", "#!/bin/sh\necho $HOME $PWD $EXTRA ${CARGO-unset}; cat >&2; exit 3\n");
    let outcome = sandbox.prepare(script, &[]).dir("sub").env("EXTRA", "extra").stdin("input\n").run();
    assert_eq!(outcome.to_string(), "exit code 3\n--- stdout\n[HOME] [PROJECT]/sub extra unset\n--- stderr\ninput\n");
}

#[test]
fn processes_and_files_end_with_the_sandbox() {
    let sandbox = Sandbox::default();
    let root = sandbox.root().to_owned();
    let mut command = sandbox.prepare("sh", &["-c", "(sleep 60; echo survived) &"]).into_command();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    child.wait().unwrap();
    drop(sandbox);

    let mut output = String::new();
    child.stdout.unwrap().read_to_string(&mut output).unwrap();
    assert_eq!(output, "");
    assert!(!root.exists());
}

#[test]
fn a_terminal_program_is_read_and_answered() {
    let sandbox = Sandbox::default();
    let script = "test -t 0 && printf 'Name? ' && read name && echo \"Hello $name\" && exit 4";
    let tui = sandbox.prepare("sh", &["-c", script]).in_terminal(40, 5);
    tui.wait_for("Name?");
    tui.type_text("x");
    tui.press(Key::Backspace);
    tui.submit("lab");
    assert_eq!(tui.wait_for_exit(), 4);
    assert_eq!(tui.screen(), "Name? lab\nHello lab");
}

#[test]
fn a_click_lands_on_its_text_after_wide_characters() {
    let sandbox = Sandbox::default();
    let tui = sandbox.prepare("sh", &["-c", r"printf '\033[?1000h\n日本 target\n'; read _"]).in_terminal(40, 5);
    tui.click("target");
    // The terminal echoes what the program was sent.
    assert!(tui.wait_for("m").contains("[<0;6;2M"));
}

#[test]
#[should_panic(expected = "the program ended while the test waited for \"never\"")]
fn waiting_on_a_program_that_ended_fails_at_once() {
    Sandbox::default().prepare("true", &[]).in_terminal(40, 5).wait_for("never");
}

#[test]
fn the_mcp_server_lists_its_tools_and_ignores_notifications() {
    let entry = mcp_server(&[("shout", "Says it louder")]);
    let command: Vec<&str> = entry["command"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let input = format!(
        "{}\n{}\n",
        json!({ "method": "notifications/initialized" }),
        json!({ "id": 7, "method": "tools/list" })
    );
    let reply = Sandbox::default().prepare(command[0], &command[1..]).stdin(input).run().success().json();
    assert_eq!(reply["id"], 7);
    assert_eq!(reply["result"]["tools"][0]["description"], "Says it louder");
}
