//! A group connects in the background, where its questions need some caller to take them to the host.

use std::thread;
use std::time::Duration;

use mcpdual_core::Group;
use mcpdual_fixtures::FIXED_TOKEN;
use serde_json::json;

use super::*;

/// So long that nothing which waits it out can pass.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3600);

fn group(server: &HttpServer, auth: Auth) -> Group {
    let servers = json!({"mcpServers": {"a": {"url": server.url()}, "b": {"url": server.url()}}});
    let config = mcpdual_core::Config::parse(&servers.to_string()).unwrap();
    Group::new(config, Options::new().auth(auth).connect_timeout(CONNECT_TIMEOUT)).unwrap()
}

fn with_callback(_: &HttpServer) -> Auth {
    Auth::token_callback(|request| Ok(if request.rejected { FIXED_TOKEN } else { "stale" }))
}

fn with_host_store(server: &HttpServer) -> Auth {
    let auth = Auth::oauth().store(HostStore::default());
    logged_in(server, auth.clone());
    auth
}

fn assert_own_client_works_after_status(auth: fn(&HttpServer) -> Auth) {
    for is_awaited in [false, true] {
        let server = protected();
        let group = group(&server, auth(&server));
        group.status().wait().unwrap();
        // Lets the background get to its question first, which gives no event to wait on.
        thread::sleep(Duration::from_millis(100));
        for name in ["a", "b"] {
            let list = group.client(name).unwrap().list_tools();
            let listing =
                thread::spawn(move || if is_awaited { pollster::block_on(list.into_future()) } else { list.wait() });
            wait_until(|| listing.is_finished());
            assert!(listing.join().unwrap().unwrap().tools.iter().any(|tool| tool.name == "echo"));
        }
    }
}

fn assert_polling_reaches_ready(auth: fn(&HttpServer) -> Auth) {
    for is_awaited in [false, true] {
        let server = protected();
        let group = group(&server, auth(&server));
        wait_until(|| {
            let status = group.status();
            let status = if is_awaited { pollster::block_on(status.into_future()) } else { status.wait() };
            status.unwrap().servers.iter().all(|server| server.state == "ready")
        });
    }
}

#[test]
fn a_servers_own_client_works_after_status_with_a_token_callback() {
    assert_own_client_works_after_status(with_callback);
}

#[test]
fn a_servers_own_client_works_after_status_with_a_store() {
    assert_own_client_works_after_status(with_host_store);
}

#[test]
fn polling_status_reaches_ready_with_a_token_callback() {
    assert_polling_reaches_ready(with_callback);
}

#[test]
fn polling_status_reaches_ready_with_a_store() {
    assert_polling_reaches_ready(with_host_store);
}
