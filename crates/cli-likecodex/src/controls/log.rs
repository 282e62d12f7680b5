//! The log that `debugSummaries` turns on.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use ctxbelt_core::{Context, cli};

use crate::options::LikecodexOptions;

/// A log of this many bytes becomes `likecodex.log.old`, in place of the one before.
const SIZE_LIMIT: u64 = 1 << 20;

/// Adds a line. `message` holds counts, and never a session's text.
pub fn debug(context: &Context, options: &LikecodexOptions, message: impl std::fmt::Display) {
    if !options.debug_summaries {
        return;
    }
    let path = context.state_dir().join("likecodex.log");
    if let Err(error) = append(&path, &format!("{:.0} {message}\n", context.now)) {
        cli::warn(format_args!("cannot write {}: {error}", path.display()));
    }
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    if path.metadata().is_ok_and(|metadata| metadata.len() >= SIZE_LIMIT) {
        fs::rename(path, path.with_added_extension("old"))?;
    }
    File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_silent_unless_asked_and_stays_bounded() {
        let home = tempfile::tempdir().unwrap();
        let context = Context::isolated(home.path(), home.path());
        let path = context.state_dir().join("likecodex.log");
        debug(&context, &LikecodexOptions::default(), "unasked");
        assert!(!path.exists());

        let options = LikecodexOptions { debug_summaries: true, ..LikecodexOptions::default() };
        debug(&context, &options, "x".repeat(SIZE_LIMIT as usize));
        debug(&context, &options, "one");
        debug(&context, &options, "two");
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{0:.0} one\n{0:.0} two\n", context.now));
        assert!(path.with_added_extension("old").exists());
    }
}
