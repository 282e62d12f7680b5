//! The preview in the TUI: a toast that fits the screen, and a line for the home screen.

use ctxbelt_core::hooks::Ready;
use ctxbelt_core::protocol::{Row, Tone};
use ctxbelt_core::terminal::{counted, fit, grouped};

use crate::survey::Survey;

pub const TITLE: &str = "Context preview";

/// A toast is this wide on both hosts, neither scrolls, and its frame and margins take the rest.
const TEXT_COLUMNS: usize = 54;
const FRAME_COLUMNS: usize = 12;
const FRAME_ROWS: usize = 12;
const MOST_SKILLS: usize = 10;

pub fn itemised(survey: &Survey, screen: &Ready) -> String {
    let offered: Vec<_> = survey.offered().collect();
    let heading = format!("{}: {} per request", counted(offered.len(), "skill"), counted(survey.tokens(), "token"));

    let mut closing = Vec::new();
    let servers: Vec<_> = live_servers(survey).collect();
    if !servers.is_empty() {
        closing.push(format!("{}: {}", counted(servers.len(), "MCP server"), servers.join(", ")));
    }
    if !survey.rejected.is_empty() {
        closing.push(format!("{} will not load; see context-preview", counted(survey.rejected.len(), "file")));
    }
    closing.push("/skill-toggle switches skills off".into());

    let room = screen.rows.saturating_sub(FRAME_ROWS + 1 + closing.len()).clamp(2, MOST_SKILLS + 1);
    let (shown, rest) = offered.split_at(if offered.len() > room { room - 1 } else { offered.len() });
    let mut lines = vec![heading];
    lines.extend(shown.iter().map(|skill| format!("{:>6}  {}", grouped(skill.tokens), skill.name)));
    if !rest.is_empty() {
        let tokens: usize = rest.iter().map(|skill| skill.tokens).sum();
        lines.push(format!("{:>6}  and {} more", grouped(tokens), grouped(rest.len())));
    }
    lines.extend(closing);

    let columns = screen.columns.saturating_sub(FRAME_COLUMNS).min(TEXT_COLUMNS);
    lines.iter().map(|line| fit(line, columns)).collect::<Vec<_>>().join("\n")
}

pub fn home_line(survey: &Survey) -> Row {
    let mut rest = vec![String::new()];
    match survey.switched_off().count() {
        0 => {}
        off => rest.push(format!("{} off", grouped(off))),
    }
    match live_servers(survey).count() {
        0 => {}
        servers => rest.push(format!("{servers} MCP")),
    }
    rest.push("/skill-toggle".into());
    vec![
        Tone::Muted.span(format!("{} · ", counted(survey.offered().count(), "skill"))),
        Tone::Text.span(counted(survey.tokens(), "token")),
        Tone::Muted.span(format!(" per request{}", rest.join(" · "))),
    ]
}

/// The servers that are connected, or are about to be as far as we know.
fn live_servers(survey: &Survey) -> impl Iterator<Item = &str> {
    let live = survey.servers.iter().filter(|server| matches!(server.status.as_str(), "connected" | "enabled"));
    live.map(|server| server.name.as_str())
}
