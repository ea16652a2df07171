//! HTTP/2: when it is used, how streams share connections, and what may be sent again.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mcpdual_core::CancelToken;
use mcpdual_fixtures::{Admission, Config, ResetCode, Tls, TlsConnection, TlsServer};
use serde_json::json;

use super::background::background;
use super::*;
use crate::support::in_parallel;

fn trusting(server: &TlsServer) -> Options {
    options().ca_file(server.ca_file()).legacy_sessions(true)
}

fn client_of(server: &TlsServer) -> Client {
    connect(server.url(), trusting(server))
}

fn total(server: &TlsServer, count: fn(&TlsConnection) -> usize) -> usize {
    server.connections().iter().map(count).sum()
}

/// Does this to the first `times` calls of `echo`.
fn meeting_echo(admission: Admission, times: usize) -> Tls {
    let seen = AtomicUsize::new(0);
    Tls::new().admit(move |message| {
        if message.name() == "echo" && seen.fetch_add(1, SeqCst) < times { admission } else { Admission::Serve }
    })
}

/// A server that runs the first `echo`, and leaves its answer to `spoil`.
fn spoiling_echo(tls: Tls, spoil: impl Fn(&mut Exchange) + Send + Sync + 'static) -> TlsServer {
    TlsServer::scripted(Kind::Modern, tls, move |x| {
        if x.name() == "echo" && x.wire().runs("echo") == 0 {
            x.standard_response();
            spoil(x);
        } else {
            x.standard();
        }
    })
}

#[track_caller]
fn assert_lost_and_not_repeated(server: &TlsServer, client: &Client) {
    let error = echo(client, "lost").unwrap_err();
    assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Connection, true), "{error}");
    assert_eq!(echo(client, "next").unwrap(), "next");
    assert_eq!(server.wire().runs("echo"), 2);
}

#[test]
fn each_era_is_reached_on_one_connection_of_a_server_that_has_nothing_else() {
    let kinds = [Kind::Modern, Kind::Legacy, Kind::Session];
    for &kind in if cfg!(feature = "legacy") { &kinds[..] } else { &kinds[..1] } {
        for sse in [false, true] {
            let server = TlsServer::start(Config::new(kind).sse(sse), Tls::new().protocols(&["h2"]));
            let client = client_of(&server);
            in_parallel(8, |n| {
                assert_eq!(echo(&client, &n.to_string()).unwrap(), n.to_string());
                assert_eq!(awaited_echo(&client).unwrap(), "hi");
            });
            client.close().wait().unwrap();
            assert!(
                matches!(server.connections()[..], [TlsConnection { is_http2: true, .. }]),
                "{:?}",
                server.connections()
            );
            assert!(server.sessions().is_empty());
        }
    }
}

#[test]
fn it_is_used_only_if_both_sides_want_it() {
    for (protocols, is_wanted, is_used) in [
        (&["h2", "http/1.1"][..], true, true),
        (&["h2", "http/1.1"], false, false),
        (&["http/1.1"], true, false),
        (&[], true, false),
    ] {
        let server = TlsServer::start(Kind::Modern, Tls::new().protocols(protocols));
        assert_eq!(echo(&connect(server.url(), trusting(&server).http2(is_wanted)), "hi").unwrap(), "hi");
        assert_eq!(server.connections().iter().map(|c| c.is_http2).collect::<Vec<_>>(), [is_used], "{protocols:?}");
    }
}

#[test]
fn a_burst_on_a_cold_client_shares_a_connection() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let client = connect(server.url(), trusting(&server).protocol_version("2026-07-28"));
    let calls: Vec<_> = (0..50).map(|_| background(client.request("fixture/echo", json!({})))).collect();
    calls.into_iter().for_each(|call| drop(call.wait().unwrap()));
    assert_eq!(server.connections().len(), 1);
}

#[test]
fn a_further_connection_is_opened_when_the_streams_are_full() {
    let server = TlsServer::start(Kind::Modern, Tls::new().max_streams(4));
    let client = client_of(&server);
    let _hung: Vec<_> = (0..14).map(|_| background(client.call_tool("hang", ()))).collect();
    server.wire().wait_for(|wire| wire.runs("hang") == 14);
    assert_eq!(echo(&client, "hi").unwrap(), "hi");
    let connections = server.connections();
    assert!((4..=6).contains(&connections.len()), "{connections:?}");
}

