//! A token that the host has: fixed, or from a callback.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use mcpdual_core::{CancelToken, Filter, Subscription, Token};
use mcpdual_fixtures::FIXED_TOKEN;
use serde_json::json;

use super::*;
use crate::support::{echo, in_parallel, structured};

#[test]
fn a_fixed_token_is_taken_as_people_paste_it() {
    let server = protected();
    for token in [FIXED_TOKEN.into(), format!("bearer  {FIXED_TOKEN}\n")] {
        assert_works(&client(&server, Auth::token(token)));
    }
}

#[test]
fn a_refused_fixed_token_is_sent_once_and_starts_no_login() {
    let server = protected();
    let error = assert_fails(client(&server, Auth::token("wrong")).connect().wait(), ErrorKind::Auth, "401");
    assert_eq!((error.status(), server.wire().messages().len()), (Some(401), 1));
}

#[test]
fn concurrent_calls_ask_the_callback_once_for_each_token() {
    let (server, asked) = (protected(), Arc::new(Mutex::new(Vec::new())));
    let noted = asked.clone();
    let auth = Auth::token_callback(move |request| {
        noted.lock().unwrap().push((request.resource, request.rejected, request.scopes));
        Ok(if request.rejected { FIXED_TOKEN } else { "stale" })
    });
    let client = client(&server, auth);
    in_parallel(8, |_| assert_works(&client));
    assert_eq!(*asked.lock().unwrap(), [(server.url(), false, vec![]), (server.url(), true, vec!["mcp".to_owned()])]);
}

#[test]
fn the_callback_is_asked_again_when_its_lifetime_has_passed() {
    for (lifetime, is_asked_again) in [(Duration::ZERO, true), (Duration::from_secs(3600), false)] {
        let (server, asked) = (protected(), Arc::new(AtomicUsize::new(0)));
        let counted = asked.clone();
        let auth = Auth::token_callback(move |_| {
            counted.fetch_add(1, Ordering::SeqCst);
            Ok(Token { value: FIXED_TOKEN.into(), lifetime: Some(lifetime) })
        });
        let client = client(&server, auth);
        (0..2).for_each(|_| assert_works(&client));
        assert_eq!(asked.load(Ordering::SeqCst) > 1, is_asked_again);
    }
}

#[test]
fn no_earlier_result_is_served_once_the_token_is_due() {
    for (lifetime, expected) in [(Duration::ZERO, "Bearer bob"), (Duration::from_secs(3600), "Bearer ada")] {
        let server = HttpServer::scripted(Kind::Modern, |x| {
            let user = x.message().header("authorization").unwrap().to_owned();
            x.result(json!({
                "resultType": "complete", "ttlMs": 600_000, "cacheScope": "private",
                "supportedVersions": ["2026-07-28"], "capabilities": {},
                "tools": [{"name": user}], "contents": [{"uri": "a://b", "text": user}],
            }));
        });
        let user = Arc::new(Mutex::new("ada"));
        let current = user.clone();
        let auth = Auth::token_callback(move |_| {
            Ok(Token { value: (*current.lock().unwrap()).into(), lifetime: Some(lifetime) })
        });
        let (reader, lister) = (client(&server, auth.clone()), client(&server, auth));
        // Only the first client of a server probes it.
        lister.connect().wait().unwrap();
        let read = || reader.read_resource("a://b").wait().unwrap().contents[0].text.clone().unwrap();
        assert_eq!([read(), read()], ["Bearer ada"; 2]);
        *user.lock().unwrap() = "bob";
        assert_eq!(read(), expected);
        assert_eq!(lister.list_tools().wait().unwrap().tools[0].name, expected);
    }
}

/// Subscriptions whose streams have just broken, on a client that runs `on_ask` for a new token at every request.
fn broken_subscriptions<const N: usize>(
    server: &HttpServer,
    on_ask: impl Fn() + Send + Sync + 'static,
) -> (Client, [Subscription; N]) {
    let auth = Auth::token_callback(move |_| {
        on_ask();
        Ok(Token { value: FIXED_TOKEN.into(), lifetime: Some(Duration::ZERO) })
    });
    let (client, filter) = (client(server, auth), Filter { tools_list_changed: true, ..Filter::default() });
    let subscriptions = std::array::from_fn(|_| client.listen(&filter).wait().unwrap());
    structured(&client, "break_streams", json!({}));
    (client, subscriptions)
}

