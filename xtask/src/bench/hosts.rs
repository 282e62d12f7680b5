//! What the plugin adds to the real hosts' start, and what it does while they are idle.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use ctxbelt_lab::{Host, Lab, Step};

use super::sandbox;
use super::timing::median;

const PLUGIN: &str = "~/.local/share/ctxbelt/plugin";
/// A start varies by more than the plugin adds to it.
const STARTS: usize = 21;
const IDLE: Duration = Duration::from_secs(5);
/// Put at the top of each of the shim's files, where it stands in for the globals.
const TIMER_SPIES: &str = r#"import { appendFileSync as spyOn } from "node:fs";
const spy = (what) => spyOn(`${process.env.HOME}/activity`, `${what}\n`);
const [setTimeout, setInterval] = [globalThis.setTimeout, globalThis.setInterval].map(
  (set) => (work, ms) => set(() => (spy("timer"), work()), ms));
"#;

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
        let [empty, ours] = medians(&rounds[1..]);
        println!(
            "OpenCode {}: the prompt shows in {ours:.0} ms, and {empty:.0} ms with an empty plugin: {:.2} times",
            host.number(),
            ours / empty
        );
    }
}

/// What the shim does after a turn, while nobody types.
pub fn idle() -> Result<()> {
    for host in Host::ALL {
        let lab = lab(host, true);
        for file in glob::glob(&format!("{}/**/*.js", lab.path(PLUGIN).display()))? {
            let file = file?;
            let code = fs::read_to_string(&file)?.replace("= spawn(", "= (spy('process'), spawn)(");
            fs::write(file, format!("{TIMER_SPIES}{code}"))?;
        }
        let activity = || fs::read_to_string(lab.path("~/activity"));
        lab.write("ctxbelt.toml", "[context-preview]\nblockFirstPrompt = false");
        lab.provider.push([Step::text("The end.")]);
        let tui = lab.tui(&[]);
        tui.wait_for("Context preview");
        tui.submit("hello");
        tui.wait_for("The end.");
        std::thread::sleep(IDLE / 2);
        let before = activity()?;
        std::thread::sleep(IDLE);
        let after = activity()?;
        let [processes, timers] = ["process", "timer"].map(|what| after[before.len()..].matches(what).count());
        let until_then = before.matches("process").count();
        println!(
            "OpenCode {}: {processes} processes and {timers} timers in {IDLE:?} idle, after {until_then} processes",
            host.number()
        );
    }
    Ok(())
}

/// Of each side, whose runs took turns.
pub fn medians(rounds: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|side| median(rounds.iter().map(|round| round[side]).collect()))
}

pub fn lab(host: Host, with_tools: bool) -> Lab {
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
        lab.write(format!("{PLUGIN}/{half}.js"), module);
    }
    lab
}
