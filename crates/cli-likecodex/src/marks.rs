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

/// The marks in a text. Each has a number or says "omitted", unlike the bare prefix in source code or prose.
pub fn find(text: &str) -> impl Iterator<Item = &str> {
    let starts = Vec::from_iter(text.match_indices(MARK).map(|(at, _)| at).chain([text.len()]));
    (1..starts.len()).filter_map(move |next| {
        let line = text[starts[next - 1]..starts[next]].lines().next()?;
        Some(&line[..=line.find(']')?])
            .filter(|mark| mark.ends_with(" omitted]") || mark.contains(|c: char| c.is_ascii_digit()))
    })
}

/// The file that a pointer or a note sends its reader to.
pub fn file_named_by(mark: &str) -> Option<&Path> {
    Some(Path::new(mark.strip_suffix(']')?.split_once(" in ")?.1))
}
