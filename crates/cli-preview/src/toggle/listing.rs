//! The list of skills and MCP servers with state and cost: as a table, as JSON, and as the TUI's choices.

use std::collections::HashSet;

use ctxbelt_core::protocol::Choice;
use ctxbelt_core::terminal::{GOOD, HEADING, MUTED, WARNING, counted, grouped, printable};
use serde::Serialize;
use serde_json::{Value, json};

use super::change::Outcome;
use super::servers;
use crate::survey::{Obstacle, Survey, Surveyed};
use crate::switches::Switch;

#[derive(Serialize)]
pub struct Line {
    pub name: String,
    pub state: String,
    /// `None` if it is not measured.
    pub tokens: Option<usize>,
    /// Why it is not offered even when on, or why its cost is unknown.
    pub note: Option<String>,
}

fn lines(survey: &Survey) -> Vec<Line> {
    let line = |skill: &Surveyed| {
        let state = match (&skill.obstacle, survey.switch_of(skill)) {
            (Some(Obstacle::Denied { .. }), _) => "denied".into(),
            (Some(Obstacle::ManualOnly | Obstacle::NoDescription), Switch::On) => Switch::Manual.to_string(),
            (_, switch) => switch.to_string(),
        };
        let tokens = if skill.obstacle.is_some() { 0 } else { skill.tokens };
        Line {
            name: skill.name.clone(),
            state,
            tokens: Some(tokens),
            note: skill.obstacle.as_ref().map(Obstacle::cause),
        }
    };
    let mut lines: Vec<_> = survey.skills.iter().map(line).collect();
    lines.sort_by_key(|line| line.note.is_some());
    let installed: HashSet<_> = survey.skills.iter().map(|skill| skill.name.as_str()).collect();
    lines.extend(survey.switches.names().filter(|name| !installed.contains(name)).map(|name| Line {
        name: name.to_owned(),
        state: survey.switches.get(name).to_string(),
        tokens: Some(0),
        note: Some("not installed".into()),
    }));
    lines
}

pub fn heading(survey: &Survey) -> String {
    format!("{} on: {} per request", counted(survey.offered().count(), "skill"), counted(survey.tokens(), "token"))
}

pub fn table(survey: &Survey) -> String {
    let skills = rows("skill", lines(survey));
    let mut table = format!("{skills}\n{HEADING}{}{HEADING:#} with {}\n", heading(survey), survey.host);
    let servers = servers::lines(survey);
    if !servers.is_empty() {
        let rows = rows("MCP server or tool", servers);
        table += &format!("\n{rows}\n{}\n", servers::summary(survey));
    }
    table
}

fn rows(subject: &str, lines: Vec<Line>) -> String {
    let mut table = format!("{HEADING}state   tokens  {subject}{HEADING:#}\n");
    for Line { name, state, tokens, note } in lines {
        let style = match state.as_str() {
            "on" => GOOD,
            "denied" => WARNING,
            _ => MUTED,
        };
        let note = note.map(|note| format!("  {MUTED}({}){MUTED:#}", printable(&note))).unwrap_or_default();
        table += &format!(
            "{style}{state:6}{style:#}  {:>6}  {}{note}\n",
            tokens.map_or("?".into(), grouped),
            printable(&name)
        );
    }
    table
}

pub fn json(survey: &Survey, outcome: Option<&Outcome>) -> Value {
    json!({
        "host": survey.host,
        "changed": outcome.map_or(&[][..], |outcome| &outcome.changed),
        "savedTokens": outcome.map_or(0, |outcome| outcome.saved_tokens),
        "skills": lines(survey),
        "mcp": servers::lines(survey),
        "totals": {"tokens": survey.tokens(), "mcpTokens": survey.server_tokens()},
    })
}

pub fn choices(survey: &Survey) -> Vec<Choice> {
    let choice = |Line { name, state, tokens, .. }| Choice {
        title: printable(&name).into_owned(),
        value: name,
        footer: format!("{}  {state:6}", tokens.map_or("not measured".into(), |tokens| counted(tokens, "token"))),
    };
    lines(survey).into_iter().chain(servers::lines(survey)).map(choice).collect()
}
