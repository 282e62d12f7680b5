//! Sets a session's steps against the other two records of it, to find spend that no step shows any more.
//!
//! The live store has every step that it saw, reverted or not. OpenCode 2's running total has those, and titles too.

use ctxbelt_core::history::{Origin, Session, Step};
use ctxbelt_core::usage::Usage;

use crate::ledger::Entry;
use crate::spend::{Outside, OutsideKind};

pub struct Account<'a> {
    session: &'a Session,
    stored: Option<&'a Entry>,
    own: Usage,
    copies: Usage,
    orphaned: Usage,
    /// The own steps that began before the first stored one had ended: that one, and any that the store missed.
    early: Usage,
    last_early: Option<(i64, Usage)>,
}

/// What several sessions have outside their steps.
#[derive(Clone, Copy, Default)]
pub struct Differences {
    titles: Usage,
    titles_or_reverted: Usage,
    removed: Usage,
    /// Removed from one session, and counted in a fork of it.
    orphaned: Usage,
}

impl<'a> Account<'a> {
    pub fn new(session: &'a Session, stored: Option<&'a Entry>) -> Self {
        let zero = Usage::default();
        Self { session, stored, own: zero, copies: zero, orphaned: zero, early: zero, last_early: None }
    }

    pub fn add(&mut self, step: &Step) {
        match step.origin {
            Origin::Own => self.own += step.usage,
            Origin::Copied => self.copies += step.usage,
            Origin::Orphaned => self.orphaned += step.usage,
        }
        if step.origin == Origin::Own && self.stored.and_then(|entry| entry.since).is_some_and(|since| step.at < since)
        {
            self.early += step.usage;
            if self.last_early.is_none_or(|(at, _)| step.at > at) {
                self.last_early = Some((step.at, step.usage));
            }
        }
    }

    pub fn differences(&self) -> Differences {
        let missed = self.early.beyond(self.last_early.map(|(_, usage)| usage).unwrap_or_default());
        let removed = self.stored.map_or_else(Usage::default, |entry| match entry.since {
            Some(_) => entry.usage.beyond(self.own.beyond(missed)),
            // The original counted what a fork copied.
            None => entry.usage.beyond(self.own + self.copies + self.orphaned),
        });
        let rest = self.session.running_total.unwrap_or_default().beyond(self.own + removed);
        let saw_it_whole = self.stored.is_some() && missed.is_zero();
        let (titles, titles_or_reverted) =
            if saw_it_whole { (rest, Usage::default()) } else { (Usage::default(), rest) };
        Differences { titles, titles_or_reverted, removed, orphaned: self.orphaned }
    }
}

impl Differences {
    /// For a session that the store has and the database does not.
    pub fn of_deleted(entry: &Entry) -> Self {
        Self { removed: entry.usage, ..Self::default() }
    }

    pub fn add(&mut self, other: Self) {
        self.titles += other.titles;
        self.titles_or_reverted += other.titles_or_reverted;
        self.removed += other.removed;
        self.orphaned += other.orphaned;
    }

    pub fn lines(&self) -> Vec<Outside> {
        let lines = [
            (OutsideKind::Titles, self.titles),
            (OutsideKind::TitlesOrReverted, self.titles_or_reverted),
            (OutsideKind::Removed, self.removed.beyond(self.orphaned)),
        ];
        // A cost without tokens is what rounding leaves of two equal sums.
        lines.into_iter().filter(|(_, usage)| usage.tokens() > 0).map(|(kind, usage)| Outside { kind, usage }).collect()
    }
}
