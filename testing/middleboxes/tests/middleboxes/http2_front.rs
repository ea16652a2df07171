//! nginx as an HTTP/2 front.

use std::collections::BTreeSet;
use std::thread;

use crate::programs::{Keys, Middlebox};
use crate::*;

#[track_caller]
fn assert_all_came_by(protocol: &str, server: &HttpServer) {
    assert!(server.wire().messages().iter().all(|message| message.header("x-protocol") == Some(protocol)));
}

fn connections_to_the_front(server: &HttpServer) -> usize {
    server.wire().messages().iter().map(|message| message.header("x-connection")).collect::<BTreeSet<_>>().len()
}

#[test]
fn everything_passes_on_one_connection() {
    let keys = Keys::new();
    for (server, era) in each_server() {
        let front = Middlebox::http2_front(&server, &keys, "");
        assert_everything_passes(&front.url("https"), keys.trusting(), &server, era);
        assert_all_came_by("HTTP/2.0", &server);
        assert_eq!(connections_to_the_front(&server), 1);
    }
}

#[test]
fn it_can_be_turned_off() {
    let (keys, server) = (Keys::new(), HttpServer::start(Kind::Modern));
    let front = Middlebox::http2_front(&server, &keys, "");
    assert_everything_passes(&front.url("https"), keys.trusting().http2(false), &server, Era::Modern);
    assert_all_came_by("HTTP/1.1", &server);
}

#[test]
fn it_passes_through_a_forward_proxy() {
    let (keys, server, proxy) = (Keys::new(), HttpServer::start(Kind::Modern), Middlebox::forward_proxy());
    let front = Middlebox::http2_front(&server, &keys, "");
    let options = keys.trusting().proxy(format!("http://ada:sesame@127.0.0.1:{}", proxy.port));
    assert_everything_passes(&front.url("https"), options, &server, Era::Modern);
    assert_all_came_by("HTTP/2.0", &server);
    assert!(proxy.log().contains("CONNECT"));
}

/// Makes 640 calls, 32 at a time, and returns how many connections they took.
fn assert_each_concurrent_call_runs_once(settings: &str, sse: bool) -> usize {
    let (keys, server) = (Keys::new(), HttpServer::start(Config::new(Kind::Modern).sse(sse)));
    let front = Middlebox::http2_front(&server, &keys, settings);
    let client = &Client::new(front.url("https"), keys.trusting()).unwrap();
    thread::scope(|scope| {
        for caller in 0..32 {
            let texts = (0..20).map(move |call| format!("{caller} {call}"));
            scope.spawn(move || texts.for_each(|text| assert_eq!(echo(client, &text).unwrap(), text)));
        }
    });
    assert_eq!(server.wire().runs("echo"), 640);
    assert_all_came_by("HTTP/2.0", &server);
    connections_to_the_front(&server)
}

#[test]
fn a_goaway_every_few_requests_fails_no_call_and_repeats_none() {
    for sse in [false, true] {
        assert!(assert_each_concurrent_call_runs_once("keepalive_requests 50;", sse) > 640 / 50);
    }
}

#[test]
fn more_callers_than_a_connection_serves_in_its_life_all_get_their_turn() {
    for sse in [false, true] {
        assert!(assert_each_concurrent_call_runs_once("keepalive_requests 7;", sse) > 640 / 7);
    }
}

#[test]
fn a_low_limit_on_streams_fails_no_call_and_repeats_none() {
    for sse in [false, true] {
        assert!(assert_each_concurrent_call_runs_once("http2_max_concurrent_streams 3;", sse) > 1);
    }
}

#[test]
fn a_413_is_read_during_the_upload() {
    let (keys, server) = (Keys::new(), HttpServer::start(Kind::Modern));
    let front = Middlebox::http2_front(&server, &keys, "client_max_body_size 1m;");
    for http2 in [true, false] {
        let client = Client::new(front.url("https"), keys.trusting().http2(http2)).unwrap();
        let error = echo(&client, &"x".repeat(20 << 20)).unwrap_err();
        assert_eq!((error.status(), error.outcome_unknown()), (Some(413), false), "{error}");
        assert_eq!(echo(&client, "next").unwrap(), "next");
    }
    assert_eq!(server.wire().runs("echo"), 2);
}
