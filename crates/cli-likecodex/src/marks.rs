//! The notes that stand where text has been taken out.

use std::path::Path;

/// How every one of them begins.
pub const MARK: &str = "[likecodex: ";

/// The last line of a result that was trimmed on arrival. `stock_bytes` is what OpenCode alone would have sent.
pub fn trimmed_note(stock_bytes: usize, path: &Path) -> String {
    format!("{MARK}shortened from {stock_bytes} bytes; the full text is in {}]", path.display())
}

/// The `stock_bytes` and the path of a result's note, if it has one.
pub fn read_trimmed_note(result: &str) -> Option<(usize, &Path)> {
    let (_, note) = result.rsplit_once(MARK)?;
    let (bytes, rest) = note.strip_prefix("shortened from ")?.split_once(" bytes; the full text is in ")?;
    Some((bytes.parse().ok()?, Path::new(rest.lines().next()?.strip_suffix(']')?)))
}
