//! What a host process may do around the core: fork, exit, change signals, run out of resources.

use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use mcpdual_core::boundary::{self, Event, Queue, Request};
use mcpdual_core::{CancelToken, Client, ErrorKind};
use mcpdual_fixtures::{HttpServer, Kind, StdioServer, is_running};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use super::*;

/// Runs `body` in a forked child, which then exits as a program does, with its exit hooks.
fn in_fork(body: impl FnOnce()) {
    // SAFETY: the test has this process to itself, and the child never returns into it.
    unsafe {
        let pid = libc::fork();
        if pid == 0 {
            libc::alarm(PATIENCE.as_secs() as u32);
            libc::exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
        }
        let mut status = -1;
        libc::waitpid(pid, &mut status, 0);
        assert_eq!(status, 0, "the forked child failed");
    }
}

#[test]
fn after_a_fork_new_clients_work_and_inherited_ones_leave_the_parents_alone() {
    in_own_process(&[], || {
        let outside = Outside::start(&[]);
        for target in outside.targets() {
            let (client, token) = (connect(target.clone(), pinned()), CancelToken::new());
            let server_pid = structured(&client, "inspect", json!({}))["pid"].take();
            thread::scope(|scope| {
                let in_flight = scope.spawn(|| client.call_tool("hang", ()).cancel_on(&token).wait().unwrap_err());
                structured(&client, "stats", json!({"until": {"runs": {"hang": 1}}}));
                in_fork(|| {
                    assert_error(&echo(&client, "hi").unwrap_err(), ErrorKind::Closed, "fork");
                    assert_error(&awaited_echo(&client).unwrap_err(), ErrorKind::Closed, "fork");
                    token.cancel();
                    client.close().wait().unwrap();
                    assert_eq!(awaited_echo(&connect(target, pinned())).unwrap(), "hi");
                });
                assert_eq!(structured(&client, "inspect", json!({}))["pid"], server_pid);
                client.close().wait().unwrap();
                assert_eq!(in_flight.join().unwrap().kind(), ErrorKind::Closed);
            });
        }
    });
}

/// The child's new threads get the stacks of the parent's, which were asleep in the pool at the fork.
#[test]
fn a_fork_while_many_threads_sleep_leaves_the_child_able_to_use_its_own() {
    in_own_process(&[], || {
        let outside = Outside::start(&[]);
        let many_at_once = || {
            let client = connect(&outside.url, pinned());
            for _ in 0..5 {
                let calls: Vec<_> =
                    (0..24).map(|_| client.call_tool("sleep", json!({"ms": 5})).into_future()).collect();
                calls.into_iter().for_each(|call| assert_eq!(pollster::block_on(call).unwrap().text(), "slept"));
            }
        };
        many_at_once();
        (0..3).for_each(|_| in_fork(many_at_once));
    });
}

#[test]
#[cfg(feature = "legacy")]
fn the_guests_of_a_session_share_no_id_across_forks() {
    in_own_process(&[], || {
        let server = HttpServer::start(Kind::Session);
        let (url, session) = (server.url(), server.open_session());
        let visit = || {
            let guest = connect(&url, options().legacy_session_id(&session).protocol_version("2025-11-25"));
            assert_eq!(echo(&guest, "hi").unwrap(), "hi");
        };
        visit();
        (0..2).for_each(|_| in_fork(visit));
        visit();
        let ids: std::collections::HashSet<_> =
            server.wire().sent("tools/call").iter().map(|call| call.id().as_u64()).collect();
        assert_eq!(ids.len(), 4, "{ids:?}");
    });
}

