//! `token-usage`: what sessions have used and cost, live and over all of history.

mod account;
mod budget;
pub mod cli;
mod hook;
mod ledger;
mod options;
mod panel;
mod pricing;
mod render;
mod report;
mod session;
mod show;
mod spend;

use ctxbelt_core::protocol::Tool;
pub use options::UsageOptions;

pub const TOOL: Tool = Tool {
    name: "token-usage",
    option_names: ctxbelt_core::options::names_of::<UsageOptions>,
    option_faults: ctxbelt_core::options::faults_of::<UsageOptions>,
    data: |context| vec![ledger::usual_path(context)],
    expiring: &[],
    manifest: hook::manifest,
    hook: hook::answer,
};
