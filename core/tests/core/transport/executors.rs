//! Whoever waits, and wherever, a call gets its answer. Whoever stops waiting holds up nobody.

use std::pin::{Pin, pin};
use std::task::{Context, Waker};

use mcpdual_core::boundary::{self, Event, Queue, Request};
use mcpdual_fixtures::{StdioServer, Tls, TlsServer, Wire};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::*;
use crate::support::in_parallel;

/// A server, and how each interface reaches it.
struct Reach {
    target: Target,
    options: Options,
    config: Value,
    wire: Wire,
}

impl Reach {
    /// One that is yet to connect, so that its first caller does that too.
    fn client(&self) -> Client {
        Client::new(self.target.clone(), self.options.clone()).unwrap()
    }
}

/// Fails, where a lost wake-up would otherwise hang the tests.
fn on_each_transport(test: fn(&Reach)) {
    let (stdio, http1) = (StdioServer::new(Kind::Modern), HttpServer::start(Kind::Modern));
    let http2 = TlsServer::start(Kind::Modern, Tls::new());
    let command = stdio.command();
    let servers = [
        (
            "stdio",
            command.clone().into(),
            options(),
            json!({"command": command[0], "args": command[1..]}),
            stdio.wire(),
        ),
        ("HTTP/1.1", http1.url().into(), options(), json!({"url": http1.url()}), http1.wire()),
        (
            "HTTP/2",
            http2.url().into(),
            options().ca_file(http2.ca_file()),
            json!({"url": http2.url(), "caFile": http2.ca_file()}),
            http2.wire(),
        ),
    ];
    let running = servers.map(|(name, target, options, config, wire)| {
        let (done, finished) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            test(&Reach { target, options, config, wire });
            done.send(())
        });
        (name, finished)
    });
    let deadline = Instant::now() + PATIENCE / 2;
    let failures = running.iter().filter_map(|(name, finished)| {
        let error = finished.recv_timeout(deadline.saturating_duration_since(Instant::now())).err()?;
        Some(format!("on {name}: {error}"))
    });
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

fn current_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn multi_thread() -> Runtime {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap()
}

async fn assert_echoes(client: &Client, text: String) {
    assert_eq!(client.call_tool("echo", json!({"text": text})).await.unwrap().text(), text);
}

/// Calls from many tasks, and a timeout, which needs a clock.
fn work_on(runtime: &Runtime, client: &Client) {
    let task = |task| {
        let client = client.clone();
        runtime.spawn(async move {
            for call in 0..5 {
                assert_echoes(&client, format!("{task} {call}")).await;
            }
        })
    };
    runtime.block_on(async {
        for task in (0..16).map(task).collect::<Vec<_>>() {
            task.await.unwrap();
        }
        assert_eq!(client.call_tool("hang", ()).timeout(BRIEF / 10).await.unwrap_err().kind(), ErrorKind::Timeout);
    });
}

#[test]
fn calls_are_awaited_on_either_kind_of_tokio() {
    on_each_transport(|server| {
        [current_thread(), multi_thread()].iter().for_each(|runtime| work_on(runtime, &server.client()))
    });
}

#[test]
fn calls_are_awaited_on_a_tokio_without_io_or_time() {
    on_each_transport(|server| {
        work_on(&Builder::new_current_thread().build().unwrap(), &server.client());
        work_on(&Builder::new_current_thread().enable_io().build().unwrap(), &server.client());
        work_on(&Builder::new_multi_thread().worker_threads(2).enable_time().build().unwrap(), &server.client());
    });
}

#[test]
fn a_task_may_block_its_runtime_with_pollster_or_a_blocking_call() {
    on_each_transport(|server| {
        for runtime in [current_thread(), Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()] {
            let client = server.client();
            let task = runtime.spawn(async move {
                // More than tokio's budget for one turn of a task.
                for _ in 0..140 {
                    assert_eq!(awaited_echo(&client).unwrap(), "hi");
                }
                assert_echoes(&client, "awaited".into()).await;
                assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
            });
            runtime.block_on(task).unwrap();
        }
    });
}

