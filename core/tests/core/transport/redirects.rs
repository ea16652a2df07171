//! Where headers and cookies may go, and where they may not.

use mcpdual_core::ErrorKind;
use mcpdual_fixtures::{Exchange, HttpServer, Kind};
use serde_json::json;

use super::*;

fn redirect(x: &mut Exchange, status: u16, location: &str) {
    x.add_header("Location", location);
    x.respond(status, "text/plain", "moved");
}

fn cookies_of_calls(server: &HttpServer) -> Vec<String> {
    server.wire().sent("tools/call").iter().map(|call| call.header("cookie").unwrap_or_default().into()).collect()
}

#[test]
fn a_307_or_308_within_the_origin_keeps_the_body_and_the_headers() {
    let server = HttpServer::scripted(Kind::Modern, |x| match x.path.as_str() {
        "/mcp" => redirect(x, 307, "mcp/"),
        "/mcp/" => redirect(x, 308, &format!("http://{}/v2?from=1", x.header("host").unwrap())),
        _ => x.standard(),
    });
    assert_eq!(echo(&connect(server.url(), options().header("X-Key", "sesame")), "hi").unwrap(), "hi");
    let calls = server.wire().sent("tools/call");
    assert_eq!((calls[2].path.as_str(), calls[2].header("x-key")), ("/v2?from=1", Some("sesame")));
    assert_eq!(server.wire().runs("echo"), 1);
}

#[test]
fn nothing_is_sent_to_another_origin() {
    let elsewhere = HttpServer::start(Kind::Modern);
    let location = format!("{}?ticket=hunter2", elsewhere.url());
    let error = error_from(move |x| redirect(x, 307, &location));
    assert_error(&error, ErrorKind::Http, &elsewhere.url());
    assert_eq!((error.status(), error.outcome_unknown()), (Some(307), false));
    assert!(!error.message().contains("hunter2") && elsewhere.wire().events().is_empty());

    for start in ["https://127.0.0.1", "http://localhost", "blob:http://127.0.0.1"] {
        let error = error_from(move |x| {
            let port = x.header("host").unwrap().split_once(':').unwrap().1.to_owned();
            redirect(x, 307, &format!("{start}:{port}/mcp"));
        });
        assert_error(&error, ErrorKind::Http, "nothing was sent there");
    }
}

#[test]
fn redirects_that_would_lose_the_body_are_refused() {
    for (status, outcome_unknown) in [(301, false), (302, true), (303, true)] {
        let error = error_from(move |x| redirect(x, status, "/other"));
        assert_error(&error, ErrorKind::Http, "/other");
        assert_eq!((error.status(), error.outcome_unknown()), (Some(status), outcome_unknown));
    }
    assert_error(&error_from(|x| x.respond(307, "", "")), ErrorKind::Http, "no valid Location");
}

#[test]
fn a_redirect_loop_meets_the_limit() {
    let server = on_calls(|x| redirect(x, 307, "/mcp"));
    let error = echo(&connect(server.url(), options().max_redirects(2)), "hi").unwrap_err();
    assert_error(&error, ErrorKind::Limit, "more than 2 times");
    assert_eq!(server.wire().count("tools/call"), 3);
}

#[test]
fn cookies_are_kept_replaced_and_expired() {
    let server = on_calls(|x| {
        let cookie = x.message().arguments()["text"].as_str().unwrap();
        x.add_header("Set-Cookie", cookie);
        x.standard();
    });
    let client = connect(server.url(), options().header("Cookie", "own=1"));
    for cookie in ["node=a; Path=/", "node=b; Path=/", "far=1; Path=/other", "node=; Path=/; Max-Age=0", "junk"] {
        echo(&client, cookie).unwrap();
    }
    assert_eq!(cookies_of_calls(&server), ["own=1", "own=1; node=a", "own=1; node=b", "own=1; node=b", "own=1"]);
}

#[test]
fn cookies_never_cross_clients_or_credentials() {
    let server = on_calls(|x| {
        x.add_header("Set-Cookie", &format!("user={}", x.arguments()["text"].as_str().unwrap()));
        x.standard();
    });
    let client = connect(server.url(), options());
    echo(&client, "ada").unwrap();
    client.call_tool("echo", json!({"text": "bob"})).header("Authorization", "Bearer bob").wait().unwrap();
    client.call_tool("echo", json!({"text": "eve"})).header("Cookie", "id=eve").wait().unwrap();
    echo(&client, "ada").unwrap();
    echo(&connect(server.url(), options()), "stranger").unwrap();
    assert_eq!(cookies_of_calls(&server), ["", "", "id=eve", "user=ada", ""]);
}

#[test]
fn a_flood_of_cookies_is_capped() {
    let server = on_calls(|x| {
        (0..50).for_each(|n| x.add_header("Set-Cookie", &format!("c{}-{n}=1", x.nth())));
        x.standard();
    });
    let client = connect(server.url(), options());
    (0..4).for_each(|_| drop(echo(&client, "hi").unwrap()));
    assert_eq!(cookies_of_calls(&server)[3].split("; ").count(), 64);
}

#[cfg(feature = "legacy")]
#[test]
fn a_cookie_from_the_handshake_keeps_a_session_on_its_replica() {
    let server = HttpServer::scripted(Kind::Session, |x| {
        if x.method() == "initialize" {
            x.add_header("Set-Cookie", "route=two; Path=/; HttpOnly");
        }
        x.standard();
    });
    let client = connect(server.url(), options().legacy_sessions(true));
    echo(&client, "hi").unwrap();
    client.close().wait().unwrap();
    let in_session: Vec<_> = server.wire().messages().into_iter().filter(|sent| sent.session_id().is_some()).collect();
    assert!(in_session.iter().all(|sent| sent.header("cookie") == Some("route=two")));
    assert_eq!(in_session.last().unwrap().verb, "DELETE");
}