#[test]
fn a_burst_far_beyond_the_stream_limit_runs_every_call_once() {
    let server = TlsServer::start(Kind::Modern, Tls::new().max_streams(1));
    let client = client_of(&server);
    let calls: Vec<_> = (0..40).map(|_| background(client.call_tool("sleep", json!({"ms": 20})))).collect();
    calls.into_iter().for_each(|call| assert_eq!(call.wait().unwrap().text(), "slept"));
    assert_eq!(server.wire().runs("sleep"), 40);
}

#[test]
fn cancelling_resets_one_stream_and_leaves_its_neighbour() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let (client, token) = (client_of(&server), CancelToken::new());
    let neighbour = background(client.call_tool("stats", json!({"until": {"cancellations": 3}})));
    let dropped = background(client.call_tool("hang", ()));
    server.wire().wait_for(|wire| wire.runs("stats") == 1 && wire.runs("hang") == 1);
    drop(dropped);
    let cancelled = client.call_tool("hang", ()).cancel_on(&token).on_progress(move |_| token.cancel());
    for (call, kind) in
        [(cancelled, ErrorKind::Cancelled), (client.call_tool("hang", ()).timeout(BRIEF * 2), ErrorKind::Timeout)]
    {
        let error = call.wait().unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (kind, true));
    }
    neighbour.wait().unwrap();
    assert_eq!((server.connections().len(), total(&server, |c| c.resets)), (1, 3));
}

#[test]
fn a_reset_is_sent_though_nothing_else_uses_the_connection() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let (client, token) = (client_of(&server), CancelToken::new());
    client.call_tool("hang", ()).cancel_on(&token).on_progress(move |_| token.cancel()).wait().unwrap_err();
    server.wire().wait_for(|wire| wire.cancelled().len() == 1);
    assert_eq!(total(&server, |c| c.resets), 1);
}

#[test]
fn an_unprocessed_tool_call_is_sent_again() {
    for admission in [Admission::Refuse, Admission::GoAway] {
        for call in [|client: &Client| echo(client, "hi"), awaited_echo] {
            let server = TlsServer::start(Kind::Modern, meeting_echo(admission, 2));
            assert_eq!(call(&client_of(&server)).unwrap(), "hi");
            assert_eq!((server.wire().runs("echo"), total(&server, |c| c.unprocessed)), (1, 2));
        }
    }
}

#[test]
fn a_server_that_never_processes_a_call_is_given_up_and_nothing_ran() {
    for admission in [Admission::Refuse, Admission::GoAway] {
        let server = TlsServer::start(Kind::Modern, meeting_echo(admission, usize::MAX));
        let error = echo(&client_of(&server), "hi").unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Connection, false), "{error}");
    }
}

#[test]
fn a_call_that_a_goaway_covers_finishes_on_the_old_connection() {
    let server = TlsServer::start(Kind::Modern, meeting_echo(Admission::GoAway, 1));
    let client = client_of(&server);
    let earlier = background(client.call_tool("stats", json!({"until": {"runs": {"echo": 1}}})));
    server.wire().wait_for(|wire| wire.runs("stats") == 1);
    assert_eq!(echo(&client, "hi").unwrap(), "hi");
    earlier.wait().unwrap();
    let calls = server.wire().sent("tools/call");
    assert_eq!(
        calls.iter().map(|call| (call.name(), call.connection)).collect::<Vec<_>>(),
        [("stats", 1), ("echo", 2)]
    );
}

#[test]
fn a_goaway_on_an_idle_connection_costs_no_call() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let client = client_of(&server);
    for _ in 0..10 {
        server.go_away();
        assert_eq!(echo(&client, "hi").unwrap(), "hi");
    }
    assert_eq!(server.wire().runs("echo"), 10);
}

#[test]
fn a_stream_that_is_reset_after_its_tool_ran_is_not_sent_again() {
    for code in [
        ResetCode::NO_ERROR,
        ResetCode::PROTOCOL_ERROR,
        ResetCode::INTERNAL_ERROR,
        ResetCode::CANCEL,
        ResetCode::ENHANCE_YOUR_CALM,
    ] {
        let server = spoiling_echo(Tls::new(), move |x| x.reset_stream(code));
        assert_lost_and_not_repeated(&server, &client_of(&server));
        assert_eq!(server.connections().len(), 1);
    }
}

