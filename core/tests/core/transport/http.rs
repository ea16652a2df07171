//! What one HTTP exchange sends, and how its answer is framed, decoded and turned into an error.

use std::io::Write;
use std::time::{Duration, SystemTime};

use mcpdual_core::{Client, ErrorKind};
use mcpdual_fixtures::{Exchange, HttpServer, Kind};
use serde_json::json;

use super::*;

const AWKWARD: &str = "h\u{e9} \u{1f600} \u{85}\u{2028}\n end";

#[track_caller]
fn assert_understood(script: impl Fn(&mut Exchange, String) + Send + Sync + 'static) {
    let server = on_calls(move |x| {
        let response = x.standard_response();
        script(x, response);
    });
    let client = connect(server.url(), options());
    for _ in 0..2 {
        assert_eq!(echo(&client, AWKWARD).unwrap(), AWKWARD);
    }
}

#[test]
fn a_request_has_the_standard_headers_whatever_the_caller_sets() {
    let server = HttpServer::start(Kind::Modern);
    let own = options().header("Accept", "text/html").header("Content-Length", "1").header("Mcp-Method", "other");
    echo(&connect(server.url(), own), "hi").unwrap();
    let call = &server.wire().sent("tools/call")[0];
    assert_eq!(call.header("content-type"), Some("application/json"));
    assert_eq!(call.header("accept"), Some("application/json, text/event-stream"));
    assert_eq!(call.header("user-agent").unwrap(), format!("mcpdual/{}", mcpdual_core::VERSION));
    assert_eq!((call.header("mcp-method"), call.header("mcp-name")), (Some("tools/call"), Some("echo")));
}

#[test]
fn a_calls_header_replaces_the_clients_for_that_call_only() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options().header("X-Team", " red\n").header("User-Agent", "mine"));
    client.call_tool("echo", json!({"text": "a"})).header("x-team", "bl\u{e9}").wait().unwrap();
    echo(&client, "b").unwrap();
    let calls = server.wire().sent("tools/call");
    assert_eq!([calls[0].header("x-team"), calls[1].header("x-team")], [Some("bl\u{e9}"), Some("red")]);
    assert_eq!(calls[0].header("user-agent"), Some("mine"));
}

#[test]
fn long_and_many_headers_and_a_long_url_are_sent_whole() {
    let server = HttpServer::start(Kind::Modern);
    let (long, path) = ("t".repeat(70_000), format!("/mcp?q={}", "u".repeat(9000)));
    let many = (0..200).fold(options(), |options, n| options.header(format!("x-{n}"), "v".repeat(100)));
    echo(&connect(server.origin() + &path, many.header("X-Long", &long)), "hi").unwrap();
    let call = &server.wire().sent("tools/call")[0];
    assert!(call.header("x-long") == Some(&long) && call.path == path && call.header("x-199").is_some());
}

#[test]
fn a_header_cannot_smuggle_another() {
    let url = HttpServer::start(Kind::Modern).url();
    for (name, value, words) in [
        ("X-Key", "hunter2\r\nX-Admin: 1", "line break"),
        ("Authorization: Bearer hunter2", "", "no colon"),
        ("Mcp-Session-Id", "hunter2", "legacy_session_id"),
    ] {
        let error = Client::new(&url, options().header(name, value)).unwrap_err();
        assert_error(&error, ErrorKind::Config, words);
        assert!(!error.message().contains("hunter2"));
    }
}

#[test]
fn userinfo_becomes_basic_authentication_and_the_fragment_is_not_sent() {
    let server = HttpServer::start(Kind::Modern);
    connect(format!("http://ada:p%40ss@127.0.0.1:{}/a b?k=\"v\"#top", server.port()), options());
    let opening = &server.wire().messages()[0];
    assert_eq!(opening.header("authorization"), Some("Basic YWRhOnBAc3M="));
    assert_eq!(opening.header("host").unwrap(), format!("127.0.0.1:{}", server.port()));
    assert_eq!(opening.path, "/a%20b?k=%22v%22");
}

#[test]
fn media_types_are_compared_without_case_or_parameters() {
    for media_type in ["Application/JSON; charset=UTF-8", "text/plain", ""] {
        assert_understood(move |x, response| x.respond(200, media_type, format!("\u{feff} {response}\r\n")));
    }
    for media_type in ["TEXT/Event-Stream", "text/event-stream ;charset=utf-8"] {
        assert_understood(move |x, response| x.respond(200, media_type, format!("data: {response}\n\n")));
    }
}

#[test]
fn a_body_may_end_with_its_connection_or_follow_an_interim_response() {
    assert_understood(|x, response| {
        x.write_raw(format!("HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{response}"));
        x.drop_connection();
    });
    assert_understood(|x, response| {
        x.write_raw("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n");
        x.respond(200, "application/json", response);
    });
}

#[test]
fn events_may_arrive_a_byte_at_a_time_with_any_line_ending() {
    for end in ["\n", "\r\n", "\r"] {
        assert_understood(move |x, response| {
            format!("\u{feff}event: message{end}data:{response}{end}{end}").bytes().for_each(|byte| x.write([byte]));
            x.end();
        });
    }
}

#[test]
fn whatever_else_a_stream_carries_is_skipped() {
    assert_understood(|x, response| {
        x.write(": hello\n\nid: 9\nretry: 10\ndata:\n\nevent: tick\ndata: 12:00\n\ndata: {\"alive\":true}\n\n");
        x.send(json!({"jsonrpc": "2.0", "id": 987, "result": {}}));
        x.send(json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "working"}}));
        // On two lines, and with no blank line after it.
        x.write(format!("data: {}", response.replacen(',', ",\ndata: ", 1)));
        x.end();
    });
}

