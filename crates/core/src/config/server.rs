//! An MCP server's entry: how to start or reach it, and what a project's config had to do with that.

use std::fmt;
use std::path::PathBuf;

use super::document::Reader;
use super::locations;
use super::tree::Node;
use crate::Generation;
use crate::store::short_hash;

/// The keys that decide what is run or reached.
const CONNECTION_KEYS: [&str; 6] = ["type", "command", "cwd", "environment", "url", "headers"];
const WITHHELD: &str = "…";

#[derive(Clone, Debug)]
pub struct McpServer {
    pub name: String,
    pub enabled: bool,
    /// Whether its tools go into OpenCode 2's catalogue, and not into the request as schemas.
    pub catalogued: bool,
    pub connection: Connection,
    /// Changes whenever the connection does.
    pub fingerprint: String,
    /// `None` if only the user's or an administrator's config has a say in it.
    pub project_origin: Option<ProjectOrigin>,
}

/// Holds credentials, so it cannot be serialised and its `Debug` shows nothing.
#[derive(Clone)]
pub enum Connection {
    Local { command: Vec<String>, directory: PathBuf, environment: Vec<(String, String)> },
    Remote { url: String, headers: Vec<(String, String)>, may_use_oauth: bool },
}

/// What a user needs to see before agreeing to start a project's server.
#[derive(Clone, Debug)]
pub struct ProjectOrigin {
    pub file: PathBuf,
    /// Free of credentials.
    pub outline: Vec<String>,
}

impl McpServer {
    pub(super) fn new(reader: &Reader, name: &str, entry: &Node, enabled: bool) -> Self {
        let text = |node: &Node| node.text().unwrap_or_default().to_owned();
        let table = |key| entry.entries_at(key).into_iter().map(|(name, node)| (name.to_owned(), text(node))).collect();
        let connection = match entry.text_at("type") {
            Some("remote") => Connection::Remote {
                url: entry.get("url").map(text).unwrap_or_default(),
                headers: table("headers"),
                may_use_oauth: entry.flag_at("oauth") != Some(false),
            },
            _ => Connection::Local {
                command: entry.items_at("command").iter().map(text).collect(),
                directory: reader.context.directory.join(entry.text_at("cwd").unwrap_or_default()),
                environment: table("environment"),
            },
        };
        let settings: serde_json::Value = CONNECTION_KEYS.iter().map(|key| entry.get(key).map(Node::to_json)).collect();
        let is_projects = |node: &Node| !locations::is_users_own(reader.context, &node.place.file);
        // A project that switches on a server of the user's has a say in it too.
        let parts = CONNECTION_KEYS.iter().chain(&["enabled"]).filter_map(|key| entry.get(key));
        let project_origin = parts
            .flat_map(leaves)
            .find(|node| is_projects(node))
            .map(|node| ProjectOrigin { file: node.place.file.to_path_buf(), outline: outline(entry, is_projects) });
        Self {
            name: name.to_owned(),
            enabled,
            catalogued: reader.generation == Generation::Two && entry.flag_at("codemode") != Some(false),
            connection,
            fingerprint: short_hash(settings.to_string().as_bytes()),
            project_origin,
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").finish_non_exhaustive()
    }
}

fn leaves(node: &Node) -> Vec<&Node> {
    match (node.list(), node.map()) {
        (Some(items), _) => items.iter().collect(),
        (_, Some(map)) => map.values().collect(),
        _ => vec![node],
    }
}

fn outline(entry: &Node, is_projects: impl Fn(&Node) -> bool) -> Vec<String> {
    let mut lines = Vec::new();
    if entry.text_at("type") == Some("remote") {
        lines.extend(entry.get("url").map(|url| format!("connects to {}", shown(url, site))));
    } else {
        let command = entry.items_at("command");
        let word = |(index, node): (usize, &Node)| match index.checked_sub(1) {
            Some(_) if !is_projects(node) => WITHHELD.to_owned(),
            before => shown(node, |word| argument(word, before.and_then(|before| command[before].text()))),
        };
        lines.push(format!("runs {}", command.iter().enumerate().map(word).collect::<Vec<_>>().join(" ")));
        lines.extend(entry.get("cwd").map(|folder| format!("in {}", shown(folder, str::to_owned))));
    }
    for (key, verb) in [("environment", "sets"), ("headers", "sends the header")] {
        let line = |(name, node)| format!("{verb} {name} = {}", shown(node, |_| WITHHELD.to_owned()));
        lines.extend(entry.entries_at(key).into_iter().map(line));
    }
    lines
}

/// A string that was filled in is shown by what it reads, and any other by `show`.
fn shown(node: &Node, show: impl Fn(&str) -> String) -> String {
    match &node.place.references[..] {
        [] => show(node.text().unwrap_or_default()),
        references => format!("<text with {}>", references.join(" and ")),
    }
}

/// A key can be in a URL's user, path or query.
fn site(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return WITHHELD.to_owned() };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    format!("{scheme}://{}/{WITHHELD}", authority.rsplit('@').next().unwrap_or_default())
}

/// A word of a command, less what it or the flag before it marks as a credential.
fn argument(word: &str, before: Option<&str>) -> String {
    let names_secret = |name: &str| {
        let name = name.to_ascii_lowercase();
        !name.contains(' ') && ["key", "token", "secret", "password", "auth", "header"].iter().any(|s| name.contains(s))
    };
    match word.split_once('=') {
        _ if before.is_some_and(|flag| flag.starts_with('-') && !flag.contains('=') && names_secret(flag)) => {
            WITHHELD.to_owned()
        }
        Some((name, _)) if names_secret(name) && !name.contains("://") => format!("{name}={WITHHELD}"),
        _ if word.contains(char::is_whitespace) => format!("{word:?}"),
        _ if word.contains("://") => site(word),
        _ => word.to_owned(),
    }
}
