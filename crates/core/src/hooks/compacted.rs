//! The event that says a session has been compacted.

use serde_json::json;

use crate::protocol::{Hook, Subscription};

/// By then the database has the summary. The call's `session` is all that there is to know.
pub fn after_compaction() -> Subscription {
    Subscription::on(Hook::Event).when(json!({"/type": ["session.compacted", "session.compaction.ended"]})).observing()
}
