//! A server as a child process: how it is started, read, restarted and ended.

use std::thread;

use mcpdual_core::{CancelToken, Client, ErrorKind};
use mcpdual_fixtures::{Event, Kind, StdioServer, Wire, is_running};
use serde_json::json;

use super::*;

fn scripted(rules: Value) -> StdioServer {
    StdioServer::new(Kind::Modern).script(rules)
}

/// A silence that detection must never mistake for a legacy server, however loaded the machine is.
fn patient() -> Options {
    options().probe_delay(PATIENCE)
}

fn overlapped(wire: &Wire) -> bool {
    wire.events().iter().any(|event| matches!(event, Event::Start { overlaps: true, .. }))
}

#[test]
fn a_server_inherits_only_a_safe_environment_unless_asked() {
    let env = [("CLOUD_TOKEN", "hunter2"), ("LC_TIME", "C"), ("no_proxy", "a.invalid"), ("TZ", "UTC")];
    in_own_process(&env, || {
        let server = StdioServer::new(Kind::Modern);
        let env_with = |options| structured(&connect(server.command(), options), "inspect", json!({}))["env"].take();
        let env = env_with(pinned().env("TZ", "Asia/Tokyo").env("EMPTY", ""));
        let no_proxy = &env[if cfg!(windows) { "NO_PROXY" } else { "no_proxy" }];
        assert_eq!([&env["LC_TIME"], no_proxy, &env["TZ"], &env["EMPTY"]], ["C", "a.invalid", "Asia/Tokyo", ""]);
        assert!(env["PATH"].is_string() && env["CLOUD_TOKEN"].is_null());
        assert_eq!(env_with(pinned().inherit_env(true))["CLOUD_TOKEN"], "hunter2");
    });
}

#[cfg(unix)]
#[test]
fn a_program_is_found_from_its_cwd_or_its_own_path_variable() {
    let folder = tempfile::tempdir().unwrap();
    let cwd = folder.path().canonicalize().unwrap();
    std::os::unix::fs::symlink(mcpdual_fixtures::binary(), cwd.join("my server")).unwrap();
    let client = connect(["./my server", "modern"], pinned().cwd(&cwd));
    assert_eq!(structured(&client, "inspect", json!({}))["cwd"], cwd.to_str().unwrap());
    assert_eq!(echo(&connect(["my server", "modern"], pinned().env("PATH", &cwd)), "hi").unwrap(), "hi");
}

#[test]
fn what_cannot_be_started_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("server.py"), "").unwrap();
    for (program, options, kind, words) in [
        ("mcpdual-absent", options(), ErrorKind::Connection, "no such program"),
        ("sh -c hunter2", options(), ErrorKind::Connection, "each argument separately"),
        ("API_KEY=hunter2", options(), ErrorKind::Connection, "API_KEY=…: no shell is involved"),
        ("API_KEY=a/hunter2 sh", options(), ErrorKind::Connection, "variables with env"),
        ("server.py", options().cwd(folder.path()), ErrorKind::Connection, "interpreter"),
        ("sh", options().cwd(folder.path().join("absent")), ErrorKind::Connection, "is not a folder"),
        ("", options(), ErrorKind::Config, "empty"),
        ("sh", options().env("A", "hunter2\0"), ErrorKind::Config, "NUL"),
        ("sh", options().env("A=hunter2", ""), ErrorKind::Config, "name in env"),
    ] {
        let error = Client::new([program], options).and_then(|client| client.connect().wait()).unwrap_err();
        assert_error(&error, kind, words);
        assert!(!error.message().contains("hunter2"));
    }
}

#[test]
fn noise_on_stdout_and_stderr_is_skipped() {
    let noise = "Listening...\r\n\n{\"level\":30,\"id\":2,\"msg\":\"up\"}\n[broken\n42\n\u{feff}";
    // A command line on Windows holds 32,767 characters.
    let stderr = "x".repeat(if cfg!(windows) { 30_000 } else { 100_000 });
    let server = scripted(json!([{"on": "*", "do": [{"stdout": noise}, {"stderr": stderr}, "standard"]}]));
    let client = connect(server.command(), patient());
    (0..3).for_each(|_| assert_eq!(echo(&client, "line\nbreak").unwrap(), "line\nbreak"));
}

#[cfg(unix)]
#[test]
fn an_answer_just_before_the_exit_counts_even_without_its_newline() {
    let script = r#"read request; printf '{"jsonrpc":"2.0","id":1,"result":{"text":"a\377b"}}'"#;
    let result = connect(["sh", "-c", script], pinned()).request("test/act", json!({})).wait().unwrap();
    assert_eq!(result.get_str("text").unwrap(), "a\u{fffd}b");
}

#[test]
fn large_messages_cross_in_both_directions_at_once() {
    let server = StdioServer::new(Kind::Modern);
    let client = connect(server.command(), patient());
    thread::scope(|scope| {
        for letter in ["a", "b", "\u{e9}"] {
            let (client, text) = (&client, letter.repeat(400_000));
            scope.spawn(move || (0..2).for_each(|_| assert!(echo(client, &text).unwrap() == text)));
        }
    });
}

