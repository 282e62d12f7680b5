//! The files that hold the full text of whatever was shortened. A file's name is the hash of its text.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ctxbelt_core::store::short_hash;
use ctxbelt_core::{Context, files};

/// Inside the host's own folder for long output, which the model may read without asking. The host's clean-up takes
/// only files named `tool_*`.
pub const FOLDER: &str = "tool-output/cb";
/// Every pointer repeats the name, so it is no longer than it must be.
const NAME_LENGTH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Copy {
    /// The result was trimmed before the host stored it, so this may be the only one.
    Only,
    /// The host's database has the text too, and the file can be written again.
    Spare,
}

pub struct Vault {
    folder: PathBuf,
}

pub fn folder(context: &Context) -> PathBuf {
    context.opencode_data_dir().join(FOLDER)
}

impl Vault {
    pub fn new(context: &Context) -> Self {
        Self { folder: folder(context) }
    }

    pub fn path_for(&self, text: &str, copy: Copy) -> PathBuf {
        let kind = if copy == Copy::Only { 'r' } else { 'h' };
        self.folder.join(format!("{kind}{}", &short_hash(text.as_bytes())[..NAME_LENGTH]))
    }

    /// In bytes.
    pub fn path_length(&self) -> usize {
        self.folder.as_os_str().len() + 2 + NAME_LENGTH
    }

    /// Text that cannot be saved must not be shortened.
    pub fn save(&self, text: &str, copy: Copy) -> Result<PathBuf> {
        let path = self.path_for(text, copy);
        if !path.exists() {
            files::replace_private(&path, text.as_bytes())?;
        }
        Ok(path)
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder)
    }
}
