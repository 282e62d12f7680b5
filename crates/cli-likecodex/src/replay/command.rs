//! `likecodex replay`: what the user's own history would have cost with us. It changes nothing.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context as _, Result};
use ctxbelt_core::conversation::{Conversation, Export};
use ctxbelt_core::history::Database;
use ctxbelt_core::models::Models;
use ctxbelt_core::terminal::{HEADING, MUTED, grouped, pad};
use ctxbelt_core::tokens::Encoding;
use ctxbelt_core::{Context, cli};
use serde::Serialize;

use super::{Bill, Player, Rereads, prefix_tokens};
use crate::arrival;
use crate::history::Policy;
use crate::options::{LikecodexOptions, Mode};
use crate::rules::{Cache, price_of};
use crate::vault::Vault;

#[derive(clap::Args)]
pub struct Arguments {
    /// Exported sessions, or the ids of sessions in OpenCode's database [default: this project's latest]
    #[arg(value_name = "EXPORT|SESSION")]
    sources: Vec<String>,
    /// In place of the configured mode
    #[arg(long)]
    mode: Option<Mode>,
    /// The kind of cache to bill by [default: from each model's prices, else breakpoint]
    #[arg(long)]
    cache: Option<CacheKind>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CacheKind {
    /// Reads at 0.1 and writes at 1.25; an edit re-bills all of history
    Breakpoint,
    /// Reads at 0.1; an edit re-bills what follows it
    Prefix,
    /// As breakpoint, for a model whose history must never be edited
    Bound,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    stock: Bill,
    ours: Bill,
    /// Of the bill: -0.4 is 40% less.
    change: f64,
}

pub fn run(arguments: Arguments, mut options: LikecodexOptions, context: &Context) -> Result<()> {
    options.mode = arguments.mode.unwrap_or(options.mode);
    let database =
        Database::open_usual(context).inspect_err(|error| cli::warn(format_args!("{error:#}"))).ok().flatten();
    let (models, vault) = (Models::load(context, database.as_ref()), Vault::new(context));
    let sources = if arguments.sources.is_empty() {
        vec![None]
    } else {
        arguments.sources.iter().map(|source| Some(source.as_str())).collect()
    };

    let (mut rows, mut total) = (Vec::new(), Row { name: "Pooled".into(), ..Row::default() });
    for source in sources {
        let (name, conversation) = load(source, database.as_ref(), context)?;
        let model = conversation.last_model();
        let cache = match arguments.cache {
            Some(CacheKind::Prefix) => Cache::PREFIX,
            Some(_) => Cache::BREAKPOINT,
            None => Cache::of(price_of(&model, &models).as_ref()),
        };
        let mut policy = Policy { cache_expires: false, ..Policy::new(&options, &model, cache, &vault) };
        if matches!(arguments.cache, Some(CacheKind::Bound)) {
            policy = policy.never_editing();
        }
        let encoding = Encoding::for_model(&model.id);
        let player = Player {
            policy: &policy,
            vault: &vault,
            encoding,
            prefix_tokens: prefix_tokens(&conversation, encoding) + encoding.count(crate::controls::POLICY),
            rereads: Rereads::Simulated,
        };
        let stock = player.stock(conversation.messages.iter().cloned());
        let ours = player
            .play(conversation.messages.into_iter().map(|message| arrival::replayed(message, &options, &vault)))
            .bill;
        total.stock += stock;
        total.ours += ours;
        rows.push(Row { name, stock, ours, change: ours.change_from(stock) });
    }
    total.change = total.ours.change_from(total.stock);
    if arguments.json {
        let Row { stock, ours, change, .. } = total;
        return cli::print_json(
            &serde_json::json!({"mode": options.mode, "stock": stock, "ours": ours, "change": change, "rows": rows}),
        );
    }
    rows.extend((rows.len() > 1).then_some(total));
    cli::print(&table(&rows)?)
}

fn load(source: Option<&str>, database: Option<&Database>, context: &Context) -> Result<(String, Conversation)> {
    if let Some(path) = source.map(Path::new).filter(|path| path.exists() || path.extension().is_some()) {
        return Ok((
            path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Export::read(path)?.conversation,
        ));
    }
    let database = database.with_context(|| {
        format!("there is no such file, and no database at {}", Database::usual_path(context).display())
    })?;
    let session = database.pick_session(source, context.project_root())?;
    Ok((session.id.clone(), database.conversation(&session)?))
}

fn table(rows: &[Row]) -> Result<String> {
    let mut table = format!(
        "{HEADING}{:22} {:>5} {:>13} {:>13} {:>6} {:>5} {:>9}{HEADING:#}\n",
        "Conversation", "Steps", "Stock tokens", "Our tokens", "Bill", "Edits", "Re-reads"
    );
    for Row { name, stock, ours, change } in rows {
        let (before, after, rereads) =
            (grouped(stock.tokens), grouped(ours.tokens), format!("{}/{}", ours.rereads, ours.edit_steps));
        writeln!(
            table,
            "{} {:>5} {before:>13} {after:>13} {:>+5.0}% {:>5} {rereads:>9}",
            pad(name, 22),
            stock.requests,
            change * 100.0,
            ours.rewrites
        )?;
    }
    writeln!(
        table,
        "{MUTED}The input bill with a warm cache, after our edits to history and the re-reads they cause.{MUTED:#}"
    )?;
    Ok(table)
}
