//! What works on, but with a loss that the log must tell of. Each test has a process, and so a log, of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use mcpdual_core::boundary::logs;
use mcpdual_core::{Config, Group, Options};
use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;
use crate::transport::in_own_process;

/// The warnings since the last check are exactly one for each of `expected`, which they contain.
#[track_caller]
fn assert_warned(expected: &[&str]) {
    let warnings: Vec<_> = logs::take().into_iter().map(|(_, text)| text).collect();
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    assert!(warnings.iter().zip(expected).all(|(warning, part)| warning.contains(part)), "{warnings:?}");
}

fn group(servers: Value, wait: Duration) -> Group {
    let config = Config::parse(&json!({"mcpServers": servers}).to_string()).unwrap();
    Group::with_wait(config, Options::new(), wait).unwrap()
}

#[test]
fn each_restart_of_a_server_is_one_warning() {
    in_own_process(&[], || {
        logs::capture(logs::LevelFilter::Warn);
        let kinds: &[Kind] = if cfg!(feature = "legacy") { &[Kind::Modern, Kind::Legacy] } else { &[Kind::Modern] };
        for server in kinds.iter().map(|kind| StdioServer::new(*kind)) {
            let client = server.client();
            assert_works(&client);
            assert_warned(&[]);
            for _ in 0..2 {
                client.call_tool("crash", ()).wait().unwrap_err();
                in_parallel(4, |_| assert_works(&client));
                assert_warned(&["the server was restarted"]);
            }
            client.close().wait().unwrap();
        }
    });
}

#[test]
#[cfg(feature = "legacy")]
fn each_lost_session_is_one_warning() {
    in_own_process(&[], || {
        logs::capture(logs::LevelFilter::Warn);
        let server =
            HttpServer::scripted(
                Kind::Session,
                |x| {
                    if x.name() == "fail" { x.respond(405, "", "") } else { x.standard() }
                },
            );
        let client = server.client_with(with_sessions());
        // This refusal has the era checked again, and the session stays.
        client.call_tool("fail", ()).wait().unwrap_err();
        assert_warned(&[]);
        for _ in 0..2 {
            server.expire_sessions();
            in_parallel(4, |_| assert_works(&client));
            assert_warned(&["the legacy session was renewed"]);
        }
        server.set_kind(Kind::Modern);
        assert_works(&client);
        assert_warned(&["the legacy session has ended"]);
    });
}

#[test]
fn each_absence_from_a_group_is_one_warning() {
    in_own_process(&[], || {
        logs::capture(logs::LevelFilter::Warn);
        let is_down = Arc::new(AtomicBool::new(false));
        let seen = is_down.clone();
        let server = HttpServer::scripted(Kind::Modern, move |x| match x.method() {
            _ if seen.load(SeqCst) => x.respond(503, "text/plain", "Down"),
            "prompts/list" => x.error(200, -32603, "No prompts today"),
            _ => x.standard(),
        });
        let servers = json!({"flaky": {"url": server.url()}, "off": {"disabled": true}, "wrong": {}});
        let group = group(servers, Duration::from_secs(60));
        let list_twice = || {
            for _ in 0..2 {
                group.list_tools().fresh().wait().unwrap();
                group.list_prompts().wait().unwrap();
            }
        };
        list_twice();
        assert_warned(&["wrong is left out of the group's tools", "flaky is left out of the group's prompts"]);
        for _ in 0..2 {
            is_down.store(true, SeqCst);
            list_twice();
            assert_warned(&["flaky is left out of the group's tools"]);
            is_down.store(false, SeqCst);
            list_twice();
            assert_warned(&[]);
        }
    });
}

#[test]
fn a_late_server_is_one_warning() {
    in_own_process(&[], || {
        logs::capture(logs::LevelFilter::Warn);
        let server = HttpServer::scripted(Kind::Modern, |x| x.hang());
        let group = group(json!({"late": {"url": server.url()}}), Duration::ZERO);
        group.list_tools().wait().unwrap();
        group.list_resources().wait().unwrap();
        assert_warned(&["late is left out of the group's tools: no answer in time"]);
    });
}

#[test]
fn repeated_items_are_one_warning_and_a_repeated_page_is_none() {
    in_own_process(&[], || {
        logs::capture(logs::LevelFilter::Warn);
        for (names, expected) in [(&["a", "b", "a", "b"][..], &["is a repeat, such as a"][..]), (&["a", "b"], &[])] {
            let prompts: Value = names.iter().map(|name| json!({"name": name})).collect();
            let page = json!({"resultType": "complete", "prompts": prompts, "nextCursor": "same"});
            let server = answering(Kind::Modern, "prompts/list", move |x| x.result(&page));
            assert_eq!(server.client().list_prompts().wait().unwrap().prompts.len(), 2);
            assert_warned(expected);
        }
    });
}
