//! The life of HTTP connections: reuse, idling, timeouts, cancellation and closing.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::thread;

use mcpdual_core::{CancelToken, Client, ErrorKind};
use mcpdual_fixtures::{Config, Event, HttpServer, Kind, Wire};
use serde_json::json;
use socket2::{Domain, Socket, Type};

use super::*;

fn connections(wire: &Wire) -> usize {
    wire.messages().iter().map(|message| message.connection).collect::<BTreeSet<_>>().len()
}

fn disconnects(wire: &Wire) -> usize {
    wire.events().iter().filter(|event| matches!(event, Event::Disconnect { .. })).count()
}

/// A port that is ours, and refuses connections.
fn closed_port() -> (Socket, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap();
    (socket, address)
}

#[test]
fn calls_share_a_connection() {
    let plain = HttpServer::start(Kind::Modern);
    let compressed = on_calls(|x| {
        let body = gzip(x.standard_response());
        x.add_header("Content-Encoding", "gzip");
        x.respond(200, "application/json", body);
    });
    for server in [plain, compressed] {
        let client = connect(server.url(), options());
        (0..20).for_each(|n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));
        assert_eq!(connections(&server.wire()), 1);
    }
}

#[test]
fn a_stream_that_ends_after_its_answer_keeps_its_connection() {
    let server = HttpServer::start(Config::new(Kind::Modern).sse(true));
    let client = connect(server.url(), options());
    (0..100).for_each(|_| drop(echo(&client, "hi").unwrap()));
    // A call does not wait for the end of the last stream, so a few take turns.
    assert!(connections(&server.wire()) < 25);
}

#[test]
fn streams_that_stay_open_hold_up_no_call_and_are_closed() {
    let server = on_calls(|x| {
        let response = x.standard_response();
        x.send(response);
    });
    let client = connect(server.url(), options());
    (0..30).for_each(|n| assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string()));
    server.wire().wait_for(|wire| disconnects(wire) == 30);
}

#[test]
fn an_idle_connection_is_closed_by_the_client() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options().idle_timeout(BRIEF));
    server.wire().wait_for(|wire| disconnects(wire) == 1);
    assert_eq!(echo(&client, "hi").unwrap(), "hi");
}

#[test]
fn a_connection_that_the_server_closed_while_idle_costs_no_call() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options());
    for round in 1..=3 {
        server.close_connections();
        server.wire().wait_for(|wire| disconnects(wire) == round);
        assert_eq!(echo(&client, "hi").unwrap(), "hi");
    }
}

#[test]
fn a_dropped_connection_repeats_a_read_but_never_a_tool() {
    let server = HttpServer::scripted(Kind::Modern, |x| match (x.method(), x.nth()) {
        ("tools/call" | "resources/read", 1) => {
            x.standard_response();
            x.drop_connection();
        }
        _ => x.standard(),
    });
    let client = connect(server.url(), options());
    assert!(echo(&client, "lost").unwrap_err().outcome_unknown());
    assert_eq!(server.wire().runs("echo"), 1);
    client.read_resource("fixture://text").wait().unwrap();
    assert_eq!(echo(&client, "next").unwrap(), "next");
}

#[test]
fn a_closed_port_is_named_and_nothing_ran() {
    let (_socket, address) = closed_port();
    let client = Client::new(format!("http://{address}/mcp"), pinned()).unwrap();
    let error = echo(&client, "hi").unwrap_err();
    assert_error(&error, ErrorKind::Connection, &format!("cannot connect to {address}"));
    assert!(!error.outcome_unknown());
}

#[cfg(target_os = "linux")]
#[test]
fn a_port_that_never_accepts_meets_tcp_timeout() {
    let (socket, address) = closed_port();
    socket.listen(0).unwrap();
    let _backlog: Vec<_> = (0..8).map_while(|_| std::net::TcpStream::connect_timeout(&address, BRIEF).ok()).collect();
    let client = Client::new(format!("http://{address}/mcp"), pinned().tcp_timeout(BRIEF)).unwrap();
    let error = client.request("test/act", json!({})).wait().unwrap_err();
    assert_error(&error, ErrorKind::Timeout, "tcp_timeout");
    assert!(!error.outcome_unknown());
}

#[test]
fn a_name_is_resolved() {
    let server = HttpServer::start(Kind::Modern);
    assert_eq!(echo(&connect(format!("http://localhost:{}/mcp", server.port()), options()), "hi").unwrap(), "hi");
}

