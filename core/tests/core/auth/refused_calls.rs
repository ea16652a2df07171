//! A 401 or 403 with the request's own id comes from a server that has read the request, and may have run it.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::*;
use crate::support::{answering, echo};

#[derive(Clone, Copy, Debug)]
struct Refusal {
    status: u16,
    challenge: Option<&'static str>,
    is_stream: bool,
}

const BARE: Refusal = Refusal { status: 401, challenge: None, is_stream: false };
const EXPIRED: Refusal = Refusal { challenge: Some("Bearer error=\"invalid_token\""), ..BARE };
const LACKS_SCOPE: Refusal =
    Refusal { status: 403, challenge: Some("Bearer error=\"insufficient_scope\", scope=\"write\""), ..BARE };
const CURABLE: [Refusal; 3] = [EXPIRED, BARE, LACKS_SCOPE];

impl Refusal {
    fn send(self, x: &mut Exchange, body: Value) {
        if let Some(challenge) = self.challenge {
            x.add_header("WWW-Authenticate", challenge);
        }
        if self.is_stream {
            x.respond(self.status, "text/event-stream", format!(": waiting\n\nevent: message\ndata: {body}\n\n"));
        } else {
            answer(x, self.status, body);
        }
    }
}

fn error_with_id(id: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32001, "message": "The upstream service refused"}})
}

