//! The store's entries. A step changes one of up to a thousand, so the others can stay as the JSON that they were.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::Entry;

/// It derefs to the entries that have been read.
#[derive(Debug, Default)]
pub struct Sessions {
    read: IndexMap<String, Entry>,
    unread: IndexMap<String, Box<RawValue>>,
}

impl Sessions {
    /// `None` if one of those entries is not sound.
    pub fn reading_only(ids: &BTreeSet<String>, mut unread: IndexMap<String, Box<RawValue>>) -> Option<Self> {
        let wanted = unread.extract_if(.., |id, _| ids.contains(id));
        let read =
            wanted.map(|(id, json)| Some((id, serde_json::from_str(json.get()).ok()?))).collect::<Option<_>>()?;
        Some(Self { read, unread })
    }
}

impl From<IndexMap<String, Entry>> for Sessions {
    fn from(read: IndexMap<String, Entry>) -> Self {
        Self { read, ..Self::default() }
    }
}

impl Deref for Sessions {
    type Target = IndexMap<String, Entry>;

    fn deref(&self) -> &Self::Target {
        &self.read
    }
}

impl DerefMut for Sessions {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.read
    }
}

impl Serialize for Sessions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.unread.iter().try_for_each(|(id, json)| map.serialize_entry(id, json))?;
        self.read.iter().try_for_each(|(id, entry)| map.serialize_entry(id, entry))?;
        map.end()
    }
}
