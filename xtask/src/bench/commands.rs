//! The commands that people type.

use anyhow::Result;
use ctxbelt_lab::{Host, Lab};

use super::peers::Peers;
use super::timing::time;
use super::{inputs, sandbox};

/// All but the last two are about one session or project, and should not grow with the rest.
const FROM_HISTORY: [&str; 7] = [
    "token-usage show",
    "context-preview advise --host 1",
    "likecodex stats",
    "likecodex replay",
    "micromanager show",
    "token-usage sessions",
    "token-usage models",
];

pub fn run(sizes: &[usize], peers: &Peers) -> Result<()> {
    counting(peers)?;
    for &size in sizes {
        skills(25 * size)?;
        history(20_000 * size, peers)?;
        texts(size)?;
    }
    Ok(())
}

fn counting(peers: &Peers) -> Result<()> {
    let sandbox = sandbox();
    sandbox.write("small.md", inputs::text(1, 40));
    let ours = time(&sandbox, &["mdtracker", "count", "small.md"], None)?.print("mdtracker count", "2 KB");
    time(&sandbox, &["xtask", "tiktoken", "small.md"], None)?.print_against("  tiktoken-rs", "", ours, "ours");
    let node = which::which("node")?.display().to_string();
    let peer = time(&sandbox, &[&node, "-e", &peers.gpt_tokenizer(), "small.md"], None)?;
    peer.print_against("  gpt-tokenizer", "", ours, "ours");
    Ok(())
}

fn skills(count: usize) -> Result<()> {
    let lab = Lab::in_sandbox(Host::One, sandbox());
    inputs::skills(&lab, count);
    let input = format!("{count} skills");
    let ours = time(&lab, &["context-preview", "--host", "1"], None)?.print("context-preview", &input);
    // The first start prepares the home, as the lab does for any.
    lab.opencode(&["debug", "skill", "--pure"]).run().success();
    time(&lab, &["opencode", "debug", "skill", "--pure"], None)?.print_against(
        "  opencode debug skill",
        "",
        ours,
        "ours",
    );
    time(&lab, &["skill-toggle", "off", "skill-1"], None)?.print("skill-toggle off", &input);
    Ok(())
}

fn history(messages: usize, peers: &Peers) -> Result<()> {
    let mut sandbox = sandbox();
    // Or it would fetch prices.
    sandbox.set_env("TOKSCALE_PRICING_CACHE_ONLY", "1");
    inputs::history(&sandbox, messages);
    let input = format!("{messages} messages");
    let ours = time(&sandbox, &["token-usage", "daily", "--json"], None)?.print("token-usage daily --json", &input);
    let peer = time(&sandbox, &[&peers.ccusage(), "opencode", "daily", "--json", "--offline"], None)?;
    peer.print_against("  ccusage", "", ours, "ours");
    let peer = time(&sandbox, &[&peers.tokscale(), "monthly", "--json", "--client", "opencode", "--no-spinner"], None)?;
    peer.print_against("  tokscale monthly", "", ours, "ours");
    for line in FROM_HISTORY {
        time(&sandbox, &line.split(' ').collect::<Vec<_>>(), None)?.print(line, &input);
    }
    Ok(())
}

fn texts(size: usize) -> Result<()> {
    let (sandbox, bytes) = (sandbox(), 500_000 * size);
    let kinds = [
        ("lines", inputs::text(2, bytes / 55)),
        ("one line", inputs::text(2, bytes / 55).replace('\n', " ")),
        ("spaces", " ".repeat(bytes)),
    ];
    for (kind, text) in kinds {
        let (input, path) = (format!("{:.1} MB, {kind}", text.len() as f64 / 1e6), sandbox.write("input.md", text));
        time(&sandbox, &["likecodex", "trim"], Some(&path))?.print("likecodex trim", &input);
        time(&sandbox, &["mdtracker", "count", "input.md"], None)?.print("mdtracker count", &input);
    }
    Ok(())
}
