//! `mdtracker show`: one session's list.

use std::path::PathBuf;

use anyhow::Result;
use ctxbelt_core::history::{Database, Session, index_by_prefix};
use ctxbelt_core::session_files::SessionFiles;
use ctxbelt_core::terminal::{HEADING, MUTED, printable};
use ctxbelt_core::{Context, cli};
use serde::Serialize;

use crate::TOOL;
use crate::listing::Listing;
use crate::record::Record;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    session: String,
    project: PathBuf,
    /// No request of the session was seen, so the system prompt's files are missing.
    from_history: bool,
    #[serde(flatten)]
    listing: Listing,
}

impl Shown {
    pub fn find(typed: Option<&str>, warn_tokens: usize, context: &Context) -> Result<Self> {
        let shown = |session, record: Record, from_history| Self {
            listing: Listing::of(&record, warn_tokens),
            session,
            project: record.project,
            from_history,
        };
        let files = SessionFiles::new(context, TOOL.name);
        // The database knows best which session is the latest, since a record is written only when it changes.
        let stored = in_database(typed, context)?;
        let seen = files.pick(stored.as_ref().map(|(_, session)| session.id.as_str()).or(typed));
        if let (Err(_), Some((database, session))) = (&seen, stored) {
            let record = Record::from_history(&database, &session, context)?;
            return Ok(shown(session.id, record, true));
        }
        let (session, store) = seen?;
        Ok(shown(session, store.read()?, false))
    }

    pub fn page(&self, context: &Context) -> String {
        let place = format!("{}, {}", self.session, context.abbreviate(&self.project));
        let mut page = format!("{HEADING}Markdown Context{HEADING:#}\n{MUTED}{}{MUTED:#}\n\n", printable(&place));
        page += &self.listing.table();
        if self.from_history {
            page += "From OpenCode's database, which lacks the system prompt's instruction files.\n";
        }
        page
    }
}

fn in_database(typed: Option<&str>, context: &Context) -> Result<Option<(Database, Session)>> {
    let opened = Database::open_usual(context).inspect_err(|error| cli::warn(format_args!("{error:#}")));
    let Ok(Some(database)) = opened else { return Ok(None) };
    let session = match typed {
        None => database.latest_session(context.project_root())?,
        Some(typed) => {
            let mut found = database.sessions_starting(typed)?;
            let ids: Vec<_> = found.iter().map(|session| session.id.as_str()).collect();
            let index = (!ids.is_empty()).then(|| index_by_prefix(typed, &ids)).transpose()?;
            index.map(|index| found.swap_remove(index))
        }
    };
    Ok(session.map(|session| (database, session)))
}
