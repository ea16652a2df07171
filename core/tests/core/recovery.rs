//! What is sent again after a failure, and that a tool never runs twice.

use std::time::Duration;

use mcpdual_core::{Client, ErrorKind, Options, Result};
use mcpdual_fixtures::{Exchange, HttpServer, Kind, StdioServer};
use serde_json::json;

use crate::support::*;

fn kinds() -> &'static [Kind] {
    if cfg!(feature = "legacy") { &[Kind::Modern, Kind::Legacy, Kind::Session] } else { &[Kind::Modern] }
}

/// Serves the first `method`, and then does `fault` instead of answering.
fn failing_after_it_ran(kind: Kind, method: &'static str, fault: fn(&mut Exchange)) -> HttpServer {
    answering(kind, method, move |x| {
        if x.nth() > 1 {
            return x.standard();
        }
        x.standard_response();
        fault(x);
    })
}

const BROKEN_CONNECTIONS: [fn(&mut Exchange); 4] = [
    |x| x.drop_connection(),
    |x| x.end(),
    |x| {
        x.write("data: {\"jsonrpc\"");
        x.drop_connection();
    },
    |x| {
        x.write_raw("HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n{\"jsonrpc\"");
        x.drop_connection();
    },
];

#[test]
fn a_call_whose_answer_is_lost_is_not_sent_again_and_says_so() {
    let hidden: [fn(&mut Exchange); 8] = [
        |x| x.respond(408, "text/plain", "stream timeout"),
        |x| refuse(x, 200, -32603),
        |x| x.respond(502, "text/html", "Bad gateway"),
        |x| x.error(500, -32603, "Oops"),
        |x| x.error(503, -32022, "Oops"),
        |x| x.error(500, -32020, "Oops"),
        |x| x.respond(202, "", ""),
        |x| x.result(r#"{"content":NaN}"#),
    ];
    for &kind in kinds() {
        for (row, fault) in BROKEN_CONNECTIONS.into_iter().chain(hidden).enumerate() {
            let server = failing_after_it_ran(kind, "tools/call", fault);
            let client = server.client_with(with_sessions());
            let error = echo(&client, "once").unwrap_err();
            assert!(error.outcome_unknown() && error.message().contains("unknown"), "row {row}: {error}");
            assert_eq!(server.wire().count("tools/call"), 1, "row {row}");
            assert_works(&client);
        }
    }
}

#[test]
fn an_error_with_the_calls_own_id_goes_to_the_caller() {
    let errors: [fn(&mut Exchange); 7] = [
        |x| x.error(200, -32603, "The tool's own"),
        |x| x.error(200, -32022, "The tool's own"),
        |x| x.error(400, -32000, "The tool's own"),
        |x| x.error(400, -32602, "The tool's own"),
        |x| x.error(404, -32001, "The tool's own"),
        |x| x.error(404, -32601, "The tool's own"),
        |x| x.error(405, -32000, "The tool's own"),
    ];
    for &kind in kinds() {
        for (row, fault) in errors.into_iter().enumerate() {
            let server = failing_after_it_ran(kind, "tools/call", fault);
            let client = server.client_with(with_sessions());
            client.connect().wait().unwrap();
            let session = client.legacy_session_id();
            let error = echo(&client, "once").unwrap_err();
            assert!(error.message().contains("The tool's own") && !error.outcome_unknown(), "row {row}: {error}");
            assert_eq!(server.wire().count("tools/call"), 1, "row {row}");
            assert_works(&client);
            assert_eq!(client.legacy_session_id(), session, "row {row}");
        }
    }
}

#[test]
fn a_raw_request_is_treated_like_a_tool_call() {
    let server = failing_after_it_ran(Kind::Modern, "fixture/echo", |x| x.drop_connection());
    assert!(server.client().request("fixture/echo", ()).wait().unwrap_err().outcome_unknown());
    assert_eq!(server.wire().count("fixture/echo"), 1);
}

#[test]
fn lists_reads_and_prompts_are_retried_once_on_a_broken_connection() {
    type Run = fn(&Client) -> Result<()>;
    let operations: [(&str, Run); 3] = [
        ("prompts/list", |client| client.list_prompts().wait().map(drop)),
        ("resources/read", |client| client.read_resource("fixture://text").wait().map(drop)),
        ("prompts/get", |client| client.get_prompt("simple", ()).wait().map(drop)),
    ];
    for (method, run) in operations {
        for fault in BROKEN_CONNECTIONS {
            run(&failing_after_it_ran(Kind::Modern, method, fault).client()).unwrap();
        }
        let server = answering(Kind::Modern, method, |x| x.drop_connection());
        let error = run(&server.client()).unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Connection, false));
        assert_eq!(server.wire().count(method), 2);
    }
}

