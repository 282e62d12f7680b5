//! A choice of lines that never outgrows its limit, and its rendering with every gap marked.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::signals;
use crate::marks::MARK;
use crate::options::Limit;

/// Below this, a cut line would be little more than its markers.
const NARROWEST: usize = 160;

/// How much of a line is shown while other lines compete for the room.
pub fn usual_width(limit: Limit) -> usize {
    (limit.chars / 20).max(2 * NARROWEST)
}

pub struct Excerpt<'a> {
    lines: &'a [&'a str],
    limit: Limit,
    kept: BTreeMap<usize, Cow<'a, str>>,
    /// The size of the kept lines, each with its line break.
    kept_chars: usize,
    gaps: usize,
    /// The size of the longest marker that a gap can have.
    gap_chars: usize,
}

impl<'a> Excerpt<'a> {
    pub fn new(lines: &'a [&'a str], limit: Limit) -> Self {
        let gap_chars = gap_marker(lines.len()..lines.len() + 2).len();
        Self { lines, limit, kept: BTreeMap::new(), kept_chars: 0, gaps: usize::from(!lines.is_empty()), gap_chars }
    }

    /// Shows a line, cut to `width` characters, if there is room.
    pub fn keep(&mut self, index: usize, width: usize) -> bool {
        let shown = narrowed(self.lines[index], width.max(NARROWEST));
        let before = self.kept.get(&index).map_or(0, |before| size(before));
        let (chars, gaps) = (self.kept_chars - before + size(&shown), self.gaps_with(index..index + 1));
        let fits = self.has_room(chars, self.kept.len() + usize::from(before == 0), gaps);
        if fits {
            (self.kept_chars, self.gaps) = (chars, gaps);
            self.kept.insert(index, shown);
        }
        fits
    }

    /// Shows as much of a line as there is room for.
    pub fn keep_what_fits(&mut self, index: usize) {
        let others = self.kept_chars - self.kept.get(&index).map_or(0, |shown| size(shown));
        let taken = others + self.gaps_with(index..index + 1) * self.gap_chars + 1;
        self.keep(index, self.limit.chars.saturating_sub(taken));
    }

    /// Shows all of these lines uncut, or changes nothing.
    pub fn keep_whole(&mut self, range: Range<usize>) -> bool {
        let before: Vec<_> = self.kept.range(range.clone()).map(|(_, shown)| size(shown)).collect();
        let added: usize = self.lines[range.clone()].iter().map(|line| size(line)).sum();
        let (chars, gaps) = (self.kept_chars + added - before.iter().sum::<usize>(), self.gaps_with(range.clone()));
        let fits = self.has_room(chars, self.kept.len() + range.len() - before.len(), gaps);
        if fits {
            (self.kept_chars, self.gaps) = (chars, gaps);
            self.kept.extend(range.map(|index| (index, self.lines[index].into())));
        }
        fits
    }

    /// Gives the room that is left to the lines that were cut, the last first.
    pub fn widen(&mut self) {
        let cut = self.kept.iter().rev().filter(|(_, shown)| matches!(shown, Cow::Owned(_)));
        for index in cut.map(|(&index, _)| index).collect::<Vec<_>>() {
            self.keep_what_fits(index);
        }
    }

    /// Whether this share of the limit is used.
    pub fn fills(&self, share: f64) -> bool {
        self.kept_chars as f64 >= self.limit.chars as f64 * share
            || self.kept.len() as f64 >= self.limit.lines as f64 * share
    }

    /// Fills the gaps that are shorter than their markers.
    pub fn close_small_gaps(&mut self) {
        for gap in self.gap_ranges() {
            let lines = &self.lines[gap.clone()];
            if lines.len() <= self.gap_chars && lines.iter().map(|line| line.len() + 1).sum::<usize>() <= self.gap_chars
            {
                self.keep_whole(gap);
            }
        }
    }

    pub fn finish(self) -> String {
        let markers = self.gap_ranges().into_iter().map(|gap| (gap.start, gap_marker(gap)));
        let mut rows: BTreeMap<_, _> = markers.collect();
        rows.extend(self.kept.iter().map(|(&index, shown)| (index, format!("{shown}\n"))));
        let text: String = rows.into_values().collect();
        // Under a limit with no room for one marker, an ellipsis still shows that something was there.
        let fitting = [&text, text.trim_end(), "…"].into_iter().find(|text| self.limit.admits(text));
        fitting.unwrap_or_default().to_owned()
    }

    fn has_room(&self, chars: usize, lines: usize, gaps: usize) -> bool {
        chars + gaps * self.gap_chars <= self.limit.chars && lines + gaps <= self.limit.lines
    }

    /// How many gaps there would be with these lines kept too.
    fn gaps_with(&self, range: Range<usize>) -> usize {
        let omitted = |index: usize| index < self.lines.len() && !self.kept.contains_key(&index);
        let opens_gap = |&index: &usize| omitted(index) && (index == 0 || !omitted(index - 1));
        self.gaps + usize::from(omitted(range.end)) - (range.start..=range.end).filter(opens_gap).count()
    }

    fn gap_ranges(&self) -> Vec<Range<usize>> {
        let starts = [0].into_iter().chain(self.kept.keys().map(|index| index + 1));
        let ends = self.kept.keys().copied().chain([self.lines.len()]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
    }
}

fn size(line: &str) -> usize {
    line.chars().count() + 1
}

fn gap_marker(gap: Range<usize>) -> String {
    match gap.len() {
        1 => format!("{MARK}line {} omitted]\n", gap.end),
        _ => format!("{MARK}lines {}-{} omitted]\n", gap.start + 1, gap.end),
    }
}

/// At most `width` characters of a line: its two ends, and between them the first failure that they would miss.
fn narrowed(line: &str, width: usize) -> Cow<'_, str> {
    if line.len() <= width || line.chars().count() <= width {
        return line.into();
    }
    let marker = |omitted: &str| format!("{MARK}{} characters omitted]", omitted.chars().count());
    let room = width - 2 * marker(line).len();
    let (rest, tail) = split_last(line, room / 4);
    let (head, middle) = split_first(rest, room - room / 4);
    let Some(failure) = signals::first_failure(middle).map(|offset| head.len() + offset) else {
        return [head, &marker(middle), tail].concat().into();
    };
    let (head, before) = split_first(&rest[..failure], room / 4);
    let (before, lead) = split_last(before, room / 8);
    let (shown, after) = split_first(&rest[failure..], room / 3);
    let after = if after.is_empty() { String::new() } else { marker(after) };
    [head, &marker(before), lead, shown, &after, tail].concat().into()
}

fn split_first(text: &str, chars: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset))
}

fn split_last(text: &str, chars: usize) -> (&str, &str) {
    text.split_at(text.char_indices().rev().take(chars).last().map_or(text.len(), |(offset, _)| offset))
}
