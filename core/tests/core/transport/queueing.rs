//! Calls beyond `max_connections`, or beyond the process's descriptors, wait their turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mcpdual_core::{CallToolResult, CancelToken, Filter, Subscription};
use mcpdual_fixtures::{Tls, TlsServer};
use serde_json::json;

use super::background::{Background, RUNTIME, background};
use super::*;
use crate::support::in_parallel;

type Started = Background<mcpdual_core::Result<CallToolResult>>;

fn start(client: &Client, count: usize, tool: &str, arguments: Value) -> Vec<Started> {
    (0..count).map(|_| background(client.call_tool(tool, &arguments))).collect()
}

/// Takes `count` of the client's turns, with calls that end when they are dropped.
fn occupy(client: &Client, server: &HttpServer, count: usize) -> Vec<Started> {
    let (before, calls) = (server.wire().runs("hang"), start(client, count, "hang", json!({})));
    server.wire().wait_for(|wire| wire.runs("hang") == before + count);
    calls
}

fn listen(client: &Client) -> Subscription {
    client.listen(&Filter { tools_list_changed: true, ..Filter::default() }).wait().unwrap()
}

#[track_caller]
fn assert_never_ran(error: &Error, kind: ErrorKind) {
    assert_eq!((error.kind(), error.outcome_unknown()), (kind, false), "{error}");
}

/// Runs `test` on HTTP/1.1 and on HTTP/2, with a way to connect under some bound. Each call needs a connection.
fn on_each_protocol(kind: Kind, test: impl Fn(&HttpServer, &dyn Fn(usize) -> Client)) {
    let options = || options().legacy_sessions(true);
    let plain = HttpServer::start(kind);
    test(&plain, &|bound| connect(plain.url(), options().max_connections(bound)));
    let secure = TlsServer::start(kind, Tls::new().max_streams(1));
    test(&secure, &|bound| connect(secure.url(), options().ca_file(secure.ca_file()).max_connections(bound)));
}

#[test]
fn the_bound_is_reached_and_never_passed_by_blocking_and_awaited_calls_together() {
    const BOUND: usize = 3;
    let (running, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let server = on_calls(move |x| {
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        eventually(|| seen.load(SeqCst) >= BOUND);
        x.pause(Duration::from_millis(2));
        running.fetch_sub(1, SeqCst);
        x.standard();
    });
    let client = connect(server.url(), options().max_connections(BOUND));
    let awaited: Vec<_> =
        (0..40).map(|n| background(client.call_tool("echo", json!({"text": n.to_string()})))).collect();
    in_parallel(12, |n| assert_eq!(echo(&client, &format!("thread {n}")).unwrap(), format!("thread {n}")));
    for (n, call) in awaited.into_iter().enumerate() {
        assert_eq!(call.wait().unwrap().text(), n.to_string());
    }
    assert_eq!((most.load(SeqCst), server.wire().runs("echo")), (BOUND, 52));
}

#[test]
fn a_bound_of_zero_is_refused() {
    let error = Client::new("http://127.0.0.1/mcp", options().max_connections(0)).unwrap_err();
    assert_error(&error, ErrorKind::Config, "max_connections");
}

#[test]
fn a_queued_call_that_times_out_or_is_cancelled_never_reaches_the_server() {
    on_each_protocol(Kind::Modern, |server, connect| {
        let client = connect(2);
        let hung = occupy(&client, server, 2);
        let queued = || client.call_tool("add", json!({"a": 1, "b": 2}));
        assert_never_ran(&queued().timeout(BRIEF / 4).wait().unwrap_err(), ErrorKind::Timeout);
        assert_never_ran(&background(queued().timeout(BRIEF / 4)).wait().unwrap_err(), ErrorKind::Timeout);

        let token = CancelToken::new();
        let (cancelled, dropped) = (background(queued().cancel_on(&token)), background(queued()));
        std::thread::scope(|scope| {
            let blocking = scope.spawn(|| queued().cancel_on(&token).wait().unwrap_err());
            // The time that this one waits lets the others reach the queue.
            assert_never_ran(&queued().timeout(BRIEF / 4).wait().unwrap_err(), ErrorKind::Timeout);
            token.cancel();
            assert_never_ran(&blocking.join().unwrap(), ErrorKind::Cancelled);
        });
        assert_never_ran(&cancelled.wait().unwrap_err(), ErrorKind::Cancelled);
        drop(dropped);

        // Every turn is still there to be had.
        drop(hung);
        drop(occupy(&client, server, 2));
        assert_eq!(echo(&client, "next").unwrap(), "next");
        assert_eq!(server.wire().count("tools/call"), 5);
    });
}

#[test]
fn closing_tells_the_queued_calls_from_those_in_flight() {
    on_each_protocol(Kind::Modern, |server, connect| {
        let client = connect(2);
        let (hung, queued) = (occupy(&client, server, 2), start(&client, 20, "echo", json!({"text": "hi"})));
        assert_never_ran(&client.call_tool("hang", ()).timeout(BRIEF / 4).wait().unwrap_err(), ErrorKind::Timeout);
        client.close().wait().unwrap();
        for call in hung {
            let error = call.wait().unwrap_err();
            assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Closed, true));
        }
        queued.into_iter().for_each(|call| assert_never_ran(&call.wait().unwrap_err(), ErrorKind::Closed));
        server.wire().wait_for(|wire| wire.cancelled().len() == 2);
        assert_eq!(server.wire().count("tools/call"), 2);
    });
}

