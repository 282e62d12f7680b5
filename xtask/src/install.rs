//! Installing what the checks and tests need, unless it is there already. Nothing here needs root.

use std::fs;

use anyhow::{Context, Result, ensure};
use ctxbelt_lab::{Host, Ripgrep};

use crate::process::{command, execute, repository};

const RIPGREP_VERSION: &str = "14.1.1";

pub fn host(host: Host) -> Result<()> {
    if let Some(path) = host.substitute() {
        ensure!(path.is_file(), "CTXBELT_OPENCODE_{} names {}, which is not a file", host.number(), path.display());
        return Ok(());
    }
    if host.executable().is_file() {
        return Ok(());
    }

    // Installed beside its place and then moved, so that an interrupted download is never taken for a host.
    let target = host.install_dir();
    let cache = target.parent().context("the cache has no folder")?;
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let staging = tempfile::tempdir_in(cache)?;
    let release = format!("{}@{}", host.package(), host.pinned_version());
    execute(command("npm install --ignore-scripts --no-audit --no-fund --prefix").arg(staging.path()).arg(&release))
        .with_context(|| format!("cannot install {release}, which the tests need"))?;
    // The move fails if another checkout got there first, which is just as good.
    let moved = fs::rename(staging.path(), &target);
    if host.executable().is_file() {
        return Ok(());
    }
    moved.with_context(|| format!("cannot put {release} in {}; remove that folder", target.display()))?;
    anyhow::bail!("{release} has no {}", host.executable().display())
}

pub fn ripgrep() -> Result<()> {
    if Ripgrep::find().is_some() {
        return Ok(());
    }
    // An unoptimised build is much quicker to make, and searches a sandbox just as well.
    let mut install = command("cargo install ripgrep --locked --debug --version");
    execute(install.arg(RIPGREP_VERSION).arg("--root").arg(Ripgrep::install_dir()))
}

/// The linter, the type checker and the hosts' types, as `package-lock.json` pins them.
pub fn javascript_tools() -> Result<()> {
    let lock = fs::read(repository().join("package-lock.json")).context("cannot read package-lock.json")?;
    let installed = repository().join("node_modules/.installed-lock.json");
    if fs::read(&installed).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    // Packages that are here only for their types warn about Node's version.
    execute(&mut command("npm ci --include=dev --no-audit --no-fund --loglevel=error"))?;
    fs::write(&installed, lock).with_context(|| format!("cannot write {}", installed.display()))
}
