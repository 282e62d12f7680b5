//! Plays a recorded conversation twice, as OpenCode alone would send it and as we would, and bills both.

pub mod command;
mod rereads;

use ctxbelt_core::conversation::{Conversation, Message, Role};
use ctxbelt_core::tokens::Encoding;
use serde::Serialize;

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

pub struct Player<'a> {
    pub policy: &'a Policy,
    pub vault: &'a Vault,
    pub encoding: Encoding,
    pub prefix_tokens: usize,
    /// Whether to add the reads that a model would need. A session that really ran with us has them already.
    pub adds_rereads: bool,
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
    pub fn play(&self, messages: impl IntoIterator<Item = Message>) -> Bill {
        let mut bill = Bill::default();
        let mut run = self.start();
        for message in messages {
            if message.is_summary {
                run = self.start();
            } else if message.role == Role::Assistant {
                run.request(&mut bill);
                let needed = rereads::quoted_lines(&message);
                bill.edit_steps += usize::from(!needed.is_empty());
                let shown = run.shown.iter().map(|(text, _)| text.as_str());
                if let Some(reads) =
                    self.adds_rereads.then(|| rereads::step_for(&needed, shown, &run.messages)).flatten()
                {
                    bill.rereads += 1;
                    run.add(reads);
                    run.request(&mut bill);
                }
            }
            run.add(message);
        }
        bill
    }

    /// The same conversation with nothing changed.
    pub fn stock(&self, messages: impl IntoIterator<Item = Message>) -> Bill {
        let policy = Policy { recent_steps: command::NEVER, refers_back: false, ..self.policy.clone() };
        Player { policy: &policy, adds_rereads: false, ..*self }.play(messages)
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

    fn request(&mut self, bill: &mut Bill) {
        let Player { policy, vault, encoding, prefix_tokens, .. } = *self.player;
        let changed = self.planner.request();
        let from = changed.unwrap_or(self.shown.len()).min(self.shown.len());
        self.shown.truncate(from);
        for item in &self.planner.items()[from..] {
            let text =
                history::shown(item, &self.messages, policy, &mut |text| Some(vault.path_for(text, Copy::Spare)));
            let tokens = encoding.count(&text) + FRAMING_TOKENS;
            self.shown.push((text, tokens));
        }

        let tokens_of =
            |items: &[(String, usize)]| prefix_tokens + items.iter().map(|(_, tokens)| tokens).sum::<usize>();
        let unchanged = changed.map_or(self.sent, |first| if policy.cache.has_breakpoints { 0 } else { first });
        let cached = if bill.requests == 0 { 0 } else { tokens_of(&self.shown[..unchanged]) };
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
