//! Trims a tool's result before the host stores it, and saves the full text.

pub mod command;
mod limits;

use ctxbelt_core::conversation::{Message, Part};
use ctxbelt_core::files;
use ctxbelt_core::hooks::{ToolCall, ToolResult};
use ctxbelt_core::protocol::{Reply, Subscription};
use ctxbelt_core::{Context, cli};

use self::limits::Treatment;
use crate::controls;
use crate::history::edits::split_rules;
use crate::marks;
use crate::options::LikecodexOptions;
use crate::vault::{Copy, Vault};

/// A text to trim, and what must be known to put it back together.
struct Arrival<'a> {
    text: &'a str,
    /// The host's, about how the call ended.
    notes: &'a str,
    stock_bytes: usize,
}

pub fn subscription(options: &LikecodexOptions) -> Subscription {
    ToolResult::subscription(limits::always_admitted(options), &limits::spared_tools(options))
}

pub fn answer(result: &ToolResult, options: &LikecodexOptions, context: &Context) -> Reply {
    let Some(mut treatment) = Treatment::of(&result.call, result.exit_code, options) else { return Reply::default() };
    let (vault, uncut, stock_bytes) = (Vault::new(context), result.uncut_text(context), result.stock_bytes());
    if uncut.is_some() {
        treatment.stay_near(stock_bytes, options.mode);
    }
    let arrival = Arrival { text: uncut.as_deref().unwrap_or(&result.text), notes: &result.notes, stock_bytes };
    let Some((shown, saved)) = arrival.trimmed(&treatment, &vault) else { return Reply::default() };
    // What the host had lost is worth a few more bytes.
    if uncut.is_none() && shown.len() >= result.text.len() + result.notes.len() {
        return Reply::default();
    }
    if let Err(error) = vault.save(saved, Copy::Only) {
        cli::warn(format_args!("{error:#}; results are not trimmed"));
        return Reply::default();
    }
    controls::debug(context, options, format_args!("trimmed: bytes={stock_bytes} shown={}", shown.len()));
    Reply { patches: result.patches(shown), ..Reply::default() }
}

/// A recorded message, with its results as they would have been stored. Nothing is saved.
pub fn replayed(mut message: Message, options: &LikecodexOptions, vault: &Vault) -> Message {
    for part in &mut message.parts {
        let Part::Tool(used) = part else { continue };
        let call =
            ToolCall { tool: used.name.clone(), input: serde_json::from_str(used.input.get()).unwrap_or_default() };
        // A shell's later parts are the host's notes.
        let own = used.result.len().min(if call.is_shell() { 1 } else { usize::MAX });
        let text = Vec::from_iter(used.result[..own].iter().map(|text| text.content.as_str())).join("\n");
        if used.failed || marks::read_trimmed_note(&text).is_some() {
            continue;
        }
        let arrival = Arrival { text: &text, notes: "", stock_bytes: text.len() };
        let trimmed = Treatment::of(&call, used.exit_code, options).and_then(|how| arrival.trimmed(&how, vault));
        if let Some((shown, _)) = trimmed.filter(|(shown, _)| shown.len() < text.len()) {
            used.result.drain(1..own);
            used.result[0].content = shown;
        }
    }
    message
}

/// With each trimmed result as large as the host would have left it.
pub fn untrimmed(mut message: Message, vault: &Vault, count: &mut usize) -> Message {
    let calls = message.parts.iter_mut().filter_map(|part| if let Part::Tool(call) = part { Some(call) } else { None });
    for text in calls.flat_map(|call| &mut call.result) {
        let note = marks::read_trimmed_note(&text.content).filter(|(_, path)| vault.holds(path));
        if let Some((bytes, mut full)) = note.and_then(|(bytes, path)| Some((bytes, files::read_text(path).ok()??))) {
            full.truncate(full.floor_char_boundary(bytes));
            text.content = full;
            *count += 1;
        }
    }
    message
}

impl<'a> Arrival<'a> {
    /// What the model is shown, and the text that it is told is in the vault.
    fn trimmed(&self, treatment: &Treatment, vault: &Vault) -> Option<(String, &'a str)> {
        let (own, rules) = if treatment.may_carry_rules { split_rules(self.text) } else { (self.text, "") };
        let note = marks::trimmed_note(self.stock_bytes, &vault.path_for(own, Copy::Only));
        let ending = format!("{}\n{note}", self.notes);
        let short = treatment.apply(own, &ending)?;
        Some((format!("{}{ending}{rules}", short.strip_suffix('\n').unwrap_or(&short)), own))
    }
}
