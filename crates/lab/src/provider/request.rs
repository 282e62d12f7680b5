//! A request as the provider received it.

use serde_json::Value;

use super::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Chat,
    Title,
    Compaction,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub kind: Kind,
    /// The id of the session that made it, from its headers.
    pub session: Option<String>,
    pub body: Value,
    /// `None` until the answer ends, and for good after an HTTP error or once the host has hung up.
    pub billed: Option<Usage>,
    /// Its place among all the provider's requests.
    pub(super) serial: usize,
}

impl Request {
    pub(super) fn new(session: Option<String>, body: Value) -> Self {
        let mut request = Self { kind: Kind::Chat, session, body, billed: None, serial: 0 };
        request.kind = request.classify();
        request
    }

    pub fn messages(&self) -> &[Value] {
        items(&self.body["messages"])
    }

    /// The text of each message with this role: `system`, `user`, `assistant` or `tool`.
    pub fn texts(&self, role: &str) -> Vec<String> {
        self.messages().iter().filter(|message| message["role"] == role).map(text_of).collect()
    }

    pub fn system_text(&self) -> String {
        self.texts("system").join("\n")
    }

    pub fn last_user_text(&self) -> String {
        self.texts("user").pop().unwrap_or_default()
    }

    pub fn tool_results(&self) -> Vec<String> {
        self.texts("tool")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        items(&self.body["tools"]).iter().filter_map(|tool| tool["function"]["name"].as_str()).collect()
    }

    /// Whether any string in the body holds `text`: a message, a call's arguments, a tool's description.
    pub fn contains(&self, text: &str) -> bool {
        holds(&self.body, text)
    }

    /// Nothing but its wording tells a provider what a request is for.
    fn classify(&self) -> Kind {
        let system = self.system_text();
        let opening = system.lines().next().unwrap_or_default();
        if opening.contains("title generator") || opening.contains("name conversations") {
            return Kind::Title;
        }
        if self.last_user_text().contains("<template>\n## Objective") { Kind::Compaction } else { Kind::Chat }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::String(text) => text.clone(),
        parts => items(parts).iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(values) => values.iter().any(|value| holds(value, text)),
        Value::Object(fields) => fields.values().any(|value| holds(value, text)),
        _ => false,
    }
}