#[test]
fn one_clients_backlog_holds_up_no_other_client_of_the_same_origin() {
    on_each_protocol(Kind::Modern, |server, connect| {
        let busy = connect(4);
        let _backlog = (occupy(&busy, server, 4), start(&busy, 50, "hang", json!({})));
        let other = connect(4);
        assert_eq!([echo(&other, "hi").unwrap(), awaited_echo(&other).unwrap()], ["hi"; 2]);
    });
}

#[test]
fn subscriptions_take_no_turn_and_wait_for_none() {
    on_each_protocol(Kind::Modern, |server, connect| {
        let client = connect(1);
        let mut subscriptions: Vec<_> = (0..3).map(|_| listen(&client)).collect();
        let hung = occupy(&client, server, 1);
        subscriptions.push(listen(&client));
        drop(hung);
        assert_eq!(structured(&client, "notify", json!({"only": "tools"}))["sent"], 4);
        for subscription in subscriptions {
            let event = subscription.next_event().timeout(PATIENCE).wait().unwrap().unwrap();
            assert_eq!(event.method, "notifications/tools/list_changed");
        }
    });
}

#[cfg(feature = "legacy")]
#[test]
fn a_cancellation_and_a_delete_pass_a_full_queue() {
    on_each_protocol(Kind::Session, |server, connect| {
        let client = connect(1);
        let (first, _queued) = (occupy(&client, server, 1), start(&client, 10, "hang", json!({})));
        drop(first);
        let cancellation = server.wire().wait_for_method("notifications/cancelled");
        assert_eq!(&cancellation.params()["requestId"], server.wire().sent("tools/call")[0].id());
        server.wire().wait_for(|wire| wire.runs("hang") >= 2);
        // Meanwhile no queued call may take the connection that the cancellation had.
        assert_never_ran(&client.call_tool("hang", ()).timeout(BRIEF).wait().unwrap_err(), ErrorKind::Timeout);
        let calls = server.wire().count("tools/call");
        client.close().wait().unwrap();
        assert_eq!((calls, server.sessions().len()), (2, 0), "{:?}", server.wire().methods());
    });
}

#[cfg(target_os = "linux")]
mod in_a_small_process {
    use std::fs::File;

    use mcpdual_core::{Config, Group};
    use rustix::process::{Resource, Rlimit, setrlimit};

    use super::*;

    const DESCRIPTORS: usize = 128;

    /// The hard limit too, so that raising the soft one is no way out.
    fn limit_descriptors() {
        let limit = Some(DESCRIPTORS as u64);
        setrlimit(Resource::Nofile, Rlimit { current: limit, maximum: limit }).unwrap();
    }

    #[track_caller]
    fn assert_host_has_descriptors() {
        let files: Result<Vec<_>, _> = (0..DESCRIPTORS / 8).map(|_| File::open("/dev/null")).collect();
        files.expect("the host was left too few descriptors");
    }

