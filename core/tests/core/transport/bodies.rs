//! Bodies in motion: an answer that comes during an upload, and compressed streams.

use std::io::Read;
use std::net::TcpListener;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use mcpdual_core::Filter;
use mcpdual_fixtures::{Tls, TlsServer};
use serde_json::json;

use super::tls::{Authority, accept};
use super::*;

/// It compresses only by half, so its size matters on the wire too.
fn numbers(count: usize) -> String {
    (0..count).map(|n| format!("{n} ")).collect()
}

#[test]
fn a_413_is_read_though_the_server_stops_reading_and_keeps_the_socket() {
    let (authority, large) = (Authority::new(), json!({"text": "x".repeat(20 << 20)}));
    for (scheme, is_awaited) in [("http", false), ("http", true), ("https", false)] {
        let (listener, tls) = (TcpListener::bind("127.0.0.1:0").unwrap(), authority.server_for("127.0.0.1"));
        let url = format!("{scheme}://{}/mcp", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (socket, _) = listener.accept().unwrap();
            let kept = socket.try_clone().unwrap();
            let mut stream: Box<dyn mcpdual_fixtures::Stream> =
                if scheme == "https" { Box::new(accept(&tls, socket).unwrap()) } else { Box::new(socket) };
            stream.read_exact(&mut [0; 100]).unwrap();
            stream.write_all(b"HTTP/1.1 413 Too Large\r\nContent-Length: 11\r\n\r\nat most 1MB").unwrap();
            stream.flush().unwrap();
            kept
        });
        let client = connect(url, authority.trusted().protocol_version("2026-07-28"));
        let call = client.request("test/act", &large).timeout(PATIENCE / 2);
        let error = if is_awaited { pollster::block_on(call.into_future()) } else { call.wait() }.unwrap_err();
        assert_eq!((error.status(), error.outcome_unknown()), (Some(413), false), "{error}");
        assert_error(&error, ErrorKind::Http, "at most 1MB");
        drop(server.join().unwrap());
    }
}

/// Sends each message as a flushed event, and leaves the stream open.
fn send_compressed(x: &mut Exchange, coding: &str, messages: impl IntoIterator<Item = String>) {
    x.add_header("Content-Encoding", coding);
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    for message in messages {
        let encoder: &mut dyn Write = if coding == "gzip" { &mut gzip } else { &mut zlib };
        write!(encoder, "data: {message}\n\n").unwrap();
        encoder.flush().unwrap();
        x.write(std::mem::take(if coding == "gzip" { gzip.get_mut() } else { zlib.get_mut() }));
    }
}

#[test]
fn a_compressed_stream_that_stays_open_gives_up_its_answer() {
    for (coding, protocol) in [("gzip", "http/1.1"), ("gzip", "h2"), ("deflate", "http/1.1")] {
        let server = TlsServer::scripted(Kind::Modern, Tls::new().protocols(&[protocol]), move |x| {
            let response = x.standard_response();
            send_compressed(x, coding, [response]);
        });
        let client = connect(server.url(), pinned().ca_file(server.ca_file()).timeout(PATIENCE / 4));
        // The last two come out of very few bytes.
        for text in
            [1, 700, 1200, 1900, 4000, 20_000].map(numbers).into_iter().chain([20_000, 300_000].map(|n| "x".repeat(n)))
        {
            assert!(echo(&client, &text).unwrap() == text, "{coding} on {protocol}");
        }
    }
}

#[test]
fn a_compressed_subscription_gives_every_event_that_has_arrived() {
    let server = answering(Kind::Modern, "subscriptions/listen", |x| {
        let meta = json!({"io.modelcontextprotocol/subscriptionId": x.id()});
        let message = |method, params| json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string();
        let filter = &x.params()["notifications"];
        let first =
            message("notifications/subscriptions/acknowledged", json!({"_meta": meta, "notifications": filter}));
        let event = |_| message("notifications/tools/list_changed", json!({"_meta": meta, "padding": numbers(100)}));
        let messages: Vec<_> = std::iter::once(first).chain((0..30).map(event)).collect();
        send_compressed(x, "gzip", messages);
    });
    let client = connect(server.url(), options());
    let subscription = client.listen(&Filter { tools_list_changed: true, ..Filter::default() }).wait().unwrap();
    for _ in 0..30 {
        assert!(!subscription.next_event().timeout(PATIENCE / 4).wait().unwrap().unwrap().missed);
    }
}

/// The standard means the zlib format, and some servers leave out its wrapper.
#[test]
fn deflate_is_read_with_and_without_its_wrapper() {
    let server = on_calls(|x| {
        let response = x.standard_response();
        let body = if x.nth() == 1 {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(response.as_bytes()).and_then(|()| encoder.finish())
        } else {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(response.as_bytes()).and_then(|()| encoder.finish())
        };
        x.add_header("Content-Encoding", "Deflate");
        x.respond(200, "application/json", body.unwrap());
    });
    let (client, text) = (connect(server.url(), options()), numbers(4000));
    (0..2).for_each(|_| assert!(echo(&client, &text).unwrap() == text));
}

#[test]
fn a_coding_that_cannot_be_read_is_named() {
    for (coding, content_type) in [("compress", "application/json"), ("snappy", "text/event-stream")] {
        let error = error_from(move |x| {
            x.add_header("Content-Encoding", coding);
            x.respond(200, content_type, [0x1f, 0x9d, 0x90, 0x7b]);
        });
        assert!(error.message().contains(coding) && error.outcome_unknown(), "{error:?}");
    }
}
