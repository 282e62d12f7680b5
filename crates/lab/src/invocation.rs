//! Running one program in a sandbox, and what came of it.

use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

use crate::wait::deadline;
use crate::{Sandbox, Tui};

#[must_use]
pub struct Invocation<'a> {
    sandbox: &'a Sandbox,
    command: Command,
    stdin: Vec<u8>,
}

impl<'a> Invocation<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox, command: Command) -> Self {
        Self { sandbox, command, stdin: Vec::new() }
    }

    /// The input of [`Self::run`], which is otherwise empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// Starts it in another folder, which is made if need be.
    pub fn dir(mut self, folder: impl AsRef<Path>) -> Self {
        let folder = self.sandbox.path(folder);
        fs::create_dir_all(&folder).unwrap();
        // OpenCode believes PWD over the real working directory.
        self.command.env("PWD", &folder).current_dir(folder);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    #[track_caller]
    pub fn run(mut self) -> Outcome {
        // Files, since OpenCode exits before a pipe has taken all of a long output.
        let [stdin, stdout, stderr] = [(); 3].map(|()| NamedTempFile::new_in(self.sandbox.root()).unwrap());
        fs::write(&stdin, &self.stdin).unwrap();
        self.command.stdin(stdin.reopen().unwrap()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());

        let program = self.command.get_program().display().to_string();
        let mut child = self.command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
        let timed_out = child.wait_timeout(deadline()).unwrap().is_none();
        if timed_out {
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();

        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        let (stdout, stderr) = (read_output(stdout.path()), read_output(stderr.path()));
        let transcript = self.sandbox.normalise(&format!("exit code {code}\n--- stdout\n{stdout}--- stderr\n{stderr}"));
        assert!(!timed_out, "{program} was still running after {:?}\n{transcript}", deadline());
        Outcome { code, stdout, stderr, transcript }
    }

    /// Starts it in a pseudo-terminal.
    pub fn in_terminal(self, columns: u16, rows: u16) -> Tui<'a> {
        Tui::start(&self.command, columns, rows)
    }

    /// For a test that handles the pipes or the process itself. The process still ends with the sandbox.
    pub fn into_command(self) -> Command {
        self.command
    }
}

/// Displays as its code and both outputs, [normalised](Sandbox::normalise) for a snapshot.
#[derive(Debug)]
pub struct Outcome {
    /// As a shell gives it: 128 plus the signal, if one ended the program.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    transcript: String,
}

impl Outcome {
    /// Asserts that the code is 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.code == 0, "expected success, got {self}");
        self
    }

    /// Asserts that the code is not 0.
    #[track_caller]
    pub fn failure(self) -> Self {
        assert!(self.code != 0, "expected failure, got {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}): {self}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.transcript)
    }
}

/// What a program has written to a file so far.
pub(crate) fn read_output(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}
