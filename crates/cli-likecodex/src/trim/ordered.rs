//! Shortens text that is read from the top: a page, a file or a listing.

use super::excerpt::{Excerpt, usual_width};
use crate::options::Limit;

pub fn shorten(text: &str, limit: Limit) -> String {
    let lines: Vec<_> = text.lines().collect();
    let mut excerpt = with_ending(&lines, limit, limit.chars / 10);
    if let Some(index) = (0..lines.len()).find(|&index| !excerpt.keep(index, usize::MAX)) {
        excerpt.keep_what_fits(index);
    }
    excerpt.finish()
}

/// Names the later files before it shows all matches in the earlier ones: the model often goes on to read one.
pub fn shorten_listing(text: &str, limit: Limit) -> String {
    let lines: Vec<_> = text.lines().collect();
    let width = usual_width(limit);
    let mut excerpt = with_ending(&lines, limit, width);
    (0..lines.len()).all(|index| !excerpt.fills(0.4) && excerpt.keep(index, width));
    let mut previous = None;
    let mut openings = (0..lines.len())
        .filter(|&index| file_named(lines[index]).is_some_and(|file| previous.replace(file) != Some(file)));
    openings.all(|index| excerpt.keep(index, width));
    (0..lines.len()).all(|index| excerpt.keep(index, width));
    excerpt.close_small_gaps();
    excerpt.widen();
    excerpt.finish()
}

/// The path of `path:12:match`, or of a `path:` that heads indented matches.
fn file_named(line: &str) -> Option<&str> {
    let after_drive = line.get(1..).is_some_and(|rest| rest.starts_with(":\\")).then(|| &line[2..]);
    let (path, _) = after_drive.unwrap_or(line).split_once(':')?;
    (!line.starts_with([' ', '\t']) && path.contains(['/', '\\', '.'])).then_some(path)
}

/// Begins with a tenth of the room spent on the last lines, where totals and notices go.
fn with_ending<'a>(lines: &'a [&'a str], limit: Limit, width: usize) -> Excerpt<'a> {
    let mut excerpt = Excerpt::new(lines, limit);
    (1..lines.len()).rev().all(|index| !excerpt.fills(0.1) && excerpt.keep(index, width));
    excerpt
}
