//! The `[mdtracker]` options.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Thresholds {
    /// A file with more tokens than this is marked.
    pub warn_tokens: usize,
    /// With more files than this, the panel starts collapsed.
    pub collapse_above: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { warn_tokens: 4000, collapse_above: 6 }
    }
}
