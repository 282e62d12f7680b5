//! MCP servers' tools: asking the servers for them, keeping the answers, and what they cost.

mod catalogue;
mod client;
mod measure;
pub(crate) mod rules;
mod signature;

use std::collections::BTreeMap;
use std::rc::Rc;

use ctxbelt_core::config::HostConfig;
use ctxbelt_core::hooks::{ToolDefinition, full_name};
use ctxbelt_core::store::{Document, Store, Unknown};
use ctxbelt_core::tokens::Encoding;
use ctxbelt_core::{Context, Generation, cli};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::catalogue::Catalogue;
pub use self::measure::{measure_in_host, measure_in_shell};
use crate::project;
use crate::switches::Switches;

/// The tokens of the line that OpenCode 2 puts before a catalogued server's instructions.
const POINTER_TO_CATALOGUE: usize = 18;

/// The enabled servers that were measured under the config that they have now.
#[derive(Default)]
pub struct Measured(BTreeMap<String, Measurement>);

#[derive(Default)]
pub struct Measurement {
    /// Under the server's own names.
    pub tools: Vec<ToolDefinition>,
    pub instructions: Option<String>,
    /// Of all servers, since they share its budget. `None` where this server's tools are sent as schemas.
    catalogue: Option<Rc<Catalogue>>,
}

/// A project's last answer from each server.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Answers {
    servers: BTreeMap<String, Answer>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Answer {
    fingerprint: String,
    tools: Vec<ListedTool>,
    instructions: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedTool {
    name: String,
    description: Option<String>,
    #[serde(default)]
    input_schema: Value,
    #[serde(default)]
    output_schema: Value,
}

impl Document for Answers {
    const VERSION: u32 = 1;
}

impl Answers {
    fn store(context: &Context) -> Store<Self> {
        Store::at(project::state_file(context, context.project_root(), "mcp.json"))
    }

    /// A store that cannot be read is warned of, and leaves every server unmeasured.
    fn last(context: &Context) -> BTreeMap<String, Answer> {
        cli::or_warn(Self::store(context).read()).unwrap_or_default().servers
    }
}

impl Measured {
    pub fn load(context: &Context, config: &HostConfig) -> Self {
        let mut stored = Answers::last(context);
        let mut current = Vec::new();
        for server in config.mcp_servers().into_iter().filter(|server| server.enabled) {
            let answer = stored.remove(&server.name).filter(|answer| answer.fingerprint == server.fingerprint);
            current.extend(answer.map(|answer| (server, answer)));
        }
        let listed = current.iter().filter(|(server, _)| server.catalogued);
        let catalogue = Rc::new(Catalogue::new(listed.map(|(server, answer)| (&*server.name, &*answer.tools))));
        let measurements = current.into_iter().map(|(server, answer)| {
            let measurement = Measurement {
                tools: answer.tools.into_iter().map(|tool| tool.into_definition(config.generation)).collect(),
                instructions: answer.instructions,
                catalogue: server.catalogued.then(|| catalogue.clone()),
            };
            (server.name, measurement)
        });
        Self(measurements.collect())
    }

    pub fn get(&self, server: &str) -> Option<&Measurement> {
        self.0.get(server)
    }

    /// What the servers together add to the host's own part of the catalogue, or take from it.
    pub(crate) fn side_effect(&self, switches: &Switches) -> isize {
        let catalogue = self.0.values().find_map(|measurement| measurement.catalogue.as_ref());
        catalogue.map_or(0, |catalogue| catalogue.side_effect(switches))
    }
}

impl ListedTool {
    fn into_definition(self, generation: Generation) -> ToolDefinition {
        let mut parameters = self.input_schema;
        // OpenCode 1 closes every schema before it sends it.
        if let (Generation::One, Some(schema)) = (generation, parameters.as_object_mut()) {
            schema.entry("properties").or_insert(json!({}));
            schema.insert("additionalProperties".into(), false.into());
        }
        ToolDefinition { name: self.name, description: self.description.unwrap_or_default(), parameters }
    }
}

/// The tokens that a server adds to each request of a new session.
pub fn cost(
    server: &str,
    measurement: &Measurement,
    generation: Generation,
    encoding: Encoding,
    switches: &Switches,
) -> usize {
    let on: Vec<_> = measurement.tools.iter().filter(|tool| !switches.tool_is_off(server, &tool.name)).collect();
    // Instructions go with a server's last tool. Only OpenCode 1 sends those of a server that never had any.
    if on.is_empty() && (generation == Generation::Two || !measurement.tools.is_empty()) {
        return 0;
    }
    let tools = match &measurement.catalogue {
        Some(catalogue) => {
            let pointer = measurement.instructions.as_ref().map_or(0, |_| POINTER_TO_CATALOGUE);
            encoding.count(&catalogue.section(server, switches)) + pointer
        }
        None => on.into_iter().map(|tool| encoding.count(&schema(server, tool, generation))).sum(),
    };
    tools + encoding.count(&instructions(server, measurement))
}

/// What each tool adds while all are on. One that does not fit the catalogue adds nothing.
pub(crate) fn tool_costs<'a>(
    server: &str,
    measurement: &'a Measurement,
    generation: Generation,
    encoding: Encoding,
) -> Vec<(&'a str, usize)> {
    let all_on = Switches::default();
    let shown = measurement.catalogue.as_ref().map(|catalogue| BTreeMap::from_iter(catalogue.shown(server, &all_on)));
    let tokens = |tool: &ToolDefinition| match &shown {
        Some(shown) => shown.get(&*tool.name).map_or(0, |line| encoding.count(line)),
        None => encoding.count(&schema(server, tool, generation)),
    };
    measurement.tools.iter().map(|tool| (&*tool.name, tokens(tool))).collect()
}

fn schema(server: &str, tool: &ToolDefinition, generation: Generation) -> String {
    let sent = ToolDefinition { name: full_name(server, &tool.name), ..tool.clone() }.as_sent();
    match (generation, sent.strip_suffix("}}")) {
        (Generation::Two, Some(open)) => format!("{open},\"strict\":false}}}}"),
        _ => sent,
    }
}

fn instructions(server: &str, measurement: &Measurement) -> String {
    let Some(text) = &measurement.instructions else { return String::new() };
    let lines: String = text.split('\n').map(|line| format!("    {line}\n")).collect();
    format!("  <server name=\"{server}\">\n{lines}  </server>\n")
}
