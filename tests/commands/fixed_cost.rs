//! The fixed cost of a new session, with OpenCode closed.

use ctxbelt_core::tokens::Encoding;
use ctxbelt_lab::Sandbox;
use serde_json::{Value, json};

fn report(sandbox: &Sandbox) -> Value {
    sandbox.command("context-preview", &["--json", "--host", "1"]).success().json()
}

#[test]
fn the_total_is_the_sum_of_its_parts() {
    let sandbox = Sandbox::default();
    sandbox.skill("tea", "Brews");
    let rules = sandbox.write("AGENTS.md", "Warm the pot.\n");
    let hidden = sandbox.write("CLAUDE.md", "Milk first.\n");
    let report = report(&sandbox);

    let tokens = Encoding::Cl100k.count(&format!("Instructions from: {}\nWarm the pot.\n", rules.display()));
    assert_eq!(report["instructions"][0]["path"], json!(rules));
    assert_eq!(report["instructions"][0]["tokens"], tokens);
    assert_eq!(report["instructionNearMisses"][0]["file"], json!(hidden));
    assert_eq!(report["builtIn"]["typical"], true);
    let parts = ["/totals/tokens", "/instructions/0/tokens", "/builtIn/tools", "/builtIn/basePrompt"];
    let sum: u64 = parts.iter().map(|part| report.pointer(part).unwrap().as_u64().unwrap()).sum();
    assert_eq!(report["totals"]["fixedTokens"], sum);
    assert_eq!(report["totals"]["complete"], true);
}

#[test]
fn a_url_leaves_the_total_incomplete_and_keeps_its_secret() {
    let sandbox = Sandbox::default();
    sandbox.write("opencode.json", r#"{"instructions": ["http://me:hush@localhost/rules.md?key=hush"]}"#);
    let report = report(&sandbox);
    assert_eq!(report["instructions"][0]["url"], "http://localhost/rules.md");
    assert_eq!(report["instructions"][0]["tokens"], Value::Null);
    assert_eq!(report["totals"]["complete"], false);

    let page = sandbox.command("context-preview", &["--budget", "1000000"]).success();
    assert!(page.stdout.contains("(incomplete)") && !page.stdout.contains("hush"));
    assert!(page.stderr.contains("leaves out what is not measured"));
}

#[test]
fn the_budget_fails_only_above_it() {
    let sandbox = Sandbox::default();
    let total = report(&sandbox)["totals"]["fixedTokens"].as_u64().unwrap();
    let run =
        |limit: u64| sandbox.command("context-preview", &["--json", "--host", "1", "--budget", &limit.to_string()]);
    assert_eq!(run(total).success().stderr, "");
    let over = run(total - 5);
    assert_eq!(over.code, 3);
    assert!(over.stderr.contains("5 tokens over the budget"));
    assert_eq!(over.json()["budget"], json!({ "limit": total - 5, "over": 5 }));
}