    #[test]
    fn a_burst_from_several_clients_succeeds_and_leaves_the_host_descriptors() {
        in_own_process(&[], || {
            let servers = [(); 3].map(|()| Outside::start(&[]));
            limit_descriptors();
            let clients = servers.each_ref().map(|server| connect(&server.url, options()));
            let calls: Vec<_> =
                clients.iter().flat_map(|client| start(client, 300, "sleep", json!({"ms": 30}))).collect();
            for call in calls {
                assert_host_has_descriptors();
                assert_eq!(call.wait().unwrap().text(), "slept");
            }
        });
    }

    #[test]
    fn idle_connections_give_way_to_another_servers_calls() {
        in_own_process(&[], || {
            let servers = [(); 5].map(|()| Outside::start(&[]));
            limit_descriptors();
            let clients = servers.each_ref().map(|server| connect(&server.url, options()));
            for client in &clients {
                for call in start(client, DESCRIPTORS, "sleep", json!({"ms": 30})) {
                    assert_eq!(call.wait().unwrap().text(), "slept");
                }
                assert_host_has_descriptors();
            }
        });
    }

    #[test]
    fn a_hung_server_that_could_take_every_descriptor_starves_no_other() {
        in_own_process(&[], || {
            let (hung, healthy) = (Outside::start(&[]), Outside::start(&[]));
            limit_descriptors();
            let stuck = connect(&hung.url, options());
            let _backlog = start(&stuck, DESCRIPTORS * 2, "hang", json!({}));
            assert_never_ran(
                &background(stuck.call_tool("hang", ()).timeout(BRIEF)).wait().unwrap_err(),
                ErrorKind::Timeout,
            );

            // A gateway serves many servers from one origin.
            for url in [healthy.url.clone(), format!("{}/neighbour", hung.url)] {
                let client = connect(url, options().timeout(PATIENCE / 4).connect_timeout(PATIENCE / 4));
                assert_eq!(echo(&client, "hi").unwrap(), "hi");
                for call in start(&client, 50, "sleep", json!({"ms": 1})) {
                    assert_eq!(call.wait().unwrap().text(), "slept");
                }
                assert_host_has_descriptors();
            }
        });
    }

    #[test]
    fn subscriptions_that_could_take_every_descriptor_starve_no_call() {
        in_own_process(&[], || {
            let server = Outside::start(&[]);
            limit_descriptors();
            let client = connect(&server.url, options());
            let filter = Filter { tools_list_changed: true, ..Filter::default() };
            let _opening: Vec<_> = (0..DESCRIPTORS * 2).map(|_| background(client.listen(&filter))).collect();
            // This one is behind them all, and whether it opens or gives up they have taken what they can.
            let _last = background(client.listen(&filter).timeout(BRIEF)).wait();
            let call = client.call_tool("echo", json!({"text": "hi"})).timeout(PATIENCE / 4);
            assert_eq!(call.wait().unwrap().text(), "hi");
            assert_host_has_descriptors();
        });
    }

    #[test]
    fn many_calls_group_calls_and_subscriptions_take_few_threads() {
        in_own_process(&[], || {
            std::sync::LazyLock::force(&RUNTIME);
            let (server, before) = (Outside::start(&[]), count("/proc/self/task"));
            let [client, observer] = [(); 2].map(|()| connect(&server.url, options()));
            let config = Config::parse(&json!({"mcpServers": {"one": {"url": server.url}}}).to_string()).unwrap();
            let group = Group::with_wait(config, options(), PATIENCE).unwrap();

            let _subscriptions: Vec<_> = (0..60).map(|_| listen(&client)).collect();
            let _calls = start(&client, 60, "hang", json!({}));
            let _group_calls: Vec<_> = (0..60).map(|_| background(group.call_tool("one__hang", ()))).collect();
            let narrow = connect(&server.url, options().max_connections(10));
            let _queued = start(&narrow, 10_000, "hang", json!({}));
            background(narrow.call_tool("hang", ()).timeout(BRIEF / 4)).wait().unwrap_err();
            structured(&observer, "stats", json!({"until": {"runs": {"hang": 130}, "listeners": 60}}));
            let threads = count("/proc/self/task") - before;
            assert!(threads <= 8, "{threads} threads");
        });
    }
}
