//! `likecodex stats` and `/likecodex`: what a session has saved, net, against what OpenCode alone would have sent.

use anyhow::{Context as _, Result};
use ctxbelt_core::conversation::Part;
use ctxbelt_core::history::{Database, Session};
use ctxbelt_core::models::Models;
use ctxbelt_core::progress::Progress;
use ctxbelt_core::protocol::{Command, Effect, Variant};
use ctxbelt_core::terminal::{counted, dollars, printable};
use ctxbelt_core::tokens::Encoding;
use ctxbelt_core::{Context, cli};
use serde::Serialize;

use crate::history::Policy;
use crate::options::{LikecodexOptions, Mode};
use crate::replay::{Bill, Player, Rereads, prefix_tokens};
use crate::rules::{Cache, price_of};
use crate::vault::Vault;
use crate::{arrival, controls};

pub const COMMAND: Command =
    Command { name: "likecodex", description: "Show what likecodex has saved in this session" };

#[derive(clap::Args)]
pub struct Arguments {
    /// Its id, or the start of it [default: this project's latest]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    session: String,
    mode: Mode,
    stock: Bill,
    ours: Bill,
    /// Of the input bill: -0.4 is 40% less.
    change: f64,
    saved_tokens: i64,
    /// `None` if the model's price is unknown.
    saved_dollars: Option<f64>,
    trimmed_results: usize,
    /// What kept the saving down.
    limits: Vec<String>,
}

pub fn run(arguments: Arguments, options: &LikecodexOptions, context: &Context) -> Result<()> {
    let database = Database::require_usual(context)?;
    let session = database.pick_session(arguments.session.as_deref(), context.project_root())?;
    let stats = Stats::of(&session, &database, options, context)?;
    if arguments.json {
        cli::print_json(&stats)
    } else {
        cli::print(&format!("{}\n{}\n", printable(&session.title), stats.describe()))
    }
}

pub fn slash(session: Option<&str>, options: &LikecodexOptions, context: &Context) -> Result<Effect> {
    let Some(id) = session else {
        return Ok(Effect::toast(Variant::Info, COMMAND.name, "Open a session to see what it has saved."));
    };
    let database = Database::require_usual(context)?;
    let session =
        database.session(id)?.with_context(|| format!("session {id} is not in {}", database.path().display()))?;
    Ok(Effect::toast(Variant::Info, COMMAND.name, Stats::of(&session, &database, options, context)?.describe()))
}

impl Stats {
    fn of(session: &Session, database: &Database, options: &LikecodexOptions, context: &Context) -> Result<Self> {
        let _progress = Progress::of("Replaying the session");
        let conversation = database.conversation(session)?;
        let model = conversation.last_model();
        let price = price_of(&model, &Models::load(context, Some(database)));
        let (vault, encoding) = (Vault::new(context), Encoding::for_model(&model.id));
        let policy = Policy::new(options, &model, Cache::of(price.as_ref()), &vault);
        let prefix_tokens = prefix_tokens(&conversation, encoding);
        let player = Player { policy: &policy, vault: &vault, encoding, prefix_tokens, rereads: Rereads::Recorded };

        let mut limits = Vec::new();
        let mut played = player.play(conversation.messages.iter().cloned());
        // A reference to an earlier read leaves no file behind, so only the time can tell whether it was made.
        let last_at = conversation.messages.iter().filter_map(|message| message.at).max();
        let predates_us =
            played.bill.rewrites == 0 && controls::first_run(context).is_none_or(|first| last_at < Some(first));
        if played.lacks_files || predates_us {
            limits.push("Nothing shows that history was shortened here, so that is not counted.".to_owned());
            let unchanged = Policy { refers_back: false, ..policy.never_editing() };
            played = Player { policy: &unchanged, ..player }.play(conversation.messages.iter().cloned());
        }
        if policy.binds_thinking {
            limits.push(format!(
                "{} binds its thinking to all that precedes it, so that history is never edited.",
                printable(&model.id)
            ));
        }
        let has_reasoning = conversation
            .messages
            .iter()
            .flat_map(|message| &message.parts)
            .any(|part| matches!(part, Part::Reasoning { .. }));
        if has_reasoning && !crate::rules::lets_reasoning_go(&model) {
            limits.push(format!("Reasoning is kept: {} is not known to allow dropping it.", printable(&model.id)));
        }

        let mut trimmed_results = 0;
        let needed =
            conversation.messages.into_iter().enumerate().filter(|(index, _)| !played.reread_steps.contains(index));
        let stock = player.stock(needed.map(|(_, message)| arrival::untrimmed(message, &vault, &mut trimmed_results)));
        let ours = played.bill;
        Ok(Self {
            session: session.id.clone(),
            mode: options.mode,
            stock,
            ours,
            change: ours.change_from(stock),
            saved_tokens: stock.tokens as i64 - ours.tokens as i64,
            saved_dollars: price.map(|price| (stock.bill - ours.bill) * price.base().input / 1e6),
            trimmed_results,
            limits,
        })
    }

    fn describe(&self) -> String {
        let money = self.saved_dollars.map(|saved| format!(", about {}", dollars(saved.abs()))).unwrap_or_default();
        let (bill, tokens) =
            (if self.change > 0.0 { "more" } else { "less" }, if self.saved_tokens < 0 { "more" } else { "fewer" });
        let lines = [
            format!("Input bill: {:.0}% {bill} than OpenCode alone{money}", self.change.abs() * 100.0),
            format!(
                "{} {tokens} over {}",
                counted(self.saved_tokens.unsigned_abs(), "token"),
                counted(self.ours.requests, "request")
            ),
            format!("{} trimmed on arrival", counted(self.trimmed_results, "result")),
            format!(
                "Net of {} and {}",
                counted(self.ours.rewrites, "cache rewrite"),
                counted(self.ours.rereads, "re-read")
            ),
        ];
        lines.into_iter().chain(self.limits.iter().cloned()).collect::<Vec<_>>().join("\n")
    }
}
