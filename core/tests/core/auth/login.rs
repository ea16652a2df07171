//! Logging in: on a desktop, in a web application, and again for more scope.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, OnceLock};

use mcpdual_core::Era;
use serde_json::json;

use super::*;
use crate::support::{echo, in_parallel};

#[test]
fn the_era_is_detected_after_the_login() {
    let legacy = [(Kind::Legacy, Era::Legacy), (Kind::Session, Era::Legacy)].into_iter();
    let modern = [(Kind::Modern, Era::Modern), (Kind::Dual, Era::Modern)];
    for (kind, era) in legacy.filter(|_| cfg!(feature = "legacy")).chain(modern) {
        let server = HttpServer::start(Config::new(kind).auth(true));
        let stranger = client(&server, Auth::oauth());
        assert_fails(stranger.connect().wait(), ErrorKind::Auth, "wants a login");
        assert_eq!((stranger.era(), server.wire().methods()), (None, vec!["tools/list".to_owned()]));

        let client = server.client_with(Options::new().auth(with_user()).legacy_sessions(kind == Kind::Session));
        assert_works(&client);
        assert_eq!(client.era(), Some(era));
        assert_eq!(server.wire().count("initialize"), usize::from(era == Era::Legacy));
    }
}

#[test]
fn a_desktop_login_waits_on_loopback_for_its_own_redirect() {
    let (server, port) = (protected(), Arc::new(OnceLock::new()));
    let noted = port.clone();
    let auth = Auth::oauth().on_authorize(move |request| {
        let address = url::Url::parse(&request.redirect_uri)?.socket_addrs(|| None)?[0];
        noted.set((address.ip().to_string(), request.listening)).unwrap();
        let _unused = TcpStream::connect(address)?;
        assert_eq!(get(&format!("{}?code=other&state=other", request.redirect_uri)).status(), 404);
        assert_eq!(get(&approve(&request.url)).status(), 200);
        Ok(None)
    });
    let client = client(&server, auth);
    in_parallel(8, |_| assert_works(&client));
    assert_eq!(port.get(), Some(&("127.0.0.1".into(), true)));
    assert_eq!(server.auth().counts().logins, 1);
}

#[test]
fn a_login_that_begins_again_listens_on_the_same_port() {
    let server = protected();
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let client = client(&server, Auth::oauth().redirect_uri(format!("http://{free}/back")));
    let requests: Vec<_> = (0..5).map(|_| client.begin_login().wait().unwrap()).collect();
    assert!(requests.iter().all(|request| request.listening));
    assert_eq!(get(&approve(&requests[4].url)).status(), 200);
    assert_eq!(client.wait_for_login().wait().unwrap().issuer, server.origin());
}

#[test]
fn two_desktop_logins_at_once_can_share_a_file() {
    let (server, logins, both) = (protected(), Logins::new(), Arc::new(Barrier::new(2)));
    let auth = logins.auth().on_authorize(move |request| {
        both.wait();
        Ok(Some(approve(&request.url)))
    });
    in_parallel(2, |_| client(&server, auth.clone()).login().wait().unwrap());
    assert_works(&client(&server, logins.auth()));
}

#[test]
fn a_web_login_is_finished_by_another_client_and_only_once() {
    let (server, store) = (protected(), HostStore::default());
    let auth = Auth::oauth().redirect_uri("https://app.invalid/callback").store(store.clone());
    let request = client(&server, auth.clone()).begin_login().wait().unwrap();
    assert!(!request.listening);
    let (redirect, later) = (approve(&request.url), client(&server, auth.clone()));
    assert_eq!(later.finish_login(&redirect).wait().unwrap().scopes, ["mcp"]);
    assert_fails(later.finish_login(&redirect).wait(), ErrorKind::Auth, "is under way");
    assert_eq!(requests_to(&server, "/oauth/register")[0].json["application_type"], "web");
    assert_works(&client(&server, auth));

    assert!(later.logout().wait().unwrap().was_logged_in);
    assert!(store.values.lock().unwrap().is_empty());
    assert_fails(echo(&later, "hi"), ErrorKind::Auth, "wants a login");
}

#[test]
fn a_redirect_is_checked_before_its_code_is_spent() {
    let server = protected();
    let client = client(&server, Auth::oauth());
    let good = approve(&client.begin_login().wait().unwrap().url);
    for (redirect, text) in [
        (good.replace("state=", "state=x"), "this login's state"),
        (good.replace("&iss=", "&other="), "does not name its issuer"),
        (format!("{good}%2F"), "comes from the issuer"),
        (format!("{good}%2F&error=untrusted"), "comes from the issuer"),
        (format!("{good}&error=access_denied&error_description=%1B[2J"), r"access_denied: \u{1b}[2J"),
        (good.replace("code=", "other="), "no authorization code"),
    ] {
        assert_fails(client.finish_login(&redirect).wait(), ErrorKind::Auth, text);
    }
    assert!(requests_to(&server, TOKEN).is_empty());
    client.finish_login(&format!(" \"{good}#_\"\n")).wait().unwrap();
}

#[test]
fn a_step_up_keeps_the_old_scopes_and_runs_the_tool_once() {
    let server = protected();
    let client = client(&server, with_user());
    assert_works(&client);
    server.auth().demand_scope("write");
    assert_works(&client);
    let page = format!("{}{}", server.origin(), requests_to(&server, "/oauth/authorize")[1].path);
    assert_eq!((parameter(&page, "scope"), server.wire().runs("echo")), ("mcp write".into(), 2));
}

