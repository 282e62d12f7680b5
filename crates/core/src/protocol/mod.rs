//! The hook protocol between the shim and a tool. `docs/protocol.md` describes it.

mod call;
mod manifest;
mod reply;

use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
pub use call::{Call, Hook};
pub use manifest::{Command, Manifest, Panel, Place, Subscription};
pub use reply::{Choice, Collapsed, Edit, Effect, Handover, Key, Patch, Reply, Row, Span, Tone, Variant};

use crate::{Context, cli};

pub const VERSION: u32 = 1;

/// Far more than any model's context holds.
const CALL_LIMIT: u64 = 512 << 20;

/// One of our tools, as the shim and the `ctxbelt` command see it.
pub struct Tool {
    pub name: &'static str,
    pub option_names: fn() -> Vec<String>,
    /// The files and folders that hold the user's data, which an uninstall keeps.
    pub data: fn(&Context) -> Vec<PathBuf>,
    pub manifest: fn(&Context) -> Manifest,
    pub hook: fn(&Call, &Context) -> Result<Reply>,
}

/// The two subcommands that make a program a tool.
#[derive(Clone, Copy, clap::Subcommand)]
pub enum Subcommand {
    /// Print the hooks, slash commands and panels that this tool wants, as JSON
    Manifest,
    /// Answer one hook call: JSON on stdin, JSON on stdout
    Hook,
}

impl Subcommand {
    pub fn run(self, tool: &Tool, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Manifest => cli::print_json(&(tool.manifest)(context))?,
            Self::Hook => answer(tool, context)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn answer(tool: &Tool, context: &Context) -> Result<()> {
    let stdin = std::io::stdin();
    ensure!(!stdin.is_terminal(), r#"a call is read from stdin; try: echo '{{"hook":"ping"}}' | {} hook"#, tool.name);
    let mut input = Vec::new();
    stdin.take(CALL_LIMIT + 1).read_to_end(&mut input).context("cannot read stdin")?;
    ensure!(input.len() as u64 <= CALL_LIMIT, "the call is larger than the limit of {} MiB", CALL_LIMIT >> 20);

    let input = encoding_rs::UTF_8.decode(&input).0;
    let call = Call::parse(&input)?;
    let mut context = context.clone();
    if let Some(directory) = &call.directory {
        context.directory =
            directory.canonicalize().with_context(|| format!("cannot enter {}", directory.display()))?;
    }
    let mut output = serde_json::to_vec(&(tool.hook)(&call, &context)?)?;
    output.push(b'\n');
    Ok(std::io::stdout().write_all(&output)?)
}