#[test]
fn gzip_is_decoded_in_documents_and_in_streams_that_stay_open() {
    assert_understood(|x, response| {
        x.add_header("Content-Encoding", "gzip");
        x.respond(200, "application/json", gzip(response));
    });
    assert_understood(|x, response| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        write!(encoder, "data: {response}\n\n").and_then(|()| encoder.flush()).unwrap();
        x.add_header("Content-Encoding", "gzip");
        x.write(encoder.get_ref());
    });
}

#[test]
fn large_messages_pass_in_both_directions() {
    for sse in [false, true] {
        let server = HttpServer::start(mcpdual_fixtures::Config::new(Kind::Modern).sse(sse));
        let client = connect(server.url(), options());
        for length in [1900, 65_000, 65_536, 1_000_000] {
            let text = "\u{e9}".repeat(length / 2);
            assert!(echo(&client, &text).unwrap() == text, "{length} bytes");
        }
    }
}

#[test]
fn a_cut_at_any_byte_is_a_lost_connection_with_an_unknown_outcome() {
    let answer = br#"{"jsonrpc":"2.0","id":1,"result":{}}"#;
    let event = [b"data: ", &answer[..], b"\n\n"].concat();
    let sized = |headers: &str, body: &[u8]| {
        [format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
    };
    let chunked = |headers: &str, body: &[u8]| {
        let head = format!("HTTP/1.1 200 OK\r\n{headers}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n", body.len());
        [head.as_bytes(), body].concat()
    };
    for response in [
        sized("", answer),
        sized("Content-Encoding: gzip\r\n", &gzip(answer)),
        chunked("", answer),
        chunked("Content-Type: text/event-stream\r\n", &event),
    ] {
        let length = response.len();
        let server = HttpServer::scripted(Kind::Modern, move |x| {
            x.write_raw(&response[..x.nth() as usize - 1]);
            x.drop_connection();
        });
        for cut in 0..length {
            let error = connect(server.url(), pinned()).request("test/act", json!({})).wait().unwrap_err();
            assert!(error.kind() == ErrorKind::Connection && error.outcome_unknown(), "at {cut}: {error:?}");
        }
        assert_eq!(server.wire().count("test/act"), length);
    }
}

#[test]
fn a_stream_that_ends_before_the_answer_leaves_the_outcome_unknown() {
    let error = error_from(|x| {
        x.write(": nothing\n\n");
        x.end();
    });
    assert_error(&error, ErrorKind::Connection, "before the answer");
    assert!(error.outcome_unknown());
}

#[test]
fn a_status_gives_the_kind_and_says_whether_the_tool_may_have_run() {
    for (status, kind, outcome_unknown) in [
        (200, ErrorKind::Protocol, true),
        (202, ErrorKind::Protocol, true),
        (401, ErrorKind::Auth, false),
        (403, ErrorKind::Http, false),
        (404, ErrorKind::Http, false),
        (413, ErrorKind::Http, false),
        (429, ErrorKind::Http, false),
        (500, ErrorKind::Http, true),
        (504, ErrorKind::Http, true),
    ] {
        let error = error_from(move |x| x.respond(status, "text/plain", "no luck"));
        assert_error(&error, kind, &status.to_string());
        assert_eq!((error.status(), error.outcome_unknown()), ((status >= 300).then_some(status), outcome_unknown));
    }
}

#[test]
fn an_error_carries_the_servers_code_data_and_retry_after() {
    let error = error_from(|x| {
        x.add_header("Retry-After", "7");
        x.error_with_data(429, -32005, "slow down", json!({"quota": 9007199254740993_u64}));
    });
    let expected = json!({
        "kind": "http", "message": error.message(), "code": -32005, "data": {"quota": 9007199254740993_u64},
        "status": 429, "retryAfterMs": 7000, "outcomeUnknown": false,
    });
    assert_eq!(serde_json::from_str::<Value>(error.to_json().as_str()).unwrap(), expected);
    assert_error(&error, ErrorKind::Http, "slow down");

    let error = error_from(|x| {
        x.add_header("Retry-After", &httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(600)));
        x.respond(503, "", "");
    });
    assert!((500..=600).contains(&error.retry_after().unwrap().as_secs()));
}

#[test]
fn what_is_not_mcp_is_named() {
    let error = error_from(|x| x.respond(200, "text/html", "<!doctype html><title>Sign in</title>"));
    assert_error(&error, ErrorKind::Protocol, "a web page: Sign in");
    let error = error_from(|x| x.respond(501, "text/html", "<p>Unsupported method"));
    assert_error(&error, ErrorKind::Http, "Check that the URL is the server's MCP endpoint");
    let error = error_from(|x| x.write_raw("SSH-2.0-OpenSSH\r\n\r\n"));
    assert_error(&error, ErrorKind::Protocol, "invalid HTTP");
    let error = error_from(|x| x.write("event: endpoint\ndata: /messages?session=1\n\n"));
    assert_error(&error, ErrorKind::Unsupported, "HTTP+SSE");
    let error = error_from(|x| {
        x.add_header("Content-Encoding", "gzip");
        x.respond(200, "application/json", "this is not compressed at all");
    });
    assert_error(&error, ErrorKind::Protocol, "gzip");
}

#[cfg(feature = "legacy")]
#[test]
fn any_success_accepts_a_notification() {
    let answers: [fn(&mut Exchange); 3] =
        [|x| x.respond(200, "application/json", "null"), |x| x.respond(204, "", ""), |x| x.write(": open\n\n")];
    for answer in answers {
        let server = HttpServer::scripted(Kind::Legacy, move |x| if x.is_request() { x.standard() } else { answer(x) });
        assert_eq!(echo(&connect(server.url(), options()), "hi").unwrap(), "hi");
    }
}
