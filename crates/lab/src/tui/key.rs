//! The keys that are not text, and what a terminal sends for them.

#[derive(Clone, Copy, Debug)]
pub enum Key {
    Enter,
    Escape,
    Tab,
    Backspace,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    /// With a lower-case letter.
    Ctrl(char),
}

impl Key {
    /// Under the kitty keyboard protocol, Escape and a key right after it cannot be mistaken for Alt and that key.
    pub(super) fn sequence(self, kitty: bool) -> String {
        match self {
            Self::Enter => "\r".into(),
            Self::Escape if kitty => "\x1b[27u".into(),
            Self::Escape => "\x1b".into(),
            Self::Tab => "\t".into(),
            Self::Backspace => "\x7f".into(),
            Self::Up => "\x1b[A".into(),
            Self::Down => "\x1b[B".into(),
            Self::Right => "\x1b[C".into(),
            Self::Left => "\x1b[D".into(),
            Self::PageUp => "\x1b[5~".into(),
            Self::PageDown => "\x1b[6~".into(),
            Self::Ctrl(letter) if kitty => format!("\x1b[{};5u", u32::from(letter)),
            Self::Ctrl(letter) => char::from(letter as u8 & 0x1f).into(),
        }
    }
}
