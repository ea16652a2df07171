//! One call's own `max_timeout`.

use mcpdual_core::boundary::{self, Event, Queue, Request};
use serde_json::json;

use super::*;
use crate::support::on_both;

#[test]
fn it_ends_that_call_whatever_its_progress_and_no_other() {
    for server in on_both(Kind::Modern) {
        let client = connect(server.target(), options());
        let progress = |steps: u32| client.call_tool("progress", json!({"steps": steps, "ms": 10})).on_progress(drop);
        let limited = || progress(100_000).max_timeout(BRIEF);
        for outcome in [limited().wait(), pollster::block_on(limited().into_future())] {
            assert_error(&outcome.unwrap_err(), ErrorKind::Timeout, "max_timeout");
        }
        assert_eq!(progress(30).wait().unwrap().text(), "done");
    }
}

#[test]
fn it_may_be_longer_than_the_clients() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), pinned().max_timeout(BRIEF / 4));
    let call = client.call_tool("sleep", json!({"ms": 200})).max_timeout(PATIENCE);
    assert_eq!(call.wait().unwrap().text(), "slept");
}

#[test]
fn a_binding_can_set_it_beside_the_options_for_connections() {
    let server = HttpServer::start(Kind::Modern);
    let config = json!({"url": server.url(), "maxConnections": 1, "idleTimeout": 1000, "http2": false});
    let (client, queue) = (boundary::client(&config.to_string()).unwrap(), Queue::new(|| ()));
    queue.start(1, &client, Request::parse("callTool", r#"{"name":"hang"}"#, r#"{"maxTimeout":200}"#).unwrap());
    let mut events = Vec::new();
    while events.is_empty() {
        queue.wait(PATIENCE);
        queue.drain(&mut events);
    }
    let [(1, Event::Done(Err(error)))] = &events[..] else { panic!("{events:?}") };
    assert_error(error, ErrorKind::Timeout, "max_timeout");
}
