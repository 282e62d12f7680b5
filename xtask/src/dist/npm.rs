//! The npm packages: one with the shim and the commands' names, and one with this platform's binaries.
//!
//! OpenCode runs no install script, so npm's choice among optional dependencies is what picks the platform.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{COMMANDS, VERSION, copy, copy_binaries, copy_from_repository};
use crate::process::{command, execute, repository};

/// The original plugin's command, and the one that it stands for.
const ALIAS: (&str, &str) = ("opencode-context-preview", "context-preview");

pub fn pack(binaries: &Path, staging: &Path, out: &Path) -> Result<()> {
    let (os, cpu) = (in_nodes_words(OS), in_nodes_words(ARCH));
    let holder = format!("ctxbelt-{os}-{cpu}");
    let folder = staging.join(&holder);
    copy_binaries(binaries, &folder.join("bin"))?;
    let description = format!("The ctxbelt binaries for {os} on {cpu}");
    let manifest =
        json!({"name": holder, "description": description, "os": [os], "cpu": [cpu], "preferUnplugged": true});
    finish(&folder, manifest, out)?;

    let folder = staging.join("ctxbelt");
    copy(&repository().join("shim"), &folder)?;
    copy_from_repository(&["README.md", "CHANGELOG.md"], &folder)?;
    fs::create_dir(folder.join("bin"))?;
    for name in COMMANDS {
        let launcher =
            format!("#!/usr/bin/env node\nimport {{ launch }} from \"../launch.js\";\n\nlaunch({name:?});\n");
        fs::write(folder.join(format!("bin/{name}.js")), launcher)?;
    }
    let entries = COMMANDS.map(|name| (name, name)).into_iter().chain([ALIAS]);
    let bin: Map<_, _> = entries.map(|(entry, name)| (entry.to_owned(), format!("bin/{name}.js").into())).collect();

    let mut manifest: Value = serde_json::from_slice(&fs::read(folder.join("package.json"))?)?;
    manifest["private"] = false.into();
    manifest["description"] = "See and cut what fills OpenCode's context, and what it costs".into();
    manifest["bin"] = bin.into();
    manifest["optionalDependencies"] = json!({holder: VERSION});
    finish(&folder, manifest, out)
}

fn finish(folder: &Path, mut manifest: Value, out: &Path) -> Result<()> {
    (manifest["version"], manifest["license"]) = (VERSION.into(), env!("CARGO_PKG_LICENSE").into());
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    copy_from_repository(&["LICENSE"], folder)?;
    execute(command("npm pack --silent --pack-destination").arg(out).current_dir(folder))
}

fn in_nodes_words(rusts: &str) -> &str {
    match rusts {
        "macos" => "darwin",
        "windows" => "win32",
        "x86_64" => "x64",
        "aarch64" => "arm64",
        same => same,
    }
}
