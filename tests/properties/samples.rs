//! One sound input of each kind, using as much of its format as is read.

use serde_json::{Value, json};

pub const SKILL: &str = "---\nname: brewing\ndescription: >\n  Makes tea: green or black.\n  Use it when asked.\nlicense: 'MIT'\nmetadata:\n  tags: [tea, \"water\"]\n  level: 2 # of three\n---\n# Brewing\n\nBoil the water.\n";
pub const AGENT: &str = "---\ndescription: Reviews carefully\nmode: primary\ndisable: true\ntools:\n  write: false\npermission:\n  skill:\n    \"brew*\": deny\n---\nReview the change.\n";
pub const CONFIG: &str = r#"{
  // Ours.
  "model": "acme/big",
  "default_agent": "build",
  "instructions": ["docs/*.md", "{env:RULES}"],
  "skills": {"paths": ["more"]},
  "permission": {"skill": {"*": "allow", "old-*": "deny"}},
  "plugin": [["somewhere/ctxbelt/plugin", {"mode": "strict"}]],
  "provider": {"acme": {"options": {"apiKey": "{env:KEY}"}, "models": {"big": {"cost": {"input": 3, "output": 15}}}}},
  "mcp": {
    "notes": {"type": "local", "command": ["notes", "--token=secret-1234"], "environment": {"A": "b"}},
    "far": {"type": "remote", "url": "https://user:secret-5678@example.com/mcp?key=secret-9012", "enabled": false},
  },
}
"#;
pub const OPTIONS: &str = "[likecodex]\nmode = \"strict\"\nmaxToolChars = 5000\n\n[token-usage]\ndailyBudget = 2.5\n\n[mine]\ncommand = [\"./mine\", \"x\"] # ours\n";
pub const REVIEWS: &str =
    "{\n  // Ours.\n  \"autoEdit\": true,\n  \"editor\": [\"vi\", \"-n\"],\n  \"messageTypes\": [\"user\"],\n}\n";
pub const LEDGER: &str = "{\n\"entries\": [\n{\"sessionID\": \"ses_1\", \"messageID\": \"msg_1\", \"input\": 10, \"output\": 2, \"cost\": 0.5, \"time\": 5}\n]\n}\n";

pub const SYSTEM: &str = "You help.\n<env>\n  Working directory: /p\n</env>\nInstructions from: /p/AGENTS.md\nBe brief.\n\n<available_skills>\n  <skill>\n    <name>brewing</name>\n    <description>Makes tea</description>\n    <location>/p/SKILL.md</location>\n  </skill>\n</available_skills>";

pub fn numbered(lines: usize) -> String {
    (1..=lines)
        .map(|number| format!("{number}: error: line {number} of the notes, which goes on for a while\n"))
        .collect()
}

/// A prompt with an image, and a step that reads a file.
pub fn messages(host: u8) -> Value {
    let (input, output) = (json!({"filePath": "/p/notes.md"}), numbered(30));
    if host == 1 {
        let state =
            json!({"status": "completed", "input": input, "output": output, "metadata": {"exit": 0}, "time": {}});
        let step = json!({
            "info": {"id": "msg_2", "role": "assistant", "time": {"created": 2}, "providerID": "acme", "modelID": "big",
                "tokens": {"input": 10, "output": 2, "cache": {"read": 1, "write": 1}}, "cost": 0.1},
            "parts": [{"type": "reasoning", "text": "Hm."}, {"type": "tool", "tool": "read", "callID": "c", "state": state}],
        });
        let prompt =
            [json!({"type": "text", "text": "Look"}), json!({"type": "file", "mime": "image/png", "url": "data:"})];
        return json!([{"info": {"id": "msg_1", "role": "user", "time": {"created": 1}}, "parts": prompt}, step, step]);
    }
    let call =
        json!({"role": "assistant", "content": [{"type": "tool-call", "id": "c", "name": "read", "input": input}]});
    let result = json!({"role": "tool", "content": [{"type": "tool-result", "id": "c", "result": {"type": "text", "value": output}}]});
    let prompt = [json!({"type": "text", "text": "Look"}), json!({"type": "media", "filename": "a.png"})];
    json!([{"id": "msg_0123456789ab", "role": "user", "content": prompt}, call, result, call, result])
}

/// Each hook that carries a host's own objects, with a payload.
pub fn payloads(host: u8) -> Vec<(&'static str, Value)> {
    let system = if host == 1 { json!([SYSTEM]) } else { json!([{"type": "text", "text": SYSTEM}]) };
    let (about, log) = (json!({"provider": "acme", "model": "big", "agent": "build", "at": 5}), numbered(300));
    let result = if host == 1 {
        json!({"output": log, "metadata": {"exit": 1}})
    } else {
        json!({"content": [{"type": "text", "text": log}]})
    };
    let info = json!({"sessionID": "ses_1", "id": "msg_1", "tokens": {"input": 10, "output": 2}, "cost": 0.1, "time": {"completed": 5}});
    let tools = json!({"skill": {"description": SYSTEM, "input": {"type": "object"}}});
    let own = [
        ("request", json!({"messages": messages(host)})),
        ("request", json!({"system": system, "tools": tools})),
        (
            "sent",
            json!({"system": system, "tools": tools, "messages": messages(host), "servers": [{"name": "notes", "status": "connected"}]}),
        ),
        (
            "tool.before",
            json!({"tool": "write", "call": "c", "input": {"filePath": "a", "content": "[likecodex: line 3 omitted]"}}),
        ),
        (
            "tool.after",
            json!({"tool": if host == 1 { "bash" } else { "shell" }, "call": "c", "input": {"command": "make"}, "result": result}),
        ),
        ("params", json!({"params": {"maxOutputTokens": 32_000}})),
        (
            "prompt",
            json!({"parts": [{"type": "text", "text": "Hi"}], "prompt": {"text": "Hi"}, "skills": [{"id": "brewing"}]}),
        ),
        ("event", json!({"event": {"type": "message.updated", "properties": {"info": info}}})),
    ];
    let whole = |(hook, mut payload): (_, Value)| {
        payload.as_object_mut().unwrap().extend(about.as_object().unwrap().clone());
        (hook, payload)
    };
    own.map(whole).into()
}
