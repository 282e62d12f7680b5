//! Plays a recorded conversation twice, as OpenCode alone would send it and as we would, and bills both.

pub mod command;
mod rereads;

use ctxbelt_core::conversation::{Conversation, Message, Role};
use ctxbelt_core::tokens::Encoding;
use serde::Serialize;

use crate::controls::POLICY;
use crate::history::{self, Planner, Policy};
use crate::vault::{Copy, Vault};

/// For a conversation whose first step has no usage on record: about what a usual set-up sends ahead of the messages.
const USUAL_PREFIX_TOKENS: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    pub requests: usize,
    /// Over all requests.
    pub tokens: usize,
    /// In tokens at the input price, after the cache's discounts and surcharges.
    pub bill: f64,
    pub rewrites: usize,
    pub edit_steps: usize,
    /// Steps added to read again what an edit needed and the request no longer showed.
    pub rereads: usize,
}

#[derive(Clone, Copy)]
pub struct Player<'a> {
    pub policy: &'a Policy,
    pub vault: &'a Vault,
    pub encoding: Encoding,
    /// With our output policy.
    pub prefix_tokens: usize,
    pub rereads: Rereads,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rereads {
    /// Add the reads that a model would have needed.
    Simulated,
    /// The session ran with us, and has them already.
    Recorded,
}

#[derive(Default)]
pub struct Played {
    pub bill: Bill,
    /// The recorded messages that only read what we had taken out.
    pub reread_steps: Vec<usize>,
    /// Some text that a pointer names was never saved, so that edit was not really made.
    pub lacks_files: bool,
}

/// One stretch between compactions, under way.
struct Run<'a> {
    player: &'a Player<'a>,
    planner: Planner<'a>,
    messages: Vec<Message>,
    /// Each item's text as it is shown, and its tokens.
    shown: Vec<(String, usize)>,
    /// How many items the last request had.
    sent: usize,
}

/// The tokens of the system prompt and tools, from what the provider counted for the first step.
pub fn prefix_tokens(conversation: &Conversation, encoding: Encoding) -> usize {
    let billed = |message: &Message| message.usage.map(|usage| usage.prompt() as usize).filter(|tokens| *tokens > 0);
    let Some((first, tokens)) =
        conversation.messages.iter().enumerate().find_map(|(index, message)| Some((index, billed(message)?)))
    else {
        return USUAL_PREFIX_TOKENS;
    };
    let pieces = ctxbelt_core::attribution::of_messages(&conversation.context_at(first));
    tokens.saturating_sub(pieces.iter().map(|piece| encoding.count(&piece.text)).sum())
}

impl Player<'_> {
    pub fn play(&self, messages: impl IntoIterator<Item = Message>) -> Played {
        let mut played = Played::default();
        let mut run = self.start();
        for (index, message) in messages.into_iter().enumerate() {
            if message.is_summary {
                run = self.start();
            } else if message.role == Role::Assistant {
                run.request(&mut played);
                let needed = rereads::quoted_lines(&message);
                played.bill.edit_steps += usize::from(!needed.is_empty());
                let shown = run.shown.iter().map(|(text, _)| text.as_str());
                let was_taken_out = |path: &str| self.vault.holds(path.as_ref()) || run.planner.has_hidden(path);
                if self.rereads == Rereads::Recorded && rereads::only_reads(&message, was_taken_out) {
                    played.reread_steps.push(index);
                    played.bill.rereads += 1;
                } else if self.rereads == Rereads::Simulated
                    && let Some(reads) = rereads::step_for(&needed, shown, &run.messages)
                {
                    played.bill.rereads += 1;
                    run.add(reads);
                    run.request(&mut played);
                }
            }
            run.add(message);
        }
        played
    }

    /// The same conversation with nothing changed.
    pub fn stock(&self, messages: impl IntoIterator<Item = Message>) -> Bill {
        let policy = Policy { refers_back: false, ..self.policy.never_editing() };
        let prefix_tokens = self.prefix_tokens.saturating_sub(self.encoding.count(POLICY));
        Player { policy: &policy, prefix_tokens, rereads: Rereads::Recorded, ..*self }.play(messages).bill
    }

    fn start(&self) -> Run<'_> {
        Run { player: self, planner: Planner::new(self.policy), messages: vec![], shown: vec![], sent: 0 }
    }
}

impl Run<'_> {
    fn add(&mut self, message: Message) {
        self.messages.push(message);
        self.planner.add(&self.messages, self.messages.len() - 1);
    }

    fn request(&mut self, Played { bill, lacks_files, .. }: &mut Played) {
        let Player { policy, vault, encoding, prefix_tokens, .. } = *self.player;
        let was_cold = self.planner.is_cold();
        let changed = self.planner.request();
        let from = changed.unwrap_or(self.shown.len()).min(self.shown.len());
        self.shown.truncate(from);
        for item in &self.planner.items()[from..] {
            let mut name =
                |text: &str| Some(vault.path_for(text, Copy::Spare)).inspect(|path| *lacks_files |= !path.exists());
            let text = history::shown(item, &self.messages, policy, &mut name);
            let tokens = encoding.count(&text) + FRAMING_TOKENS;
            self.shown.push((text, tokens));
        }

        let tokens_of =
            |items: &[(String, usize)]| prefix_tokens + items.iter().map(|(_, tokens)| tokens).sum::<usize>();
        let unchanged = changed.map_or(self.sent, |first| if policy.cache.has_breakpoints { 0 } else { first });
        let cached = if bill.requests == 0 || was_cold { 0 } else { tokens_of(&self.shown[..unchanged]) };
        let tokens = tokens_of(&self.shown);
        bill.bill += policy.cache.read * cached as f64 + policy.cache.write * (tokens - cached) as f64;
        bill.tokens += tokens;
        bill.requests += 1;
        bill.rewrites += usize::from(changed.is_some());
        self.sent = self.shown.len();
    }
}

/// A part's role, id and delimiters.
const FRAMING_TOKENS: usize = 10;

impl Bill {
    /// -0.4 is 40% less.
    pub fn change_from(self, stock: Self) -> f64 {
        if stock.bill > 0.0 { self.bill / stock.bill - 1.0 } else { 0.0 }
    }
}

impl std::ops::AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.tokens += other.tokens;
        self.bill += other.bill;
        self.rewrites += other.rewrites;
        self.edit_steps += other.edit_steps;
        self.rereads += other.rereads;
    }
}
