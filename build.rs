//! Lists every file under `shim/` for `src/shim.rs` to embed, so that a new one cannot be forgotten.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shim");
    let mut list = String::new();
    let files = WalkDir::new("shim").sort_by_file_name().into_iter();
    // Hidden files are editors' and file managers'.
    for entry in files.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix("shim")?.to_string_lossy().replace('\\', "/");
            writeln!(list, r#"({name:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/shim/", {name:?}))),"#)?;
        }
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("shim.rs"), format!("&[\n{list}]"))?)
}
