//! The format of the counter's tables. The build script, which writes them, compiles this file too.

#![allow(dead_code, reason = "the writer and the reader each use their own half")]

/// Bytes are hashed and compared this many at a time.
pub const WORD: usize = 8;
pub const LONGEST_TOKEN: usize = 128;
/// Code points are classified in blocks of this many.
pub const BLOCK: usize = 256;
/// A row has a step for each class of character.
pub const ROW: usize = 32;
pub const END_OF_TEXT: usize = ROW - 1;

/// Some bytes that may be a token, hashed. A key picks a bucket, and that bucket's seed then picks its slot.
#[derive(Clone, Copy)]
pub struct Key {
    /// The first word, which is all of most tokens.
    pub head: u64,
    length: usize,
    hash: u64,
}

impl Key {
    /// The key of `bytes[..length]`, which is not empty.
    #[inline]
    pub fn new(bytes: &[u8], length: usize) -> Self {
        let head = word(bytes, length);
        let mut hash = mix(head ^ mix(length as u64));
        let mut offset = WORD;
        while offset < length {
            hash = mix(hash ^ word(&bytes[offset..], length - offset));
            offset += WORD;
        }
        Self { head, length, hash }
    }

    pub fn bucket(&self, buckets: usize) -> usize {
        scale(self.hash, buckets)
    }

    pub fn slot(&self, seed: u16, slots: usize) -> usize {
        scale((self.hash ^ u64::from(seed)).wrapping_mul(MULTIPLIER), slots)
    }

    /// The length and a few bits of the hash, which rule out most other tokens before their spelling is read.
    fn tag(&self) -> u32 {
        ((self.hash as u32) << LONGEST_TOKEN.ilog2() | (self.length as u32 - 1)) & ((1 << Slot::TAG_BITS) - 1)
    }
}

/// Up to `length` leading bytes as a number. Reading past them and masking avoids a branch on the length.
#[inline]
pub fn word(bytes: &[u8], length: usize) -> u64 {
    let whole = match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    whole & u64::MAX >> (8 * WORD.saturating_sub(length))
}

/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

fn mix(value: u64) -> u64 {
    let product = u128::from(value) * u128::from(MULTIPLIER);
    (product >> 64) as u64 ^ product as u64
}

/// Maps a hash onto `0..count` without dividing.
fn scale(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

/// A token's tag and the offset of its spelling.
#[derive(Clone, Copy)]
pub struct Slot(pub u32);

impl Slot {
    const TAG_BITS: u32 = 11;
    pub const OFFSET_LIMIT: usize = 1 << (u32::BITS - Self::TAG_BITS);

    pub fn new(key: &Key, offset: usize) -> Self {
        Self((offset as u32) << Self::TAG_BITS | key.tag())
    }

    pub fn may_hold(self, key: &Key) -> bool {
        self.0 & ((1 << Self::TAG_BITS) - 1) == key.tag()
    }

    pub fn offset(self) -> u32 {
        self.0 >> Self::TAG_BITS
    }
}

/// What the splitter does on reading a character.
#[derive(Clone, Copy)]
pub struct Step(pub u16);

impl Step {
    pub fn new(row: usize, ends_match: bool, looked_ahead: bool) -> Self {
        let row_start = u16::try_from(row * ROW).expect("the pattern has too many states");
        Self(row_start | u16::from(looked_ahead) << 1 | u16::from(ends_match))
    }

    /// Where the next character's row starts. Nothing leads back to the first row, so zero means stop.
    pub fn row_start(self) -> usize {
        usize::from(self.0 & !3)
    }

    /// Whether the text before this character is a match.
    pub fn ends_match(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether the last character of that match belongs to the next piece.
    pub fn looked_ahead(self) -> bool {
        self.0 & 2 != 0
    }
}
