//! Counts tokens exactly as tiktoken does, without its start-up: the build script makes the tables, and they are read
//! where they lie in the binary.

mod layout;
mod merger;
mod splitter;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::fmt;

use serde::{Deserialize, Serialize};

use merger::Merger;
use splitter::Splitter;
use vocabulary::Vocabulary;

/// One of OpenAI's tokenizers, written by its tiktoken name on the command line and in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub enum Encoding {
    #[default]
    #[serde(rename = "cl100k_base")]
    #[value(name = "cl100k_base", alias = "cl100k")]
    Cl100k,
    #[serde(rename = "o200k_base")]
    #[value(name = "o200k_base", alias = "o200k")]
    O200k,
}

impl Encoding {
    /// The number of tokens in `text`. A special token's spelling, such as `<|endoftext|>`, is ordinary text.
    pub fn count(self, mut text: &str) -> usize {
        let (splitter, vocabulary) = self.tables();
        let mut merger = Merger::new(vocabulary, text.len());
        let mut count = 0;
        while !text.is_empty() {
            let (bytes, length) = (text.as_bytes(), splitter.piece_length(text));
            count += if vocabulary.rank(bytes, length).is_some() { 1 } else { merger.count(bytes, length) };
            text = &text[length..];
        }
        count
    }

    /// o200k for OpenAI's models since GPT-4o. cl100k for its older ones, and as the estimate for everyone else's.
    pub fn for_model(model_id: &str) -> Self {
        let id = model_id.to_ascii_lowercase();
        // Gateways put their own words first: `openai/gpt-5`, `openai.gpt-oss-120b-1:0`, `databricks-gpt-5`.
        let name = id.rsplit('/').next().unwrap_or_default();
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let is_current = match words[..] {
            ["codex", ..] => true,
            [first, ..] | ["openai", first, ..] if is_o_series(first) => true,
            _ => (0..words.len()).any(|start| is_current_gpt(&words[start..])),
        };
        if is_current { Self::O200k } else { Self::Cl100k }
    }

    fn tables(self) -> &'static (Splitter, Vocabulary) {
        macro_rules! table {
            ($encoding:literal, $name:literal) => {
                include_bytes!(concat!(env!("OUT_DIR"), "/", $encoding, ".", $name))
            };
        }
        macro_rules! tables {
            ($encoding:literal) => {
                (
                    Splitter {
                        blocks: table!($encoding, "blocks"),
                        classes: table!($encoding, "classes").as_chunks().0,
                        steps: table!($encoding, "steps").as_chunks().0,
                    },
                    Vocabulary {
                        seeds: table!($encoding, "seeds").as_chunks().0,
                        slots: table!($encoding, "slots").as_chunks().0,
                        spellings: table!($encoding, "spellings"),
                    },
                )
            };
        }
        static CL100K: (Splitter, Vocabulary) = tables!("cl100k");
        static O200K: (Splitter, Vocabulary) = tables!("o200k");
        match self {
            Self::Cl100k => &CL100K,
            Self::O200k => &O200K,
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cl100k => "cl100k_base",
            Self::O200k => "o200k_base",
        })
    }
}

fn is_o_series(word: &str) -> bool {
    word.strip_prefix('o').is_some_and(|number| number.parse::<u8>().is_ok())
}

fn is_current_gpt(words: &[&str]) -> bool {
    match words {
        ["gpt" | "chatgpt", "4o" | "oss", ..] | ["gpt", "4", "1" | "5", ..] => true,
        // Aliases of the newest model: `gpt-latest`, `gpt-mini-latest`.
        ["gpt", "latest", ..] | ["gpt", _, "latest", ..] => true,
        // Azure spells GPT-3.5 `gpt-35`.
        ["gpt", version, ..] => version.parse::<u8>().is_ok_and(|version| version >= 5 && version != 35),
        _ => false,
    }
}