#[test]
fn a_refusal_that_comes_while_the_request_is_being_written_is_reported() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = connect(format!("http://{}/mcp", listener.local_addr().unwrap()), pinned());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.read_exact(&mut [0; 100]).unwrap();
        stream.write_all(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n").unwrap();
    });
    let error = client.request("test/act", json!({"text": "x".repeat(8 << 20)})).wait().unwrap_err();
    assert_eq!((error.status(), error.outcome_unknown()), (Some(413), false), "{error}");
    server.join().unwrap();
}

#[test]
fn a_silent_server_meets_connect_timeout_or_timeout() {
    let silent = HttpServer::scripted(Kind::Modern, |x| x.hang());
    let error = Client::new(silent.url(), options().connect_timeout(BRIEF)).unwrap().connect().wait().unwrap_err();
    assert_error(&error, ErrorKind::Timeout, "connect_timeout");

    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options());
    let error = client.call_tool("hang", ()).timeout(BRIEF).wait().unwrap_err();
    assert_error(&error, ErrorKind::Timeout, "raise the call's timeout");
    assert!(error.outcome_unknown());
    assert_eq!(echo(&client, "next").unwrap(), "next");
}

/// Cancels a call once its tool is running, and returns when the client has finished telling the server.
fn cancel_a_call(server: &HttpServer) {
    let (client, token) = (connect(server.url(), options().legacy_sessions(true)), CancelToken::new());
    thread::scope(|scope| {
        let call = scope.spawn(|| client.call_tool("hang", ()).cancel_on(&token).wait().unwrap_err());
        server.wire().wait_for(|wire| wire.runs("hang") == 1);
        token.cancel();
        let error = call.join().unwrap();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Cancelled, true));
    });
    server.wire().wait_for(|wire| wire.cancelled().len() == 1);
    assert_eq!(echo(&client, "next").unwrap(), "next");
    client.close().wait().unwrap();
}

#[test]
fn a_modern_call_is_cancelled_by_closing_its_connection() {
    let server = HttpServer::start(Kind::Modern);
    cancel_a_call(&server);
    assert_eq!(server.wire().count("notifications/cancelled"), 0);
}

#[cfg(feature = "legacy")]
#[test]
fn a_legacy_call_is_also_cancelled_by_a_notification_in_its_session() {
    let server = HttpServer::start(Kind::Session);
    cancel_a_call(&server);
    let (call, cancellation) =
        (&server.wire().sent("tools/call")[0], server.wire().wait_for_method("notifications/cancelled"));
    assert_eq!((&cancellation.params()["requestId"], cancellation.session_id()), (call.id(), call.session_id()));
}

#[test]
fn a_call_that_was_cancelled_beforehand_is_not_sent() {
    let (server, token) = (HttpServer::start(Kind::Modern), CancelToken::new());
    token.cancel();
    let error = connect(server.url(), options()).call_tool("hang", ()).cancel_on(&token).wait().unwrap_err();
    assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Cancelled, false));
    assert_eq!(server.wire().count("tools/call"), 0);
}

#[test]
fn hung_calls_starve_nobody_and_dropping_their_futures_cancels_them() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options());
    let hung: Vec<_> = (0..40).map(|_| client.call_tool("hang", ()).into_future()).collect();
    server.wire().wait_for(|wire| wire.runs("hang") == 40);
    let result = pollster::block_on(client.call_tool("echo", json!({"text": "hi"})).into_future());
    assert_eq!(result.unwrap().text(), "hi");
    drop(hung);
    server.wire().wait_for(|wire| wire.cancelled().len() == 40);
}

#[test]
fn closing_fails_the_calls_in_flight_and_ends_every_connection() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options());
    let hung = client.call_tool("hang", ()).into_future();
    server.wire().wait_for(|wire| wire.runs("hang") == 1);
    echo(&client, "on a second connection").unwrap();
    client.close().wait().unwrap();

    let (in_flight, later) = (pollster::block_on(hung).unwrap_err(), echo(&client, "late").unwrap_err());
    assert_eq!((in_flight.kind(), in_flight.outcome_unknown()), (ErrorKind::Closed, true));
    assert_eq!((later.kind(), later.outcome_unknown()), (ErrorKind::Closed, false));
    server.wire().wait_for(|wire| disconnects(wire) == 2);
}
