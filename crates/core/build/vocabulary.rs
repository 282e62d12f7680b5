//! Arranges an encoding's tokens as a perfect hash table, so that a look-up reads exactly one slot.

use std::cmp::Reverse;

use crate::Result;
use crate::layout::{Key, LONGEST_TOKEN, Slot, WORD};

const TOKENS_PER_BUCKET: usize = 4;

/// The tables by name, from the tokens in order of rank.
pub fn tables(tokens: &[Vec<u8>]) -> Result<[(&'static str, Vec<u8>); 3]> {
    let mut spellings = Vec::new();
    let mut buckets = vec![Vec::new(); tokens.len() / TOKENS_PER_BUCKET];
    for token in tokens {
        assert!(token.len() <= LONGEST_TOKEN && spellings.len() < Slot::OFFSET_LIMIT, "a token does not fit its slot");
        let key = Key::new(token, token.len());
        let bucket = key.bucket(buckets.len());
        buckets[bucket].push((key, Slot::new(&key, spellings.len())));
        spellings.extend(token);
    }
    // Even the last token can then be read as a whole word.
    spellings.extend([0; WORD]);

    // Spare slots keep the search for the last seeds short.
    let mut slots = vec![None; tokens.len() + tokens.len() / 8];
    let mut seeds = vec![0; buckets.len()];
    let mut largest_first: Vec<_> = buckets.iter().enumerate().collect();
    largest_first.sort_by_key(|(_, bucket)| Reverse(bucket.len()));
    for (index, bucket) in largest_first {
        seeds[index] = (0..=u16::MAX).find(|&seed| place(bucket, seed, &mut slots)).ok_or("two tokens hash alike")?;
    }

    Ok([
        ("seeds", seeds.into_iter().flat_map(u16::to_le_bytes).collect()),
        ("slots", slots.into_iter().flat_map(|slot| slot.unwrap_or(Slot(0)).0.to_le_bytes()).collect()),
        ("spellings", spellings),
    ])
}

/// Puts every token of the bucket where the seed sends it, or none of them if a slot is taken.
fn place(bucket: &[(Key, Slot)], seed: u16, slots: &mut [Option<Slot>]) -> bool {
    let Some(((key, slot), others)) = bucket.split_first() else { return true };
    let index = key.slot(seed, slots.len());
    if slots[index].is_some() {
        return false;
    }
    slots[index] = Some(*slot);
    let placed = place(others, seed, slots);
    if !placed {
        slots[index] = None;
    }
    placed
}
