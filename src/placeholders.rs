//! OpenCode fills in `{env:NAME}` and `{file:PATH}` before it parses a config, so they may stand outside a string.
//! While a file is edited each is hidden behind a number, which parses in either place.

pub struct Placeholders {
    /// Digits that occur nowhere in the file. A placeholder's index stands between two of these.
    fence: String,
    hidden: Vec<String>,
}

impl Placeholders {
    pub fn hide(text: &str) -> (String, Self) {
        // No end of it is also a start of it, so digits that stand beside one cannot make another.
        let nines = text.split(|c| c != '9').map(str::len).max().unwrap_or(0);
        let fence = format!("1{}", "9".repeat(nines.max(8) + 1));
        let mut hidden = Vec::new();
        let mut masked = String::new();
        for (index, piece) in text.split('{').enumerate() {
            let opens_one = index > 0 && (piece.starts_with("env:") || piece.starts_with("file:"));
            match piece.split_once('}').filter(|(inside, _)| opens_one && !inside.contains(['\n', '"'])) {
                Some((inside, rest)) => {
                    masked += &format!("{fence}0{}{fence}{rest}", hidden.len());
                    hidden.push(format!("{{{inside}}}"));
                }
                None => masked.extend([if index > 0 { "{" } else { "" }, piece]),
            }
        }
        (masked, Self { fence, hidden })
    }

    pub fn reveal(&self, masked: &str) -> String {
        let placeholder = |digits: &str| self.hidden.get(digits.parse::<usize>().ok()?).map(String::as_str);
        let pieces = masked.split(&self.fence).enumerate();
        pieces.map(|(index, piece)| if index % 2 == 1 { placeholder(piece).unwrap_or(piece) } else { piece }).collect()
    }
}