#[test]
fn blocking_and_awaited_callers_each_get_their_own_answers() {
    let server = StdioServer::new(Kind::Modern);
    let client = connect(server.command(), patient());
    let awaited = |text: &str| pollster::block_on(client.call_tool("echo", json!({"text": text})).into_future());
    // A run of blocking calls borrows the pipe, so each other kind of call here has to get it back.
    for round in 0..20 {
        (0..5).for_each(|n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));
        match round % 4 {
            0 => assert_eq!(client.call_tool("sleep", json!({"ms": 30})).wait().unwrap().text(), "slept"),
            _ => assert_eq!(awaited("awaited").unwrap().text(), "awaited"),
        }
    }
    thread::scope(|scope| {
        for caller in 0..4 {
            let (client, awaited) = (&client, &awaited);
            scope.spawn(move || {
                for text in (0..100).map(|n| format!("{caller}-{n}")) {
                    let answer = if caller < 2 { echo(client, &text).unwrap() } else { awaited(&text).unwrap().text() };
                    assert_eq!(answer, text);
                }
            });
        }
    });
}

#[test]
fn a_progress_handler_may_call_its_own_client() {
    let server = StdioServer::new(Kind::Modern);
    let client = connect(server.command(), patient());
    (0..5).for_each(|_| drop(echo(&client, "borrows the pipe").unwrap()));
    let (inner, (sender, answers)) = (client.clone(), std::sync::mpsc::channel());
    let call = client.call_tool("progress", json!({"steps": 3}));
    call.on_progress(move |_| sender.send(echo(&inner, "inner").unwrap()).unwrap()).wait().unwrap();
    assert_eq!(answers.try_iter().collect::<Vec<_>>(), ["inner"; 3]);
}

#[cfg(feature = "legacy")]
#[test]
fn an_idle_servers_ping_is_answered() {
    let ping = "{\"jsonrpc\":\"2.0\",\"id\":\"idle\",\"method\":\"ping\"}\n";
    let rule = json!([{"on": "tools/call", "nth": 10, "do": ["standard", {"delay": 100}, {"stdout": ping}]}]);
    let server = StdioServer::new(Kind::Legacy).script(rule);
    let client = connect(server.command(), patient());
    (0..10).for_each(|_| drop(echo(&client, "borrows the pipe").unwrap()));
    let pong = json!({"jsonrpc": "2.0", "id": "idle", "result": {}});
    server.wire().wait_for(|wire| wire.messages().iter().any(|message| message.json == pong));
}

#[test]
fn a_timeout_a_token_and_a_dropped_future_each_cancel_their_own_call() {
    for kind in [Kind::Modern, Kind::Legacy].into_iter().take(if cfg!(feature = "legacy") { 2 } else { 1 }) {
        let (server, token) = (StdioServer::new(kind), CancelToken::new());
        let (client, wire) = (connect(server.command(), patient()), server.wire());
        let error = client.call_tool("hang", ()).timeout(BRIEF).wait().unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Timeout, true));
        let error = pollster::block_on(client.call_tool("hang", ()).timeout(BRIEF).into_future()).unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Timeout, true));

        let canceller = token.clone();
        let call = client.call_tool("hang", ()).cancel_on(&token).on_progress(move |_| canceller.cancel());
        assert_eq!(call.wait().unwrap_err().kind(), ErrorKind::Cancelled);

        let mut future = Box::pin(client.call_tool("hang", ()).into_future());
        assert!(future.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop())).is_pending());
        wire.wait_for(|wire| wire.count("tools/call") == 4);
        drop(future);
        wire.wait_for(|wire| wire.count("notifications/cancelled") == 4);

        assert_eq!(echo(&client, "next").unwrap(), "next");
        let ids = |method, pointer| wire.sent(method).iter().map(|m| m.json.pointer(pointer).cloned()).collect();
        let (calls, cancelled): (Vec<_>, Vec<_>) =
            (ids("tools/call", "/id"), ids("notifications/cancelled", "/params/requestId"));
        assert_eq!(cancelled, calls[..4]);
    }
}

#[cfg(feature = "legacy")]
#[test]
fn a_slow_starter_is_not_taken_for_a_silent_one() {
    let server = StdioServer::new(Kind::Dual).script(json!([{"on": "start", "do": [{"delay": 2500}]}]));
    assert_eq!(connect(server.command(), options()).era(), Some(mcpdual_core::Era::Modern));
    assert_eq!(server.wire().count("initialize"), 0);
}