#[test]
fn a_subscription_that_needs_a_token_holds_up_no_call() {
    let server = protected();
    let (client, _unread) = broken_subscriptions::<2>(&server, || ());
    while server.wire().count("subscriptions/listen") < 4 {
        assert_works(&client);
    }
}

#[test]
fn a_subscription_that_needs_a_token_holds_up_no_other() {
    let server = protected();
    let (_client, subscriptions) = broken_subscriptions::<4>(&server, || ());
    for subscription in &subscriptions {
        assert!(subscription.next_event().timeout(Duration::from_secs(60)).wait().unwrap().unwrap().missed);
    }
}

#[test]
fn a_wait_that_is_cancelled_during_the_callback_leaves_the_subscription_open() {
    let (server, trap) = (protected(), Arc::new(Mutex::new(None::<(CancelToken, mpsc::Receiver<()>)>)));
    let armed = trap.clone();
    let (_client, [subscription]) = broken_subscriptions(&server, move || {
        let sprung = armed.lock().unwrap().take();
        if let Some((token, released)) = sprung {
            token.cancel();
            let _ = released.recv();
        }
    });
    let (token, (release, released)) = (CancelToken::new(), mpsc::channel());
    *trap.lock().unwrap() = Some((token.clone(), released));
    let waiting = subscription.next_event().cancel_on(&token).into_future();
    assert_eq!(pollster::block_on(waiting).unwrap_err().kind(), ErrorKind::Cancelled);
    drop(release);
    assert!(subscription.next_event().timeout(Duration::from_secs(60)).wait().unwrap().unwrap().missed);
}

#[test]
fn a_callback_that_cannot_help_ends_the_call() {
    let (server, serial) = (protected(), AtomicUsize::new(0));
    let connect = |auth| client(&server, auth).connect().wait();
    let always_new = Auth::token_callback(move |_| Ok(format!("wrong-{}", serial.fetch_add(1, Ordering::SeqCst))));
    assert_fails(connect(always_new), ErrorKind::Auth, "401");
    assert_fails(connect(Auth::token_callback(|_| Err::<String, _>("locked".into()))), ErrorKind::Auth, "locked");
    assert_fails(connect(Auth::token_callback(|_| Ok(" "))), ErrorKind::Auth, "gave no token");
    assert_fails(connect(Auth::token_callback(|_| Ok("a\r\nb: c"))), ErrorKind::Config, "line break");
    assert_eq!(server.wire().messages().len(), 2);
}

#[test]
fn a_call_with_its_own_header_never_falls_back_on_the_login() {
    let server = protected();
    let client = logged_in(&server, Auth::oauth());
    let call = client.call_tool("echo", json!({"text": "hi"})).header("Authorization", "Bearer other");
    assert_fails(call.wait(), ErrorKind::Auth, "401");
    assert_eq!((server.wire().runs("echo"), server.auth().counts().refreshes), (1, 0));
}

#[test]
fn a_token_stays_masked_however_many_cookies_follow_it() {
    let server = scripted(|x| {
        x.add_header("Set-Cookie", &format!("balancer=route-{}", x.nth()));
        match x.arguments()["text"] == "quote it" {
            true => x.error(200, -32000, &format!("bad: {}", x.message().header("authorization").unwrap())),
            false => x.standard(),
        }
    });
    let client = logged_in(&server, Auth::oauth());
    (0..150).for_each(|_| assert_works(&client));
    assert_fails(echo(&client, "quote it"), ErrorKind::Protocol, "bad: Bearer ***");
}

#[test]
fn options_that_cannot_work_are_refused_at_once() {
    let server = protected();
    for (auth, text) in [
        (Auth::token("t").browser(true), "only one of the three"),
        (Auth::token(" "), "empty"),
        (Auth::oauth().client_secret("s"), "needs client_id"),
        (Auth::client_credentials("id"), "needs client_secret or"),
        (Auth::client_credentials("id").client_secret("s").private_key_file("k"), "not both"),
        (Auth::client_credentials("id").private_key_file(Logins::new().path), "private_key_file"),
        (Auth::oauth().client_metadata_url("https://app.invalid"), "have a path"),
        (Auth::oauth().redirect_uri("http://app.invalid/callback"), "HTTPS, or HTTP on loopback"),
    ] {
        assert_fails(Client::new(server.url(), Options::new().auth(auth)), ErrorKind::Config, text);
    }
}
