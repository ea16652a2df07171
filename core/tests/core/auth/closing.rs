//! Closing a client whose call has timed out during a refresh. Only the close can still reach the host's store.

use std::sync::RwLock;
use std::thread;
use std::time::Duration;

use mcpdual_core::{Call, Group};
use serde_json::json;

use super::*;
use crate::support::echo;

/// Makes a client, and the call that closes it.
type Open = fn(&HttpServer, Auth) -> (Client, Box<dyn Fn() -> Call<()>>);

fn alone(server: &HttpServer, auth: Auth) -> (Client, Box<dyn Fn() -> Call<()>>) {
    let client = client(server, auth);
    (client.clone(), Box::new(move || client.close()))
}

fn in_group(server: &HttpServer, auth: Auth) -> (Client, Box<dyn Fn() -> Call<()>>) {
    let config = mcpdual_core::Config::parse(&json!({"mcpServers": {"a": {"url": server.url()}}}).to_string());
    let group = Group::new(config.unwrap(), Options::new().auth(auth)).unwrap();
    (group.client("a").unwrap(), Box::new(move || group.close()))
}

fn blocking(call: Call<()>) -> Result<()> {
    call.wait()
}

fn awaited(call: Call<()>) -> Result<()> {
    pollster::block_on(call.into_future())
}

fn assert_close_saves_the_refresh(open: Open, finish: fn(Call<()>) -> Result<()>) {
    for answers_during_close in [false, true] {
        let gate = Arc::new(RwLock::new(()));
        let passing = gate.clone();
        let server = scripted(move |x| {
            if is_refresh(x) {
                drop(passing.read());
            }
            x.standard();
        });
        let store = HostStore::default();
        let auth = Auth::oauth().store(store.clone());
        let refresh_token = || {
            serde_json::from_str::<Value>(&store.load(&server.url()).unwrap().unwrap()).unwrap()["refreshToken"].take()
        };
        logged_in(&server, auth.clone());
        let (spent, (hasty, close)) = (refresh_token(), open(&server, auth.clone()));
        assert_works(&hasty);
        server.auth().expire_tokens();

        let shut = gate.write().unwrap();
        // On a busy machine a call may time out before it gets as far as the issuer.
        while !server.wire().messages().iter().any(is_refresh) {
            let call = hasty.call_tool("echo", json!({"text": "hi"})).timeout(Duration::from_millis(200));
            assert_eq!(call.wait().unwrap_err().kind(), ErrorKind::Timeout);
        }
        let closing = close();
        if answers_during_close {
            thread::scope(|scope| {
                let closed = scope.spawn(|| finish(closing));
                assert_eq!(echo(&hasty, "hi").unwrap_err().kind(), ErrorKind::Closed);
                drop(shut);
                closed.join().unwrap().unwrap();
            });
        } else {
            drop(shut);
            wait_until(|| server.auth().counts().refreshes == 1);
            finish(closing).unwrap();
        }

        assert_ne!(refresh_token(), spent, "answers during the close: {answers_during_close}");
        server.auth().expire_tokens();
        assert_works(&client(&server, auth));
        let counts = server.auth().counts();
        assert_eq!((counts.refreshes, counts.refused), (2, 0));
    }
}

#[test]
fn a_blocking_close_saves_the_refresh() {
    assert_close_saves_the_refresh(alone, blocking);
}

#[test]
fn an_awaited_close_saves_the_refresh() {
    assert_close_saves_the_refresh(alone, awaited);
}

#[test]
fn a_groups_blocking_close_saves_the_refresh() {
    assert_close_saves_the_refresh(in_group, blocking);
}

#[test]
fn a_groups_awaited_close_saves_the_refresh() {
    assert_close_saves_the_refresh(in_group, awaited);
}
