//! OpenCode 2's catalogue: a signature for each tool, for as many as fit a budget that all servers share.

use std::collections::BTreeMap;

use ctxbelt_core::hooks::tool_name;

use super::{ListedTool, signature};
use crate::switches::Switches;

/// In the host's own unit, four characters.
const BUDGET: usize = 2000;
const SUMMARY_LIMIT: usize = 120;

/// Each server's entries, shortest first.
pub struct Catalogue(BTreeMap<String, Vec<Entry>>);

struct Entry {
    tool: String,
    line: String,
    size: usize,
}

impl Catalogue {
    pub fn new<'a>(servers: impl Iterator<Item = (&'a str, &'a [ListedTool])>) -> Self {
        let entries = |(server, tools): (&str, &[ListedTool])| {
            let mut entries: Vec<_> = tools.iter().map(|tool| Entry::new(server, tool)).collect();
            entries.sort_by(|a, b| (a.size, &a.tool).cmp(&(b.size, &b.tool)));
            (server.to_owned(), entries)
        };
        Self(servers.map(entries).collect())
    }

    /// The lines that a server gets.
    pub fn section(&self, server: &str, switches: &Switches) -> String {
        let on = |server: &str| -> Vec<&Entry> {
            let entries = self.0.get(server).into_iter().flatten();
            entries.filter(|entry| !switches.tool_is_off(server, &entry.tool)).collect()
        };
        let mut sizes = BTreeMap::new();
        let mut left = BUDGET;
        for (name, entries) in self.0.keys().map(|name| (name, on(name))).filter(|(_, entries)| !entries.is_empty()) {
            left = left.saturating_sub(size(&heading(name, entries.len(), 0)));
            sizes.insert(tool_name(name), entries.iter().map(|entry| entry.size).collect());
        }
        let entries = on(server);
        let shown = share(&sizes, left, &tool_name(server));
        let lines: String = entries.iter().take(shown).map(|entry| format!("{}\n", entry.line)).collect();
        format!("{}\n{lines}", heading(server, entries.len(), shown))
    }
}

/// How many entries `namespace` gets when each in turn takes its next, until that no longer fits.
fn share(sizes: &BTreeMap<String, Vec<usize>>, mut left: usize, namespace: &str) -> usize {
    let mut taking: Vec<_> = sizes.iter().map(|(name, sizes)| (name, sizes.iter())).collect();
    let mut shown = 0;
    while !taking.is_empty() {
        taking.retain_mut(|(name, sizes)| {
            let Some(rest) = sizes.next().and_then(|size| left.checked_sub(*size)) else { return false };
            left = rest;
            shown += usize::from(*name == namespace);
            true
        });
    }
    shown
}

fn heading(server: &str, count: usize, shown: usize) -> String {
    let part = match shown {
        _ if shown == count => String::new(),
        0 => ", none shown".to_owned(),
        _ => format!(", {shown} shown"),
    };
    format!("- {} ({count} tool{}{part})", tool_name(server), if count == 1 { "" } else { "s" })
}

fn size(line: &str) -> usize {
    (line.encode_utf16().count() + 2) / 4
}

impl Entry {
    fn new(server: &str, tool: &ListedTool) -> Self {
        let summary = tool.description.as_deref().and_then(|text| text.lines().next()).unwrap_or_default().trim();
        let comment = match summary.chars().count() {
            0 => String::new(),
            1..=SUMMARY_LIMIT => format!(" // {summary}"),
            _ => format!(" // {}...", summary.chars().take(SUMMARY_LIMIT - 3).collect::<String>()),
        };
        let line = format!("  - {}{comment}", signature::of(server, tool));
        Self { tool: tool.name.clone(), size: size(&line), line }
    }
}
