//! `skill-toggle` in a shell.

use ctxbelt_lab::{Outcome, Sandbox};
use serde_json::{Value, json};

use super::preview::{names, project, state_file};

fn toggle(sandbox: &Sandbox, words: &str) -> Outcome {
    sandbox.command("skill-toggle", &["--host", "2"].into_iter().chain(words.split_whitespace()).collect::<Vec<_>>())
}

fn offered(sandbox: &Sandbox, host: &str) -> Value {
    sandbox.command("context-preview", &["--json", "--host", host]).success().json()["skills"].take()
}

#[test]
fn the_grammar() {
    let sandbox = project();
    let steps = ["review", "off review tea", "toggle review tea", "manual tea", "", "off all", "on all"];
    let mistakes = ["off review tae", "Review", "on secret", "off", "disable review", ""];
    let transcript: Vec<_> = steps
        .iter()
        .chain(&mistakes)
        .map(|words| format!("$ skill-toggle {words}\n{}", toggle(&sandbox, words)))
        .collect();
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn the_saving_is_what_the_report_loses() {
    let sandbox = project();
    let total =
        || sandbox.command("context-preview", &["--json", "--host", "2"]).json()["totals"]["tokens"].as_i64().unwrap();
    let before = total();
    let outcome = toggle(&sandbox, "off review --json").success().json();
    assert_eq!(outcome["changed"], json!([{ "name": "review", "from": "on", "to": "off" }]));
    assert_eq!(outcome["savedTokens"], before - total());
    assert!(total() < before);
    assert_eq!(toggle(&sandbox, "on review --json").json()["savedTokens"], -outcome["savedTokens"].as_i64().unwrap());
}

#[test]
fn state_is_the_projects_in_the_originals_format() {
    let sandbox = project();
    sandbox.prepare("skill-toggle", &["off", "tea", "--host", "1"]).dir("src").run().success();
    let stored: Value = serde_json::from_str(&sandbox.read(state_file(&sandbox, "toggles.json"))).unwrap();
    assert_eq!(stored["disabledSkills"], json!(["tea"]));

    let elsewhere = sandbox.prepare("skill-toggle", &["off", "review", "--host", "1"]);
    elsewhere.env("OPENCODE_CONTEXT_PREVIEW_CACHE_DIR", sandbox.path("~/elsewhere")).run().success();
    assert_eq!(names(&offered(&sandbox, "1")), ["customize-opencode", "review"]);
}

#[test]
fn a_switch_holds_under_the_other_generations_name() {
    let sandbox = project();
    sandbox.write(".opencode/skills/pdf/SKILL.md", "---\nname: PDF Tools\ndescription: Reads papers\n---\n");
    sandbox.command("skill-toggle", &["off", "PDF Tools", "--host", "1"]).success();
    assert!(!names(&offered(&sandbox, "2")).contains(&"pdf"));
    toggle(&sandbox, "on pdf").success();
    assert!(names(&offered(&sandbox, "1")).contains(&"PDF Tools"));
}

#[test]
fn changes_made_at_once_all_count() {
    let sandbox = project();
    let names_made: Vec<_> = (0..8).map(|number| format!("skill-{number}")).collect();
    names_made.iter().for_each(|name| drop(sandbox.skill(name, "One of many")));
    let start = |name: &String| {
        let mut command = sandbox.prepare("skill-toggle", &["off", name, "--host", "2"]).into_command();
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut child in names_made.iter().map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert!(names(&offered(&sandbox, "2")).iter().all(|name| !name.starts_with("skill-")));
}
