//! JSON over HTTP to one host on loopback.

use serde_json::Value;
use ureq::{Agent, http};

use crate::Host;
use crate::wait::deadline;

pub const PASSWORD: &str = "lab";

#[derive(Clone)]
pub struct Client {
    pub host: Host,
    port: u16,
    agent: Agent,
}

/// A reply whose status is not 2xx.
#[derive(Debug)]
pub struct Rejection {
    pub status: u16,
    pub body: String,
}

impl Client {
    pub fn new(host: Host, port: u16) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(deadline()));
        // The host may close an idle connection just as it is reused.
        Self { host, port, agent: config.max_idle_connections(0).build().new_agent() }
    }

    pub fn request(&self, method: &str, path: &str, body: Option<Value>) -> Result<Value, Rejection> {
        let url = format!("http://opencode:{PASSWORD}@127.0.0.1:{}{path}", self.port);
        let request = http::Request::builder().method(method).uri(url);
        let response = match body {
            Some(body) => {
                self.agent.run(request.header("Content-Type", "application/json").body(body.to_string()).unwrap())
            }
            None => self.agent.run(request.body(()).unwrap()),
        };
        let reply = response
            .and_then(|mut response| Ok((response.status(), response.body_mut().with_config().read_to_string()?)));
        let (status, body) = reply.unwrap_or_else(|error| panic!("{method} {path}: {error}"));
        if !status.is_success() {
            return Err(Rejection { status: status.as_u16(), body });
        }
        if body.is_empty() {
            return Ok(Value::Null);
        }
        let mut reply: Value =
            serde_json::from_str(&body).unwrap_or_else(|_| panic!("{method} {path} gave {body:.200}"));
        Ok(match reply.get_mut("data") {
            Some(data) if self.host == Host::Two => data.take(),
            _ => reply,
        })
    }
}
