//! Asks a tool what the shim would ask it, and judges the answers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use ctxbelt_core::Context;
use ctxbelt_core::host::Host;
use ctxbelt_core::protocol::{self, Hook};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::finding::Finding;
use super::process;
use crate::VERSION;
use crate::roster::Listed;

pub struct Trip {
    pub tool: String,
    pub command: Vec<String>,
    pub named_in: Option<PathBuf>,
    /// The hooks that it wants now, if it answered everything.
    pub hooks: Option<Vec<String>>,
    pub findings: Vec<Finding>,
}

/// As much of a manifest as the shim insists on.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    protocol: Value,
    version: Value,
    hooks: Vec<Subscription>,
    commands: Vec<Map<String, Value>>,
    panels: Vec<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Subscription {
    on: String,
    #[serde(default, rename = "when")]
    _when: Vec<Map<String, Value>>,
    #[serde(default, rename = "fields")]
    _fields: Vec<String>,
}

impl Trip {
    /// The shim's first question goes to the recorded `ctxbelt`.
    pub fn to_ctxbelt(context: &Context, binary: &Path, setup: &str) -> Self {
        let command = vec![binary.to_string_lossy().into_owned()];
        let mut trip = Self::planned(&Listed { name: "ctxbelt".to_owned(), command, ..Listed::default() });
        let mut tools = trip.subcommand(context, "tools");
        // With this it would note that OpenCode has run.
        tools.env_remove("CTXBELT_HOST");
        let has_list =
            |answer: process::Answer| answer.value["tools"].as_array().map(drop).context("it lists no tools");
        match process::ask(tools, "").and_then(has_list) {
            Ok(()) => trip.hooks = Some(vec!["tools".to_owned()]),
            Err(error) => trip.findings.push(Finding::fault(&trip.tool, format!("{error:#}"), setup)),
        }
        trip
    }

    pub fn to_tool(context: &Context, tool: &Listed, setup: &str) -> Self {
        let mut trip = Self::planned(tool);
        let started = Instant::now();
        match trip.converse(context) {
            Ok(manifest) => {
                let answered = format!("answers a round trip in {} ms", started.elapsed().as_millis());
                trip.findings.insert(0, Finding::ok(&tool.name, answered));
                trip.hooks = Some(manifest.wanted());
            }
            Err(error) => {
                let remedy = match &tool.named_in {
                    Some(file) => format!("correct the tool, or its command in {}", context.abbreviate(file)),
                    None => format!("install ctxbelt again, then {setup}"),
                };
                trip.findings.push(Finding::fault(&tool.name, format!("{error:#}"), remedy));
            }
        }
        trip
    }

    /// For a tool that the user has not agreed to run.
    pub fn forgone(context: &Context, tool: &Listed) -> Self {
        let file = tool.named_in.as_deref().map(|file| context.abbreviate(file)).unwrap_or_default();
        let message = format!("not run: {file} names the command {:?}", tool.command);
        let finding = Finding::warning(&tool.name, message, "if you trust it, run `ctxbelt doctor --trust-project`");
        Self { findings: vec![finding], ..Self::planned(tool) }
    }

    fn planned(tool: &Listed) -> Self {
        let (command, named_in) = (tool.command.clone(), tool.named_in.clone());
        Self { tool: tool.name.clone(), command, named_in, hooks: None, findings: Vec::new() }
    }

    fn converse(&mut self, context: &Context) -> Result<Manifest> {
        let host = u8::from(Host::choose(context, None).generation);
        let mut command = self.subcommand(context, "manifest");
        command.env("CTXBELT_HOST", host.to_string());
        let manifest = self.ask(command, "").and_then(Manifest::check).context("`manifest` failed")?;
        let version = manifest.version.as_str().unwrap_or("unknown");
        ensure!(self.named_in.is_some() || version == VERSION, "its version is {version}, and ctxbelt's {VERSION}");
        for Subscription { on, .. } in &manifest.hooks {
            if on != "ping" && serde_json::from_value(json!(on)).is_ok_and(|hook: Hook| hook == Hook::Other) {
                let message = format!("its manifest asks for \"{on}\", which is no hook");
                self.findings.push(Finding::warning(&self.tool, message, "docs/protocol.md lists the hooks"));
            }
        }

        let directory = context.directory.to_string_lossy();
        let ping = json!({
            "protocol": protocol::VERSION, "hook": "ping", "host": host, "directory": directory, "tui": false,
            "startedAt": context.now.as_millisecond(), "payload": {},
        });
        let reply = self.ask(self.subcommand(context, "hook"), &ping.to_string()).context("`hook` failed")?;
        ensure!(reply.is_object(), "`hook` failed: what it printed is not a reply");
        Ok(manifest)
    }

    fn ask(&mut self, command: Command, input: &str) -> Result<Value> {
        let answer = process::ask(command, input)?;
        for remark in answer.remarks.lines().map(|line| line.trim_start_matches("warning: ")) {
            if self.findings.iter().all(|finding| finding.message != remark) {
                self.findings.push(Finding::warning(
                    &self.tool,
                    remark,
                    "remove the cause; OpenCode shows this at every start",
                ));
            }
        }
        Ok(answer.value)
    }

    fn subcommand(&self, context: &Context, name: &str) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).arg(name).current_dir(&context.directory);
        command
    }
}

impl Manifest {
    fn check(value: Value) -> Result<Self> {
        let manifest: Self = serde_json::from_value(value).context("it is malformed")?;
        let (theirs, ours) = (&manifest.protocol, protocol::VERSION);
        ensure!(*theirs == ours, "it is for protocol {theirs}, and the shim speaks {ours}");
        let all_have =
            |items: &[Map<String, Value>], key| items.iter().all(|it| it.get(key).is_some_and(Value::is_string));
        ensure!(all_have(&manifest.commands, "name"), "it has a command without a name");
        ensure!(all_have(&manifest.panels, "id"), "it has a panel without an id");
        Ok(manifest)
    }

    fn wanted(self) -> Vec<String> {
        let implied = [("manifest", true), ("slash", !self.commands.is_empty()), ("panel", !self.panels.is_empty())];
        let implied = implied.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(hook, _)| hook.to_owned());
        implied.chain(self.hooks.into_iter().map(|subscription| subscription.on)).collect()
    }
}
