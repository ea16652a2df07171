//! The detection table on stdio.

use std::time::Duration;

use mcpdual_core::{Era, ErrorKind, Options};
use mcpdual_fixtures::{Kind, MODERN_VERSION, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

/// A loaded machine must not look like silence.
fn patient() -> Options {
    Options::new().probe_delay(Duration::from_secs(60))
}

fn first_probe_gets(kind: Kind, actions: Value) -> StdioServer {
    StdioServer::new(kind).script(json!([{"on": "server/discover", "nth": 1, "do": actions}]))
}

fn anonymous(code: i64) -> Value {
    json!({"stdout": format!("{}\n", json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "No"}}))})
}

#[test]
fn a_call_takes_an_error_without_an_id_only_if_it_says_that_the_call_was_unreadable() {
    for (code, expected) in [(-32700, Err(Some(-32700))), (-32600, Err(Some(-32600))), (-32603, Ok("hi".into()))] {
        let server =
            StdioServer::new(Kind::Modern).script(json!([{"on": "tools/call", "do": [anonymous(code), "standard"]}]));
        assert_eq!(echo(&server.client_with(patient()), "hi").map_err(|error| error.code()), expected);
    }
}

#[test]
fn an_error_without_an_id_is_skipped_while_an_abandoned_call_could_own_it() {
    let server = StdioServer::new(Kind::Modern)
        .script(json!([{"on": "tools/call", "name": "echo", "do": [anonymous(-32700), "standard"]}]));
    let client = server.client_with(patient());
    client.connect().wait().unwrap();
    client.call_tool("hang", ()).timeout(Duration::from_millis(100)).wait().unwrap_err();
    assert_works(&client);
    assert_eq!(echo(&client, "hi").unwrap_err().code(), Some(-32700));
}

#[test]
fn a_modern_server_is_started_once_and_asked_once() {
    for kind in [Kind::Modern, Kind::Dual] {
        let server = StdioServer::new(kind);
        let client = server.client_with(patient());
        assert!(client.discover().wait().unwrap().supported_versions.contains(&MODERN_VERSION.into()));
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Modern));
        assert_eq!(server.wire().methods(), ["server/discover", "tools/call"]);
        assert_eq!(server.wire().starts().len(), 1);
    }
}

#[test]
fn a_refusal_that_lists_our_version_is_retried_once() {
    let refusal = json!([{"error": {"code": -32022, "message": "No", "data": {"supported": [MODERN_VERSION]}}}]);
    let once = first_probe_gets(Kind::Modern, refusal.clone());
    assert_works(&once.client_with(patient()));

    let always = StdioServer::new(Kind::Dual).script(json!([{"on": "server/discover", "do": refusal}]));
    assert_eq!(always.client_with(patient()).connect().wait().unwrap_err().kind(), ErrorKind::Version);
    assert_eq!(always.wire().methods(), ["server/discover"; 2]);
}

#[test]
fn a_discovery_with_nothing_in_common_is_a_version_error() {
    let server = first_probe_gets(Kind::Dual, json!([{"result": {"supportedVersions": ["2040-01-01"]}}]));
    let error = server.client_with(patient()).connect().wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Version);
    assert!(error.message().contains("2040-01-01"), "{error}");
    assert_eq!(server.wire().methods(), ["server/discover"]);
}

#[cfg(feature = "legacy")]
mod fallback {
    use mcpdual_fixtures::Event;

    use super::*;

    const FALLBACK: [&str; 4] = ["server/discover", "initialize", "notifications/initialized", "tools/call"];

    fn hasty() -> Options {
        Options::new().probe_delay(Duration::from_millis(50))
    }

    #[test]
    fn any_other_answer_leads_to_initialize_on_the_same_process() {
        let answers = [
            json!("standard"),
            json!({"result": {}}),
            json!({"result": {"resultType": "complete"}}),
            json!({"result": {"supportedVersions": ["2025-11-25"]}}),
            json!({"result": null}),
            json!({"error": {"code": -32020, "message": "From a bridge to HTTP"}}),
            json!({"error": {"code": -32602, "message": "No"}}),
            anonymous(-32600),
        ];
        for answer in answers {
            let server = first_probe_gets(Kind::Legacy, json!([answer]));
            let client = server.client_with(patient().connect_timeout(Duration::from_secs(30)));
            assert_works(&client);
            assert_eq!(server.wire().methods(), FALLBACK, "{answer}");
            assert_eq!((client.era(), server.wire().starts().len()), (Some(Era::Legacy), 1));
            server.wire().assert_fallback_limits();
        }
    }

