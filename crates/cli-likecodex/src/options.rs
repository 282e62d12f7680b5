//! The `[likecodex]` options, under the original plugin's names, and what each mode makes of those not set.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Balanced,
    Strict,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LikecodexOptions {
    pub mode: Mode,
    pub max_tool_chars: Option<usize>,
    pub max_tool_lines: Option<usize>,
    pub max_history_text_chars: Option<usize>,
    pub max_history_text_lines: Option<usize>,
    pub max_command_chars: Option<usize>,
    pub max_command_lines: Option<usize>,
    pub cap_max_output_tokens: Option<u64>,
    pub drop_reasoning_history: Option<bool>,
    pub drop_synthetic_assistant_text: Option<bool>,
    pub drop_ignored_text: Option<bool>,
    pub disable_autocontinue_on_overflow: Option<bool>,
    pub debug_summaries: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub chars: usize,
    pub lines: usize,
}

impl LikecodexOptions {
    /// Whichever value belongs to the mode.
    pub fn by_mode<T>(&self, balanced: T, strict: T) -> T {
        if self.mode == Mode::Balanced { balanced } else { strict }
    }
}

impl Limit {
    /// `None` if the user has set neither.
    pub fn set(chars: Option<usize>, lines: Option<usize>) -> Option<Self> {
        chars.or(lines).map(|_| Self { chars: chars.unwrap_or(usize::MAX), lines: lines.unwrap_or(usize::MAX) })
    }

    pub fn admits(self, text: &str) -> bool {
        (text.len() <= self.chars || text.chars().count() <= self.chars) && text.lines().nth(self.lines).is_none()
    }
}
