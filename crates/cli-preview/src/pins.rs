//! The switches that each session began with. It keeps them, so that the provider's cache of its prompt holds.

use anyhow::Result;
use ctxbelt_core::Context;
use ctxbelt_core::store::{Document, Store, Unknown};
use serde::{Deserialize, Serialize};

use crate::project;
use crate::switches::Switches;

/// An older session that is resumed takes today's switches; its cache is long gone.
const SESSION_LIMIT: usize = 2000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Pins {
    /// Oldest first.
    periods: Vec<Period>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// The sessions that began between two changes.
#[derive(Serialize, Deserialize)]
struct Period {
    switches: Switches,
    sessions: Vec<String>,
}

impl Document for Pins {
    const VERSION: u32 = 1;
}

/// What `session` began with, which is `current` if it is beginning now.
pub fn pin(context: &Context, session: &str, current: &Switches) -> Result<Switches> {
    match pinned(context, session)? {
        Some(pinned) => Ok(pinned),
        None => store(context).update(|pins| pins.find(session).unwrap_or_else(|| pins.add(session, current))),
    }
}

/// `None` for a session that has made no request yet.
pub fn pinned(context: &Context, session: &str) -> Result<Option<Switches>> {
    Ok(store(context).read()?.find(session))
}

fn store(context: &Context) -> Store<Pins> {
    Store::at(project::state_file(context, context.project_root(), "sessions.json")).in_a_hurry()
}

impl Pins {
    fn find(&self, session: &str) -> Option<Switches> {
        let period = self.periods.iter().find(|period| period.sessions.iter().any(|known| known == session))?;
        Some(period.switches.clone())
    }

    fn add(&mut self, session: &str, current: &Switches) -> Switches {
        match self.periods.last_mut() {
            Some(period) if period.switches == *current => period.sessions.push(session.to_owned()),
            _ => self.periods.push(Period { switches: current.clone(), sessions: vec![session.to_owned()] }),
        }
        let mut excess =
            self.periods.iter().map(|period| period.sessions.len()).sum::<usize>().saturating_sub(SESSION_LIMIT);
        self.periods.retain_mut(|period| {
            excess -= period.sessions.drain(..excess.min(period.sessions.len())).count();
            !period.sessions.is_empty()
        });
        current.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::switches::Switch;

    #[test]
    fn the_oldest_sessions_make_room() {
        let (mut pins, all_on, mut one_off) = (Pins::default(), Switches::default(), Switches::default());
        one_off.set("review", Switch::Off);
        pins.add("first", &all_on);
        pins.add("second", &one_off);
        for number in 1..SESSION_LIMIT {
            pins.add(&number.to_string(), &all_on);
        }
        assert_eq!(pins.find("first"), None);
        assert_eq!(pins.find("second"), Some(one_off));
        assert_eq!(pins.periods.len(), 2);
    }
}
