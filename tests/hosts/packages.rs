//! What `cargo xtask dist` packs, installed as a user would.

use ctxbelt_lab::{COMMANDS, Host, Lab, Provider, built_binaries, on_both_hosts};
use serde_json::json;

on_both_hosts!(the_npm_package_is_a_plugin_and_commands);

fn the_npm_package_is_a_plugin_and_commands(host: Host) {
    let lab = Lab::new(host);
    // Compressing the real ones would take a minute.
    for name in COMMANDS {
        lab.script(format!("~/built/{name}"), &format!("#!/bin/sh\nexec {:?} \"$@\"\n", built_binaries().join(name)));
    }
    let with_npm = |script: &str| {
        let path = std::env::var("PATH").unwrap();
        lab.prepare("sh", &["-ec", script])
            .env("PATH", path)
            .env("XTASK", built_binaries().join("xtask"))
            .run()
            .success()
    };
    with_npm(r#""$XTASK" dist --binaries ~/built --out ~/dist; npm install --no-audit --prefix ~/npm ~/dist/*.tgz"#);
    let listed = with_npm("tar -tzf ~/dist/*.tar.gz").stdout;
    for file in [
        "bin/likecodex",
        "man1/token-usage-daily.1",
        "_skill-toggle",
        "mdtracker.fish",
        "completions/ctxbelt",
        "ctxbelt.schema.json",
    ] {
        assert!(listed.contains(file), "{file} in {listed}");
    }
    lab.skill("brewing", "Makes tea");
    lab.skill("review", "Looks over a change");
    let commands = format!(
        "cd ~/project; bin=~/npm/node_modules/.bin; $bin/skill-toggle off brewing --host {0}; $bin/opencode-context-preview --host {0}",
        host.number()
    );
    assert!(with_npm(&commands).stdout.contains("1 skill switched off"));
    assert!(with_npm("~/npm/node_modules/.bin/context-preview --budget 1 >/dev/null || echo $?").stdout.contains('3'));

    let package = lab.path("~/npm/node_modules/ctxbelt");
    lab.config(json!({ "plugin": [[package, { "mode": "strict" }]] }));
    lab.write("~/.config/opencode/tui.json", json!({ "plugin": [package] }).to_string());
    let tui = lab.tui(&[]);
    tui.wait_for("Context preview");
    tui.submit("hello");
    tui.wait_for(Provider::ANSWER);
    tui.wait_for("Token Usage");
    let chat = lab.provider.last_chat();
    assert!(chat.contains("Looks over a change") && !chat.contains("Makes tea"));
    assert!(lab.command("likecodex", &["manifest"]).stdout.contains("strict"));
    let findings = lab.command("ctxbelt", &["doctor"]).success().stdout;
    assert!(findings.contains("npm package") && findings.contains("0 faults, 0 warnings"), "{findings}");
}
