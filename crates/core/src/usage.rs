//! What a request to a model used and cost.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The five counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    #[serde(deserialize_with = "count")]
    pub input: u64,
    #[serde(deserialize_with = "count")]
    pub output: u64,
    #[serde(deserialize_with = "count")]
    pub reasoning: u64,
    #[serde(deserialize_with = "count")]
    pub cache_read: u64,
    #[serde(deserialize_with = "count")]
    pub cache_write: u64,
    /// In US dollars, as OpenCode recorded it. A subscription's is 0.
    #[serde(serialize_with = "serialize_dollars", deserialize_with = "number")]
    pub cost: f64,
}

/// `tokens` as both generations write it, in events and in the database.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct HostTokens {
    #[serde(deserialize_with = "number")]
    input: f64,
    #[serde(deserialize_with = "number")]
    output: f64,
    #[serde(default, deserialize_with = "number")]
    reasoning: f64,
    #[serde(default)]
    cache: HostCache,
    total: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
struct HostCache {
    #[serde(deserialize_with = "number")]
    read: f64,
    #[serde(deserialize_with = "number")]
    write: f64,
}

impl HostTokens {
    pub fn costing(self, cost: f64) -> Usage {
        let Self { input, output, reasoning, cache, total } = self;
        // Early releases of OpenCode 1 counted reasoning inside the output as well, which the total gives away.
        let overlaps = total == Some(input + output + cache.read + cache.write) && output >= reasoning;
        Usage {
            input: input as u64,
            output: (if overlaps { output - reasoning } else { output }) as u64,
            reasoning: reasoning as u64,
            cache_read: cache.read as u64,
            cache_write: cache.write as u64,
            cost,
        }
    }
}

impl Usage {
    /// All that the model was sent.
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn tokens(&self) -> u64 {
        self.prompt().saturating_add(self.output).saturating_add(self.reasoning)
    }

    pub fn is_zero(&self) -> bool {
        self.tokens() == 0 && round_dollars(self.cost) == 0.0
    }

    /// The share of the prompt that was read from the cache, from 0 to 1.
    pub fn cache_hit_rate(&self) -> f64 {
        self.cache_read as f64 / self.prompt().max(1) as f64
    }

    /// What this has beyond `other`, counter by counter.
    pub fn beyond(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub, (self.cost - other.cost).max(0.0))
    }

    fn combine(self, other: Self, count: fn(u64, u64) -> u64, cost: f64) -> Self {
        Self {
            input: count(self.input, other.input),
            output: count(self.output, other.output),
            reasoning: count(self.reasoning, other.reasoning),
            cache_read: count(self.cache_read, other.cache_read),
            cache_write: count(self.cache_write, other.cache_write),
            cost,
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add, self.cost + other.cost)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

/// To a billionth, below which a sum holds only the noise of the order in which it was added.
pub fn round_dollars(dollars: f64) -> f64 {
    (dollars * 1e9).round() / 1e9
}

fn serialize_dollars<S: Serializer>(dollars: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(round_dollars(*dollars))
}

/// JavaScript has one kind of number, and writes one that went wrong as `null`.
fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    number(deserializer).map(|count| count as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output_of(total: &str) -> u64 {
        let json = format!(r#"{{{total}"input":400,"output":50,"reasoning":20,"cache":{{"read":600,"write":0}}}}"#);
        serde_json::from_str::<HostTokens>(&json).unwrap().costing(0.0).output
    }

    #[test]
    fn reasoning_is_counted_once_whichever_release_wrote_it() {
        assert_eq!(output_of(r#""total":1050,"#), 30);
        assert_eq!(output_of(r#""total":1070,"#), 50);
        assert_eq!(output_of(""), 50);
    }

    #[test]
    fn a_count_that_javascript_lost_is_zero() {
        let tokens: HostTokens = serde_json::from_str(r#"{"input":null,"output":5,"cache":{"read":null}}"#).unwrap();
        assert_eq!(tokens.costing(0.0), Usage { output: 5, ..Usage::default() });
    }

    #[test]
    fn the_hit_rate_is_a_share_of_the_whole_prompt() {
        let usage = Usage { input: 100, cache_read: 600, cache_write: 300, output: 999, ..Usage::default() };
        assert_eq!(usage.cache_hit_rate(), 0.6);
        assert_eq!(Usage::default().cache_hit_rate(), 0.0);
    }
}
