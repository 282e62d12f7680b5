//! The report as `--json` prints it and the cache keeps it: the original plugin's keys, then ours.

use std::path::{Path, PathBuf};

use ctxbelt_core::Context;
use ctxbelt_core::hooks::ServerStatus;
use ctxbelt_core::host::Host;
use ctxbelt_core::tokens::Encoding;
use jiff::Timestamp;
use serde::Serialize;

use crate::survey::{Obstacle, Survey, Surveyed};
use crate::switches::Switch;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    generated_at: String,
    worktree: &'a Path,
    estimate_method: &'static str,
    mcp_servers: &'a [ServerStatus],
    skills: Vec<&'a Surveyed>,
    skill_search_paths: &'a [PathBuf],
    totals: Totals,
    host: Host,
    encoding: Encoding,
    reconciled_at: Option<Timestamp>,
    switched_off: Vec<SwitchedOff<'a>>,
    not_loaded: Vec<NotLoaded<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    /// The sum of `estimatedTokens`, as in the original.
    skill_tokens: usize,
    tokens: usize,
}

#[derive(Serialize)]
struct SwitchedOff<'a> {
    name: &'a str,
    state: Switch,
    tokens: usize,
}

/// A skill that the model is not offered, with the place that says so.
#[derive(Serialize)]
pub struct NotLoaded<'a> {
    pub name: Option<&'a str>,
    pub file: Option<&'a Path>,
    pub line: Option<usize>,
    pub cause: String,
}

impl<'a> Report<'a> {
    pub fn new(survey: &'a Survey, context: &'a Context) -> Self {
        let switched_off = |skill: &'a Surveyed| SwitchedOff {
            name: &skill.name,
            state: survey.switch_of(skill),
            tokens: skill.tokens,
        };
        Self {
            generated_at: format!("{:.3}", context.now),
            worktree: context.project_root(),
            estimate_method: "Unicode characters of the name and description as JSON, divided by 4, rounded up",
            mcp_servers: &survey.servers,
            skills: survey.offered().collect(),
            skill_search_paths: &survey.search_paths,
            totals: Totals {
                skill_tokens: survey.offered().map(|skill| skill.estimated_tokens).sum(),
                tokens: survey.tokens(),
            },
            host: survey.host,
            encoding: survey.encoding,
            reconciled_at: survey.reconciled_at,
            switched_off: survey.switched_off().map(switched_off).collect(),
            not_loaded: not_loaded(survey),
        }
    }
}

pub fn not_loaded(survey: &Survey) -> Vec<NotLoaded<'_>> {
    let rejected = survey.rejected.iter().map(|rejected| NotLoaded {
        name: None,
        file: Some(&rejected.path),
        line: rejected.line,
        cause: rejected.cause.clone(),
    });
    let hindered = survey.skills.iter().filter_map(|skill| {
        let obstacle = skill.obstacle.as_ref()?;
        let (file, line) = match obstacle {
            Obstacle::Denied { file: Some(file), line, .. } => (Some(file.as_path()), *line),
            // A built-in skill that the host itself keeps back is nothing that the user can mend.
            _ => (Some(skill.path.as_deref()?), None),
        };
        Some(NotLoaded { name: Some(&skill.name), file, line, cause: obstacle.cause() })
    });
    rejected.chain(hindered).collect()
}
