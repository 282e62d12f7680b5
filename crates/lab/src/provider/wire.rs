//! The provider's side of a connection: one request in, one stream of server-sent events out.
//!
//! It works on the socket itself because an answer is billed only if the host is still listening.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Request, Step, Usage};

pub fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; 64];
    httparse::Request::new(&mut headers).parse(&head).map_err(io::Error::other)?;
    let header = |name: &str| {
        let header = headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(header.value).ok()
    };

    let length = header("content-length").and_then(|text| text.parse().ok()).ok_or(ErrorKind::InvalidData)?;
    let body = serde_json::from_reader(reader.take(length))?;
    // Older releases send only the second, in which OpenCode 2 gives a fork its parent's id.
    let session = header("x-opencode-session-id").or(header("x-session-id"));
    Ok(Request::new(session.map(str::to_owned), body))
}

pub fn write_error(mut stream: &TcpStream, status: u16, message: &str) -> io::Result<()> {
    write_head(stream, status, "application/json")?;
    stream.write_all(json!({ "error": { "message": message } }).to_string().as_bytes())
}

pub fn write_opening(stream: &TcpStream, step: &Step) -> io::Result<()> {
    write_head(stream, 200, "text/event-stream")?;
    write_delta(stream, json!({ "role": "assistant" }), None)?;
    for (field, text) in [("reasoning_content", &step.reasoning), ("content", &step.text)] {
        if !text.is_empty() {
            write_delta(stream, json!({ field: text }), None)?;
        }
    }
    Ok(())
}

/// `serial` keeps the ids of tool calls apart from those of other answers.
pub fn write_ending(mut stream: &TcpStream, step: &Step, serial: usize, usage: Usage) -> io::Result<()> {
    for (index, (tool, arguments)) in step.calls.iter().enumerate() {
        let function = json!({ "name": tool, "arguments": arguments.to_string() });
        let id = format!("call_{serial}_{index}");
        let call = json!({ "index": index, "id": id, "type": "function", "function": function });
        write_delta(stream, json!({ "tool_calls": [call] }), None)?;
    }
    write_delta(stream, json!({}), Some(if step.calls.is_empty() { "stop" } else { "tool_calls" }))?;

    let (prompt, completion) = (usage.input + usage.cache_read, usage.output + usage.reasoning);
    let usage = json!({
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": { "cached_tokens": usage.cache_read },
        "completion_tokens_details": { "reasoning_tokens": usage.reasoning },
    });
    write_event(stream, &json!({ "choices": [], "usage": usage }))?;
    stream.write_all(b"data: [DONE]\n\n")
}

/// Fails if the other end has hung up, which a write would only notice later.
pub fn check_connected(stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(true)?;
    match stream.peek(&mut [0]) {
        Ok(0) => Err(ErrorKind::ConnectionAborted.into()),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => stream.set_nonblocking(false),
    }
}

fn write_head(mut stream: &TcpStream, status: u16, content_type: &str) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\nConnection: close\r\n\r\n");
    stream.write_all(head.as_bytes())
}

fn write_delta(stream: &TcpStream, delta: Value, finish_reason: Option<&str>) -> io::Result<()> {
    write_event(stream, &json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }] }))
}

fn write_event(mut stream: &TcpStream, data: &Value) -> io::Result<()> {
    stream.write_all(format!("data: {data}\n\n").as_bytes())
}
