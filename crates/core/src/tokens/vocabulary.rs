//! Finds tokens in an encoding's perfect hash table.

use super::layout::{Key, LONGEST_TOKEN, Slot, WORD, word};

pub struct Vocabulary {
    pub seeds: &'static [[u8; 2]],
    pub slots: &'static [[u8; 4]],
    /// Every token's bytes in order of rank, so that offsets into this compare as ranks do.
    pub spellings: &'static [u8],
}

impl Vocabulary {
    /// If `bytes[..length]` is a token, a number that is lower the earlier the token merges.
    #[inline]
    pub fn rank(&self, bytes: &[u8], length: usize) -> Option<u32> {
        if length > LONGEST_TOKEN {
            return None;
        }
        let key = Key::new(bytes, length);
        let seed = u16::from_le_bytes(self.seeds[key.bucket(self.seeds.len())]);
        let slot = Slot(u32::from_le_bytes(self.slots[key.slot(seed, self.slots.len())]));
        if !slot.may_hold(&key) {
            return None;
        }
        let spelling = &self.spellings[slot.offset() as usize..];
        let same =
            word(spelling, length) == key.head && (length <= WORD || spelling[WORD..length] == bytes[WORD..length]);
        same.then_some(slot.offset())
    }
}
