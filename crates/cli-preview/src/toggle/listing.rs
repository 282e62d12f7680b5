//! The list of skills with state and cost: as a table, as JSON, and as the TUI's choices.

use std::collections::HashSet;

use ctxbelt_core::protocol::Choice;
use ctxbelt_core::terminal::{GOOD, HEADING, MUTED, WARNING, counted, grouped, printable};
use serde::Serialize;
use serde_json::{Value, json};

use super::change::Outcome;
use crate::survey::{Obstacle, Survey, Surveyed};
use crate::switches::Switch;

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    state: String,
    tokens: usize,
    /// Why it is not offered even when on.
    note: Option<String>,
}

fn lines<'a>(survey: &'a Survey) -> Vec<Line<'a>> {
    let line = |skill: &'a Surveyed| {
        let state = match (&skill.obstacle, survey.switch_of(skill)) {
            (Some(Obstacle::Denied { .. }), _) => "denied".into(),
            (Some(Obstacle::ManualOnly | Obstacle::NoDescription), Switch::On) => Switch::Manual.to_string(),
            (_, switch) => switch.to_string(),
        };
        let tokens = if skill.obstacle.is_some() { 0 } else { skill.tokens };
        Line { name: &skill.name, state, tokens, note: skill.obstacle.as_ref().map(Obstacle::cause) }
    };
    let mut lines: Vec<_> = survey.skills.iter().map(line).collect();
    lines.sort_by_key(|line| line.note.is_some());
    let installed: HashSet<_> = lines.iter().map(|line| line.name).collect();
    lines.extend(survey.switches.names().filter(|name| !installed.contains(name)).map(|name| Line {
        name,
        state: survey.switches.get(name).to_string(),
        tokens: 0,
        note: Some("not installed".into()),
    }));
    lines
}

pub fn heading(survey: &Survey) -> String {
    format!("{} on: {} per request", counted(survey.offered().count(), "skill"), counted(survey.tokens(), "token"))
}

pub fn table(survey: &Survey) -> String {
    let mut table = format!("{HEADING}state   tokens  skill{HEADING:#}\n");
    for Line { name, state, tokens, note } in lines(survey) {
        let style = match state.as_str() {
            "on" => GOOD,
            "denied" => WARNING,
            _ => MUTED,
        };
        let note = note.map(|note| format!("  {MUTED}({}){MUTED:#}", printable(&note))).unwrap_or_default();
        table += &format!("{style}{state:6}{style:#}  {:>6}  {}{note}\n", grouped(tokens), printable(name));
    }
    format!("{table}\n{HEADING}{}{HEADING:#} with {}\n", heading(survey), survey.host)
}

pub fn json(survey: &Survey, outcome: Option<&Outcome>) -> Value {
    json!({
        "host": survey.host,
        "changed": outcome.map_or(&[][..], |outcome| &outcome.changed),
        "savedTokens": outcome.map_or(0, |outcome| outcome.saved_tokens),
        "skills": lines(survey),
        "totals": {"tokens": survey.tokens()},
    })
}

pub fn choices(survey: &Survey) -> Vec<Choice> {
    let choice = |Line { name, state, tokens, .. }| Choice {
        value: name.to_owned(),
        title: printable(name).into_owned(),
        footer: format!("{}  {state:6}", counted(tokens, "token")),
    };
    lines(survey).into_iter().map(choice).collect()
}
