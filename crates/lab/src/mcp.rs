//! The config entry of the `lab-mcp` server.

use serde_json::{Value, json};

use crate::built_binaries;

/// A value for `mcp.NAME` in `opencode.json`: a stdio server with these tools, each a name and a description.
///
/// Every tool takes `{"text": TEXT}` and answers `TOOL got TEXT`.
pub fn mcp_server(tools: &[(&str, &str)]) -> Value {
    let program = built_binaries().join("lab-mcp");
    assert!(program.is_file(), "{} is not built; `cargo xtask test` builds it", program.display());
    let mut command = vec![program.to_str().unwrap()];
    command.extend(tools.iter().flat_map(|&(name, description)| [name, description]));
    json!({ "type": "local", "command": command })
}
