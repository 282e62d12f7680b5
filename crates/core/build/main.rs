//! Makes the token counter's tables from tiktoken-rs's data, in the form that `src/tokens` reads in place.

#[path = "../src/tokens/layout.rs"]
mod layout;
mod splitter;
mod vocabulary;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tiktoken_rs::CoreBPE;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// tiktoken-rs does not export this pattern. Its possessive quantifiers are greedy here, which matches the same text.
const CL100K_PATTERN: &str = concat!(
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*",
    r"|\s+$|\s*[\r\n]|\s+(?!\S)|\s",
);

fn main() -> Result<()> {
    // Without this, any change in the package would run the script again.
    println!("cargo::rerun-if-changed=build");
    write_tables("cl100k", CL100K_PATTERN, &tiktoken_rs::cl100k_base()?)?;
    write_tables("o200k", tiktoken_rs::O200K_BASE_PAT_STR, &tiktoken_rs::o200k_base()?)
}

fn write_tables(encoding: &str, pattern: &str, source: &CoreBPE) -> Result<()> {
    // Ordinary ranks count up from zero, and an unused one comes before the special tokens.
    let tokens: Vec<_> = (0..).map_while(|rank| source.decode_bytes(&[rank]).ok()).collect();
    let folder = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    for (table, bytes) in splitter::tables(pattern)?.into_iter().chain(vocabulary::tables(&tokens)?) {
        fs::write(Path::new(&folder).join(format!("{encoding}.{table}")), bytes)?;
    }
    Ok(())
}
