//! Legacy sessions: off, owned by the client, and supplied by the caller.
#![cfg(feature = "legacy")]

use std::collections::HashSet;

use mcpdual_core::{Client, Era, ErrorKind, Options, Result};
use mcpdual_fixtures::{Exchange, HttpServer, Kind};
use serde_json::json;

use crate::support::*;

/// The ways in which servers say that a session is missing or unknown.
const REFUSALS: [fn(&mut Exchange); 7] = [
    |x| refuse(x, 404, -32001),
    |x| refuse(x, 400, -32000),
    |x| x.respond(404, "text/plain", "No session"),
    |x| x.respond(400, "", ""),
    |x| x.reply(400, r#"{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No session"}}"#),
    |x| x.error(404, -32001, "No session"),
    |x| x.error(404, -32602, "No session"),
];

/// Refuses the requests, but not the notifications, of its first session.
fn losing_its_first_session(refusal: fn(&mut Exchange)) -> HttpServer {
    HttpServer::scripted(Kind::Session, move |x| {
        let first = x.wire().sent("notifications/initialized").into_iter().next();
        let is_lost = first.is_some_and(|first| x.is_request() && x.session_id() == first.session_id());
        if is_lost { refusal(x) } else { x.standard() }
    })
}

#[test]
fn off_by_default_and_connect_names_the_option() {
    let server = HttpServer::start(Kind::Session);
    for _ in 0..2 {
        let error = server.client().connect().wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LegacySessionRequired);
        assert!(error.message().contains("legacy_sessions"), "{error}");
    }
    server.wire().assert_no_session_header();
    server.wire().assert_fallback_limits();
}

#[test]
fn off_a_server_that_only_refuses_requests_is_named_at_the_first_one() {
    let others: [fn(&mut Exchange); 3] =
        [|x| x.error(200, -32600, "Not initialized"), |x| x.error(400, -32602, "No"), |x| refuse(x, 200, -32000)];
    for (row, refusal) in REFUSALS.into_iter().chain(others).enumerate() {
        let server = HttpServer::scripted(Kind::Session, move |x| match x.method() {
            "initialize" => x.standard(),
            "notifications/initialized" => x.respond(202, "", ""),
            _ => refusal(x),
        });
        let error = echo(&server.client(), "never").unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::LegacySessionRequired, false), "row {row}");
        assert_eq!((server.wire().count("tools/call"), server.wire().count("initialize")), (1, 1), "row {row}");
        server.wire().assert_no_session_header();
    }
}

#[test]
fn off_a_server_that_turns_to_sessions_is_named_at_once() {
    let server = answering(Kind::Modern, "notifications/initialized", |x| x.respond(202, "", ""));
    let client = server.client();
    assert_works(&client);
    server.set_kind(Kind::Session);
    assert_eq!(echo(&client, "never").unwrap_err().kind(), ErrorKind::LegacySessionRequired);
}

#[test]
fn off_a_server_that_issues_an_id_but_does_without_it_works() {
    let server = HttpServer::scripted(Kind::Legacy, |x| {
        x.add_header("Mcp-Session-Id", "optional");
        if x.name() == "fail" { x.error(400, -32000, "The tool's own") } else { x.standard() }
    });
    let client = server.client();
    assert_works(&client);
    assert_eq!(client.call_tool("fail", ()).wait().unwrap_err().kind(), ErrorKind::Protocol);
    assert_eq!(client.legacy_session_id(), None);
    client.close().wait().unwrap();
    server.wire().assert_no_session_header();
    assert_eq!(server.wire().with_verb("DELETE"), []);
}

#[test]
fn kept_from_initialize_alone_sent_and_deleted_once() {
    let server = HttpServer::scripted(Kind::Session, |x| {
        if x.method() != "initialize" {
            x.add_header("Mcp-Session-Id", "a-decoy");
        }
        x.standard();
    });
    let client = server.client_with(with_sessions());
    assert_works(&client);
    assert_works(&client);
    let id = client.legacy_session_id().unwrap();
    assert_eq!(server.sessions(), [id.as_str()]);
    client.close().wait().unwrap();
    client.close().wait().unwrap();

    assert!(server.wire().messages()[2..].iter().all(|message| message.session_id() == Some(&id)));
    assert_eq!((server.wire().with_verb("DELETE").len(), server.sessions().len()), (1, 0));
    assert_eq!(client.legacy_session_id(), None);
    server.wire().assert_fallback_limits();
}

