//! The hooks that run on every prompt or step, as whole processes.

use anyhow::Result;
use serde_json::{Value, json};

use super::timing::time;
use super::{inputs, sandbox};

pub fn run(sizes: &[usize]) -> Result<()> {
    let sandbox = sandbox();
    let empty = time(&sandbox, &["true"], None)?.print("an empty process", "");
    let hook = |tool: &str, hook: &str, input: &str, mut payload: Value| -> Result<()> {
        (payload["provider"], payload["model"]) = ("anthropic".into(), "claude-sonnet-4-5".into());
        let call =
            json!({"hook": hook, "host": 1, "session": "ses_1", "directory": sandbox.project(), "payload": payload});
        let path = sandbox.write("~/call.json", call.to_string());
        time(&sandbox, &[tool, "hook"], Some(&path))?.print_against(&format!("{tool} {hook}"), input, empty, "that");
        Ok(())
    };

    let system = json!([inputs::text(1, 200)]);
    let mut step = inputs::billed(1);
    (step["id"], step["sessionID"]) = ("msg_1".into(), "ses_1".into());
    let billed = json!({"type": "message.updated", "event": {"type": "message.updated", "properties": {"info": step}}});
    let result =
        json!({"tool": "bash", "call": "c", "input": {"command": "make"}, "result": {"output": inputs::text(2, 400)}});
    hook("context-preview", "permissions", "small", json!({"deny": []}))?;
    hook("context-preview", "request", "a system prompt", json!({"system": system}))?;
    hook("likecodex", "request", "a system prompt", json!({"system": system}))?;
    hook("likecodex", "tool.after", "22 KB, saved already", result)?;
    hook("token-usage", "event", "a step, counted already", billed)?;
    hook("token-usage", "panel", "small", json!({"panel": "usage"}))?;
    hook("mdtracker", "panel", "small", json!({"panel": "markdown"}))?;
    hook("micromanager", "tool.before", "small", json!({"tool": "bash", "call": "c"}))?;
    for size in sizes {
        let messages = json!(inputs::conversation(50 * size));
        let input = format!("{} steps, {:.1} MB", 50 * size, messages.to_string().len() as f64 / 1e6);
        hook("likecodex", "request", &input, json!({"messages": messages}))?;
        for tool in ["context-preview", "mdtracker"] {
            hook(tool, "sent", &input, json!({"system": system, "messages": messages}))?;
        }
    }
    Ok(())
}
