//! A session's messages as one typed model, whichever generation wrote them and wherever they were read.

mod checkpoint;
mod export;
mod one;
mod two;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

pub use self::export::Export;
use crate::hooks::Text;
use crate::usage::Usage;

/// Only what a model is sent: not ignored text, or a step that failed before it said anything.
#[derive(Debug, Default)]
pub struct Conversation {
    pub messages: Vec<Message>,
}

#[derive(Debug, Default)]
pub struct Message {
    pub id: Option<String>,
    pub role: Role,
    pub parts: Vec<Part>,
    /// These three are missing from OpenCode 2's requests.
    pub at: Option<i64>,
    pub model: Option<ModelId>,
    pub usage: Option<Usage>,
    /// It is a finished summary, which stands for everything before it.
    pub is_summary: bool,
    /// OpenCode 1 keeps the messages from this one up to the compaction, and puts them after the summary.
    keeps_from: Option<String>,
    /// The parts whose results OpenCode 1 has stopped sending, and since when.
    pruned: Vec<(usize, i64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    User,
    Assistant,
    /// OpenCode 2's notice that the system prompt has changed.
    System,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ModelId {
    #[serde(rename = "providerID")]
    pub provider: String,
    #[serde(alias = "modelID")]
    pub id: String,
}

#[derive(Debug)]
pub enum Part {
    Text(Text),
    /// The content of a file that the user mentioned or attached.
    Attachment {
        path: PathBuf,
        text: Text,
    },
    Reasoning(Text),
    Tool(ToolUse),
    /// An image or the like, whose tokens only the provider can count.
    Media {
        name: String,
    },
}

/// A call with its result.
#[derive(Debug)]
pub struct ToolUse {
    pub id: String,
    pub name: String,
    pub input: Box<RawValue>,
    pub result: Vec<Text>,
    pub failed: bool,
}

impl Conversation {
    /// From a hook's `messages`, an export's, or the database's rows.
    pub fn decode<'a>(messages: impl IntoIterator<Item = &'a RawValue>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Shape {
            info: Option<serde::de::IgnoredAny>,
        }
        let mut conversation = Self::default();
        let mut is_one = None;
        for (index, raw) in messages.into_iter().enumerate() {
            let pointer = format!("/messages/{index}");
            let mut add = || -> serde_json::Result<()> {
                if is_one.is_none() {
                    is_one = Some(serde_json::from_str::<Shape>(raw.get())?.info.is_some());
                }
                let add = if is_one == Some(true) { one::add } else { two::add };
                add(&mut conversation, raw, &pointer)
            };
            add().with_context(|| format!("message {} has an unexpected shape", index + 1))?;
        }
        Ok(conversation)
    }

    /// Without the results that the host had pruned by `time`.
    pub fn pruned_by(mut self, time: i64) -> Self {
        for message in &mut self.messages {
            for &(index, _) in message.pruned.iter().filter(|(_, at)| *at <= time) {
                if let Part::Tool(call) = &mut message.parts[index] {
                    call.result.clear();
                }
            }
        }
        self
    }

    /// What the model was sent for the step at `end`: of the messages before it, those that compaction left.
    pub fn context_at(&self, end: usize) -> Vec<&Message> {
        let before = &self.messages[..end];
        let Some(summary) = before.iter().rposition(|message| message.is_summary) else {
            return before.iter().collect();
        };
        let request = summary.saturating_sub(1);
        let kept = before[request]
            .keeps_from
            .as_ref()
            .and_then(|id| before[..request].iter().position(|message| message.id.as_ref() == Some(id)));
        [&before[summary..=summary], &before[kept.unwrap_or(request)..request], &before[summary + 1..]]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The last step that was billed, compactions aside.
    pub fn last_step(&self) -> Option<usize> {
        self.messages
            .iter()
            .rposition(|message| !message.is_summary && message.usage.is_some_and(|usage| !usage.is_zero()))
    }
}

impl ToolUse {
    /// A string among its arguments, under the first of `names` that it has.
    pub fn argument(&self, names: &[&str]) -> Option<String> {
        let arguments: std::collections::HashMap<String, &RawValue> = serde_json::from_str(self.input.get()).ok()?;
        names.iter().find_map(|name| serde_json::from_str(arguments.get(*name)?.get()).ok())
    }

    /// What it acted on, for people: a path, a command, a skill.
    pub fn subject(&self) -> Option<String> {
        self.argument(&["filePath", "command", "url", "pattern", "path", "name", "id", "description", "query"])
    }
}

fn no_arguments() -> Box<RawValue> {
    RawValue::NULL.to_owned()
}

/// The path in a `file:` URL.
pub(crate) fn file_path(url: &str) -> Option<PathBuf> {
    let encoded = url.strip_prefix("file://")?.split(['?', '#']).next()?;
    Some(percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into_owned().into())
}

#[cfg(test)]
mod tests;
