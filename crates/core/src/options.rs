//! Our own options: `ctxbelt.toml` files, and above them the object in OpenCode's plugin entry.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::config::HostConfig;
use crate::host::Host;
use crate::protocol::Tool;
use crate::{Context, Generation, cli, files, spelling};

const FILE_NAME: &str = "ctxbelt.toml";
/// Keys that any tool's table may have.
const COMMON_KEYS: [&str; 2] = ["enabled", "command"];

/// Every setting, lowest precedence first.
pub struct Options {
    settings: Vec<Setting>,
}

struct Setting {
    /// `None` in the plugin entry, whose keys belong to whichever tool knows them.
    table: Option<String>,
    key: String,
    value: Value,
    file: PathBuf,
    line: Option<usize>,
}

/// A table with a `command`: a program of the user's that speaks the protocol.
#[derive(Debug, PartialEq)]
pub struct OwnTool {
    pub name: String,
    pub command: Vec<String>,
    pub file: PathBuf,
}

impl Options {
    pub fn load(context: &Context, config: Option<&HostConfig>) -> Result<Self> {
        let mut settings = Vec::new();
        for path in Self::paths(context) {
            if let Some(text) = files::read_text(&path)? {
                settings.extend(parse(&text, &path)?);
            }
        }
        for entry in config.map(HostConfig::plugins).unwrap_or_default() {
            if is_our_plugin(&entry.spec, context) {
                let options = entry.options.into_iter().flatten();
                settings.extend(options.map(|(key, value)| Setting {
                    table: None,
                    key,
                    value,
                    file: entry.file.clone(),
                    line: None,
                }));
            }
        }
        Ok(Self { settings })
    }

    pub fn global_path(context: &Context) -> PathBuf {
        context.opencode_config_dir().join(FILE_NAME)
    }

    /// The global file, then the project's from its root down to the directory.
    fn paths(context: &Context) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if context.trusts_project() {
            let root = context.project_root();
            for folder in context.directory.ancestors().take_while(|folder| folder.starts_with(root)) {
                paths.extend([folder.join(".opencode").join(FILE_NAME), folder.join(FILE_NAME)]);
            }
        }
        paths.push(Self::global_path(context));
        paths.reverse();
        paths.dedup();
        paths
    }

    /// A tool's options. `T` needs `#[serde(default)]`.
    pub fn for_tool<T: DeserializeOwned>(&self, tool: &str) -> Result<T> {
        let mut merged = Map::new();
        for setting in self.settings.iter().filter(|setting| setting.table.as_deref().is_none_or(|table| table == tool))
        {
            // One at a time, so that an error can say where the value stands.
            let alone = Map::from_iter([(setting.key.clone(), setting.value.clone())]);
            serde_json::from_value::<T>(alone.clone().into()).map_err(|cause| setting.error(cause))?;
            merged.extend(alone);
        }
        Ok(serde_json::from_value(merged.into())?)
    }

    pub fn is_enabled(&self, tool: &str) -> Result<bool> {
        let Some(setting) = self.last(tool, "enabled") else { return Ok(true) };
        setting.value.as_bool().ok_or_else(|| setting.error("expected true or false"))
    }

    pub fn own_tools(&self, context: &Context) -> Result<Vec<OwnTool>> {
        let mut tools: Vec<OwnTool> = Vec::new();
        for setting in self.settings.iter().filter(|setting| setting.key == "command") {
            let Some(name) = setting.table.clone() else { continue };
            let words = match &setting.value {
                Value::String(program) => Some(vec![program.clone()]),
                other => serde_json::from_value::<Vec<String>>(other.clone()).ok().filter(|words| !words.is_empty()),
            };
            let mut command =
                words.ok_or_else(|| setting.error("expected a program, or a list of it and its arguments"))?;
            if command[0].contains('/') {
                let program = context.resolve(setting.file.parent().unwrap_or(&setting.file), &command[0]);
                command[0] = program.components().collect::<PathBuf>().to_string_lossy().into_owned();
            }
            tools.retain(|earlier| earlier.name != name);
            tools.push(OwnTool { name, command, file: setting.file.clone() });
        }
        Ok(tools)
    }

    /// A message for each key in `tool`'s table that it does not know.
    pub fn unknown_keys(&self, tool: &Tool) -> Vec<String> {
        let mut known = (tool.option_names)();
        known.extend(COMMON_KEYS.map(String::from));
        let own = self.settings.iter().filter(|setting| setting.table.as_deref() == Some(tool.name));
        own.filter_map(|setting| setting.unless_among(&known)).collect()
    }

    /// A message for each table and key that none of `tools` knows.
    pub fn unknown_to_all(&self, tools: &[&Tool]) -> Vec<String> {
        let mut messages: Vec<_> = tools.iter().flat_map(|tool| self.unknown_keys(tool)).collect();
        let every_key: Vec<_> = tools.iter().flat_map(|tool| (tool.option_names)()).collect();
        let names = || tools.iter().map(|tool| tool.name);
        for setting in &self.settings {
            match setting.table.as_deref() {
                None => messages.extend(setting.unless_among(&every_key)),
                Some(table) if names().any(|name| name == table) || self.last(table, "command").is_some() => {}
                Some(table) => {
                    let hint = spelling::suggestion(table, names());
                    messages.push(format!("{}: no tool is called \"{table}\".{hint}", setting.file.display()));
                }
            }
        }
        messages.dedup();
        messages
    }

    fn last(&self, table: &str, key: &str) -> Option<&Setting> {
        self.settings.iter().rfind(|setting| setting.table.as_deref() == Some(table) && setting.key == key)
    }
}

