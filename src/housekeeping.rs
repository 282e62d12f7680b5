//! Deletes the bookkeeping of projects and tools that have long been out of use. What the user chose or typed stays.

use std::fs;
use std::path::Path;

use ctxbelt_core::{Context, files};
use jiff::{SignedDuration, Timestamp};
use walkdir::WalkDir;

/// In the state folder. All of it is made again, or rebuilt from OpenCode's database, when it is next needed.
/// The rosters stay: they keep a fail-closed hook closed when its tool is gone.
const FOLDERS: [&str; 2] = ["sessions", "health"];
const LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);
const INTERVAL: SignedDuration = SignedDuration::from_hours(24);

/// Nothing here is worth a word to the user: what cannot be deleted today may be tomorrow.
pub fn run(context: &Context) {
    let is_older = |path: &Path, age: SignedDuration| {
        let written = || Timestamp::try_from(fs::symlink_metadata(path).ok()?.modified().ok()?).ok();
        written().is_none_or(|written| context.now.duration_since(written) > age)
    };
    let stamp = context.state_dir().join("tidied");
    if !is_older(&stamp, INTERVAL) || files::replace_private(&stamp, b"").is_err() {
        return;
    }
    let below = |folder| WalkDir::new(context.state_dir().join(folder)).min_depth(1).contents_first(true);
    for entry in FOLDERS.into_iter().flat_map(below).flatten() {
        let path = entry.path();
        // A lock is never written to, so it goes by the age of its store.
        let is_lock = path.extension().is_some_and(|extension| extension == "lock");
        if is_older(path, LIFETIME) && (!is_lock || is_older(&path.with_extension(""), LIFETIME)) {
            let _ = if entry.file_type().is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) };
        }
    }
}