#[test]
fn a_crash_fails_the_calls_in_flight_and_the_next_call_restarts_the_server() {
    let server = scripted(json!([{"on": "start", "start": 1, "do": ["stubbornChild"]}]));
    let client = connect(server.command(), patient());
    thread::scope(|scope| {
        let bystander = scope.spawn(|| client.call_tool("hang", ()).wait().unwrap_err());
        server.wire().wait_for(|wire| wire.runs("hang") == 1);
        let crash = client.call_tool("crash", json!({"code": 7, "text": "out of \u{1b}[31mluck"})).wait().unwrap_err();
        for error in [crash, bystander.join().unwrap()] {
            assert_error(&error, ErrorKind::Connection, "exited with status 7");
            assert_eq!((error.exit_status(), error.outcome_unknown()), (Some(7), true));
            assert_eq!(error.stderr(), Some("out of \\u{1b}[31mluck"));
        }
    });
    assert_eq!(echo(&client, "next").unwrap(), "next");
    let wire = server.wire();
    assert_eq!((wire.runs("crash"), wire.runs("hang"), wire.starts().len()), (1, 1, 2));
    assert!(!overlapped(&wire));
    eventually(|| is_gone(wire.children()[0]));
}

#[cfg(unix)]
#[test]
fn a_signal_or_a_closed_output_is_named() {
    let act = |script| connect(["sh", "-c", script], pinned()).request("test/act", json!({})).wait().unwrap_err();
    let error = act("read request; seq 5000 >&2; kill -KILL $$");
    assert_error(&error, ErrorKind::Connection, "signal 9");
    assert_eq!(error.exit_status(), Some(-9));
    assert!(error.stderr().is_some_and(|tail| tail.ends_with("4999\n5000") && tail.len() <= 4096));
    assert_error(&act("read request; exec sleep 300 >&-"), ErrorKind::Connection, "closed its output");
}

#[cfg(unix)]
#[test]
fn a_request_that_a_dying_server_never_read_goes_to_the_next_one() {
    let server = scripted(json!([{"on": "start", "start": 1, "do": [{"delay": 200}, {"exit": 1}]}]));
    assert_eq!(echo(&connect(server.command(), pinned()), "hi").unwrap(), "hi");
    assert_eq!((server.wire().runs("echo"), server.wire().starts().len()), (1, 2));
}

#[test]
fn a_server_that_only_crashes_is_not_restarted_for_ever() {
    let server = StdioServer::new(Kind::Modern);
    let client = connect(server.command(), pinned().max_restarts(2));
    let crash = || client.call_tool("crash", ()).wait().unwrap_err();
    for _ in 0..4 {
        assert!(crash().outcome_unknown());
        echo(&client, "a server that is of use may crash again").unwrap();
    }
    let refusal = std::iter::repeat_with(crash).take(4).find(|error| !error.outcome_unknown()).unwrap();
    assert_error(&refusal, ErrorKind::Connection, "max_restarts");
}

#[test]
fn closing_gives_the_server_time_to_save() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("state");
    let server = scripted(json!([{"on": "end", "do": [{"delay": 100}, {"save": saved}]}]));
    connect(server.command(), patient()).close().wait().unwrap();
    assert!(saved.exists() && !is_running(server.wire().starts()[0]));
}

#[cfg(unix)]
#[test]
fn closing_ends_the_input_and_then_terminates() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"trap 'echo TERM >>seen; exit' TERM; read request; echo '{"jsonrpc":"2.0","id":1,"result":{}}'
        read end; echo EOF >>seen; sleep 300 & wait"#;
    let client = connect(["sh", "-c", script], pinned().cwd(folder.path()));
    client.request("test/ready", json!({})).wait().unwrap();
    client.close().wait().unwrap();
    assert_eq!(std::fs::read_to_string(folder.path().join("seen")).unwrap(), "EOF\nTERM\n");
}

#[test]
fn closing_or_dropping_kills_a_stubborn_server_and_its_children() {
    let rules = json!([{"on": "start", "do": ["ignoreSigterm", "stubbornChild"]}, {"on": "end", "do": ["block"]}]);
    let (closed, dropped) = (scripted(rules.clone()), scripted(rules));
    drop(connect(dropped.command(), patient()));
    connect(closed.command(), patient()).close().wait().unwrap();
    assert!(!is_running(closed.wire().starts()[0]));
    for wire in [closed.wire(), dropped.wire()] {
        eventually(|| !is_running(wire.starts()[0]) && is_gone(wire.children()[0]));
    }
}

#[test]
fn a_server_that_never_answers_leaves_no_process() {
    let server = scripted(json!([{"on": "*", "do": ["silence"]}]));
    let (client, token) = (Client::new(server.command(), patient()).unwrap(), CancelToken::new());
    thread::scope(|scope| {
        let connecting = scope.spawn(|| client.connect().cancel_on(&token).wait().unwrap_err());
        server.wire().wait_for_method("server/discover");
        token.cancel();
        assert_eq!(connecting.join().unwrap().kind(), ErrorKind::Cancelled);
    });
    eventually(|| !is_running(server.wire().starts()[0]));
    assert_eq!(server.wire().count("notifications/cancelled"), 0);
}
