//! Waiting for a condition, with one deadline for everything.

use std::time::{Duration, Instant};

/// Waits until `condition` holds. `what` completes "timed out waiting for".
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

#[track_caller]
pub(crate) fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let (start, deadline) = (Instant::now(), deadline());
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < deadline, "timed out after {deadline:?} waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Long enough for a busy machine: only a failing test ever waits it out.
pub(crate) fn deadline() -> Duration {
    let seconds = std::env::var("CTXBELT_LAB_DEADLINE");
    Duration::from_secs(seconds.map_or(120, |text| text.parse().expect("CTXBELT_LAB_DEADLINE is a number of seconds")))
}
