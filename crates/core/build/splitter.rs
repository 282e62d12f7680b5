//! Compiles an encoding's splitting pattern to a DFA, and flattens that to a small table over classes of characters.

use std::collections::{BTreeSet, HashMap};

use regex_automata::Anchored;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::Result;
use crate::layout::{BLOCK, END_OF_TEXT, ROW, Step};

/// The tables by name.
pub fn tables(pattern: &str) -> Result<[(&'static str, Vec<u8>); 3]> {
    // A DFA cannot look ahead. `\s+(?!\S)` is a whitespace run that ends the text, or all but its last character.
    let (before, after) = pattern.split_once(r"|\s+(?!\S)|").ok_or("the pattern has lost its look-ahead")?;
    let patterns = [&format!(r"{before}|\s+$"), r"\s+\s", after];
    let (class_by_code, examples) = classify(&regex_syntax::parse(&patterns.join("|"))?);
    assert!(examples.len() <= END_OF_TEXT, "the pattern tells too many characters apart");

    let mut distinct = Vec::new();
    let blocks = class_by_code.chunks(BLOCK).map(|block| u8::try_from(intern(&mut distinct, block)));
    let blocks = blocks.collect::<std::result::Result<_, _>>()?;

    let dfa =
        dense::Builder::new().configure(dense::Config::new().start_kind(StartKind::Anchored)).build_many(&patterns)?;
    let steps = steps(&dfa, &examples)?.into_iter().flat_map(|step| step.0.to_le_bytes()).collect();
    Ok([("blocks", blocks), ("classes", distinct.concat()), ("steps", steps)])
}

/// Groups the characters that the pattern treats alike. Gives each code point's class, and a member of each class.
fn classify(pattern: &Hir) -> (Vec<u8>, Vec<char>) {
    let sets = character_sets(pattern);
    let mut edges = BTreeSet::from(['\0']);
    edges.extend(sets.iter().flatten().flat_map(|&(first, last)| [first, (last..=char::MAX).nth(1).unwrap_or(last)]));

    let (mut class_by_code, mut examples) = (Vec::new(), Vec::new());
    let mut classes = HashMap::new();
    let mut class = 0;
    for character in edges {
        class_by_code.resize(character as usize, class);
        let holds = |set: &Vec<(char, char)>| {
            set.get(set.partition_point(|&(_, last)| last < character)).is_some_and(|&(first, _)| first <= character)
        };
        class = *classes.entry(sets.iter().map(holds).collect::<Vec<_>>()).or_insert_with(|| {
            examples.push(character);
            examples.len() as u8 - 1
        });
    }
    class_by_code.resize(char::MAX as usize + 1, class);
    (class_by_code, examples)
}

/// Every class and literal character in the pattern, as sorted inclusive ranges.
fn character_sets(pattern: &Hir) -> BTreeSet<Vec<(char, char)>> {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            [class.iter().map(|range| (range.start(), range.end())).collect()].into()
        }
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).chars().map(|one| vec![(one, one)]).collect(),
        other => other.subs().iter().flat_map(character_sets).collect(),
    }
}

/// A row for each state that a search can go on from, with a step for each class and one for the end of the text.
fn steps(dfa: &impl Automaton, examples: &[char]) -> Result<Vec<Step>> {
    let mut states = vec![dfa.start_state(&start::Config::new().anchored(Anchored::Yes))?];
    let mut steps = Vec::new();
    // The DFA reports a match one byte after its end.
    let step = |row, reporting: StateID| {
        let pattern = dfa.is_match_state(reporting).then(|| dfa.match_pattern(reporting, 0).as_usize());
        Step::new(row, pattern.is_some(), pattern == Some(1))
    };
    while let Some(&state) = states.get(steps.len() / ROW) {
        let mut row = [step(0, dfa.next_eoi_state(state)); ROW];
        for (cell, example) in row.iter_mut().zip(examples) {
            let bytes = example.to_string().into_bytes();
            let next = bytes.iter().fold(state, |state, &byte| dfa.next_state(state, byte));
            let onward = (0..=u8::MAX).map(|byte| dfa.next_state(next, byte));
            let is_last = onward.chain([dfa.next_eoi_state(next)]).all(|state| dfa.is_dead_state(state));
            *cell = step(if is_last { 0 } else { intern(&mut states, next) }, dfa.next_state(state, bytes[0]));
        }
        steps.extend(row);
    }
    Ok(steps)
}

/// The index of `item`, which is added if it is new.
fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
