//! Where requests and tokens may go. `src/auth/guard.rs` tests the addresses that no test may be pointed at.

use serde_json::json;

use super::*;
use crate::support::echo;

/// A server that nothing is meant to reach.
fn bystander() -> HttpServer {
    HttpServer::scripted(Kind::Modern, |x| x.respond(404, "", ""))
}

fn redirect(x: &mut Exchange, status: u16, target: &str) {
    x.add_header("Location", target);
    x.respond(status, "", "");
}

#[test]
fn an_endpoint_that_is_not_a_plain_web_address_is_neither_asked_nor_shown() {
    let other = bystander();
    for key in ["authorization_endpoint", "token_endpoint", "registration_endpoint"] {
        for (start, why) in [("ftp://", "not HTTPS"), ("app://", "not HTTPS"), ("http://me:pw@", "userinfo")] {
            let address = format!("{start}127.0.0.1:{}/", other.port());
            let server = editing(ISSUER_METADATA, move |it| it[key] = json!(address));
            assert_fails(client(&server, Auth::oauth()).begin_login().wait(), ErrorKind::Auth, why);
        }
    }
    assert!(other.wire().events().is_empty());
}

#[test]
fn the_login_of_a_server_further_out_never_reaches_this_machine() {
    let (server, other, logins) = (protected(), bystander(), Logins::new());
    logged_in(&server, logins.auth());
    server.auth().expire_tokens();
    for reach in ["public", "private"] {
        for (scheme, why) in [("http", "not HTTPS"), ("https", "this machine's")] {
            logins.edit(&server, |login| {
                login["reach"] = json!(reach);
                login["tokenEndpoint"] = json!(format!("{scheme}://127.0.0.1:{}/token", other.port()));
            });
            assert_fails(echo(&client(&server, logins.auth()), "hi"), ErrorKind::Auth, why);
        }
    }
    assert!(other.wire().events().is_empty());
}

#[test]
fn a_redirect_of_metadata_is_checked_like_its_first_address() {
    let other = bystander();
    let target = format!("http://me:pw@127.0.0.1:{}/", other.port());
    let server = scripted(move |x| if x.verb == "GET" { redirect(x, 302, &target) } else { x.standard() });
    assert_fails(client(&server, with_user()).connect().wait(), ErrorKind::Auth, "userinfo");
    assert!(other.wire().events().is_empty());
}

#[test]
fn no_token_or_code_follows_a_redirect_to_another_origin() {
    let other = bystander();
    for (moved, kind) in [("authorization_code&code=", ErrorKind::Auth), ("tools/call", ErrorKind::Http)] {
        let target = other.url();
        let server = scripted(move |x| if x.body.contains(moved) { redirect(x, 307, &target) } else { x.standard() });
        assert_fails(echo(&client(&server, with_user()), "hi"), kind, "307");
    }
    assert!(other.wire().events().is_empty());
}

#[test]
fn a_stored_token_goes_only_to_its_own_url() {
    let (server, other, logins) = (protected(), protected(), Logins::new());
    logged_in(&server, logins.auth());
    let before = server.wire().messages().len();
    for url in [other.url(), format!("{}/below", server.url()), format!("{}?tenant=2", server.url())] {
        let client = Client::new(url, Options::new().auth(logins.auth())).unwrap();
        assert_fails(client.connect().wait(), ErrorKind::Auth, "wants a login");
    }
    let sent = [&server.wire().messages()[before..], &other.wire().messages()].concat();
    assert_eq!(sent.iter().map(|request| request.header("authorization")).collect::<Vec<_>>(), [None; 3]);
}

#[test]
fn an_issuer_on_another_origin_gets_none_of_the_clients_headers() {
    let issuer = protected();
    let origin = issuer.origin();
    let server = editing(RESOURCE_METADATA, move |it| it["authorization_servers"] = json!([origin]));
    let client = server.client_with(Options::new().auth(Auth::oauth()).header("X-Gateway-Key", "for the server"));
    client.begin_login().wait().unwrap();
    let has_key =
        |to: &HttpServer| Vec::from_iter(to.wire().messages().iter().map(|it| it.header("x-gateway-key").is_some()));
    assert_eq!((has_key(&server), has_key(&issuer)), (vec![true; 2], vec![false; 2]));
}

#[test]
fn metadata_that_does_not_fit_ends_the_login_before_it_registers() {
    let other = bystander();
    for (path, key, value, text) in [
        (RESOURCE_METADATA, "resource", json!(other.url()), "another resource"),
        (RESOURCE_METADATA, "authorization_servers", json!([]), "lists the authorization servers []"),
        (ISSUER_METADATA, "issuer", json!(other.origin()), "another issuer"),
        (ISSUER_METADATA, "code_challenge_methods_supported", json!(["plain"]), "PKCE"),
        (ISSUER_METADATA, "registration_endpoint", json!(null), "give its id with client_id"),
        (ISSUER_METADATA, "padding", json!("x".repeat(1 << 20)), "more than 1048576 bytes"),
    ] {
        let server = editing(path, move |it| it[key] = value.clone());
        assert_fails(client(&server, with_user()).connect().wait(), ErrorKind::Auth, text);
        assert!(requests_to(&server, "/oauth/").is_empty());
    }
}

#[test]
fn the_advertised_resource_is_sent_unchanged() {
    let server = editing(RESOURCE_METADATA, |it| it["resource"] = it["authorization_servers"][0].clone());
    let page = client(&server, Auth::oauth()).begin_login().wait().unwrap().url;
    assert_eq!(parameter(&page, "resource"), server.origin());
}