#[test]
fn a_step_up_registers_again_unless_the_registration_covers_its_scopes() {
    for (registered, asked) in [(None, 2), (Some("mcp"), 2), (Some("write mcp"), 1)] {
        let server = editing("/oauth/register", move |answer| answer["scope"] = json!(registered));
        let client = client(&server, with_user());
        assert_works(&client);
        server.auth().demand_scope("write");
        assert_works(&client);
        let scopes: Vec<_> =
            requests_to(&server, "/oauth/register").iter().map(|it| it.json["scope"].clone()).collect();
        assert_eq!(scopes, ["mcp", "mcp write"][..asked], "{registered:?}");
    }
}

#[test]
fn a_dynamic_client_that_may_be_forgotten_is_registered_again() {
    let refusing = |error: &'static str| {
        scripted(move |x| if is_refresh(x) { answer(x, 401, json!({"error": error})) } else { x.standard() })
    };
    let without_refresh = editing(TOKEN, |tokens| tokens["refresh_token"] = Value::Null);
    for server in [refusing("unauthorized_client"), refusing("access_denied"), without_refresh] {
        let client = client(&server, with_user());
        assert_works(&client);
        server.auth().expire_tokens();
        assert_works(&client);
        assert_eq!(server.auth().counts().registrations, 2);
        client.login().wait().unwrap();
        assert_eq!(server.auth().counts().registrations, 3);
    }
}

#[test]
fn a_given_client_keeps_its_redirect_uri() {
    const BACK: &str = "https://app.invalid/callback";
    let (server, logins) = (protected(), Logins::new());
    let given = logins.auth().client_id(mcpdual_fixtures::CLIENT_ID).client_secret(mcpdual_fixtures::CLIENT_SECRET);
    let redirect_of = |auth: Auth| client(&server, auth).begin_login().wait().unwrap().redirect_uri;
    logged_in(&server, given.clone().redirect_uri(BACK));
    for auth in [logins.auth(), given] {
        logged_in(&server, auth.clone());
        assert_eq!(redirect_of(auth), BACK);
    }
    assert_ne!(redirect_of(logins.auth().client_id("other")), BACK);
}

#[test]
fn a_scope_that_was_missed_is_asked_for_by_the_next_login() {
    let (server, logins) = (protected(), Logins::new());
    let first = logged_in(&server, logins.auth());
    server.auth().demand_scope("write");
    assert_eq!(assert_fails(echo(&first, "hi"), ErrorKind::Auth, "the scope \"write\"").status(), Some(403));
    logged_in(&server, logins.auth());
    assert_works(&first);
}

#[test]
fn a_server_that_is_never_satisfied_gets_a_bounded_number_of_logins() {
    for (status, challenge, logins) in [
        (401, "Bearer", 1),
        (403, "Bearer error=\"insufficient_scope\", scope=\"same\"", 1),
        (403, "Bearer error=\"insufficient_scope\", scope=\"more-N\"", 3),
        (403, "Bearer", 0),
    ] {
        let serial = AtomicUsize::new(0);
        let server = scripted(move |x| {
            if x.method() != "tools/call" {
                return if x.method().is_empty() { x.standard() } else { x.result(json!({"resultType": "complete"})) };
            }
            x.add_header(
                "WWW-Authenticate",
                &challenge.replace('N', &serial.fetch_add(1, Ordering::SeqCst).to_string()),
            );
            x.respond(status, "", "");
        });
        assert_eq!(echo(&client(&server, with_user()), "hi").unwrap_err().status(), Some(status));
        assert_eq!(server.auth().counts().logins, logins, "{challenge}");
    }
}

#[test]
fn a_new_login_shares_no_cookie_or_cached_result_with_the_old() {
    let server = HttpServer::scripted(Config::new(Kind::Modern).auth(true).ttl_ms(3_600_000), |x| {
        if x.method() == "resources/read" {
            x.add_header("Set-Cookie", "user=first");
        }
        x.standard();
    });
    let client = client(&server, with_user());
    let read = || drop(client.read_resource("fixture://text").wait().unwrap());
    (0..2).for_each(|_| read());
    client.login().wait().unwrap();
    read();
    let cookies: Vec<_> = server.wire().sent("resources/read").iter().map(|r| r.header("cookie").is_some()).collect();
    assert_eq!(cookies, [false, false]);
}

#[test]
fn a_server_of_2025_03_26_with_no_metadata_is_its_own_issuer() {
    let server = HttpServer::scripted(Kind::Modern, |x| match (x.path.as_str(), x.header("authorization")) {
        ("/register", _) => answer(x, 201, json!({"client_id": "old"})),
        ("/token", _) => answer(x, 200, json!({"access_token": "granted"})),
        (_, Some("Bearer granted")) => x.standard(),
        _ => x.respond(if x.verb == "GET" { 404 } else { 401 }, "", ""),
    });
    let client = client(&server, Auth::oauth());
    let page = client.begin_login().wait().unwrap().url;
    assert!(page.starts_with(&format!("{}/authorize?", server.origin())), "{page}");
    client.finish_login(&format!("code=given&state={}", parameter(&page, "state"))).wait().unwrap();
    assert_works(&client);
}

#[test]
fn a_challenge_is_followed_though_it_is_not_quite_in_form() {
    let server = scripted(|x| {
        if x.method() == "tools/list" && x.header("authorization").is_none() {
            x.add_header(
                "WWW-Authenticate",
                "Negotiate YWI=, Bearer error_description=\"expiré\", scope=\"mcp extra\"",
            );
            return x.respond(401, "", "");
        }
        x.standard();
    });
    assert_eq!(client(&server, with_user()).login().wait().unwrap().scopes, ["mcp", "extra"]);
}