#[test]
fn a_refusal_after_the_answer_has_begun_is_not_believed() {
    let server = spoiling_echo(Tls::new(), |x| {
        x.write(": working\n\n");
        x.reset_stream(ResetCode::REFUSED_STREAM);
    });
    assert_lost_and_not_repeated(&server, &client_of(&server));
}

#[test]
fn a_cut_connection_repeats_no_call_even_after_a_goaway_that_covers_it() {
    for admission in [Admission::Serve, Admission::ServeAndGoAway] {
        let server = spoiling_echo(meeting_echo(admission, 1), |x| x.drop_connection());
        let client = client_of(&server);
        let neighbour = background(client.call_tool("hang", ()));
        server.wire().wait_for(|wire| wire.runs("hang") == 1);
        assert_lost_and_not_repeated(&server, &client);
        assert!(neighbour.wait().unwrap_err().outcome_unknown());
        assert_eq!(server.wire().runs("hang"), 1);
    }
}

#[test]
fn an_own_host_header_becomes_the_authority() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let authority = |call: mcpdual_core::Call<mcpdual_core::CallToolResult>| {
        let seen: Value = call.wait().unwrap().structured_content().unwrap().unwrap();
        seen["headers"][":authority"].as_str().unwrap().to_owned()
    };
    let (usual, own) = (client_of(&server), connect(server.url(), trusting(&server).header("Host", "tenant.invalid")));
    assert_eq!(authority(own.call_tool("inspect", ())), "tenant.invalid");
    assert_eq!(authority(own.call_tool("inspect", ()).header("host", "other.invalid:8443")), "other.invalid:8443");
    assert_eq!(authority(usual.call_tool("inspect", ())), format!("127.0.0.1:{}", server.port()));
}

#[test]
fn headers_that_only_http1_has_do_not_spoil_a_request() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let options = trusting(&server).header("Connection", "keep-alive").header("Keep-Alive", "timeout=5");
    assert_eq!(echo(&connect(server.url(), options.header("Proxy-Connection", "keep-alive")), "hi").unwrap(), "hi");
}

#[test]
fn large_bodies_pass_both_ways_beside_small_ones() {
    for sse in [false, true] {
        let server = TlsServer::start(Config::new(Kind::Modern).sse(sse), Tls::new());
        let client = client_of(&server);
        in_parallel(4, |n| {
            let text = n.to_string().repeat([1, 65_535, 1 << 20, 3 << 20][n]);
            assert!(echo(&client, &text).unwrap() == text);
        });
        assert_eq!(server.connections().len(), 1);
    }
}

#[test]
fn an_answer_that_is_too_large_costs_only_its_own_stream() {
    let server = TlsServer::start(Kind::Modern, Tls::new());
    let client = connect(server.url(), trusting(&server).max_message_bytes(100_000));
    // Together they pass any usual window, so what is thrown away must be given back.
    for _ in 0..12 {
        assert_eq!(client.call_tool("big", json!({"bytes": 2 << 20})).wait().unwrap_err().kind(), ErrorKind::Limit);
    }
    assert_eq!((echo(&client, "next").unwrap().as_str(), server.connections().len()), ("next", 1));
}

/// Servers take many resets for an attack, and close the connection.
#[test]
fn streams_that_end_just_after_their_answer_are_not_reset() {
    let server = TlsServer::scripted(Kind::Modern, Tls::new(), |x| {
        let response = x.standard_response();
        x.send(response);
        x.pause(Duration::from_millis(5));
        x.end();
    });
    let client = client_of(&server);
    for _ in 0..25 {
        assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
    }
    assert_eq!(total(&server, |c| c.resets), 0);
}

#[test]
fn streams_that_stay_open_after_their_answer_are_reset_in_the_end() {
    let server = TlsServer::scripted(Kind::Modern, Tls::new(), |x| {
        let response = x.standard_response();
        x.send(response);
    });
    let client = client_of(&server);
    (0..10).for_each(|_| assert_eq!(echo(&client, "hi").unwrap(), "hi"));
    eventually(|| total(&server, |c| c.resets) == total(&server, |c| c.streams));
}