#[test]
fn a_client_outlasts_a_runtime_that_stands_still_or_ends() {
    on_each_transport(|server| {
        let (client, first) = (server.client(), current_thread());
        work_on(&first, &client);
        let mut moved = client.call_tool("stats", json!({"until": {"runs": {"add": 1}}})).into_future();
        first.block_on(async { tokio::time::timeout(BRIEF / 10, &mut moved).await.unwrap_err() });
        assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
        drop(first);

        let second = current_thread();
        second.block_on(client.call_tool("add", json!({"a": 1, "b": 2})).into_future()).unwrap();
        second.block_on(moved).unwrap();
    });
}

fn assert_pending(future: Pin<&mut impl Future>) {
    assert!(future.poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

#[test]
fn a_future_that_is_left_in_flight_holds_up_no_other_call() {
    on_each_transport(|server| {
        let client = server.client();
        let mut left = pin!(client.call_tool("stats", json!({"until": {"runs": {"echo": 1}}})).into_future());
        server.wire.wait_for(|wire| {
            assert_pending(left.as_mut());
            wire.runs("stats") == 1
        });
        (0..3).for_each(|_| assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]));
        pollster::block_on(left).unwrap();
    });
}

#[test]
fn a_future_that_is_left_while_it_connects_holds_up_no_other_call() {
    on_each_transport(|server| {
        let client = server.client();
        let mut left = pin!(client.call_tool("stats", json!({"until": {"runs": {"echo": 1}}})).into_future());
        assert_pending(left.as_mut());
        assert_eq!(echo(&client, "hi").unwrap(), "hi");
        pollster::block_on(left).unwrap();
    });
}

#[test]
fn blocking_and_awaited_calls_share_a_client() {
    on_each_transport(|server| {
        let client = server.client();
        in_parallel(6, |caller| match caller {
            0 => work_on(&current_thread(), &client),
            1 => work_on(&multi_thread(), &client),
            2 => (0..50).for_each(|call| pollster::block_on(assert_echoes(&client, format!("pollster {call}")))),
            _ => (0..50)
                .map(|call| format!("{caller}: {call}"))
                .for_each(|text| assert_eq!(echo(&client, &text).unwrap(), text)),
        });
    });
}

fn call(name: &str, arguments: Value) -> Request {
    Request::parse("callTool", json!({"name": name, "arguments": arguments}).to_string(), "{}").unwrap()
}

#[track_caller]
fn drain_successes(queue: &Queue, count: usize) {
    let mut events = Vec::new();
    while events.len() < count {
        queue.wait(PATIENCE);
        queue.drain(&mut events);
    }
    assert!(events.iter().all(|(_, event)| matches!(event, Event::Done(Ok(_)))), "{events:?}");
}

/// The large answer is more than a pipe or a window holds.
fn assert_others_pass_a_stalled_queue(server: &Reach, is_connected: bool) {
    for new_queue in [|| Queue::new(|| ()), || Queue::with_descriptor().unwrap()] {
        let (client, stalled) = (boundary::client(&server.config.to_string()).unwrap(), new_queue());
        if is_connected {
            stalled.start(0, &client, call("echo", json!({"text": "hi"})));
            drain_successes(&stalled, 1);
        }
        stalled.start(1, &client, call("big", json!({"bytes": 2 << 20})));
        stalled.start(2, &client, call("sleep", json!({"ms": 20})));
        let mut early = Vec::new();
        stalled.drain(&mut early);

        let other = new_queue();
        for _ in 0..3 {
            boundary::run(&client, call("sleep", json!({"ms": 10})), None, None).unwrap();
            other.start(0, &client, call("sleep", json!({"ms": 10})));
            drain_successes(&other, 1);
        }
        drain_successes(&stalled, 2 - early.len());
    }
}

#[test]
fn a_queue_that_stalls_with_calls_in_flight_holds_up_no_other_caller() {
    on_each_transport(|server| assert_others_pass_a_stalled_queue(server, true));
}

#[test]
fn a_queue_that_stalls_while_it_connects_holds_up_no_other_caller() {
    on_each_transport(|server| assert_others_pass_a_stalled_queue(server, false));
}