/// A tool's options for a hook. A bad one is a warning there: it must not take the tool down.
pub fn in_host<T: DeserializeOwned + Default>(context: &Context, generation: Generation, tool: &str) -> T {
    try_in_host(context, generation, tool).inspect_err(|error| cli::warn(format_args!("{error:#}"))).unwrap_or_default()
}

/// For a tool whose defaults are not always the safe side.
pub fn try_in_host<T: DeserializeOwned>(context: &Context, generation: Generation, tool: &str) -> Result<T> {
    Options::load(context, HostConfig::load(context, generation).ok().as_ref())?.for_tool(tool)
}

/// Every file that can hold options of ours.
pub fn sources(context: &Context, generation: Generation) -> Vec<PathBuf> {
    [Options::paths(context), crate::config::files(context, generation)].concat()
}

/// A tool's options for a command that does not depend on the generation.
pub fn in_shell<T: DeserializeOwned>(context: &Context, tool: &Tool) -> Result<T> {
    let config = HostConfig::load(context, Host::calling(context)).inspect_err(|error| cli::warn(error)).ok();
    let options = Options::load(context, config.as_ref())?;
    options.unknown_keys(tool).iter().for_each(cli::warn);
    options.for_tool(tool.name)
}

/// The keys of an options struct.
pub fn names_of<T: Default + Serialize>() -> Vec<String> {
    match serde_json::to_value(T::default()) {
        Ok(Value::Object(defaults)) => defaults.into_iter().map(|(key, _)| key).collect(),
        _ => vec![],
    }
}

/// Whether an entry of OpenCode's `plugin` list names the shim.
pub fn is_our_plugin(spec: &str, context: &Context) -> bool {
    let path = context.resolve(Path::new(""), spec.trim_start_matches("file://"));
    path == context.plugin_dir() || path.ends_with("ctxbelt/plugin")
}

impl Setting {
    fn place(&self) -> String {
        format!("{}{}", self.file.display(), self.line.map(|line| format!(":{line}")).unwrap_or_default())
    }

    fn error(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {}: {cause}", self.place(), self.key)
    }

    fn unless_among(&self, known: &[String]) -> Option<String> {
        let hint = || spelling::suggestion(&self.key, known.iter().map(String::as_str));
        (!known.contains(&self.key)).then(|| format!("{}: unknown option \"{}\".{}", self.place(), self.key, hint()))
    }
}

