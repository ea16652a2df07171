//! Logging in and out, with the test playing the browser.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use mcpdual_fixtures::{CLIENT_ID, CLIENT_SECRET, Config, FIXED_TOKEN, HttpServer, Kind};

use crate::support::*;

const ECHO: &[&str] = &["call", "echo", "text=hi"];

fn protected(kind: Kind) -> HttpServer {
    HttpServer::start(Config::new(kind).auth(true))
}

/// Gets a URL on loopback, and returns where it redirects to.
fn get(url: &str) -> Option<String> {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let mut stream = TcpStream::connect(host).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
    let mut head = BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    head.find_map(|line| {
        line.split_once(": ").filter(|(name, _)| name.eq_ignore_ascii_case("location")).map(|(_, url)| url.into())
    })
}

pub fn consent(page: &str) {
    get(&get(page).unwrap());
}

fn shown_url(running: &mut Running) -> String {
    running.expect("  http");
    format!("http{}", running.expect("\n").trim())
}

#[test]
fn a_login_serves_later_commands_until_logout() {
    for kind in [Kind::Modern, Kind::Session] {
        let (home, server) = (Home::new(), protected(kind));
        let browser = home.browser();
        let call = || home.on(&server, ECHO).env("BROWSER", &browser).finish();
        call().fails(5, &["mcpdual login"]);
        assert!(!home.path().join("opened").exists());

        let running = home.on(&server, &["login", "-v"]).env("BROWSER", &browser).on_pipes();
        consent(&home.opened());
        let said = running.exits(0);
        assert!(said.contains("Logged in to") && !said.contains("fixture-access-") && !said.contains("fixture-code-"));
        let file = fs::metadata(home.path().join(".local/state/mcpdual/logins.json")).unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);

        assert_eq!(call().text(), "hi\n");
        server.auth().expire_tokens();
        assert_eq!(call().text(), "hi\n");
        assert_eq!((server.auth().counts().logins, server.auth().counts().refreshes), (1, 1));

        assert_eq!(home.on(&server, &["logout", "--json"]).finish().json()["wasLoggedIn"], true);
        assert_has(&home.on(&server, &["logout"]).finish().text(), &["no login"]);
        call().fails(5, &["mcpdual login"]);
    }
}

#[test]
fn the_redirect_can_be_pasted_even_after_a_slip() {
    let (home, server) = (Home::new(), protected(Kind::Legacy));
    let mut running = home.on(&server, &["login", "--no-browser"]).env("BROWSER", home.browser()).on_terminal();
    let redirect = get(&shown_url(&mut running)).unwrap();
    running.press("not the redirect\n");
    running.reply("this login's state", &format!("{redirect}\n"));
    running.exits(0);
    assert!(!home.path().join("opened").exists());
    assert_eq!(home.on(&server, ECHO).finish().text(), "hi\n");
}

#[test]
fn ctrl_c_ends_the_wait() {
    let (home, server) = (Home::new(), protected(Kind::Modern));
    let mut running = home.on(&server, &["login"]).on_terminal();
    running.reply("Paste", "\x03");
    running.exits(130);
}

#[test]
fn a_client_logs_in_by_itself_to_the_file_that_is_named() {
    let (home, server) = (Home::new(), protected(Kind::Modern));
    let run =
        |args: &[&str]| home.on(&server, args).env("MCPDUAL_LOGINS", "mine.json").env("KEY", CLIENT_SECRET).finish();
    run(&["login", "--client-credentials", "--client-id", CLIENT_ID, "--client-secret-env", "KEY"]).text();
    server.auth().expire_tokens();
    assert_eq!(run(ECHO).text(), "hi\n");
    home.on(&server, ECHO).finish().fails(5, &[]);

    let damaged = home.write("mine.json", "{");
    run(ECHO).fails(2, &["mine.json", "damaged"]);
    assert_eq!(fs::read(damaged).unwrap(), b"{");
}

#[test]
fn a_token_needs_no_login() {
    let (home, server) = (Home::new(), protected(Kind::Legacy));
    assert_eq!(home.on(&server, ECHO).args(["--token-env", "T"]).env("T", FIXED_TOKEN).finish().text(), "hi\n");
}

/// Logs in, and lets the access token expire. The issuer then takes `delay` over each refresh.
fn due_at_a_slow_issuer(delay: Duration) -> (Home, HttpServer) {
    let server = HttpServer::scripted(Config::new(Kind::Modern).auth(true), move |x| {
        if x.body.contains("grant_type=refresh_token") {
            x.pause(delay);
        }
        x.standard();
    });
    let home = Home::new();
    let mut running = home.on(&server, &["login"]).on_pipes();
    consent(&shown_url(&mut running));
    running.exits(0);
    server.auth().expire_tokens();
    (home, server)
}

#[test]
fn a_slow_refresh_is_saved_though_the_call_has_timed_out() {
    // Longer than the timeout and the two seconds of shutdown together.
    let (home, server) = due_at_a_slow_issuer(Duration::from_secs(5));
    home.on(&server, &["tools", "--timeout", "2"]).finish().fails(4, &[]);
    assert_eq!(home.on(&server, ECHO).finish().text(), "hi\n");
    assert_eq!((server.auth().counts().refreshes, server.auth().counts().refused), (1, 0));
}

#[test]
fn a_signal_ends_the_wait_for_a_refresh() {
    let (home, server) = due_at_a_slow_issuer(Duration::from_secs(600));
    let mut running = home.on(&server, &["tools", "--timeout", "2"]).on_pipes();
    running.expect("error: ");
    let signalled = std::time::Instant::now();
    running.signal(libc::SIGTERM);
    running.exits(128 + libc::SIGTERM);
    assert!(signalled.elapsed() < Duration::from_secs(20));
}
