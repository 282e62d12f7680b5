//! A local server: a child process that reads and writes one message a line.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use wait_timeout::ChildExt;

use super::{Deadline, MOST_BYTES, Transport, answers, too_much};

/// How long a server gets to leave, after each way of asking it to.
const GRACE: Duration = Duration::from_millis(500);

/// Ends the server, and all that it started, when dropped.
pub struct Process<'a> {
    child: Child,
    input: Option<Sender<Value>>,
    output: Receiver<Result<Value>>,
    deadline: &'a Deadline,
}

impl<'a> Process<'a> {
    pub fn start(
        words: &[String],
        directory: &Path,
        environment: &[(String, String)],
        deadline: &'a Deadline,
    ) -> Result<Self> {
        let (program, arguments) = words.split_first().context("its command is empty")?;
        ensure!(directory.is_dir(), "its cwd is not a folder");
        let mut command = Command::new(program);
        command.args(arguments).current_dir(directory).envs(environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| anyhow!("its command cannot be started: {}", error.kind()))?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("it has no pipes")?;

        // Both pipes have a thread, since either can block past the deadline.
        let (input, to_write) = mpsc::channel::<Value>();
        thread::spawn(move || {
            to_write.iter().try_for_each(|message| stdin.write_all(format!("{message}\n").as_bytes()))
        });
        let (read, output) = mpsc::channel();
        thread::spawn(move || read_messages(stdout, &read));
        Ok(Self { child, input: Some(input), output, deadline })
    }

    fn send(&self, message: Value) {
        // A server that has gone is noticed when its answer is due.
        let _ = self.input.as_ref().map(|input| input.send(message));
    }
}

/// Lines that are not JSON are passed over, as the hosts do: many servers print a banner.
fn read_messages(stdout: impl Read, messages: &Sender<Result<Value>>) {
    let mut reader = BufReader::new(stdout.take(MOST_BYTES));
    for line in reader.by_ref().split(b'\n').map_while(Result::ok) {
        let _ = serde_json::from_slice(&line).map(|message| messages.send(Ok(message)));
    }
    if reader.get_ref().limit() == 0 {
        let _ = messages.send(Err(too_much()));
    }
}

impl Transport for Process<'_> {
    fn exchange(&mut self, message: &Value) -> Result<Value> {
        self.send(message.clone());
        if message.get("id").is_none() {
            return Ok(Value::Null);
        }
        while let Some(received) = self.deadline.receive(&self.output)?.transpose()? {
            if answers(&received, message) {
                return Ok(received);
            }
            if received["method"] == "ping" {
                self.send(json!({"jsonrpc": "2.0", "id": received["id"], "result": {}}));
            }
        }
        match self.child.wait_timeout(GRACE)? {
            Some(status) => bail!("it ended without answering ({status})"),
            None => bail!("it closed its output without answering"),
        }
    }
}

impl Drop for Process<'_> {
    /// Gently first: a killed `docker run` leaves its container running.
    fn drop(&mut self) {
        self.input = None;
        #[cfg(unix)]
        for signal in [rustix::process::Signal::TERM, rustix::process::Signal::KILL] {
            let _ = self.child.wait_timeout(GRACE);
            let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(&self.child), signal);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