#[test]
fn deleted_when_the_last_clone_is_dropped() {
    let server = HttpServer::start(Kind::Session);
    let clone = server.client_with(with_sessions()).clone();
    assert_works(&clone);
    drop(clone);
    server.wire().wait_for(|_| server.sessions().is_empty());
}

#[test]
fn close_succeeds_whatever_becomes_of_the_delete() {
    let answers: [fn(&mut Exchange); 3] = [|x| x.respond(405, "", ""), |x| x.drop_connection(), |x| x.hang()];
    for answer in answers {
        let server =
            HttpServer::scripted(Kind::Session, move |x| if x.verb == "DELETE" { answer(x) } else { x.standard() });
        let client = server.client_with(with_sessions());
        assert_works(&client);
        client.close().wait().unwrap();
    }
}

#[test]
fn a_lost_session_is_renewed_and_the_call_sent_again() {
    for (row, refusal) in REFUSALS.into_iter().enumerate() {
        let server = losing_its_first_session(refusal);
        let client = server.client_with(with_sessions());
        assert_works(&client);
        client.close().wait().unwrap();
        let wire = server.wire();
        let counts = (wire.count("initialize"), wire.runs("echo"), wire.with_verb("DELETE").len());
        assert_eq!(counts, (2, 1, 1), "row {row}");
        wire.assert_fallback_limits();
    }
}

#[test]
fn a_400_with_the_calls_own_id_is_never_resent_but_the_next_call_has_a_new_session() {
    let server = losing_its_first_session(|x| x.error(400, -32000, "No session"));
    let client = server.client_with(with_sessions());
    assert_eq!(echo(&client, "once").unwrap_err().code(), Some(-32000));
    assert_eq!(server.wire().count("tools/call"), 1);
    assert_works(&client);
}

#[test]
fn a_bare_401_for_the_session_renews_it_and_any_other_401_does_not() {
    let server = losing_its_first_session(|x| x.respond(401, "text/plain", "Unauthorized: Session not found"));
    assert_works(&server.client_with(with_sessions()));
    assert_eq!((server.wire().count("initialize"), server.wire().runs("echo")), (2, 1));

    let challenging = losing_its_first_session(|x| {
        x.add_header("WWW-Authenticate", "Bearer");
        x.respond(401, "", "");
    });
    for server in [challenging, answering(Kind::Session, "tools/call", |x| x.respond(401, "", ""))] {
        assert_eq!(echo(&server.client_with(with_sessions()), "never").unwrap_err().kind(), ErrorKind::Auth);
        assert_eq!((server.wire().count("initialize"), server.wire().count("tools/call")), (1, 1));
    }
}

#[test]
fn concurrent_callers_renew_once() {
    let server = HttpServer::start(Kind::Session);
    let client = server.client_with(with_sessions());
    for renewals in 0..3 {
        in_parallel(16, |n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));
        assert_eq!(server.wire().count("initialize"), 1 + renewals);
        server.expire_sessions();
    }
    assert_eq!(server.wire().runs("echo"), 48);
}

#[test]
fn a_session_that_is_lost_at_every_call_is_renewed_once_a_call() {
    let server = answering(Kind::Session, "tools/call", |x| refuse(x, 404, -32001));
    let error = echo(&server.client_with(with_sessions()), "never").unwrap_err();
    assert_eq!((error.status(), error.outcome_unknown()), (Some(404), false));
    assert_eq!((server.wire().count("initialize"), server.wire().count("tools/call")), (2, 2));
}

#[test]
fn a_session_that_was_replaced_though_it_lived_is_deleted() {
    let server = answering(Kind::Session, "tools/call", |x| refuse(x, 400, -32700));
    let client = server.client_with(with_sessions());
    echo(&client, "never").unwrap_err();
    client.close().wait().unwrap();
    assert_eq!(server.sessions(), [""; 0]);
}

fn echo_as(client: &Client, user: &str) -> Result<()> {
    client.call_tool("echo", json!({"text": "hi"})).header("Authorization", format!("Bearer {user}")).wait().map(drop)
}

/// Knows a session only with the credentials that opened it.
fn binding_its_sessions() -> HttpServer {
    HttpServer::scripted(Kind::Session, |x| {
        let opening =
            x.wire().sent("notifications/initialized").into_iter().find(|sent| sent.session_id() == x.session_id());
        let is_foreign = opening.is_some_and(|opening| opening.header("authorization") != x.header("authorization"));
        if is_foreign { refuse(x, 404, -32600) } else { x.standard() }
    })
}

