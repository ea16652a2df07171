//! A queue's host holds a call's progress back while its handler is behind.

use std::time::Duration;

use mcpdual_core::boundary::{Event, Handle, Queue, Request};
use mcpdual_core::{Client, ErrorKind, JsonObject, Result};
use mcpdual_fixtures::{Config, Hostility, HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

const PAUSED: u64 = 1;
const OTHER: u64 = 2;

/// One client's calls on a queue, and the steps of progress that the paused one has given.
struct Host {
    queue: Queue,
    client: Handle,
    steps: Vec<f64>,
}

impl Host {
    /// Returns once the call has given progress and is paused.
    fn pause(queue: Queue, client: &Client, tool: Value, mut options: Value) -> Self {
        let mut host = Self { queue, client: client.clone().into(), steps: Vec::new() };
        options["progress"] = true.into();
        host.start(PAUSED, "callTool", tool, options);
        while host.steps.is_empty() {
            assert!(host.turn().is_empty());
        }
        host.queue.pause_progress(PAUSED);
        host
    }

    fn start(&self, id: u64, operation: &str, params: Value, options: Value) {
        let request = Request::parse(operation, params.to_string(), &options.to_string()).unwrap();
        self.queue.start(id, &self.client, request);
    }

    /// Returns the calls that have ended.
    fn turn(&mut self) -> Vec<(u64, Result<JsonObject>)> {
        let (mut events, mut ended) = (Vec::new(), Vec::new());
        self.queue.wait(Duration::MAX);
        self.queue.drain(&mut events);
        for (id, event) in events {
            match event {
                Event::Progress(step) => self.steps.push(step.get("progress").unwrap().parse().unwrap()),
                Event::Done(outcome) => ended.push((id, outcome)),
                Event::Question(..) => panic!("{event:?}"),
            }
        }
        ended
    }

    fn outcome(&mut self, wanted: u64) -> Result<JsonObject> {
        loop {
            if let Some((_, outcome)) = self.turn().into_iter().find(|(id, _)| *id == wanted) {
                return outcome;
            }
        }
    }
}

fn on_each_queue(servers: [Box<dyn Server>; 2], check: impl Fn(Queue, Client)) {
    for server in servers {
        for queue in [Queue::new(|| ()), Queue::with_descriptor().unwrap()] {
            let client = server.client();
            client.connect().wait().unwrap();
            check(queue, client);
        }
    }
}

fn flooding() -> [Box<dyn Server>; 2] {
    [
        Box::new(HttpServer::start(Config::new(Kind::Modern).hostile(Hostility::Progress))),
        Box::new(StdioServer::new(Kind::Modern).args(["--hostile", "progress"])),
    ]
}

fn flood() -> Value {
    json!({"name": "echo", "arguments": {"text": "flood"}})
}

#[test]
fn a_paused_flood_gives_next_to_nothing_until_its_max_timeout() {
    on_each_queue(flooding(), |queue, client| {
        let mut host = Host::pause(queue, &client, flood(), json!({"maxTimeout": 1500}));
        let before = host.steps.len();
        assert_eq!(host.outcome(PAUSED).unwrap_err().kind(), ErrorKind::Timeout);
        assert!(host.steps.len() - before <= 4, "{} more came", host.steps.len() - before);
    });
}

#[test]
fn a_paused_call_can_be_cancelled_and_closed() {
    on_each_queue(flooding(), |queue, client| {
        let mut host = Host::pause(queue, &client, flood(), json!({}));
        host.queue.cancel(PAUSED);
        assert_eq!(host.outcome(PAUSED).unwrap_err().kind(), ErrorKind::Cancelled);

        let mut host = Host::pause(host.queue, &client, flood(), json!({}));
        host.start(OTHER, "close", json!({}), json!({}));
        assert_eq!(host.outcome(PAUSED).unwrap_err().kind(), ErrorKind::Closed);
    });
}

#[test]
fn a_pause_loses_nothing_and_does_not_count_against_the_timeout() {
    on_each_queue(on_both(Kind::Modern), |queue, client| {
        let tool = json!({"name": "progress", "arguments": {"steps": 500}});
        let mut host = Host::pause(queue, &client, tool, json!({"timeout": 1000}));
        host.start(OTHER, "callTool", json!({"name": "hang"}), json!({"timeout": 1200}));
        assert_eq!(host.outcome(OTHER).unwrap_err().kind(), ErrorKind::Timeout);
        host.queue.resume_progress(PAUSED);
        host.outcome(PAUSED).unwrap();
        assert_eq!(host.steps, (1..=500).map(f64::from).collect::<Vec<_>>());
    });
}

#[test]
fn a_paused_call_holds_up_no_other() {
    on_each_queue(on_both(Kind::Modern), |queue, client| {
        let mut host = Host::pause(queue, &client, json!({"name": "progress", "arguments": {"steps": 500}}), json!({}));
        host.start(OTHER, "callTool", json!({"name": "echo", "arguments": {"text": "other"}}), json!({}));
        assert!(host.outcome(OTHER).unwrap().as_str().contains("other"));
        assert!(host.steps.len() < 500);
    });
}
