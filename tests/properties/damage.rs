//! Sound inputs, damaged. Wholly random ones would be turned away at their first byte.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "", "\n", "\r\n", "\r", "\t", " ", "\"", "'", "\\", ":", ": ", ",", "{", "}", "[", "]", "#", "//", "/*", "---\n", "- ",
    "|", ">", "&a ", "*a", "!!int ", "=", "é", "👩‍👧", "\u{feff}", "\0", "\\ud800", "{env:", "{file:", "null", "-1", "1e999",
];

/// With a few stretches replaced by something that means much to a parser.
pub fn text(sample: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), 0..6usize, select(SPLINTERS)), 1..5).prop_map(move |edits| {
        edits.into_iter().fold(sample.to_owned(), |mut text, (at, length, splinter)| {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(start..text.ceil_char_boundary(start + length), splinter);
            text
        })
    })
}

/// With a few values replaced by others, of any type.
pub fn json(sample: Value) -> impl Strategy<Value = Value> {
    let odd = json!([null, true, 0, -1, 1.5, u64::MAX, i64::MIN, i64::MAX, "", "é", "../../..", [], [null], {}, {"type": "new"}]);
    let odd = select(odd.as_array().unwrap().clone());
    prop::collection::vec((any::<Index>(), odd), 1..4).prop_map(move |edits| {
        edits.into_iter().fold(sample.clone(), |mut value, (at, odd)| {
            let pointer = at.get(&pointers(&value, String::new())).clone();
            *value.pointer_mut(&pointer).unwrap() = odd;
            value
        })
    })
}

fn pointers(value: &Value, own: String) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.replace('/', "~1"), field)).collect(),
        _ => vec![],
    };
    inner.into_iter().flat_map(|(key, inner)| pointers(inner, format!("{own}/{key}"))).chain([own.clone()]).collect()
}
