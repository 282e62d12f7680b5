//! `cargo xtask generate`: the files under `docs/` that are made from the code. A test fails when one is out of date.

use std::fs::File;

use anyhow::Result;

use crate::process::{command, execute, repository};

const FILES: [(&str, &str); 2] = [("reference", "docs/commands.md"), ("schema", "docs/ctxbelt.schema.json")];

pub fn run() -> Result<()> {
    // First, so that a build that fails empties no file.
    execute(&mut command("cargo build --locked --bin ctxbelt"))?;
    FILES.into_iter().try_for_each(|(product, path)| {
        let mut generate = command("cargo run --quiet --locked --bin ctxbelt generate");
        execute(generate.arg(product).stdout(File::create(repository().join(path))?))
    })
}
