//! A database with the columns of OpenCode's that we read, filled by hand.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{Host, Sandbox};

const PATH: &str = "~/.local/share/opencode/opencode.db";

pub struct History {
    pub connection: Connection,
}

impl History {
    /// At OpenCode's usual place, with the tables of each of `hosts`.
    pub fn create(sandbox: &Sandbox, hosts: &[Host]) -> Self {
        let connection = Connection::open(sandbox.write(PATH, "")).unwrap();
        let mut schema = "PRAGMA synchronous = OFF; CREATE TABLE project (id TEXT PRIMARY KEY, worktree);".to_owned();
        for host in hosts {
            let (sessions, messages) = tables(*host);
            schema += &format!(
                "CREATE TABLE {sessions} (id TEXT PRIMARY KEY, project_id, parent_id, directory, title, time_created, time_updated,
                    cost DEFAULT 0, tokens_input DEFAULT 0, tokens_output DEFAULT 0, tokens_reasoning DEFAULT 0,
                    tokens_cache_read DEFAULT 0, tokens_cache_write DEFAULT 0);
                CREATE TABLE {messages} (id TEXT PRIMARY KEY, session_id, time_created, data{});{}",
                host.pick("", ", type, seq"),
                host.pick("CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, data);", "CREATE TABLE kv (key, value);"),
            );
        }
        connection.execute_batch(&schema).unwrap();
        Self { connection }
    }

    /// The one that a real host has made.
    pub fn open(sandbox: &Sandbox) -> Self {
        Self { connection: Connection::open(sandbox.path(PATH)).unwrap() }
    }

    /// Its title is `Title of ID`.
    pub fn session(&self, host: Host, id: &str, parent: Option<&str>, project: &str, created: i64) {
        self.connection.execute("INSERT OR IGNORE INTO project VALUES (?1, ?1)", [project]).unwrap();
        let columns = "id, project_id, parent_id, directory, title, time_created, time_updated";
        let insert =
            format!("INSERT INTO {} ({columns}) VALUES (?1, ?2, ?3, ?2, 'Title of ' || ?1, ?4, ?4)", tables(host).0);
        self.connection.execute(&insert, params![id, project, parent, created]).unwrap();
    }

    /// A step of `provider/model` that used `input` tokens for a cent each.
    pub fn step(&self, host: Host, session: &str, id: &str, at: i64, model: &str, input: u64) {
        let (provider, model) = model.split_once('/').unwrap();
        let mut data = host.pick(
            json!({ "role": "assistant", "providerID": provider, "modelID": model }),
            json!({ "model": { "providerID": provider, "id": model }, "content": [] }),
        );
        data["tokens"] = json!({ "input": input, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } });
        data["cost"] = json!(input as f64 / 100.0);
        self.message(host, session, id, at, "assistant", &data);
    }

    pub fn message(&self, host: Host, session: &str, id: &str, at: i64, kind: &str, data: &Value) {
        let (sessions, messages) = tables(host);
        let insert = format!(
            "INSERT INTO {messages} VALUES (?1, ?2, ?3, ?4{})",
            host.pick(String::new(), format!(", '{kind}', ?3"))
        );
        self.connection.execute(&insert, params![id, session, at, data.to_string()]).unwrap();
        let touch = format!("UPDATE {sessions} SET time_updated = max(time_updated, ?2) WHERE id = ?1");
        self.connection.execute(&touch, params![session, at]).unwrap();
    }
}

fn tables(host: Host) -> (&'static str, &'static str) {
    host.pick(("session", "message"), ("session_v2", "session_message"))
}
