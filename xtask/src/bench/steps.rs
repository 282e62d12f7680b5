//! What the plugin adds to a step in the real hosts. The provider answers at once, so the time is the host's and ours.

use std::time::Instant;

use ctxbelt_lab::{Host, Lab, Step};
use serde_json::json;

use super::hosts::{lab, medians};
use super::inputs;

const ROUNDS: usize = 5;
const STEPS: usize = 150;
const MIXED_TURN: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    /// One prompt, and a new file in each step.
    Reads,
    /// Ten prompts, with edits, files that are read again, searches and long output.
    Mixed,
    /// Reads, by a model that thinks before each and binds its thinking.
    Claude,
}

pub fn run() {
    for work in [Work::Reads, Work::Mixed, Work::Claude] {
        for host in Host::ALL {
            let round = |_| [false, true].map(|with_tools| step_ms(&lab(host, with_tools), host, work));
            let [stock, ours] = medians(&Vec::from_iter((0..ROUNDS).map(round)));
            let (number, ratio) = (host.number(), ours / stock);
            println!(
                "OpenCode {number}, {work:?}: a step takes {ours:.1} ms, and {stock:.1} ms alone: {ratio:.2} times"
            );
        }
    }
}

fn step_ms(lab: &Lab, host: Host, work: Work) -> f64 {
    if work == Work::Claude {
        lab.use_model("claude-opus-5-1");
    }
    let steps = Vec::from_iter((0..STEPS).map(|number| step(lab, host, work, number)));
    let turns = steps.chunks(if work == Work::Mixed { MIXED_TURN } else { STEPS });
    let requests = STEPS + turns.len();
    let server = lab.serve();
    server.session().prompt("warm up");
    let session = server.session();
    let started = Instant::now();
    for turn in turns {
        lab.provider.push(turn.to_vec());
        session.prompt("go on");
    }
    let elapsed = started.elapsed();
    assert_eq!(lab.provider.chats().len(), 1 + requests);
    elapsed.as_secs_f64() * 1000.0 / requests as f64
}

fn step(lab: &Lab, host: Host, work: Work, number: usize) -> Step {
    lab.write(format!("src/{number}.txt"), format!("first line\n{}", inputs::text(number, 36)));
    let (key, file) = (host.pick("filePath", "path"), |back: usize| lab.path(format!("src/{}.txt", number - back)));
    match if work == Work::Mixed { number % MIXED_TURN } else { 0 } {
        3 | 9 => Step::call("edit", json!({key: file(1), "oldString": "first line", "newString": "changed"})),
        4 | 10 => Step::call("read", json!({key: file(2)})),
        6 => Step::call("grep", json!({"pattern": "changed"})),
        12 => Step::call(host.pick("bash", "shell"), json!({"command": "seq 2000", "description": "Count"})),
        _ if work == Work::Claude => Step::call("read", json!({key: file(0)})).reasoning(inputs::text(number, 3)),
        _ => Step::call("read", json!({key: file(0)})),
    }
}
