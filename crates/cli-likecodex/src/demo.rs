//! `likecodex demo`: what trimming does to a few built-in results.

use anyhow::Result;
use ctxbelt_core::cli;
use ctxbelt_core::terminal::{counted, grouped};

use crate::options::LikecodexOptions;
use crate::trim::{self, Hint, Kind};

/// How many lines of each original are shown.
const GLIMPSE: usize = 5;

pub fn run(options: &LikecodexOptions) -> Result<()> {
    let shell = |command, exit_code| Hint { kind: Kind::Command, command: Some(command), exit_code: Some(exit_code) };
    let samples = [
        ("A test run with one failure", shell("cargo test", 101), test_run()),
        ("A server's log", shell("docker logs shop", 0), server_log()),
        ("An installation", shell("pip install -r requirements.txt", 0), installation()),
    ];
    let shown = samples.map(|(title, hint, before)| {
        let after = trim::trim(&before, trim::usual_limit(&hint, options.mode), &hint);
        let after = after.as_deref().unwrap_or(&before);
        format!(
            "== {title}: {} ==\n\nBefore, {}, beginning:\n{}\nAfter, {}:\n{}",
            hint.command.unwrap_or_default(),
            size(&before),
            indented(before.lines().take(GLIMPSE)),
            size(after),
            indented(after.lines()),
        )
    });
    cli::print(&shown.join("\n"))
}

fn size(text: &str) -> String {
    format!("{} and {} characters", counted(text.lines().count(), "line"), grouped(text.chars().count()))
}

fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}

fn numbered(numbers: std::ops::Range<u32>, line: impl Fn(u32) -> String) -> String {
    numbers.map(|number| line(number) + "\n").collect()
}

fn test_run() -> String {
    let passing = |numbers| numbered(numbers, |number| format!("test cart::totals::case_{number:03} ... ok"));
    [
        &numbered(0..60, |number| format!("   Compiling shop-part{number} v0.4.{number}")),
        "\nrunning 400 tests\n",
        &passing(0..212),
        "test cart::discount_is_applied_once ... FAILED\n",
        &passing(212..399),
        "\nfailures:\n\n---- cart::discount_is_applied_once stdout ----\n",
        "thread 'cart::discount_is_applied_once' panicked at src/cart.rs:88:9:\n",
        "assertion `left == right` failed\n  left: 810\n right: 900\n\n",
        "test result: FAILED. 399 passed; 1 failed; 0 ignored; finished in 0.41s\n",
    ]
    .concat()
}

fn server_log() -> String {
    let time = |second: u32| format!("2026-03-01T10:{:02}:{:02}Z", second / 60, second % 60);
    let requests = |seconds| numbered(seconds, |n| format!("{} GET /items/{} 200 {}ms", time(n), n * 37, n % 9 + 2));
    let crash = [
        "Traceback (most recent call last):",
        "  File \"shop/checkout.py\", line 41, in total",
        "    return subtotal * rates[order.currency]",
        "KeyError: 'NOK'",
    ];
    [requests(0..450), crash.map(|line| format!("{} {line}\n", time(450))).concat(), requests(451..900)].concat()
}

fn installation() -> String {
    let fetched =
        numbered(0..90, |n| format!("Collecting part{n}\n  Downloading part{n}-1.{n}-py3-none-any.whl ({n}4 kB)"));
    fetched + "WARNING: part7 1.7 does not provide the extra 'fast'\nSuccessfully installed 90 packages\n"
}
