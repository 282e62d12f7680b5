//! `install.json`, beside the shim: where our binaries are, and what setup did in each scope.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use ctxbelt_core::Context;
use ctxbelt_core::store::{Document, Store, Unknown};
use serde::{Deserialize, Serialize};

use crate::TOOLS;
use crate::layout::Layout;
use crate::scope::Scope;

pub const FILE_NAME: &str = "install.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Installation {
    /// The binary that the shim asks for the list of tools.
    pub ctxbelt: PathBuf,
    pub version: String,
    pub scopes: BTreeMap<Scope, Registration>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Registration {
    pub tools: BTreeMap<String, PathBuf>,
    pub without: Vec<String>,
    /// By config file.
    pub edits: BTreeMap<PathBuf, Edit>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// What uninstall needs to take an entry out of a config file again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub created: Created,
    pub layout: Layout,
}

/// The largest thing that setup had to make; each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Created {
    Entry,
    Key,
    File,
    Folder,
}

impl Document for Installation {
    const VERSION: u32 = 1;
}

impl Installation {
    pub fn store(context: &Context) -> Store<Self> {
        Store::at(context.plugin_dir().join(FILE_NAME))
    }

    /// What the npm package amounts to: every tool beside this binary, for every project.
    pub fn packaged() -> Result<Self> {
        let ctxbelt = running_binary()?;
        let registration = Registration { tools: tools_beside(&ctxbelt, &[]), ..Registration::default() };
        Ok(Self { ctxbelt, scopes: [(Scope::Global, registration)].into(), ..Self::default() })
    }

    /// The innermost project that was set up around `directory`, else the global scope.
    pub fn governing(&self, directory: &Path) -> Option<(&Scope, &Registration)> {
        let projects = directory.ancestors().map(|root| Scope::Project(root.to_owned()));
        projects.chain([Scope::Global]).find_map(|scope| self.scopes.get_key_value(&scope))
    }

    /// The command that brings the setup for `directory` up to date, with the choices made last time.
    pub fn setup_command(&self, directory: &Path) -> String {
        let Some((scope, registration)) = self.governing(directory) else { return "ctxbelt setup".to_owned() };
        let without: String = registration.without.iter().map(|tool| format!(" --without {tool}")).collect();
        format!("ctxbelt setup{}{without}", scope.flag())
    }
}

pub fn running_binary() -> Result<PathBuf> {
    std::env::current_exe().context("cannot tell where this program is installed")
}

/// Where each of our tools belongs, given where `ctxbelt` is.
pub fn tools_beside(ctxbelt: &Path, without: &[String]) -> BTreeMap<String, PathBuf> {
    let names = TOOLS.iter().map(|tool| tool.name.to_owned()).filter(|name| !without.contains(name));
    names.map(|name| (name.clone(), ctxbelt.with_file_name(name + EXE_SUFFIX))).collect()
}
