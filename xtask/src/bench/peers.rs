//! The programs that ours are timed against.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctxbelt_lab::Host;

use crate::process::{command, execute};

const PACKAGES: [&str; 3] =
    ["@tokscale/cli-linux-x64-gnu@4.17.0", "@ccusage/ccusage-linux-x64@20.0.24", "gpt-tokenizer@3.4.0"];

pub struct Peers(PathBuf);

impl Peers {
    pub fn install() -> Result<Self> {
        let folder = Host::One.install_dir().parent().context("the cache has no folder")?.join("peers");
        execute(
            command("npm install --ignore-scripts --no-audit --no-fund --prefer-offline --prefix")
                .arg(&folder)
                .args(PACKAGES),
        )?;
        let peers = Self(folder.join("node_modules"));
        execute(command("chmod +x").args([peers.ccusage(), peers.tokscale()]))?;
        Ok(peers)
    }

    pub fn ccusage(&self) -> String {
        self.0.join("@ccusage/ccusage-linux-x64/bin/ccusage").display().to_string()
    }

    pub fn tokscale(&self) -> String {
        self.0.join("@tokscale/cli-linux-x64-gnu/bin/tokscale").display().to_string()
    }

    /// A script for `node -e` that counts the file named after it.
    pub fn gpt_tokenizer(&self) -> String {
        let module = self.0.join("gpt-tokenizer/cjs/encoding/cl100k_base.js");
        format!("console.log(require({module:?}).countTokens(require('fs').readFileSync(process.argv[1], 'utf8')))")
    }
}

pub fn tiktoken(file: &Path) -> Result<()> {
    println!("{}", tiktoken_rs::cl100k_base()?.encode_ordinary(&std::fs::read_to_string(file)?).len());
    Ok(())
}
