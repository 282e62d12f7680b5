//! What the plugin adds inside the real hosts.

use std::time::Instant;

use ctxbelt_lab::{Host, Lab, Step};
use serde_json::json;

use super::timing::median;
use super::{inputs, sandbox};

const STEPS: usize = 150;
const STARTS: usize = 5;

/// The provider answers at once, so this is the host's own time and ours.
pub fn steps() {
    for host in Host::ALL {
        let [stock, ours] = [false, true].map(|with_tools| step_ms(host, with_tools));
        println!(
            "OpenCode {}: a step takes {ours:.1} ms, and {stock:.1} ms alone: {:.2} times",
            host.number(),
            ours / stock
        );
    }
}

pub fn start() {
    for host in Host::ALL {
        let labs = [with_an_empty_plugin(host), lab(host, true)];
        let start_ms = |lab: &Lab| {
            let started = Instant::now();
            let _tui = lab.tui(&[]);
            started.elapsed().as_secs_f64() * 1000.0
        };
        // In turns, and without the first, which makes the database.
        let rounds: Vec<_> = (0..=STARTS).map(|_| labs.each_ref().map(start_ms)).collect();
        let [empty, ours] = [0, 1].map(|side| median(rounds[1..].iter().map(|round| round[side]).collect()));
        println!(
            "OpenCode {}: the prompt shows in {ours:.0} ms, and {empty:.0} ms with an empty plugin: {:.2} times",
            host.number(),
            ours / empty
        );
    }
}

fn step_ms(host: Host, with_tools: bool) -> f64 {
    let lab = lab(host, with_tools);
    let reads: Vec<_> = (0..STEPS)
        .map(|number| lab.write(format!("src/{number}.txt"), inputs::text(number, 37)))
        .map(|path| Step::call("read", json!({host.pick("filePath", "path"): path})))
        .collect();
    let server = lab.serve();
    server.session().prompt("warm up");
    let session = server.session();
    lab.provider.push(reads);
    let started = Instant::now();
    session.prompt("read them all");
    started.elapsed().as_secs_f64() * 1000.0 / (STEPS + 1) as f64
}

fn lab(host: Host, with_tools: bool) -> Lab {
    let mut lab = Lab::in_sandbox(host, sandbox());
    // The lab turns it off for short tests; users have it on.
    lab.set_env("BUN_JSC_useFTLJIT", "1");
    if with_tools {
        lab.command("ctxbelt", &["setup", "--yes"]).success();
    }
    lab
}

fn with_an_empty_plugin(host: Host) -> Lab {
    let lab = lab(host, true);
    for half in ["server", "tui"] {
        let module = format!("export default {{ id: 'ctxbelt', {half}: async () => ({{}}), setup() {{}} }};");
        lab.write(format!("~/.local/share/ctxbelt/plugin/{half}.js"), module);
    }
    lab
}