#[test]
fn a_call_with_other_credentials_replaces_the_session_only_if_it_is_lost() {
    let server = binding_its_sessions();
    let client = server.client_with(with_sessions());
    assert_works(&client);
    let session = client.legacy_session_id();
    let error = echo_as(&client, "guest").unwrap_err();
    assert!(error.status() == Some(404) && error.message().contains("a client for each user"), "{error}");
    assert_works(&client);
    assert_eq!((client.legacy_session_id(), server.wire().count("initialize")), (session, 1));

    server.expire_sessions();
    echo_as(&client, "guest").unwrap();
}

#[test]
fn a_session_that_only_one_caller_can_use_gives_way_to_the_clients_own_and_is_deleted() {
    let server = binding_its_sessions();
    let client = server.client_with(with_sessions());
    echo_as(&client, "guest").unwrap();
    assert_works(&client);
    client.close().wait().unwrap();
    assert_eq!(server.sessions(), [""; 0]);
}

#[test]
fn a_renewal_that_fails_is_tried_again_by_the_next_call() {
    let server =
        answering(Kind::Session, "initialize", |x| if x.nth() == 2 { x.respond(503, "", "") } else { x.standard() });
    let client = server.client_with(with_sessions());
    assert_works(&client);
    server.expire_sessions();
    let error = echo(&client, "never").unwrap_err();
    assert_eq!((error.status(), error.outcome_unknown()), (Some(503), false));
    assert_works(&client);
}

#[test]
fn a_supplied_session_is_sent_but_never_opened_or_deleted() {
    let server = HttpServer::start(Kind::Session);
    let id = server.open_session();
    for pin in [None, Some("2025-06-18")] {
        let client = server.client_with(Options::new().legacy_session_id(&id).protocol_version(pin.unwrap_or("auto")));
        assert_works(&client);
        assert_eq!((client.era(), client.protocol_version()), (Some(Era::Legacy), pin));
        assert_eq!(client.legacy_session_id().as_ref(), Some(&id));
        assert_eq!(server.wire().sent("tools/call").pop().unwrap().header("mcp-protocol-version"), pin);
        client.close().wait().unwrap();
    }
    assert_eq!(server.wire().methods(), ["tools/list", "tools/call", "tools/call"]);
    assert_eq!(server.wire().messages()[0].session_id(), None);
}

#[test]
fn an_owner_and_its_guests_share_no_id_or_progress_token_and_all_fit_in_32_bits() {
    let server = HttpServer::start(Kind::Session);
    let owner = server.client_with(with_sessions());
    owner.connect().wait().unwrap();
    let as_guest = Options::new().legacy_session_id(owner.legacy_session_id().unwrap());
    in_parallel(8, |n| {
        let client = if n == 0 { owner.clone() } else { server.client_with(as_guest.clone()) };
        for _ in 0..5 {
            client.call_tool("progress", json!({"steps": 1})).on_progress(drop).wait().unwrap();
        }
    });
    let calls = server.wire().sent("tools/call");
    let fitted = |id: &serde_json::Value| i32::try_from(id.as_u64().unwrap()).unwrap();
    let ids: HashSet<_> = calls.iter().map(|call| fitted(call.id())).collect();
    let tokens: HashSet<_> = calls.iter().map(|call| fitted(&call.meta()["progressToken"])).collect();
    assert_eq!((ids.len(), tokens.len()), (40, 40));
}

#[test]
fn the_loss_of_a_supplied_session_is_an_error_that_does_not_show_it() {
    let server = answering(Kind::Session, "tools/call", |x| {
        let text = format!("Unknown session {}", x.session_id().unwrap());
        x.respond(404, "text/plain", text);
    });
    let error = echo(&server.client_with(Options::new().legacy_session_id("secret-session")), "never").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LegacySessionExpired);
    assert!(!error.message().contains("secret-session"), "{error}");
    assert_eq!((server.wire().count("initialize"), server.wire().count("tools/call")), (0, 1));
}

#[test]
fn modern_servers_and_stdio_ignore_the_options() {
    for server in [Kind::Modern, Kind::Dual].into_iter().flat_map(on_both) {
        let client = server.client_with(with_sessions().legacy_session_id("theirs"));
        assert_works(&client);
        assert_eq!((client.era(), client.legacy_session_id()), (Some(Era::Modern), None));
        client.close().wait().unwrap();
        server.record().assert_no_session_header();
    }
}

#[test]
fn an_id_that_cannot_be_a_header_is_a_config_error() {
    let server = HttpServer::start(Kind::Session);
    for id in ["", "one\r\nX-Other: two"] {
        assert_eq!(
            Client::new(server.url(), Options::new().legacy_session_id(id)).unwrap_err().kind(),
            ErrorKind::Config
        );
    }
}
