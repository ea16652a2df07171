//! A cookie goes back only with the credentials that it was set for.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use mcpdual_core::Token;
use serde_json::json;

use super::*;
use crate::support::{answering, echo};

/// Sets the cookie `user` to the text of the call.
fn answer_with_cookie(x: &mut Exchange) {
    x.add_header("Set-Cookie", &format!("user={}", x.arguments()["text"].as_str().unwrap()));
    x.standard();
}

fn setting_cookies() -> HttpServer {
    answering(Kind::Modern, "tools/call", answer_with_cookie)
}

fn cookies_of_calls(server: &HttpServer) -> Vec<String> {
    server.wire().sent("tools/call").iter().map(|call| call.header("cookie").unwrap_or_default().into()).collect()
}

fn call_with(client: &Client, user: &str, headers: &[(&str, &str)]) {
    let call = client.call_tool("echo", json!({"text": user}));
    headers.iter().fold(call, |call, (name, value)| call.header(*name, *value)).wait().unwrap();
}

/// A client whose token is always the name in the returned cell.
fn with_changing_user(server: &HttpServer, lifetime: Option<Duration>) -> (Client, Arc<Mutex<&'static str>>) {
    let user = Arc::new(Mutex::new("ada"));
    let current = user.clone();
    let auth = Auth::token_callback(move |_| Ok(Token { value: current.lock().unwrap().to_string(), lifetime }));
    (client(server, auth), user)
}

#[test]
fn another_token_from_the_callback_gets_no_cookie_of_the_last() {
    let server = setting_cookies();
    let (client, user) = with_changing_user(&server, Some(Duration::ZERO));
    for name in ["ada", "ada", "bob", "bob"] {
        *user.lock().unwrap() = name;
        echo(&client, name).unwrap();
    }
    assert_eq!(cookies_of_calls(&server), ["", "user=ada", "", "user=bob"]);
}

#[test]
fn a_call_that_is_sent_again_with_another_token_has_no_cookie_of_the_refused_one() {
    let server = answering(Kind::Modern, "tools/call", |x| {
        if x.nth() != 2 {
            return answer_with_cookie(x);
        }
        x.add_header("Set-Cookie", "refused=ada");
        x.respond(401, "", "");
    });
    let (client, user) = with_changing_user(&server, None);
    echo(&client, "ada").unwrap();
    *user.lock().unwrap() = "bob";
    echo(&client, "bob").unwrap();
    assert_eq!(cookies_of_calls(&server), ["", "user=ada", ""]);
}

#[test]
fn a_cookie_that_arrives_after_the_token_has_changed_is_not_the_new_tokens() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let server = answering(Kind::Modern, "tools/call", move |x| {
        if x.nth() == 1 {
            let _ = released.lock().unwrap().recv();
        }
        answer_with_cookie(x);
    });
    let (client, user) = with_changing_user(&server, Some(Duration::ZERO));
    thread::scope(|scope| {
        scope.spawn(|| echo(&client, "ada").unwrap());
        server.wire().wait_for_method("tools/call");
        *user.lock().unwrap() = "bob";
        echo(&client, "bob").unwrap();
        drop(release);
    });
    echo(&client, "bob").unwrap();
    assert_eq!(cookies_of_calls(&server), ["", "", "user=bob"]);
}

#[test]
fn calls_with_different_headers_of_their_own_share_no_cookie() {
    for name in ["X-Api-Key", "X-Tenant", "Anything", "Authorization"] {
        // A call's header may also take the place of the client's.
        for options in [Options::new(), Options::new().header(name, "host")] {
            let server = setting_cookies();
            let client = server.client_with(options);
            call_with(&client, "host", &[]);
            call_with(&client, "ada", &[(name, "ada")]);
            call_with(&client, "bob", &[(name, "bob")]);
            call_with(&client, "eve", &[(name, "bob"), ("X-On-Behalf-Of", "eve")]);
            call_with(&client, "other", &[("X-Other", "bob")]);
            call_with(&client, "host", &[]);
            assert_eq!(cookies_of_calls(&server), ["", "", "", "", "", "user=host"], "{name}");
        }
    }
}

#[test]
fn calls_with_the_same_header_of_their_own_keep_their_cookie() {
    for name in ["X-Api-Key", "Anything", "Authorization"] {
        let server = setting_cookies();
        let client = server.client();
        for user in ["ada", "bob", "ada", "bob"] {
            call_with(&client, user, &[(name, user)]);
        }
        assert_eq!(cookies_of_calls(&server), ["", "", "user=ada", "user=bob"], "{name}");
    }
}

#[test]
fn the_same_header_with_another_token_gets_no_cookie() {
    let server = setting_cookies();
    let (client, user) = with_changing_user(&server, Some(Duration::ZERO));
    for name in ["ada", "ada", "bob"] {
        *user.lock().unwrap() = name;
        call_with(&client, name, &[("X-Tenant", "shared")]);
    }
    assert_eq!(cookies_of_calls(&server), ["", "user=ada", ""]);
}

#[test]
fn a_refreshed_login_keeps_its_balancers_cookie() {
    let server = scripted(|x| {
        if x.method() == "tools/call" && x.nth() == 1 {
            x.add_header("Set-Cookie", "route=two");
        }
        x.standard();
    });
    let client = logged_in(&server, Auth::oauth());
    server.auth().expire_tokens();
    (0..2).for_each(|_| assert_works(&client));
    assert_eq!(server.auth().counts().refreshes, 1);
    assert_eq!(cookies_of_calls(&server), ["", "route=two", "route=two", "route=two"]);
}
