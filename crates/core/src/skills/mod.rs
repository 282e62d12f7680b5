//! The skills that OpenCode registers, and those it passes over, found without running it.

mod built_in;
mod file;
pub mod inventory;
mod roots;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::HostConfig;
use crate::config::tree::Fault;
use crate::{Context, Generation};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Every skill that the host registers, one for each name, sorted by name.
    pub skills: Vec<Skill>,
    pub rejected: Vec<Rejected>,
    /// The folders that the host searches, whether or not they exist. Of two skills with one name, the later wins.
    pub search_paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    /// What the model asks for. On OpenCode 2 this is the id.
    pub name: String,
    /// OpenCode 2's display name. On OpenCode 1 it is the same as `name`.
    pub title: String,
    /// `None` for a built-in skill too, though the host has one for it.
    pub description: Option<String>,
    /// `None` for a built-in skill.
    pub path: Option<PathBuf>,
    pub source: Source,
    pub listing: Listing,
    pub built_in_size: Option<BuiltInSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Project,
    Global,
    /// From a path in the `skills` setting.
    Configured,
    /// From the host's cache of a URL in the `skills` setting.
    Remote,
    BuiltIn,
}

/// Whether the default agent's model is told of a skill, or why not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Listing {
    Offered,
    NoDescription,
    /// Its frontmatter keeps it for the user to call.
    ManualOnly,
    /// `file` and `line` are `None` for a rule built into the host.
    Denied {
        rule: String,
        file: Option<PathBuf>,
        line: Option<usize>,
    },
}

/// What a built-in skill's entry costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuiltInSize {
    pub cl100k: usize,
    pub o200k: usize,
    /// The characters of compact `{"name":…,"description":…}` over four, rounded up.
    pub estimate: usize,
}

/// Something that looks meant as a skill, and does not load. On OpenCode 2 a file whose frontmatter the host
/// overlooks is here and also, with no description, among the skills.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl Catalog {
    pub fn discover(context: &Context, config: &HostConfig) -> Self {
        let (roots, mut rejected) = roots::find(context, config);
        let mut skills: BTreeMap<_, _> = built_in::skills(config).map(|skill| (skill.name.clone(), skill)).collect();
        let mut losers = Vec::new();
        for found in roots.iter().flat_map(|root| scan::scan(root, config.generation)) {
            match found {
                Ok(skill) => losers.extend(skills.insert(skill.name.clone(), skill)),
                Err(rejection) => rejected.push(rejection),
            }
        }
        for loser in losers {
            let winner = &skills[&loser.name];
            rejected.extend(duplicate(context, config.generation, loser, winner));
        }
        // Roots may overlap.
        rejected.sort_by(|a, b| (&a.path, a.line, &a.cause).cmp(&(&b.path, b.line, &b.cause)));
        rejected.dedup();

        for skill in skills.values_mut() {
            if let Some(rule) = config.skill_denial(&skill.name) {
                let (file, line) = rule.place.as_ref().map(|place| (place.file.to_path_buf(), place.line)).unzip();
                skill.listing = Listing::Denied { rule: rule.to_string(), file, line };
            }
        }
        let search_paths = roots.into_iter().map(|root| root.path).collect();
        Self { skills: skills.into_values().collect(), rejected, search_paths }
    }
}

/// Nothing is lost when a built-in skill is replaced, or when two paths lead to one file.
fn duplicate(context: &Context, generation: Generation, loser: Skill, winner: &Skill) -> Option<Rejected> {
    let (path, other) = (loser.path?, winner.path.as_ref()?);
    if path.canonicalize().ok() == other.canonicalize().ok() {
        return None;
    }
    let (name, other) = (loser.name, context.abbreviate(other));
    let cause = match generation {
        Generation::One => {
            format!("duplicate name \"{name}\": {other} is counted here, but OpenCode 1 may pick either at each start")
        }
        Generation::Two => format!("duplicate name \"{name}\": {other} takes its place"),
    };
    Some(Rejected { path, line: None, cause })
}

impl From<Fault> for Rejected {
    fn from(Fault { place, cause }: Fault) -> Self {
        Self { path: place.file.to_path_buf(), line: Some(place.line), cause }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Project => "project",
            Self::Global => "global",
            Self::Configured => "configured",
            Self::Remote => "remote",
            Self::BuiltIn => "builtin",
        })
    }
}
