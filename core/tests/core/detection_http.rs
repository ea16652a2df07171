//! The detection table over HTTP.

use std::time::Duration;

use mcpdual_core::{Client, Era, ErrorKind, Options};
use mcpdual_fixtures::{Config, HttpServer, Kind, MODERN_VERSION};
use serde_json::json;

use crate::support::*;

#[test]
fn a_modern_server_costs_one_request_which_also_serves_the_first_list() {
    for kind in [Kind::Modern, Kind::Dual] {
        let server = HttpServer::start(kind);
        let client = server.client();
        assert_eq!((client.era(), client.protocol_version()), (None, None));
        assert!(!client.list_tools().wait().unwrap().tools.is_empty());
        assert_works(&client);
        assert_eq!((client.era(), client.protocol_version()), (Some(Era::Modern), Some(MODERN_VERSION)));
        assert_eq!(server.wire().methods(), ["tools/list", "tools/call"]);
    }
}

#[test]
fn a_modern_server_without_tools_or_with_strict_checks_is_asked_to_describe_itself() {
    for (status, code) in [(404, -32601), (400, -32020), (400, -32021)] {
        let server = answering(Kind::Modern, "tools/list", move |x| x.error(status, code, "No"));
        let client = server.client();
        client.read_resource("fixture://text").wait().unwrap();
        assert_eq!(client.era(), Some(Era::Modern));
        assert_eq!(server.wire().methods(), ["tools/list", "server/discover", "resources/read"]);
    }
}

#[test]
fn a_refusal_that_lists_our_version_is_retried_once() {
    for refusals in [1, 2] {
        let server = HttpServer::scripted(Kind::Dual, move |x| match x.nth() <= refusals {
            true => x.error_with_data(400, -32022, "No", json!({"supported": [MODERN_VERSION, "2025-11-25"]})),
            false => x.standard(),
        });
        let outcome = server.client().connect().wait().map_err(|error| error.kind());
        assert_eq!(outcome, if refusals == 1 { Ok(()) } else { Err(ErrorKind::Version) });
        assert_eq!(server.wire().methods(), ["tools/list", "tools/list"]);
    }
}

#[test]
fn no_version_in_common_names_both_lists_and_sends_no_initialize() {
    for server in on_both(Config::new(Kind::Modern).modern_versions(&["2040-01-01"])) {
        let error = server.client().connect().wait().unwrap_err();
        assert_eq!((error.kind(), error.code()), (ErrorKind::Version, Some(-32022)));
        assert!(error.message().contains("2040-01-01") && error.message().contains(MODERN_VERSION), "{error}");
        assert_eq!(server.record().messages().len(), 1);
    }
}

#[test]
fn a_401_gives_no_verdict() {
    let server = HttpServer::scripted(Kind::Modern, |x| match x.header("authorization") {
        Some(_) => x.standard(),
        None => x.respond(401, "", ""),
    });
    let error = server.client().connect().wait().unwrap_err();
    assert_eq!((error.kind(), error.status()), (ErrorKind::Auth, Some(401)));
    assert_eq!(server.wire().methods(), ["tools/list"]);

    let client = server.client_with(Options::new().header("Authorization", "Bearer key"));
    assert_works(&client);
    assert_eq!(client.era(), Some(Era::Modern));
}