#[test]
fn a_refusal_is_checked_once_and_not_resent_when_nothing_has_changed() {
    let server = answering(Kind::Modern, "tools/call", |x| x.respond(404, "text/plain", "No route"));
    let error = echo(&server.client(), "once").unwrap_err();
    assert_eq!((error.kind(), error.status(), error.outcome_unknown()), (ErrorKind::Http, Some(404), false));
    assert_eq!(server.wire().methods(), ["tools/list", "tools/call", "tools/list"]);
}

#[test]
fn a_refusal_that_the_era_explains_causes_no_new_detection() {
    let server = HttpServer::start(Kind::Modern);
    let client = server.client();
    assert_eq!(client.request("no/such", ()).wait().unwrap_err().code(), Some(-32601));
    assert_eq!(client.get_prompt("no such", ()).wait().unwrap_err().code(), Some(-32602));
    assert_eq!(server.wire().methods(), ["tools/list", "no/such", "prompts/get"]);
}

#[test]
fn a_busy_server_gives_its_status_and_delay_to_the_caller() {
    let server = answering(Kind::Modern, "tools/call", |x| {
        x.add_header("Retry-After", "7");
        x.respond(429, "", "");
    });
    let error = echo(&server.client(), "once").unwrap_err();
    assert_eq!((error.status(), error.retry_after()), (Some(429), Some(Duration::from_secs(7))));
    assert_eq!((error.outcome_unknown(), server.wire().count("tools/call")), (false, 1));
}

#[test]
fn a_call_that_times_out_has_an_unknown_outcome_and_harms_no_other() {
    for (server, _) in in_each_era() {
        let client = server.client();
        assert_works(&client);
        let error = client.call_tool("hang", ()).timeout(Duration::from_millis(300)).wait().unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Timeout, true));
        assert_works(&client);
        server.record().wait_for(|wire| wire.runs("hang") == 1);
    }
}

#[test]
fn a_crash_fails_the_call_and_the_next_one_starts_the_server_again() {
    for &kind in kinds().iter().filter(|kind| **kind != Kind::Session) {
        let server = StdioServer::new(kind);
        let client = server.client_with(Options::new());
        let error = client.call_tool("crash", json!({"code": 3})).wait().unwrap_err();
        assert_eq!((error.exit_status(), error.outcome_unknown()), (Some(3), true));
        assert_works(&client);
        assert_eq!((server.wire().runs("crash"), server.wire().starts().len()), (1, 2));
    }
}

#[cfg(feature = "legacy")]
mod changing_era {
    use mcpdual_core::Era;

    use super::*;

