//! The terminal's end of the line: it keeps the screen, sends input, and answers the questions that a TUI waits on.

use std::io::Write;
use std::sync::mpsc::{self, Sender};
use std::thread;

use vt100::{Callbacks, MouseProtocolMode, Parser, Screen};

use super::Key;

const WHITE: &str = "rgb:ffff/ffff/ffff";
const BLACK: &str = "rgb:0000/0000/0000";

pub struct Emulator {
    parser: Parser<Responder>,
    columns: u16,
}

impl Emulator {
    pub fn new(columns: u16, rows: u16, mut program: Box<dyn Write + Send>) -> Self {
        // Input has its own thread: a program that is busy writing must not block the reading of its output.
        let (input, queue) = mpsc::channel::<String>();
        thread::spawn(move || queue.iter().try_for_each(|text| program.write_all(text.as_bytes())));
        let responder = Responder { input, kitty_keyboard: false };
        let parser = Parser::new_with_callbacks(rows.try_into().unwrap(), columns.try_into().unwrap(), 0, responder);
        Self { parser, columns }
    }

    pub fn process(&mut self, output: &[u8]) {
        self.parser.process(output);
    }

    pub fn text(&self) -> String {
        let rows: Vec<String> = self.rows().map(|row| row.trim_end().to_owned()).collect();
        rows.join("\n").trim_end().to_owned()
    }

    pub fn text_before_cursor(&self) -> String {
        let (row, column) = self.parser.screen().cursor_position();
        self.parser.screen().contents_between(row, 0, row, column)
    }

    /// The column and row at which `text` starts. A wide character takes two columns.
    pub fn locate(&self, text: &str) -> Option<(u16, u16)> {
        let (row, _) = (0..).zip(self.rows()).find(|(_, line)| line.contains(text))?;
        let rest = |column| self.parser.screen().contents_between(row, column, row, self.columns);
        let column = (0..self.columns).take_while(|&column| rest(column).contains(text)).last()?;
        Some((column, row))
    }

    pub fn send(&self, input: &str) {
        self.parser.callbacks().send(input);
    }

    pub fn press(&self, key: Key) {
        self.send(&key.sequence(self.parser.callbacks().kitty_keyboard));
    }

    pub fn click(&self, column: u16, row: u16) {
        assert!(self.parser.screen().mouse_protocol_mode() != MouseProtocolMode::None, "the program has the mouse off");
        let left_button = format!("\x1b[<0;{};{}", column + 1, row + 1);
        self.send(&format!("{left_button}M{left_button}m"));
    }

    fn rows(&self) -> impl Iterator<Item = String> {
        self.parser.screen().rows(0, self.columns)
    }
}

struct Responder {
    input: Sender<String>,
    kitty_keyboard: bool,
}

impl Responder {
    fn send(&self, input: &str) {
        // Input to a program that has ended goes nowhere, as in any terminal.
        let _ = self.input.send(input.to_owned());
    }
}

impl Callbacks for Responder {
    fn unhandled_csi(&mut self, screen: &mut Screen, prefix: Option<u8>, _: Option<u8>, params: &[&[u16]], end: char) {
        match (prefix, params, end) {
            (None, [[6]], 'n') => {
                let (row, column) = screen.cursor_position();
                self.send(&format!("\x1b[{};{}R", row + 1, column + 1));
            }
            // Device attributes: a VT220 with colour.
            (None, _, 'c') => self.send("\x1b[?62;22c"),
            (Some(b'?'), _, 'u') => self.send(&format!("\x1b[?{}u", u8::from(self.kitty_keyboard))),
            (Some(b'>'), _, 'u') => self.kitty_keyboard = true,
            (Some(b'<'), _, 'u') => self.kitty_keyboard = false,
            _ => {}
        }
    }

    /// Colours: white on black, whatever is asked.
    fn unhandled_osc(&mut self, _: &mut Screen, params: &[&[u8]]) {
        let [subject @ .., b"?"] = params else { return };
        let colour = if subject == [b"11"] { BLACK } else { WHITE };
        self.send(&format!("\x1b]{};{colour}\x07", String::from_utf8_lossy(&subject.join(&b';'))));
    }
}
