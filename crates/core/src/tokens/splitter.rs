//! Cuts text into the pieces that no token crosses: words, numbers, runs of punctuation or of whitespace.

use super::layout::{BLOCK, END_OF_TEXT, Step};

/// An encoding's splitting pattern as a DFA over classes of characters.
pub struct Splitter {
    /// For each block of code points, where in `classes` it is. Most blocks are alike, and are stored once.
    pub blocks: &'static [u8],
    pub classes: &'static [[u8; BLOCK]],
    pub steps: &'static [[u8; 2]],
}

impl Splitter {
    /// The length of the first piece. Every character can begin one, so it is zero only for empty text.
    #[inline]
    pub fn piece_length(&self, text: &str) -> usize {
        let (mut length, mut matched) = (0, Step(0));
        let (mut position, mut row) = (0, 0);
        loop {
            let (class, width) = self.class_at(text, position);
            let step = Step(u16::from_le_bytes(self.steps[row + class]));
            if step.ends_match() {
                (length, matched) = (position, step);
            }
            (position, row) = (position + width, step.row_start());
            if row == 0 {
                return if matched.looked_ahead() { text.floor_char_boundary(length - 1) } else { length };
            }
        }
    }

    /// The class of the character at `position`, and its length.
    #[inline]
    fn class_at(&self, text: &str, position: usize) -> (usize, usize) {
        if let Some(&byte @ ..0x80) = text.as_bytes().get(position) {
            return (self.classes[0][usize::from(byte)].into(), 1);
        }
        text[position..].chars().next().map_or((END_OF_TEXT, 0), |character| {
            let code = character as usize;
            (self.classes[usize::from(self.blocks[code / BLOCK])][code % BLOCK].into(), character.len_utf8())
        })
    }
}
