//! One scripted answer, and what it is billed.

use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Step {
    pub(super) text: String,
    pub(super) reasoning: String,
    pub(super) calls: Vec<(String, Value)>,
    pub(super) delay: Duration,
    pub(super) held: bool,
    pub(super) error: Option<(u16, String)>,
    usage: Option<Usage>,
}

impl Step {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    /// An HTTP error. The hosts retry 429 and 5xx, and each retry takes the next step.
    pub fn error(status: u16, message: &str) -> Self {
        Self { error: Some((status, message.to_owned())), ..Self::default() }
    }

    pub fn and_call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.to_owned(), arguments));
        self
    }

    pub fn reasoning(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: reasoning.into(), ..self }
    }

    /// What to bill, in place of a token for every four bytes.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Stays silent for this long first.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Streams its reasoning and text, then hangs until [`Provider::release`](super::Provider::release).
    pub fn held(self) -> Self {
        Self { held: true, ..self }
    }

    pub(super) fn usage_for(&self, request_size: usize) -> Usage {
        let tokens = |bytes: usize| bytes.div_ceil(4) as u64;
        let calls: usize = self.calls.iter().map(|(tool, arguments)| tool.len() + arguments.to_string().len()).sum();
        self.usage.unwrap_or(Usage {
            input: tokens(request_size),
            output: tokens(self.text.len() + calls),
            reasoning: tokens(self.reasoning.len()),
            cache_read: 0,
        })
    }
}

/// Tokens as OpenCode counts them: `input` leaves out `cache_read`, and `output` leaves out `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache_read: u64,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input + other.input,
            output: self.output + other.output,
            reasoning: self.reasoning + other.reasoning,
            cache_read: self.cache_read + other.cache_read,
        }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), std::ops::Add::add)
    }
}