#[test]
fn a_timeout_gives_no_verdict() {
    let server = HttpServer::scripted(Kind::Legacy, |x| x.hang());
    let client = server.client_with(Options::new().connect_timeout(Duration::from_millis(200)));
    assert_eq!(client.connect().wait().unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!((client.era(), server.wire().count("initialize")), (None, 0));
}

#[test]
fn a_pinned_modern_version_sends_no_probe_and_never_falls_back() {
    let pinned = || Options::new().protocol_version(MODERN_VERSION);
    for server in on_both(Kind::Modern) {
        server.client_with(pinned()).list_prompts().wait().unwrap();
        assert_eq!(server.record().methods(), ["prompts/list"]);
    }
    for server in on_both(Kind::Legacy) {
        server.client_with(pinned()).list_prompts().wait().unwrap_err();
        assert_eq!(server.record().methods(), ["prompts/list"]);
    }
}

#[test]
fn an_unknown_pin_is_a_config_error_that_lists_the_choices() {
    let server = HttpServer::start(Kind::Modern);
    let error = Client::new(server.url(), Options::new().protocol_version("2026")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.message().contains("2024-10-07"), "{error}");
}

#[test]
fn a_modern_server_that_omits_result_type_is_found_after_it_refuses_initialize() {
    let server = answering(Kind::Modern, "tools/list", |x| x.result(json!({"tools": [{"name": "echo"}]})));
    let client = server.client();
    let listed = client.list_tools().wait().unwrap();
    assert_eq!((client.era(), listed.ttl_ms, listed.cache_scope.as_str()), (Some(Era::Modern), 0, "private"));
    assert_eq!(listed.json().get_str("resultType").unwrap(), "complete");
}

#[cfg(not(feature = "legacy"))]
#[test]
fn without_the_legacy_feature_a_legacy_server_is_unsupported() {
    for server in on_both(Kind::Legacy) {
        let error = server.client().connect().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert_eq!(server.record().count("initialize"), 0);
    }
}

#[cfg(feature = "legacy")]
mod fallback {
    use std::sync::atomic::{AtomicBool, Ordering};

    use mcpdual_fixtures::{Exchange, LEGACY_VERSIONS};

    use super::*;

    #[test]
    fn any_other_answer_leads_to_initialize_and_never_to_an_unknown_method() {
        let answers: [fn(&mut Exchange); 14] = [
            |x| x.standard(),
            |x| x.result(json!({})),
            |x| x.result(json!({"tools": []})),
            |x| x.error(200, -32601, "No"),
            |x| x.error(200, -32020, "No"),
            |x| x.error(400, -32602, "Unsupported protocol version, use 2026-07-28"),
            |x| x.error(400, -32022, "No list"),
            |x| x.respond(202, "", ""),
            |x| x.respond(403, "text/html", "<h1>Blocked</h1>"),
            |x| x.respond(404, "text/plain", "Not found"),
            |x| x.respond(500, "application/json", r#"{"stackTrace":[]}"#),
            |x| x.respond(200, "application/json", format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"#, x.id())),
            |x| x.end(),
            |x| x.drop_connection(),
        ];
        for (row, answer) in answers.into_iter().enumerate() {
            let server =
                HttpServer::scripted(Kind::Legacy, move |x| if x.is_modern() { answer(x) } else { x.standard() });
            let client = server.client();
            assert_works(&client);
            let expected = ["tools/list", "initialize", "notifications/initialized", "tools/call"];
            assert_eq!(server.wire().methods(), expected, "row {row}");
            assert_eq!(client.era(), Some(Era::Legacy));
            server.wire().assert_fallback_limits();
        }
    }

    #[test]
    fn a_request_that_meets_the_close_after_a_refusal_goes_once_more() {
        let server =
            answering(Kind::Legacy, "initialize", |x| if x.nth() == 1 { x.drop_connection() } else { x.standard() });
        server.client().connect().wait().unwrap();
        assert_eq!(server.wire().methods(), ["tools/list", "initialize", "initialize", "notifications/initialized"]);

        let server = HttpServer::scripted(Kind::Modern, |x| match (x.method(), x.nth()) {
            ("tools/list", 1) => x.respond(400, "", ""),
            ("server/discover", 1) => x.drop_connection(),
            _ => x.standard(),
        });
        server.client().connect().wait().unwrap();
        assert_eq!(server.wire().methods(), ["tools/list", "initialize", "server/discover", "server/discover"]);

        let server = answering(Kind::Legacy, "initialize", |x| x.drop_connection());
        assert_eq!(server.client().connect().wait().unwrap_err().kind(), ErrorKind::Connection);
        assert_eq!(server.wire().count("initialize"), 2);
    }

    #[test]
    fn a_server_that_needs_no_handshake_is_not_taken_for_modern() {
        let server = HttpServer::start(Config::new(Kind::Legacy).lax(true));
        let client = server.client();
        assert_works(&client);
        client.discover().wait().unwrap();
        assert_eq!((client.era(), server.wire().count("server/discover")), (Some(Era::Legacy), 0));
        assert_eq!(server.wire().runs("echo"), 1);
    }

    #[test]
    fn a_server_may_settle_on_any_legacy_revision() {
        for version in LEGACY_VERSIONS {
            for server in on_both(Config::new(Kind::Legacy).legacy_versions(&[version])) {
                let client = server.client();
                assert_works(&client);
                assert_eq!(client.protocol_version(), Some(version));
                let call = server.record().wait_for_method("tools/call");
                assert_eq!(call.header("mcp-protocol-version"), server.is_http().then_some(version));
                assert!(!call.is_modern());
            }
        }
    }

    #[test]
    fn a_list_with_only_legacy_versions_in_common_leads_to_the_newest_of_them() {
        let config = Config::new(Kind::Dual).modern_versions(&["2040-01-01"]);
        for server in on_both(config.legacy_versions(&["2024-11-05", "2025-06-18"])) {
            assert_works(&server.client());
            assert_eq!(server.record().sent("initialize")[0].params()["protocolVersion"], "2025-06-18");
        }
    }

    #[test]
    fn a_refused_initialize_offers_a_listed_version_once() {
        let refusing = |times| {
            answering(Kind::Legacy, "initialize", move |x| match x.nth() {
                nth if nth > times => x.standard(),
                nth => x.error_with_data(200, -32602, "No", json!({"supported": [LEGACY_VERSIONS[nth as usize]]})),
            })
        };
        let (once, always) = (refusing(1), refusing(4));
        let client = once.client();
        assert_works(&client);
        assert_eq!(client.protocol_version(), Some("2025-06-18"));
        always.client().connect().wait().unwrap_err();
        assert_eq!(always.wire().count("initialize"), 2);
    }

    #[test]
    fn an_answer_at_an_unknown_version_is_named_and_its_session_deleted() {
        let server = HttpServer::start(Config::new(Kind::Session).legacy_versions(&["2020-02-02"]));
        let error = server.client_with(with_sessions()).connect().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Version);
        assert!(error.message().contains("2020-02-02"), "{error}");
        server.wire().wait_for(|_| server.sessions().is_empty());
        assert_eq!(server.wire().count("notifications/initialized"), 0);
    }

    #[test]
    fn a_modern_server_whose_probe_met_a_passing_fault_wins_after_initialize() {
        let server =
            HttpServer::scripted(Kind::Modern, |x| if x.is_first() { x.respond(503, "", "") } else { x.standard() });
        let client = server.client();
        client.connect().wait().unwrap();
        assert_eq!(client.era(), Some(Era::Modern));
        assert_eq!(server.wire().methods(), ["tools/list", "initialize", "server/discover"]);
    }

    #[test]
    fn when_neither_era_works_the_error_tells_both_attempts_and_the_client_can_try_again() {
        static IS_UP: AtomicBool = AtomicBool::new(false);
        let server = HttpServer::scripted(Kind::Legacy, |x| match x.method() {
            _ if IS_UP.load(Ordering::SeqCst) => x.standard(),
            "initialize" => x.respond(502, "", ""),
            _ => x.respond(418, "", ""),
        });
        let client = server.client();
        let error = echo(&client, "early").unwrap_err();
        assert_eq!((error.kind(), error.status(), error.outcome_unknown()), (ErrorKind::Http, Some(502), false));
        assert!(error.message().contains("502") && error.message().contains("418"), "{error}");
        IS_UP.store(true, Ordering::SeqCst);
        assert_works(&client);
    }

    #[test]
    fn a_web_page_and_the_old_transport_are_named() {
        let page = HttpServer::scripted(Kind::Legacy, |x| x.respond(200, "text/html", "<html>Welcome</html>"));
        let error = page.client().connect().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Protocol);
        assert!(error.message().contains("a web page"), "{error}");

        let old = HttpServer::scripted(Kind::Legacy, |x| x.respond(405, "", ""));
        let error = Client::new(old.origin() + "/sse", Options::new()).unwrap().connect().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains("HTTP+SSE"), "{error}");
    }

    #[test]
    fn the_first_request_waits_until_initialized_is_accepted_in_any_way() {
        let receipts: [fn(&mut Exchange); 4] = [
            |x| x.respond(200, "application/json", "null"),
            |x| x.respond(204, "", ""),
            |x| x.open_stream(200, "text/event-stream"),
            |x| refuse(x, 404, -32601),
        ];
        for receipt in receipts {
            assert_works(&answering(Kind::Legacy, "notifications/initialized", receipt).client());
        }
        let server = answering(Kind::Legacy, "notifications/initialized", |x| x.respond(500, "", ""));
        assert_eq!(echo(&server.client(), "early").unwrap_err().status(), Some(500));
        assert_eq!(server.wire().count("tools/call"), 0);
    }

    #[test]
    fn a_pinned_legacy_version_sends_no_probe_and_takes_no_other() {
        let pinned = || Options::new().protocol_version("2025-03-26");
        for server in on_both(Kind::Dual) {
            let client = server.client_with(pinned());
            assert_works(&client);
            assert_eq!(client.protocol_version(), Some("2025-03-26"));
            assert_eq!(server.record().methods(), ["initialize", "notifications/initialized", "tools/call"]);
        }
        let others = [Config::new(Kind::Modern), Config::new(Kind::Legacy).legacy_versions(&["2025-11-25"])];
        for server in others.into_iter().flat_map(on_both) {
            assert_eq!(server.client_with(pinned()).connect().wait().unwrap_err().kind(), ErrorKind::Version);
            assert!(!server.record().messages().iter().any(|message| message.is_modern()));
        }
    }
}
