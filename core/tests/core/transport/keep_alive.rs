//! How long a connection is kept, and who may share it.

use std::thread::sleep;

use mcpdual_fixtures::{Event, Tls, TlsServer};
use serde_json::json;

use super::background::background;
use super::*;

fn connection_of(client: &Client) -> u64 {
    structured(client, "inspect", json!({}))["connection"].as_u64().unwrap()
}

fn wait_for_disconnects(server: &HttpServer, count: usize) {
    let is_disconnect = |event: &&Event| matches!(event, Event::Disconnect { .. });
    server.wire().wait_for(|wire| wire.events().iter().filter(is_disconnect).count() >= count);
}

fn on_each_protocol() -> [TlsServer; 2] {
    ["http/1.1", "h2"].map(|protocol| TlsServer::start(Kind::Modern, Tls::new().protocols(&[protocol])))
}

#[test]
fn a_connection_outlasts_a_models_pause() {
    let servers = on_each_protocol();
    let clients = servers.each_ref().map(|server| connect(server.url(), options().ca_file(server.ca_file())));
    // Past the 5 s at which many servers close.
    sleep(Duration::from_millis(6500));
    assert_eq!(clients.each_ref().map(connection_of), [1, 1]);
}

#[test]
fn a_connection_is_not_used_near_the_limit_that_its_server_announced() {
    // This is no common limit, so only the header can tell.
    let server = HttpServer::scripted(Kind::Modern, |x| {
        x.add_header("Keep-Alive", "max=100, timeout=3");
        x.standard();
    });
    let client = connect(server.url(), options());
    assert_eq!(connection_of(&client), 1);
    sleep(Duration::from_millis(2950));
    assert_eq!(connection_of(&client), 2);
}

#[test]
fn a_connection_is_not_used_just_before_a_common_limit() {
    let server = HttpServer::start(Kind::Modern);
    let client = connect(server.url(), options());
    let (first, idle_since) = (connection_of(&client), Instant::now());
    sleep(Duration::from_millis(1980));
    let second = connection_of(&client);
    // A busy machine may oversleep the limit, and then the connection has proved itself.
    assert!(second != first || idle_since.elapsed() > Duration::from_millis(2050));
}

#[test]
fn idle_timeout_closes_a_connection_with_no_further_call() {
    for server in on_each_protocol() {
        let client = connect(server.url(), options().ca_file(server.ca_file()).idle_timeout(BRIEF));
        wait_for_disconnects(&server, 1);
        assert!(connection_of(&client) > 1);
    }
}

#[test]
fn idle_timeout_spares_a_connection_that_waits_for_an_answer() {
    for server in on_each_protocol() {
        let client = connect(server.url(), options().ca_file(server.ca_file()).idle_timeout(BRIEF / 4));
        assert_eq!(client.call_tool("sleep", json!({"ms": 300})).wait().unwrap().text(), "slept");
    }
}

#[test]
fn a_new_connection_resumes_the_tls_session() {
    for server in on_each_protocol() {
        let client = connect(server.url(), options().ca_file(server.ca_file()).idle_timeout(BRIEF));
        wait_for_disconnects(&server, 1);
        assert_eq!(echo(&client, "hi").unwrap(), "hi");
        assert_eq!(server.connections().iter().map(|c| c.is_resumed).take(2).collect::<Vec<_>>(), [false, true]);
    }
}

#[test]
fn a_tls_connection_that_the_server_cut_while_idle_costs_no_call() {
    for server in on_each_protocol() {
        let client = connect(server.url(), options().ca_file(server.ca_file()));
        for round in 0..40 {
            // On loopback the client's socket has the news by the time that this returns.
            server.close_connections();
            assert_eq!(if round % 2 == 0 { echo(&client, "hi") } else { awaited_echo(&client) }.unwrap(), "hi");
        }
    }
}

#[test]
fn a_client_never_gets_a_connection_that_its_tls_settings_would_not_have_made() {
    let stranger = TlsServer::start(Kind::Modern, Tls::new());
    for server in on_each_protocol() {
        let trusting = connect(server.url(), options().ca_file(server.ca_file()));
        for options in [pinned(), pinned().ca_file(stranger.ca_file())] {
            assert_error(&echo(&connect(server.url(), options), "hi").unwrap_err(), ErrorKind::Connection, "TLS");
        }
        assert_eq!(echo(&trusting, "hi").unwrap(), "hi");
    }

    let http2 = connect(stranger.url(), options().ca_file(stranger.ca_file()));
    let http1 = connect(stranger.url(), options().ca_file(stranger.ca_file()).http2(false));
    assert_ne!(connection_of(&http1), connection_of(&http2));
}

#[test]
fn a_client_never_gets_a_connection_to_another_origin_or_past_its_proxy() {
    let proxy = HttpServer::scripted(Kind::Modern, |x| x.respond(407, "text/plain", "who are you?"));
    for server in on_each_protocol() {
        let trusting = pinned().ca_file(server.ca_file());
        let direct = connect(server.url(), trusting.clone());
        assert_eq!(connection_of(&direct), 1);
        let error = echo(&connect(server.url(), trusting.clone().proxy(proxy.origin())), "hi").unwrap_err();
        assert!(error.message().contains("407"), "{error}");
        assert_ne!(connection_of(&connect(server.url().replace("127.0.0.1", "localhost"), trusting)), 1);
    }
}

#[test]
fn closing_one_client_leaves_the_calls_of_another_with_the_same_settings() {
    for server in on_each_protocol() {
        let [closing, staying] = [(); 2].map(|()| connect(server.url(), options().ca_file(server.ca_file())));
        let waiting = background(staying.call_tool("stats", json!({"until": {"cancellations": 1}})));
        let _hung = background(closing.call_tool("hang", ()));
        server.wire().wait_for(|wire| wire.runs("stats") == 1 && wire.runs("hang") == 1);
        closing.close().wait().unwrap();
        waiting.wait().unwrap();

        staying.close().wait().unwrap();
        wait_for_disconnects(&server, server.connections().len());
    }
}
