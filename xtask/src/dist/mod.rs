//! `cargo xtask dist`: what a release for this platform consists of. It publishes nothing.

mod archive;
mod npm;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctxbelt_lab::COMMANDS;

use crate::process::{command, execute, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// Where the packages go [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Pack the binaries in this folder, in place of a release build
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    // This program is in `target/debug`, wherever cargo has been told to put that.
    let target = std::env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned();
    if options.binaries.is_none() {
        execute(&mut command("cargo build --locked --release"))?;
    }
    let binaries = std::path::absolute(options.binaries.unwrap_or_else(|| target.join("release")))?;
    let out = std::path::absolute(options.out.unwrap_or_else(|| target.join("dist")))?;
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;

    let staging = tempfile::tempdir()?;
    archive::pack(&binaries, staging.path(), &out)?;
    npm::pack(&binaries, staging.path(), &out)?;
    eprintln!("The packages are in {}", out.display());
    Ok(())
}

fn copy_binaries(binaries: &Path, to: &Path) -> Result<()> {
    let names = COMMANDS.map(|name| format!("{name}{EXE_SUFFIX}"));
    names.iter().try_for_each(|name| copy(&binaries.join(name), &to.join(name)))
}

fn copy_from_repository(names: &[&str], to: &Path) -> Result<()> {
    names.iter().try_for_each(|name| copy(&repository().join(name), &to.join(name)))
}

/// A file, or a folder with all that it holds.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}
