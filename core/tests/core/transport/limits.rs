//! Servers that send too much, too slowly or for ever. Each meets `limit` or `timeout`, or does no harm.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mcpdual_core::{Client, ErrorKind};
use mcpdual_fixtures::{Config, Exchange, HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use super::*;

const LIMIT: usize = 100_000;
const START_OF_ANSWER: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"text":""#;

fn repeat_until_the_client_leaves(x: &mut Exchange, piece: impl AsRef<[u8]>, pause: Duration) {
    while x.pause(pause) {
        x.write(&piece);
    }
}

fn act(client: &Client, timeout: Duration) -> Error {
    client.request("test/act", json!({})).timeout(timeout).wait().unwrap_err()
}

/// The error of a request that `script` answers. The server must see the client leave.
#[track_caller]
fn over_http(timeout: Duration, script: impl Fn(&mut Exchange) + Send + Sync + 'static) -> Error {
    let server = HttpServer::scripted(Kind::Modern, script);
    let client = connect(server.url(), pinned().max_message_bytes(LIMIT));
    let error = act(&client, timeout);
    assert!(error.outcome_unknown(), "{error}");
    server.wire().wait_for(|wire| wire.events().contains(&mcpdual_fixtures::Event::Disconnect { connection: 1 }));
    error
}

fn each_transport(check: impl Fn(Target)) {
    let (json, stdio) = (HttpServer::start(Kind::Modern), StdioServer::new(Kind::Modern));
    let sse = HttpServer::start(Config::new(Kind::Modern).sse(true));
    [json.url().into(), sse.url().into(), stdio.command().into()].into_iter().for_each(check);
}

#[test]
fn a_message_over_the_limit_fails_only_its_own_call() {
    each_transport(|target| {
        let client = connect(target, pinned().max_message_bytes(LIMIT));
        let big = |bytes| client.call_tool("big", json!({"bytes": bytes})).wait();
        for bytes in [LIMIT, LIMIT * 10] {
            let error = big(bytes).unwrap_err();
            assert_error(&error, ErrorKind::Limit, "max_message_bytes");
            assert!(error.outcome_unknown());
            assert_eq!(big(LIMIT - 1000).unwrap().text().len(), LIMIT - 1000);
        }
    });
}

#[test]
fn a_message_of_too_many_parts_meets_the_limit_though_its_size_does_not() {
    let parts = "{},".repeat(400_000);
    each_transport(|target| {
        let client = connect(target, pinned().max_message_bytes(2 << 20));
        let dense = client.call_tool("raw", json!({"json": format!(r#"{{"content":[{parts}{{}}]}}"#)}));
        assert_error(&dense.wait().unwrap_err(), ErrorKind::Limit, "too many parts");
        assert!(echo(&client, &parts).unwrap() == parts);
    });
}

#[test]
fn an_endless_body_or_event_meets_the_limit() {
    for (media_type, start, piece) in [
        ("application/json", START_OF_ANSWER, "x"),
        ("application/json", "", " "),
        ("text/event-stream", "data: ", "x"),
        ("text/event-stream", "", "data: x\n"),
        ("text/event-stream", "id: ", "x"),
    ] {
        let error = over_http(PATIENCE, move |x| {
            x.open_stream(200, media_type);
            x.write(start);
            repeat_until_the_client_leaves(x, piece.repeat(10_000), Duration::ZERO);
        });
        assert_error(&error, ErrorKind::Limit, "max_message_bytes");
    }
}

#[test]
fn a_huge_claim_or_huge_headers_meet_the_limit() {
    let claim = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{START_OF_ANSWER:4000}", u64::MAX / 2);
    for head in [claim, format!("HTTP/1.1 200 OK\r\nX-Long: {}", "x".repeat(LIMIT))] {
        assert_eq!(over_http(PATIENCE, move |x| x.write_raw(&head)).kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_gzip_bomb_meets_the_limit() {
    for (media_type, start) in [("application/json", START_OF_ANSWER), ("text/event-stream", "data: ")] {
        let error = over_http(PATIENCE, move |x| {
            x.add_header("Content-Encoding", "gzip");
            x.open_stream(200, media_type);
            x.write(gzip(start));
            repeat_until_the_client_leaves(x, gzip("x".repeat(LIMIT * 2)).repeat(50), Duration::ZERO);
        });
        assert_error(&error, ErrorKind::Limit, "max_message_bytes");
    }
}

#[test]
fn a_drip_or_a_flood_that_is_no_answer_meets_the_timeout() {
    let notification = "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/message\",\"params\":{}}\n\n";
    for (piece, pause) in [("x".into(), 20), (notification.repeat(100), 0), (": comment".repeat(1000), 0)] {
        let script = move |x: &mut Exchange| repeat_until_the_client_leaves(x, &piece, Duration::from_millis(pause));
        assert_eq!(over_http(BRIEF, script).kind(), ErrorKind::Timeout);
    }
    let interim = |x: &mut Exchange| {
        while x.pause(Duration::from_millis(1)) {
            x.write_raw("HTTP/1.1 102 Processing\r\n\r\n");
        }
    };
    assert_eq!(over_http(BRIEF, interim).kind(), ErrorKind::Timeout);
}

#[test]
fn a_flood_after_the_answer_holds_up_nobody() {
    let server = on_calls(|x| {
        let event = format!("data: {}\n\n", x.standard_response());
        x.add_header("Content-Encoding", "gzip");
        // Empty members decode to nothing, so a reader that waits for one byte never returns.
        let nothing = gzip("").repeat(10_000);
        x.write([gzip(event), nothing.clone()].concat());
        repeat_until_the_client_leaves(x, nothing, Duration::ZERO);
    });
    assert_eq!(echo(&connect(server.url(), options()), "hi").unwrap(), "hi");
}

#[test]
fn endless_progress_meets_max_timeout() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), pinned().timeout(BRIEF * 5).max_timeout(BRIEF * 6));
    let call = client.call_tool("progress", json!({"steps": 100_000, "ms": 10})).on_progress(drop);
    assert_error(&call.wait().unwrap_err(), ErrorKind::Timeout, "max_timeout");
}

#[test]
fn an_endless_list_meets_the_limits() {
    let server = HttpServer::scripted(Kind::Modern, |x| {
        let page = x.nth().to_string();
        x.result(json!({"resultType": "complete", "prompts": [{"name": page}], "nextCursor": page}));
    });
    for (options, words) in [(pinned().max_pages(20), "max_pages"), (pinned().max_list_bytes(1000), "max_list_bytes")] {
        assert_error(&connect(server.url(), options).list_prompts().wait().unwrap_err(), ErrorKind::Limit, words);
    }
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn an_answer_nested_too_deep_fails_only_its_own_call() {
    each_transport(|target| {
        let client = connect(target, pinned());
        let returning = |levels: usize| {
            let result = format!(r#"{{"structuredContent":{}}}"#, nested(levels - 1));
            // Awaited, since pool threads have the smallest stacks.
            pollster::block_on(client.call_tool("raw", json!({"json": result})).into_future())
        };
        for levels in [257, 200_000] {
            let error = returning(levels).unwrap_err();
            assert_error(&error, ErrorKind::Limit, "256 levels");
            assert!(error.outcome_unknown());
            let deepest: Value = returning(256).unwrap().json().parse().unwrap();
            assert_eq!(deepest["structuredContent"].to_string(), nested(255));
        }
    });
}

#[test]
fn an_error_or_progress_nested_too_deep_meets_the_limit() {
    let error = r#"{"jsonrpc":"2.0","error":{"code":1,"data":$DEEP},"id":$ID}"#;
    let progress = r#"{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":$ID,"a":$DEEP}}"#;
    for message in [error, progress] {
        let server = on_calls(move |x| {
            x.write(format!(
                "data: {}\n\n",
                message.replace("$ID", &x.id().to_string()).replace("$DEEP", &nested(256))
            ));
        });
        let error = connect(server.url(), options()).call_tool("echo", ()).on_progress(drop).wait().unwrap_err();
        assert_error(&error, ErrorKind::Limit, "256 levels");
        assert!(error.outcome_unknown());
    }
}

#[test]
fn a_message_nested_too_deep_that_names_no_call_loses_only_its_data() {
    let server = on_calls(|x| {
        let deep = nested(1000);
        let log = format!(r#"{{"jsonrpc":"2.0","method":"notifications/message","params":{{"data":{deep}}}}}"#);
        let error = format!(r#"{{"jsonrpc":"2.0","id":null,"error":{{"code":-32600,"data":{deep}}}}}"#);
        x.write(format!("data: {log}\n\ndata: {error}\n\n"));
    });
    let error = echo(&connect(server.url(), options()), "hi").unwrap_err();
    assert_eq!((error.code(), error.data()), (Some(-32600), None));
}

/// Arrays inside each other, which only exist while they are being written.
struct Nested(usize);

impl serde::Serialize for Nested {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq((self.0 > 1).then(|| Nested(self.0 - 1)))
    }
}

#[test]
fn parameters_nested_too_deep_are_never_sent() {
    let received = Arc::new(AtomicUsize::new(0));
    let counted = received.clone();
    let server = HttpServer::scripted(Kind::Modern, move |x| {
        counted.fetch_add(1, Ordering::SeqCst);
        x.result(json!({"resultType": "complete", "tools": []}));
    });
    let client = connect(server.url(), pinned());
    let object = |levels: usize| BTreeMap::from([("a", Nested(levels - 1))]);
    let sending = |levels: usize| {
        [
            client.request("test/act", object(levels)).wait().map(drop),
            client.request("test/act", ()).meta(object(levels - 1)).wait().map(drop),
            client.call_tool("echo", object(levels - 1)).wait().map(drop),
        ]
    };
    for outcome in [257, 200_000].into_iter().flat_map(sending) {
        let error = outcome.unwrap_err();
        assert_error(&error, ErrorKind::Limit, "256 levels");
        assert!(!error.outcome_unknown());
    }
    assert_eq!(received.load(Ordering::SeqCst), 0);
    sending(256).into_iter().for_each(|outcome| outcome.unwrap());
}

#[test]
fn an_http_server_that_never_reads_meets_the_timeout_and_nothing_ran() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = connect(format!("http://{}/mcp", listener.local_addr().unwrap()), pinned());
    let call = client.request("test/act", json!({"text": "x".repeat(16 << 20)})).timeout(BRIEF * 5);
    let error = call.wait().unwrap_err();
    assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Timeout, false));
}

#[cfg(unix)]
mod stdio {
    use super::*;

    fn shell(script: &str) -> Client {
        connect(["sh", "-c", script], pinned().max_message_bytes(LIMIT))
    }

    #[test]
    fn an_endless_line_meets_the_limit() {
        let client = shell("read request; exec cat /dev/zero");
        assert_error(&act(&client, PATIENCE), ErrorKind::Limit, "max_message_bytes");
        client.close().wait().unwrap();
    }

    #[test]
    fn a_flood_meets_the_timeout_and_holds_up_no_other_server() {
        let neighbour = StdioServer::new(Kind::Modern);
        let neighbour = connect(neighbour.command(), pinned());
        for flood in [
            "noise",
            "noise >&2",
            r#"'{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}'"#,
            r#"'{"jsonrpc":"2.0","id":5,"method":"ping"}'"#,
        ] {
            let client = shell(&format!("read request; yes {flood} & grep -q cancelled; kill $!"));
            let flooded = std::thread::spawn(move || act(&client, BRIEF));
            assert_eq!(echo(&neighbour, "hi").unwrap(), "hi");
            assert_eq!(flooded.join().unwrap().kind(), ErrorKind::Timeout, "{flood}");
        }
    }

    #[test]
    fn a_drip_meets_the_timeout() {
        assert_eq!(act(&shell("while printf x; do sleep 0.02; done"), BRIEF).kind(), ErrorKind::Timeout);
    }

    #[test]
    fn a_server_that_never_reads_meets_the_timeout_and_can_be_closed() {
        let client = shell("exec sleep 300");
        let fills_the_pipe = client.request("test/act", json!({"text": "x".repeat(2 << 20)})).timeout(BRIEF * 5);
        assert_eq!(fills_the_pipe.wait().unwrap_err().kind(), ErrorKind::Timeout);
        let never_written = act(&client, BRIEF);
        assert_eq!((never_written.kind(), never_written.outcome_unknown()), (ErrorKind::Timeout, false));
        client.close().wait().unwrap();
    }
}