    #[test]
    fn silence_leads_to_initialize_and_the_probe_is_not_cancelled() {
        let server = first_probe_gets(Kind::Legacy, json!(["silence"]));
        assert_works(&server.client_with(hasty()));
        assert_eq!(server.wire().methods(), FALLBACK);
    }

    #[test]
    fn a_server_that_exits_on_the_probe_or_on_the_line_after_is_started_once_more() {
        for action in [json!({"exit": 1}), json!({"exitOnNextLine": 1}), json!({"exit": 0})] {
            let server = first_probe_gets(Kind::Legacy, json!([action]));
            assert_works(&server.client_with(hasty()));
            let wire = server.wire();
            let [_, second] = wire.starts()[..] else { panic!("started {:?}", wire.starts()) };
            assert_eq!(wire.messages().iter().find(|message| message.pid == second).unwrap().method(), "initialize");
            assert!(!wire.events().iter().any(|event| matches!(event, Event::Start { overlaps: true, .. })));
        }
    }

    #[test]
    fn a_modern_server_that_crashed_once_is_still_found() {
        let server = StdioServer::new(Kind::Modern).script(json!([{"on": "*", "start": 1, "do": [{"exit": 1}]}]));
        let client = server.client_with(patient());
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Modern));
    }

    #[test]
    fn a_server_that_always_exits_is_started_twice_and_quoted() {
        let server = StdioServer::new(Kind::Legacy)
            .script(json!([{"on": "start", "do": [{"stderr": "no database\n"}, {"exit": 7}]}]));
        let error = echo(&server.client(), "never").unwrap_err();
        assert_eq!((error.kind(), error.exit_status()), (ErrorKind::Connection, Some(7)));
        assert!(error.message().contains("no database") && !error.outcome_unknown(), "{error}");
        assert_eq!(server.wire().starts().len(), 2);
    }

    #[cfg(any(target_os = "linux", windows))]
    #[test]
    fn silence_counts_from_when_the_server_has_read_the_probe() {
        let server = StdioServer::new(Kind::Dual).script(json!([{"on": "start", "do": [{"delay": 2500}]}]));
        let client = server.client_with(Options::new().probe_delay(Duration::from_secs(2)));
        assert_works(&client);
        assert_eq!((client.era(), server.wire().count("initialize")), (Some(Era::Modern), 0));
    }

    #[test]
    fn a_modern_server_that_misses_the_probe_wins_after_it_refuses_initialize() {
        let server = first_probe_gets(Kind::Modern, json!(["silence"]));
        let client = server.client_with(hasty());
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Modern));
        assert_eq!(server.wire().methods(), ["server/discover", "initialize", "server/discover", "tools/call"]);
    }

    #[test]
    fn a_process_that_accepted_initialize_stays_legacy_despite_a_late_modern_answer() {
        let late = json!({"jsonrpc": "2.0", "id": 1, "result": {"supportedVersions": [MODERN_VERSION]}});
        let server = StdioServer::new(Kind::Dual).script(json!([
            {"on": "server/discover", "do": ["silence"]},
            {"on": "initialize", "do": [{"stdout": format!("{late}\n")}, "standard"]},
        ]));
        let client = server.client_with(hasty());
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Legacy));
    }

    #[test]
    fn a_slow_modern_server_may_refuse_initialize_without_an_id() {
        let late = json!({"jsonrpc": "2.0", "id": 1, "result": {"supportedVersions": [MODERN_VERSION]}});
        let server = StdioServer::new(Kind::Modern).script(json!([
            {"on": "server/discover", "nth": 1, "do": ["silence"]},
            {"on": "initialize", "do": [{"stdout": format!("{late}\n")}, anonymous(-32602)]},
        ]));
        let client = server.client_with(hasty());
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Modern));
    }

    #[test]
    fn a_late_refusal_of_the_probe_or_of_a_notification_fails_no_other_request() {
        let server = StdioServer::new(Kind::Legacy).script(json!([
            {"on": "server/discover", "do": ["silence"]},
            {"on": "initialize", "do": [anonymous(-32600), "standard"]},
            {"on": "tools/call", "do": [anonymous(-32600), "standard"]},
        ]));
        assert_works(&server.client_with(hasty()));
    }

    #[test]
    fn a_verdict_ends_with_its_process() {
        let server = StdioServer::new(Kind::Legacy)
            .script(json!([{"on": "server/discover", "start": 2, "do": [{"become": "modern"}, "standard"]}]));
        let client = server.client_with(patient());
        client.call_tool("crash", ()).wait().unwrap_err();
        assert_eq!(client.era(), Some(Era::Legacy));
        assert_works(&client);
        assert_eq!(client.era(), Some(Era::Modern));
    }
}