#[test]
fn exiting_with_calls_in_flight_ends_servers_and_sessions() {
    let kind = if cfg!(feature = "legacy") { Kind::Session } else { Kind::Modern };
    let (http, stdio) = (HttpServer::start(kind), StdioServer::new(Kind::Modern));
    let stdio = stdio.script(json!([{"on": "start", "do": ["ignoreSigterm"]}, {"on": "end", "do": ["block"]}]));
    let configs = json!([
        {"url": http.url(), "legacySessions": true},
        {"command": stdio.command()[0], "args": stdio.command()[1..], "protocolVersion": "2026-07-28"},
    ]);
    let mut stdio = Some(stdio);
    in_own_process(&[("CONFIGS", &configs.to_string())], || {
        // The child uses the parent's servers, and would leave the folder of its own behind.
        stdio = None;
        let queue = Queue::new(|| ());
        for (id, config) in (1..).zip(serde_json::from_str::<Vec<Value>>(&std::env::var("CONFIGS").unwrap()).unwrap()) {
            let hang = Request::parse("callTool", r#"{"name":"hang"}"#, r#"{"progress":true}"#).unwrap();
            queue.start(id, &boundary::client(&config.to_string()).unwrap(), hang);
        }
        let mut events = Vec::new();
        while events.len() < 2 {
            queue.wait(PATIENCE);
            queue.drain(&mut events);
        }
        assert!(events.iter().all(|(_, event)| matches!(event, Event::Progress(_))), "{events:?}");
        std::process::exit(0);
    });
    let wire = stdio.as_ref().unwrap().wire();
    eventually(|| is_gone(wire.starts()[0]) && http.sessions().is_empty());
    assert_eq!((wire.runs("hang"), http.wire().runs("hang")), (1, 1));
}

#[test]
fn a_host_that_ignores_sigchld_or_dies_of_sigpipe_is_served_as_usual() {
    in_own_process(&[], || {
        // SAFETY: neither disposition runs any code, and the test has this process to itself.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        }
        let server = StdioServer::new(Kind::Modern);
        let client = connect(server.command(), pinned());
        let error = client.call_tool("crash", json!({"text": "oops"})).wait().unwrap_err();
        assert_error(&error, ErrorKind::Connection, "oops");
        assert_eq!(echo(&client, "next").unwrap(), "next");
        client.close().wait().unwrap();
        assert!(!server.wire().starts().into_iter().any(is_running));

        let large = json!({"text": "x".repeat(8 << 20)});
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        thread::spawn(move || listener.incoming().for_each(drop));
        for target in [Target::from(url), ["true"].into()] {
            let error = connect(target, pinned()).request("test/act", &large).wait().unwrap_err();
            assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Connection, false), "{error}");
        }
    });
}

#[test]
fn running_out_of_descriptors_is_a_clear_error_that_passes() {
    let printed = in_own_process(&[], || {
        let outside = Outside::start(&[]);
        setrlimit(Resource::Nofile, Rlimit { current: Some(64), ..getrlimit(Resource::Nofile) }).unwrap();
        // Both are kept, since a dropped client frees its descriptors in the background, after the next hoard is made.
        let clients = outside.targets().map(|target| Client::new(target, pinned()).unwrap());
        for client in clients.iter().rev() {
            let mut hoard: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
            let spare = hoard.len();
            // One more each time, so that every step that needs a descriptor fails once.
            while let Err(error) = echo(client, "hi") {
                assert_error(&error, ErrorKind::Internal, "resource limits");
                assert!(!error.outcome_unknown());
                hoard.pop().unwrap();
            }
            assert!(hoard.len() < spare);
        }
    });
    assert!(!printed.is_some_and(|printed| printed.contains("panicked")));
}

#[test]
fn running_out_of_threads_is_a_clear_error_that_passes() {
    in_own_process(&[], || {
        let outside = Outside::start(&[]);
        let clients = outside.targets().map(|target| Client::new(target, pinned()).unwrap());
        // A limit on processes does not bind root, so it is the address space for a stack that runs out.
        let pages: u64 = fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
        // SAFETY: it only reads a constant of the system.
        let in_use = pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let usual = getrlimit(Resource::As);
        setrlimit(Resource::As, Rlimit { current: Some(in_use + 256 * 1024), ..usual }).unwrap();
        let fail = || (clients.iter().map(awaited_echo).collect::<Vec<_>>(), count("/proc/self/fd"));
        let ((outcomes, descriptors), (_, descriptors_later)) = (fail(), fail());
        setrlimit(Resource::As, usual).unwrap();

        for error in outcomes.into_iter().map(Result::unwrap_err) {
            assert_error(&error, ErrorKind::Internal, "cannot create a thread");
            assert!(!error.outcome_unknown());
        }
        assert_eq!(descriptors_later, descriptors);
        clients.iter().for_each(|client| assert_eq!(awaited_echo(client).unwrap(), "hi"));
    });
}