/// A method, and a way to send it.
type Sender = (&'static str, fn(&Client) -> Result<()>);

const UNREPEATABLE: [Sender; 4] = [
    ("tools/call", |client| echo(client, "hi").map(drop)),
    ("tools/call", |client| {
        pollster::block_on(client.call_tool("echo", json!({"text": "hi"})).into_future()).map(drop)
    }),
    ("tools/call", |client| {
        client.request("tools/call", json!({"name": "echo", "arguments": {"text": "hi"}})).wait().map(drop)
    }),
    ("fixture/echo", |client| client.request("fixture/echo", json!({})).wait().map(drop)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tokens {
    OAuth,
    Callback,
}

/// A client that can get a new token, and a server that hands `refuse` each `method` which has the token of the first.
fn refusing_first_token(
    kind: Kind,
    tokens: Tokens,
    method: &'static str,
    refuse: impl Fn(&mut Exchange) + Send + Sync + 'static,
) -> (HttpServer, Client) {
    let server = answering(Config::new(kind).auth(tokens == Tokens::OAuth), method, move |x| {
        let first = x.wire().sent(method).remove(0);
        if x.header("authorization") == first.header("authorization") { refuse(x) } else { x.standard() }
    });
    let (options, serial) = (Options::new().legacy_sessions(kind == Kind::Session), AtomicUsize::new(0));
    let auth = match tokens {
        Tokens::OAuth => {
            // By another client, since one gives up on a login of its own that is refused at first use.
            let auth = with_user().store(HostStore::default());
            server.client_with(options.clone().auth(auth.clone())).login().wait().unwrap();
            auth
        }
        Tokens::Callback => {
            Auth::token_callback(move |_| Ok(format!("token-{}", serial.fetch_add(1, Ordering::SeqCst))))
        }
    };
    let client = server.client_with(options.auth(auth));
    (server, client)
}

fn assert_runs_once_and_next_call_works(kind: Kind, tokens: Tokens, refusal: Refusal) {
    for (index, (method, send)) in UNREPEATABLE.into_iter().enumerate() {
        let (server, client) = refusing_first_token(kind, tokens, method, move |x| {
            x.standard_response();
            refusal.send(x, error_with_id(json!(x.id())));
        });
        let case = format!("{kind:?}, {tokens:?}, {refusal:?}, sender {index}");
        let outcome = send(&client);
        assert_eq!(server.wire().count(method), 1, "it was sent again: {case}");
        assert_eq!(outcome.unwrap_err().status(), Some(refusal.status), "{case}");

        send(&client).unwrap_or_else(|error| panic!("the next call failed: {case}: {error}"));
        assert_eq!(server.wire().count(method), 2, "{case}");
    }
}

#[test]
fn a_call_runs_once_with_oauth() {
    for refusal in [EXPIRED, BARE] {
        assert_runs_once_and_next_call_works(Kind::Modern, Tokens::OAuth, refusal);
    }
}

#[test]
fn a_call_that_lacks_a_scope_runs_once_with_oauth() {
    assert_runs_once_and_next_call_works(Kind::Modern, Tokens::OAuth, LACKS_SCOPE);
}

#[test]
fn a_call_runs_once_with_a_token_callback() {
    for refusal in CURABLE {
        assert_runs_once_and_next_call_works(Kind::Modern, Tokens::Callback, refusal);
    }
}

#[test]
fn a_call_that_is_refused_in_an_event_stream_runs_once() {
    for tokens in [Tokens::OAuth, Tokens::Callback] {
        for refusal in CURABLE {
            assert_runs_once_and_next_call_works(Kind::Modern, tokens, Refusal { is_stream: true, ..refusal });
        }
    }
}

#[test]
#[cfg(feature = "legacy")]
fn a_call_runs_once_on_a_legacy_server() {
    for kind in [Kind::Session, Kind::Legacy] {
        for tokens in [Tokens::OAuth, Tokens::Callback] {
            for refusal in [BARE, EXPIRED, LACKS_SCOPE] {
                assert_runs_once_and_next_call_works(kind, tokens, refusal);
            }
        }
    }
}

#[test]
fn a_call_runs_once_where_no_new_token_can_help() {
    let legacy = [Kind::Session].into_iter().filter(|_| cfg!(feature = "legacy"));
    for kind in legacy.chain([Kind::Modern]) {
        let callback = Auth::token_callback(|request| Ok(if request.rejected { "second" } else { "first" }));
        for (options, refusal) in [
            (Options::new(), BARE),
            (Options::new().auth(Auth::token("fixed")), BARE),
            (Options::new().auth(callback), Refusal { status: 403, ..BARE }),
        ] {
            let server = answering(kind, "tools/call", move |x| {
                x.standard_response();
                refusal.send(x, error_with_id(json!(x.id())));
            });
            let error = echo(&server.client_with(options.legacy_sessions(kind == Kind::Session)), "hi").unwrap_err();
            assert_eq!((server.wire().runs("echo"), error.status()), (1, Some(refusal.status)), "{kind:?}");
        }
    }
}

#[test]
fn a_call_that_is_refused_without_its_id_is_sent_again() {
    let without_id = json!({"jsonrpc": "2.0", "error": {"code": -32001, "message": "Unauthorized"}});
    for body in [without_id, error_with_id(Value::Null), json!({"error": "invalid_token"})] {
        for tokens in [Tokens::OAuth, Tokens::Callback] {
            for refusal in [EXPIRED, LACKS_SCOPE, Refusal { is_stream: true, ..BARE }] {
                let sent = body.clone();
                let (server, client) =
                    refusing_first_token(Kind::Modern, tokens, "tools/call", move |x| refusal.send(x, sent.clone()));
                assert_works(&client);
                let counts = (server.wire().count("tools/call"), server.wire().runs("echo"));
                assert_eq!(counts, (2, 1), "{tokens:?}, {refusal:?}, {body}");
            }
        }
    }
}

#[test]
fn a_list_that_is_refused_with_its_id_is_sent_again() {
    for tokens in [Tokens::OAuth, Tokens::Callback] {
        for refusal in CURABLE {
            let (server, client) = refusing_first_token(Kind::Modern, tokens, "prompts/list", move |x| {
                refusal.send(x, error_with_id(json!(x.id())));
            });
            assert!(!client.list_prompts().wait().unwrap().prompts.is_empty());
            assert_eq!(server.wire().count("prompts/list"), 2, "{tokens:?}, {refusal:?}");
        }
    }
}
