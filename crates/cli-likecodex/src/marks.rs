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
    let note = &result[memchr::memmem::find_iter(result.as_bytes(), MARK).last()? + MARK.len()..];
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

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn a_note_is_read_back_after_any_text(before in r"(\[likecodex: |\]| in |é|7|\n){0,8}", bytes: usize, path in "(/[a-zé ]{1,4}){1,3}") {
            let note = super::trimmed_note(bytes, path.as_ref());
            let result = format!("{before}\n{note}");
            assert_eq!(super::read_trimmed_note(&result), Some((bytes, path.as_ref())));
            assert_eq!(super::find(&result).last(), Some(note.as_str()));
        }
    }
}
