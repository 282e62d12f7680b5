//! A program in a pseudo-terminal, driven as a person would: by reading the screen, typing and clicking.

mod emulator;
mod key;

use std::io::{self, Write};
use std::marker::PhantomData;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process_group};

pub use key::Key;

use crate::Sandbox;
use crate::wait::{eventually, wait_for};
use emulator::Emulator;

/// Dropping it kills the program. When a test fails, it prints the screen.
pub struct Tui<'a> {
    child: Mutex<Box<dyn Child + Send + Sync>>,
    emulator: Arc<Mutex<Emulator>>,
    reader: JoinHandle<()>,
    sandbox: PhantomData<&'a Sandbox>,
}

impl Tui<'_> {
    pub(crate) fn start(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().expect("a sandboxed command has a folder"));
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        builder.env("LANG", "C.UTF-8");
        for (name, value) in command.get_envs() {
            builder.env(name, value.unwrap_or_default());
        }

        let pty = native_pty_system().openpty(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        let child = pty.slave.spawn_command(builder).unwrap();
        let emulator = Arc::new(Mutex::new(Emulator::new(columns, rows, pty.master.take_writer().unwrap())));
        let (mut output, mut display) = (pty.master.try_clone_reader().unwrap(), Display(Arc::clone(&emulator)));
        let reader = thread::spawn(move || drop(io::copy(&mut output, &mut display)));
        Self { child: Mutex::new(child), emulator, reader, sandbox: PhantomData }
    }

    /// The text on the screen, a line for each row.
    pub fn screen(&self) -> String {
        self.emulator().text()
    }

    /// Waits until `text` is on one row of the screen, and gives that screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.watch(&format!("{text:?} on the screen"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) -> String {
        self.watch(&format!("{text:?} to leave the screen"), |screen| !screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&self, condition: impl Fn(&str) -> bool) -> String {
        self.watch("the screen to meet a condition", condition)
    }

    pub fn type_text(&self, text: &str) {
        self.emulator().send(text);
    }

    pub fn press(&self, key: Key) {
        self.emulator().press(key);
    }

    /// Types text that fits on a row, and presses Enter once it shows left of the cursor.
    #[track_caller]
    pub fn submit(&self, text: &str) {
        self.type_text(text);
        eventually(&format!("{text:?} to be typed"), || self.emulator().text_before_cursor().ends_with(text));
        self.press(Key::Enter);
    }

    /// Waits for `text`, and clicks on the first cell of its first occurrence.
    #[track_caller]
    pub fn click(&self, text: &str) {
        let (column, row) = wait_for(&format!("{text:?} to click on"), || self.emulator().locate(text));
        self.click_at(column, row);
    }

    /// The top left cell is at 0, 0.
    pub fn click_at(&self, column: u16, row: u16) {
        self.emulator().click(column, row);
    }

    /// Waits for the program to end and its output to be shown, and gives its exit code.
    #[track_caller]
    pub fn wait_for_exit(&self) -> u32 {
        let status = wait_for("the program to exit", || self.child.lock().unwrap().try_wait().unwrap());
        eventually("the terminal to close", || self.reader.is_finished());
        status.exit_code()
    }

    #[track_caller]
    fn watch(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        let (screen, met) = wait_for(what, || {
            let ended = self.reader.is_finished();
            let screen = self.screen();
            let met = condition(&screen);
            (met || ended).then_some((screen, met))
        });
        assert!(met, "the program ended while the test waited for {what}");
        screen
    }

    fn emulator(&self) -> MutexGuard<'_, Emulator> {
        self.emulator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Tui<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- the screen\n{}", self.screen());
        }
        // The program leads a group of its own. Once it has been reaped, its id may be someone else's.
        let child = self.child.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Ok(None) = child.try_wait()
            && let Some(leader) = child.process_id().and_then(|id| Pid::from_raw(id.cast_signed()))
        {
            let _ = kill_process_group(leader, Signal::KILL);
            let _ = child.wait();
        }
    }
}

/// Where the program's output goes.
struct Display(Arc<Mutex<Emulator>>);

impl Write for Display {
    fn write(&mut self, output: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().process(output);
        Ok(output.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
