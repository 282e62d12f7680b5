//! The spacing and punctuation that an edit disturbs, kept so that undoing the edit gives back the same bytes.
//!
//! A backup would do too, but a config file holds API keys and this never does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Of the text that the gaps belong in.
    fingerprint: String,
    /// A gap is the run of layout before a character of substance, or at the end. By that character's number.
    gaps: Vec<(usize, String)>,
}

impl Layout {
    /// What turns `disturbed` back into `original`, if they differ in layout alone.
    pub fn between(original: &str, disturbed: &str) -> Self {
        if !original.matches(is_substance).eq(disturbed.matches(is_substance)) {
            return Self::default();
        }
        let pairs = original.split(is_substance).zip(disturbed.split(is_substance)).enumerate();
        let gaps = pairs.filter(|(_, (was, is))| was != is).map(|(number, (was, _))| (number, was.to_owned()));
        Self { fingerprint: fingerprint(disturbed), gaps: gaps.collect() }
    }

    /// Text that has been changed since is returned as it is.
    pub fn restore(&self, disturbed: String) -> String {
        if fingerprint(&disturbed) != self.fingerprint {
            return disturbed;
        }
        let kept: BTreeMap<_, _> = self.gaps.iter().map(|(number, gap)| (*number, gap.as_str())).collect();
        let gaps = disturbed.split(is_substance).enumerate().map(|(number, gap)| *kept.get(&number).unwrap_or(&gap));
        gaps.zip(disturbed.matches(is_substance).chain([""])).flat_map(|(gap, character)| [gap, character]).collect()
    }
}

fn is_substance(character: char) -> bool {
    !character.is_whitespace() && !matches!(character, ',' | '{' | '}')
}

fn fingerprint(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn any_change_of_layout_is_undone(gaps in proptest::collection::vec(("[ ,{}\r\n]{0,3}", "[ ,{}\r\n]{0,3}"), 1..8)) {
            let (original, disturbed): (Vec<_>, Vec<_>) = gaps.into_iter().unzip();
            let (original, disturbed) = (original.join("é"), disturbed.join("é"));
            assert_eq!(super::Layout::between(&original, &disturbed).restore(disturbed), original);
        }
    }
}
