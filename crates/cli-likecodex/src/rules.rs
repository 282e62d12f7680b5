//! What a model lets us change in its history, and what its cache charges for that.

use ctxbelt_core::conversation::ModelId;
use ctxbelt_core::models::{Models, Price};

pub fn price_of(model: &ModelId, models: &Models) -> Option<Price> {
    models.find(&model.provider, &model.id)?.price
}

/// Prices as multiples of the input price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cache {
    pub read: f64,
    pub write: f64,
    /// An edit anywhere re-bills all of history. Otherwise it re-bills only what follows it.
    pub has_breakpoints: bool,
}

impl Cache {
    pub const BREAKPOINT: Self = Self { read: 0.1, write: 1.25, has_breakpoints: true };
    pub const PREFIX: Self = Self { read: 0.1, write: 1.0, has_breakpoints: false };

    /// A model whose prices say nothing of its cache is taken to have the kind that is dearest to disturb.
    pub fn of(price: Option<&Price>) -> Self {
        let Some(rates) = price.map(Price::base).filter(|rates| rates.input > 0.0) else { return Self::BREAKPOINT };
        let share = |rate: Option<f64>| rate.filter(|rate| *rate > 0.0).map(|rate| rate / rates.input);
        match (share(rates.cache_read), share(rates.cache_write)) {
            (read, Some(write)) => Self { read: read.unwrap_or(0.1), write: write.max(1.0), has_breakpoints: true },
            (Some(read), None) => Self { read, ..Self::PREFIX },
            (None, None) => Self::BREAKPOINT,
        }
    }

    /// After this long unused it is surely gone. Breakpoints last five minutes, and automatic caches up to a day.
    pub fn lifetime_ms(self) -> i64 {
        if self.has_breakpoints { 10 * 60_000 } else { 24 * 60 * 60_000 }
    }
}

/// From Claude 5.1 on, a signed thinking block is valid only while all that precedes it is unchanged.
pub fn binds_thinking(model: &ModelId) -> bool {
    let id = model.id.to_ascii_lowercase();
    let Some((_, rest)) = id.split_once("claude") else { return false };
    // A longer number is a date.
    let mut numbers = rest
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .map(|digits| digits.parse::<u8>().ok());
    match (numbers.next().flatten(), numbers.next().flatten().unwrap_or(0)) {
        (Some(major), minor) => (major, minor) >= (5, 1),
        // An alias such as "claude-latest".
        (None, _) => true,
    }
}

/// Families whose makers say to leave earlier turns' reasoning out. DeepSeek and Kimi reject a history without it.
pub fn lets_reasoning_go(model: &ModelId) -> bool {
    let id = model.id.to_ascii_lowercase();
    ["qwen3", "qwq", "gpt-oss"].iter().any(|family| id.contains(family))
        && !id.contains("deepseek")
        && !id.contains("kimi")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(id: &str) -> ModelId {
        ModelId { provider: "any".into(), id: id.into() }
    }

    #[test]
    fn thinking_is_bound_from_claude_5_1() {
        for id in
            ["claude-opus-5-1", "anthropic/claude-sonnet-5.2", "us.anthropic.claude-fable-6-v1:0", "claude-latest"]
        {
            assert!(binds_thinking(&model(id)), "{id}");
        }
        for id in ["claude-opus-5", "claude-opus-5-20261101", "claude-sonnet-4-5", "claude-3-7-sonnet", "gpt-5.1"] {
            assert!(!binds_thinking(&model(id)), "{id}");
        }
    }

    #[test]
    fn an_unknown_model_keeps_its_reasoning() {
        assert!(lets_reasoning_go(&model("Qwen/Qwen3-235B")));
        assert!(
            ["m1", "kimi-k2", "deepseek-r1-distill-qwen3", "claude-sonnet-4-5"]
                .iter()
                .all(|id| !lets_reasoning_go(&model(id)))
        );
    }
}
