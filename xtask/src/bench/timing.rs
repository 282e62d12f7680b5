//! Times whole processes, and prints the rows.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ctxbelt_lab::Sandbox;

const RUNS: std::ops::Range<usize> = 3..200;
const PATIENCE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
pub struct Timing {
    pub ms: f64,
    peak_mb: f64,
}

/// The median, after a first run that warms the caches and finds the peak memory.
pub fn time(sandbox: &Sandbox, words: &[&str], input: Option<&Path>) -> Result<Timing> {
    time_afresh(sandbox, words, || input.map(Path::to_owned))
}

/// `before` runs untimed ahead of each run, and gives the file for its stdin.
pub fn time_afresh(sandbox: &Sandbox, words: &[&str], mut before: impl FnMut() -> Option<PathBuf>) -> Result<Timing> {
    let mut prepare = |program: &str, arguments: &[&str]| -> Result<Command> {
        let input = before();
        let unresolved = sandbox.prepare(program, &[]).into_command();
        let path = unresolved.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
        // With a bare name Rust forks, which takes the longer the more memory this process has held.
        let program =
            which::which_in(program, path, sandbox.project()).with_context(|| format!("cannot find {program}"))?;
        let mut command = sandbox.prepare(program, arguments).into_command();
        command.stdin(input.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from)).stdout(Stdio::null());
        Ok(command)
    };
    let first = prepare("time", &[&["-f", "%M"], words].concat())?.stderr(Stdio::piped()).output();
    let first = first.context("cannot start GNU time, which finds the peak memory")?;
    let remarks = String::from_utf8_lossy(&first.stderr);
    ensure!(first.status.success(), "`{}` failed: {remarks}", words.join(" "));
    let peak_kb: f64 = remarks.lines().last().unwrap_or_default().parse()?;

    let (began, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < RUNS.start || (runs.len() < RUNS.end && began.elapsed() < PATIENCE) {
        let mut command = prepare(words[0], &words[1..])?;
        let started = Instant::now();
        ensure!(command.stderr(Stdio::null()).status()?.success(), "`{}` failed", words.join(" "));
        runs.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(Timing { ms: median(runs), peak_mb: peak_kb / 1024.0 })
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Timing {
    pub fn print(self, what: &str, input: &str) -> Self {
        println!("{what:44} {input:24} {:9.1} ms {:6.0} MB", self.ms, self.peak_mb);
        self
    }

    pub fn print_against(self, what: &str, input: &str, base: Self, name: &str) {
        println!(
            "{what:44} {input:24} {:9.1} ms {:6.0} MB {:7.1} times {name}",
            self.ms,
            self.peak_mb,
            self.ms / base.ms
        );
    }
}