    #[test]
    fn concurrent_callers_detect_once_and_each_call_runs_once() {
        let kinds = [Kind::Modern, Kind::Legacy, Kind::Session];
        for (before, after) in kinds.into_iter().flat_map(|before| kinds.map(|after| (before, after))) {
            let server = HttpServer::start(before);
            let client = server.client_with(with_sessions());
            assert_works(&client);
            server.set_kind(after);
            in_parallel(16, |n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));

            let wire = server.wire();
            assert_eq!(client.era(), Some(if after == Kind::Modern { Era::Modern } else { Era::Legacy }));
            assert_eq!(wire.runs("echo"), 17);
            assert!(wire.count("tools/list") <= 2 && wire.count("initialize") <= 2, "{:?}", wire.methods());
            wire.assert_fallback_limits();
        }
    }

    #[test]
    fn an_error_with_its_own_id_is_not_resent_even_if_the_era_then_changes() {
        let server = failing_after_it_ran(Kind::Legacy, "tools/call", |x| {
            x.set_kind(Kind::Modern);
            x.error(400, -32000, "The tool's own");
        });
        let client = server.client();
        assert_eq!(echo(&client, "once").unwrap_err().code(), Some(-32000));
        assert_eq!((client.era(), server.wire().count("tools/call")), (Some(Era::Modern), 1));
    }

    #[test]
    fn a_tools_own_404_is_not_taken_for_the_session_that_was_lost_after_it_ran() {
        let server = failing_after_it_ran(Kind::Session, "tools/call", |x| {
            x.expire_sessions();
            x.error(404, -32602, "The tool's own");
        });
        let client = server.client_with(with_sessions());
        assert_eq!(echo(&client, "once").unwrap_err().code(), Some(-32602));
        assert_eq!(server.wire().runs("echo"), 1);
        assert_works(&client);
    }

    #[test]
    fn a_stdio_tool_that_passes_on_a_version_error_runs_once() {
        // The server misses one probe, so a second detection would find the other era.
        for (missed, probes) in [(1, 1), (2, 2)] {
            let server = StdioServer::new(Kind::Dual).script(json!([
                {"on": "server/discover", "nth": missed, "do": [{"error": {"code": -32603, "message": "Busy"}}]},
                {"on": "tools/call", "nth": 1, "do": [{"error": {"code": -32022, "message": "From upstream"}}]},
            ]));
            let client = server.client_with(Options::new().probe_delay(Duration::from_secs(60)));
            assert_eq!(echo(&client, "once").unwrap_err().code(), Some(-32022));
            assert_eq!((server.wire().count("tools/call"), server.wire().count("server/discover")), (1, probes));
            assert_works(&client);
        }
    }

    #[test]
    fn a_server_that_changes_at_every_call_is_followed_once() {
        let server = answering(Kind::Modern, "tools/call", |x| {
            x.set_kind(if x.is_modern() { Kind::Legacy } else { Kind::Modern });
            x.standard();
        });
        assert!(!echo(&server.client(), "never").unwrap_err().outcome_unknown());
        assert_eq!((server.wire().count("tools/call"), server.wire().runs("echo")), (2, 0));
    }

    #[test]
    fn a_legacy_server_that_drops_our_revision_is_initialized_again() {
        let server = HttpServer::scripted(Kind::Legacy, |x| match (x.method(), x.header("mcp-protocol-version")) {
            ("initialize", _) if x.nth() == 1 => x.result(json!({"protocolVersion": "2025-03-26"})),
            ("initialize", _) => x.result(json!({"protocolVersion": "2025-11-25"})),
            ("tools/call", Some("2025-03-26")) => refuse(x, 400, -32000),
            _ => x.standard(),
        });
        let client = server.client();
        assert_works(&client);
        assert_eq!(client.protocol_version(), Some("2025-11-25"));
    }

    #[test]
    fn a_pinned_client_does_not_follow() {
        let server = HttpServer::start(Kind::Legacy);
        let client = server.client_with(Options::new().protocol_version("2025-11-25"));
        assert_works(&client);
        server.set_kind(Kind::Modern);
        assert_eq!(echo(&client, "never").unwrap_err().kind(), ErrorKind::Version);
        assert!(!server.wire().messages().iter().any(|message| message.is_modern()));
    }
}
