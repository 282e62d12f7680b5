//! What holds for any input. Transforms that are private to a crate have theirs beside them.

mod damage;
mod files;
mod hooks;
mod samples;
mod text;

use proptest::test_runner::Config;

fn cases(cases: u32) -> Config {
    Config { cases, failure_persistence: None, ..Config::default() }
}
