//! Byte-pair merging, for a piece that is not itself a token.
//!
//! Starting from single bytes, the two neighbours that make the lowest-ranked token are joined, leftmost first, until
//! no two make a token.

use super::layout::Key;
use super::vocabulary::Vocabulary;

/// A longer piece is merged this many bytes at a time, which keeps the work in cache and the time linear.
const STRIDE: usize = 1024;
const MOST_REMEMBERED: usize = 4096;
/// A merge is one number, so that the least comes first: its rank above this many bits of position.
const POSITION_BITS: u32 = 40;
const NO_MERGE: u64 = u64::MAX;

/// Counts the pieces of one text, keeping its buffers from each to the next.
pub struct Merger<'a> {
    vocabulary: &'a Vocabulary,
    /// Pieces and their counts, by hash. A text repeats its rare words, and merging is most of the cost of counting.
    remembered: Vec<(&'a [u8], usize)>,
    /// The length of each token found so far in the piece.
    tokens: Vec<u8>,
    /// The length of each part of the window, at both its first and its last byte.
    lengths: Vec<u8>,
    /// A tournament tree, with its root at 1, over the merge that starts at each byte.
    merges: Vec<u64>,
}

impl<'a> Merger<'a> {
    pub fn new(vocabulary: &'a Vocabulary, text_length: usize) -> Self {
        let remembered = vec![Default::default(); (text_length / 32).clamp(1, MOST_REMEMBERED)];
        Self { vocabulary, remembered, tokens: Vec::new(), lengths: Vec::new(), merges: Vec::new() }
    }

    /// The number of tokens in `bytes[..length]`.
    pub fn count(&mut self, bytes: &'a [u8], length: usize) -> usize {
        let index = Key::new(bytes, length).bucket(self.remembered.len());
        if self.remembered[index].0 != &bytes[..length] {
            self.remembered[index] = (&bytes[..length], self.count_by_windows(bytes, length, STRIDE));
        }
        self.remembered[index].1
    }

    /// A row of tokens is what merging gives exactly when each two neighbours, merged on their own, come out as those
    /// two. So windows can be joined wherever they agree on a token: each starts a few tokens back, and further back if
    /// it does not begin with the token that was there.
    fn count_by_windows(&mut self, bytes: &[u8], length: usize, stride: usize) -> usize {
        self.tokens.clear();
        let (mut done, mut overlap) = (0, 2);
        let mut last_window: &[u8] = &[];
        while done < length {
            let kept = self.tokens.len().saturating_sub(overlap);
            let start = done - self.tokens[kept..].iter().map(|&token| usize::from(token)).sum::<usize>();
            let end = length.min(done + stride);
            // A very long piece is nearly always one character over and over.
            if bytes[start..end] != *last_window {
                self.merge(&bytes[start..], end - start);
                last_window = &bytes[start..end];
            }
            if kept > 0 && self.lengths[0] != self.tokens[kept] {
                overlap *= 2;
                continue;
            }
            self.tokens.truncate(kept);
            let mut position = 0;
            while let Some(&token) = self.lengths.get(position) {
                self.tokens.push(token);
                position += usize::from(token);
            }
            (done, overlap) = (end, 2);
        }
        self.tokens.len()
    }

    /// Merges the window `bytes[..length]`, leaving its tokens in `self.lengths`.
    fn merge(&mut self, bytes: &[u8], length: usize) {
        let Self { vocabulary, lengths, merges, .. } = self;
        let candidate = |start: usize, end: usize| {
            vocabulary
                .rank(&bytes[start..], end - start)
                .map_or(NO_MERGE, |rank| u64::from(rank) << POSITION_BITS | start as u64)
        };
        lengths.clear();
        lengths.resize(length, 1);
        merges.clear();
        merges.resize(2 * length, NO_MERGE);
        for start in 0..length - 1 {
            merges[length + start] = candidate(start, start + 2);
        }
        for node in (1..length).rev() {
            merges[node] = merges[2 * node].min(merges[2 * node + 1]);
        }

        while merges[1] != NO_MERGE {
            let start = (merges[1] & ((1 << POSITION_BITS) - 1)) as usize;
            let middle = start + usize::from(lengths[start]);
            let end = middle + usize::from(lengths[middle]);
            lengths[start] = (end - start) as u8;
            lengths[end - 1] = (end - start) as u8;
            replace(merges, middle, NO_MERGE);
            replace(
                merges,
                start,
                lengths.get(end).map_or(NO_MERGE, |&next| candidate(start, end + usize::from(next))),
            );
            if start > 0 {
                let previous = start - usize::from(lengths[start - 1]);
                replace(merges, previous, candidate(previous, end));
            }
        }
    }
}

/// Sets the merge that starts at `position`, and replays its way to the root.
fn replace(merges: &mut [u64], position: usize, mut merge: u64) {
    let mut node = merges.len() / 2 + position;
    while node > 1 {
        merges[node] = merge;
        merge = merge.min(merges[node ^ 1]);
        node /= 2;
    }
    merges[1] = merge;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::Encoding;

    /// A window seldom has to start further back, so this puts a seam at every byte.
    #[test]
    fn seams_between_windows_change_nothing() {
        let text =
            "internationalizationsunderstandingly中华人民共和国достопримечательности👩‍👩‍👧=====-----*****".as_bytes();
        for encoding in [Encoding::Cl100k, Encoding::O200k] {
            let mut merger = Merger::new(&encoding.tables().1, text.len());
            let mut tokens = |bytes: &[u8], stride| {
                merger.count_by_windows(bytes, bytes.len(), stride);
                merger.tokens.clone()
            };
            for start in 0..text.len() {
                assert_eq!(tokens(&text[start..], 1), tokens(&text[start..], text.len()), "{encoding} from {start}");
            }
        }
    }
}