fn parse(text: &str, path: &Path) -> Result<Vec<Setting>> {
    let breaks: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |offset: usize| breaks.partition_point(|&at| at < offset) + 1;
    let located = |error: toml::de::Error| {
        anyhow!("{}:{}: {}", path.display(), line_at(error.span().map_or(0, |span| span.start)), error.message())
    };
    let values: Map<String, Value> = toml::from_str(text).map_err(located)?;
    let mut settings = Vec::new();
    for (table, keys) in toml::de::DeTable::parse(text).map_err(located)?.get_ref() {
        let name = table.get_ref().as_ref();
        let keys = keys.get_ref().as_table().ok_or_else(|| {
            let line = line_at(table.span().start);
            anyhow!("{}:{line}: \"{name}\" must be in a tool's table, such as [context-preview]", path.display())
        })?;
        settings.extend(keys.keys().map(|key| Setting {
            table: Some(name.to_owned()),
            key: key.get_ref().to_string(),
            value: values[name][key.get_ref().as_ref()].clone(),
            file: path.to_owned(),
            line: Some(line_at(key.span().start)),
        }));
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::protocol::{Manifest, Reply};

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Sizes {
        max_lines: u32,
        max_chars: u32,
        max_files: u32,
    }

    const TOOL: Tool = Tool {
        name: "sizer",
        option_names: names_of::<Sizes>,
        data: |_| vec![],
        manifest: |_| Manifest::new("sizer", 1),
        hook: |_, _| Ok(Reply::default()),
    };

    fn load(written: &[(&str, &str)]) -> (Context, Result<Options>) {
        let home = tempfile::tempdir().unwrap();
        let context = Context::isolated(home.path(), &home.path().join("project"));
        for (path, content) in written {
            files::replace(&home.path().join(path), content.as_bytes()).unwrap();
        }
        let options = Options::load(&context, Some(&HostConfig::load(&context, Generation::One).unwrap()));
        (context, options)
    }

    #[test]
    fn the_project_beats_the_global_file_and_the_plugin_entry_beats_both() {
        let (_, options) = load(&[
            (".config/opencode/ctxbelt.toml", "[sizer]\nmaxLines = 1\nmaxChars = 1\nmaxFiles = 1"),
            ("project/ctxbelt.toml", "\u{feff}[sizer]\r\nmaxChars = 2\r\nmaxFiles = 2\r\n"),
            (
                ".config/opencode/opencode.json",
                r#"{"plugin": [["/x/ctxbelt/plugin", {"maxFiles": 3}], ["other", {"maxLines": 9}]]}"#,
            ),
        ]);
        let sizes: Sizes = options.unwrap().for_tool("sizer").unwrap();
        assert_eq!(sizes, Sizes { max_lines: 1, max_chars: 2, max_files: 3 });
    }

    #[test]
    fn errors_name_the_file_and_line() {
        let error = |text| {
            let (_, options) = load(&[("project/ctxbelt.toml", text)]);
            options.and_then(|options| options.for_tool::<Sizes>("sizer")).unwrap_err().to_string()
        };
        assert!(error("[sizer]\n\nmaxLines = \"x\"").contains("ctxbelt.toml:3: maxLines: invalid type"));
        assert!(error("[sizer]\nmaxLines = ").contains("ctxbelt.toml:2: "));
        assert!(error("\nmaxLines = 1").contains("ctxbelt.toml:2: \"maxLines\" must be in a tool's table"));
    }

    #[test]
    fn unknown_names_get_the_nearest_known_one() {
        let text = "[sizer]\nmax_lines = 1\n[sizre]\na = 1\nb = 2\n[mine]\ncommand = \"./bin/mine\"\nanything = 1";
        let (context, options) = load(&[("project/ctxbelt.toml", text)]);
        let options = options.unwrap();
        let messages = options.unknown_to_all(&[&TOOL]);
        assert!(messages[0].ends_with(":2: unknown option \"max_lines\". Did you mean \"maxLines\"?"), "{messages:?}");
        assert!(messages[1].ends_with("no tool is called \"sizre\". Did you mean \"sizer\"?"), "{messages:?}");
        assert_eq!(messages.len(), 2);
        let program = context.directory.join("bin/mine").display().to_string();
        assert_eq!(options.own_tools(&context).unwrap()[0].command, [program]);
    }
}
