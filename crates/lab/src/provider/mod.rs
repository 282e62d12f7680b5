//! A scripted model provider on loopback, which records what it is asked and what it bills.

mod request;
mod step;
mod wire;

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;

pub use request::{Kind, Request};
pub use step::{Step, Usage};

use crate::wait::wait_for;

/// Speaks OpenAI's streaming chat completions. Each kind of request has a script of its own, and a stock answer for
/// when that runs out: [`Self::ANSWER`], [`Self::TITLE`] or [`Self::SUMMARY`].
pub struct Provider {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    scripts: HashMap<Kind, VecDeque<Step>>,
    requests: Vec<Request>,
    /// The serials of the requests whose held answers may finish.
    released: HashSet<usize>,
    closed: bool,
}

impl Provider {
    pub const ID: &str = "lab";
    pub const MODEL: &str = "scripted";
    pub const API_KEY: &str = "lab-secret-key";
    pub const ANSWER: &str = "Nothing more to do.";
    pub const TITLE: &str = "A lab session";
    /// OpenCode 2 rejects a summary that has none of its headings.
    pub const SUMMARY: &str = "## Objective\n- Carry on in the lab.";

    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("cannot listen on loopback");
        let provider = Self { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let shared = Arc::clone(&provider.shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.state().closed) {
                let shared = Arc::clone(&shared);
                // An error is a host that hung up, as it does on an abort, or on exit with a title pending.
                thread::spawn(move || shared.answer(&stream));
            }
        });
        provider
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Adds answers for the chat requests to come.
    pub fn push(&self, steps: impl IntoIterator<Item = Step>) {
        self.push_for(Kind::Chat, steps);
    }

    pub fn push_for(&self, kind: Kind, steps: impl IntoIterator<Item = Step>) {
        self.shared.state().scripts.entry(kind).or_default().extend(steps);
    }

    /// Lets the [held](Step::held) answer to a request finish. One that is never released is never billed.
    pub fn release(&self, request: &Request) {
        self.shared.state().released.insert(request.serial);
        self.shared.released.notify_all();
    }

    /// Requests of every kind, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state().requests.clone()
    }

    pub fn requests_of(&self, kind: Kind) -> Vec<Request> {
        self.shared.state().requests.iter().filter(|request| request.kind == kind).cloned().collect()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests_of(Kind::Chat)
    }

    #[track_caller]
    pub fn last_chat(&self) -> Request {
        self.chats().pop().expect("the provider got no chat request")
    }

    /// Waits until `count` chat requests have arrived, and gives the last of those.
    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Request {
        wait_for(&format!("chat request {count}"), || self.chats().into_iter().nth(count - 1))
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.shared.state().closed = true;
        self.shared.released.notify_all();
        // Wakes the listener, which then sees that it is closed.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn answer(&self, stream: &TcpStream) -> io::Result<()> {
        let request = wire::read_request(stream)?;
        let request_size = request.body.to_string().len();
        let (serial, step) = self.record(request);
        thread::sleep(step.delay);
        if let Some((status, message)) = &step.error {
            return wire::write_error(stream, *status, message);
        }

        wire::write_opening(stream, &step)?;
        if step.held {
            drop(self.released.wait_while(self.state(), |state| !state.released.contains(&serial) && !state.closed));
        }
        wire::check_connected(stream)?;
        let usage = step.usage_for(request_size);
        // Billed first, so that whoever has seen the answer end also sees its bill.
        self.state().requests[serial].billed = Some(usage);
        wire::write_ending(stream, &step, serial, usage)
    }

    fn record(&self, request: Request) -> (usize, Step) {
        let mut state = self.state();
        let scripted = state.scripts.get_mut(&request.kind).and_then(VecDeque::pop_front);
        let stock = match request.kind {
            Kind::Chat => Provider::ANSWER,
            Kind::Title => Provider::TITLE,
            Kind::Compaction => Provider::SUMMARY,
        };
        let serial = state.requests.len();
        state.requests.push(Request { serial, ..request });
        (serial, scripted.unwrap_or_else(|| Step::text(stock)))
    }
}
