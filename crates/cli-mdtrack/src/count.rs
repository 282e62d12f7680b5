//! `mdtracker count`: files on disk, whole.

use std::io::Read;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use ctxbelt_core::files::{self, SIZE_LIMIT};
use ctxbelt_core::tokens::Encoding;

use crate::listing::File;

pub fn measure(path: &Path, encoding: Encoding) -> Result<File> {
    let text = if path == "-" {
        stdin()?
    } else {
        files::read_text(path)?.with_context(|| format!("cannot read {}: there is no such file", path.display()))?
    };
    let (chars, tokens) = (text.chars().count(), encoding.count(&text));
    Ok(File { path: path.to_string_lossy().into_owned(), chars, tokens, copies: 1, ..File::default() })
}

fn stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(SIZE_LIMIT + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(bytes.len() as u64 <= SIZE_LIMIT, "stdin is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
    Ok(files::decode(&bytes))
}
