//! The `context-preview` command, and the preview as the TUI shows it.

mod page;
pub(crate) mod toast;

use std::process::ExitCode;

use anyhow::Result;
use ctxbelt_core::config::HostConfig;
use ctxbelt_core::host::Host;
use ctxbelt_core::options::Options;
use ctxbelt_core::{Context, Generation, cli, protocol};

use crate::options::PreviewOptions;
use crate::report::Report;
use crate::survey::Survey;
use crate::{TOOL, breakdown};

/// Show what skills and MCP servers add to each OpenCode request, without making one
#[derive(clap::Parser)]
#[command(name = "context-preview", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The OpenCode generation [default: the one that ran last, else the one on PATH]
    #[arg(long)]
    host: Option<Generation>,
    /// Show characters / 4, as the original plugin did, instead of counted tokens
    #[arg(long)]
    estimate: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what a session's last request was made of
    Session(breakdown::Arguments),
    #[command(flatten)]
    Protocol(protocol::Subcommand),
}

pub fn run(arguments: Arguments, context: &Context) -> Result<ExitCode> {
    match arguments.command {
        Some(Command::Session(arguments)) => return breakdown::run(arguments, context).map(|()| ExitCode::SUCCESS),
        Some(Command::Protocol(command)) => return command.run(&TOOL, context),
        None => {}
    }
    let host = Host::choose(context, arguments.host);
    let config = HostConfig::load(context, host.generation)?;
    let options = Options::load(context, Some(&config))?;
    options.for_tool::<PreviewOptions>(TOOL.name)?;
    config.warnings.iter().chain(&options.unknown_keys(&TOOL)).for_each(cli::warn);

    let survey = Survey::with_config(context, host, &config)?;
    if arguments.json {
        cli::print_json(&Report::new(&survey, context))?;
    } else {
        cli::print(&page::render(&survey, context, arguments.estimate)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
