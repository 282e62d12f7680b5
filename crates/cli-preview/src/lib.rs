//! `context-preview` shows what skills and MCP servers add to each request, and `skill-toggle` switches skills off.

mod advise;
mod breakdown;
mod cache;
mod fixed;
mod guard;
mod hide;
mod hook;
mod mcp;
mod observation;
mod options;
mod pins;
pub mod preview;
mod project;
mod report;
mod survey;
mod switches;
pub mod toggle;

use ctxbelt_core::protocol::Tool;
pub use options::PreviewOptions;

pub const TOOL: Tool = Tool {
    name: "context-preview",
    option_names: ctxbelt_core::options::names_of::<PreviewOptions>,
    option_faults: ctxbelt_core::options::faults_of::<PreviewOptions>,
    data: |context| vec![project::state_folder(context)],
    expiring: &[],
    manifest: hook::manifest,
    hook: hook::answer,
};
