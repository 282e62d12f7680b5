//! The report for a terminal.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use ctxbelt_core::Context;
use ctxbelt_core::terminal::{self, GOOD, HEADING, MUTED, WARNING, counted, fit, grouped, pad, printable};

use crate::report;
use crate::survey::{Survey, Surveyed};

/// Longer names push their own row out rather than widen the table.
const NAME_COLUMNS: usize = 40;
const NARROWEST_DESCRIPTION: usize = 12;

pub fn render(survey: &Survey, context: &Context, estimate: bool) -> Result<String, fmt::Error> {
    let mut page = String::new();
    let project = context.abbreviate(context.project_root());
    writeln!(page, "{HEADING}{}{HEADING:#} with {}", printable(&project), survey.host)?;
    match survey.reconciled_at {
        Some(at) => {
            let local = jiff::tz::TimeZone::system().to_datetime(at).strftime("%Y-%m-%d %H:%M");
            writeln!(page, "{MUTED}From the files, checked against a request of {local}.{MUTED:#}")?;
        }
        None => writeln!(page, "{MUTED}From the files; no request has been seen here yet.{MUTED:#}")?,
    }
    skills(&mut page, survey, terminal::columns(context).unwrap_or(120), estimate)?;
    servers(&mut page, survey)?;
    not_loaded(&mut page, survey, context)?;
    Ok(page)
}

fn skills(page: &mut String, survey: &Survey, columns: usize, estimate: bool) -> fmt::Result {
    let cost = |skill: &Surveyed| if estimate { skill.estimated_tokens } else { skill.tokens };
    let mut offered: Vec<_> = survey.offered().collect();
    offered.sort_by_key(|skill| Reverse(cost(skill)));
    let total = counted(offered.iter().map(|skill| cost(skill)).sum::<usize>(), "token");
    let method = if estimate { "estimated".into() } else { survey.encoding.to_string() };
    let count = counted(offered.len(), "skill");
    writeln!(page, "\n{HEADING}{count}: {total} in every request{HEADING:#} {MUTED}({method}){MUTED:#}")?;

    let names = offered.iter().map(|skill| terminal::width(&skill.name)).max().unwrap_or(0).min(NAME_COLUMNS);
    let sources = offered.iter().map(|skill| skill.source.len()).max().unwrap_or(0);
    for skill in offered {
        let name_columns = terminal::width(&printable(&skill.name)).max(names);
        let row = format!("{:>7}  {}  ", grouped(cost(skill)), pad(&skill.name, name_columns));
        let room = columns.saturating_sub(terminal::width(&row) + sources + 2);
        let description =
            if room < NARROWEST_DESCRIPTION { String::new() } else { fit(skill.description.trim(), room) };
        writeln!(page, "{row}{MUTED}{}{MUTED:#}", format!("{:sources$}  {description}", skill.source).trim_end())?;
    }

    let (off, saved) = survey.switched_off().fold((0, 0), |(off, saved), skill| (off + 1, saved + cost(skill)));
    if off > 0 {
        let (off, saved) = (counted(off, "skill"), counted(saved, "token"));
        writeln!(page, "{GOOD}{off} switched off, saving {saved}.{GOOD:#} {MUTED}`skill-toggle` lists them.{MUTED:#}")
    } else {
        writeln!(page, "{MUTED}`skill-toggle off NAME` takes one out of this project's requests.{MUTED:#}")
    }
}

fn servers(page: &mut String, survey: &Survey) -> fmt::Result {
    writeln!(page, "\n{HEADING}{}{HEADING:#}", counted(survey.servers.len(), "MCP server"))?;
    let names = survey.servers.iter().map(|server| terminal::width(&server.name)).max().unwrap_or(0).min(NAME_COLUMNS);
    for server in &survey.servers {
        let (style, note) = match server.status.as_str() {
            "connected" => (GOOD, " when last seen"),
            "enabled" => (MUTED, ", not seen running yet"),
            "disabled" => (MUTED, ""),
            _ => (WARNING, " when last seen"),
        };
        writeln!(page, "  {}  {style}{}{note}{style:#}", pad(&server.name, names), printable(&server.status))?;
    }
    Ok(())
}

fn not_loaded(page: &mut String, survey: &Survey, context: &Context) -> fmt::Result {
    let items = report::not_loaded(survey);
    if !items.is_empty() {
        writeln!(page, "\n{HEADING}Will not load{HEADING:#}")?;
    }
    for item in items {
        let file = item.file.map(|file| context.abbreviate(file)).unwrap_or_default();
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        let name = item.name.map(|name| format!("{name}: ")).unwrap_or_default();
        writeln!(page, "  {WARNING}{}{line}{WARNING:#}: {}", printable(&file), printable(&(name + &item.cause)))?;
    }
    Ok(())
}
