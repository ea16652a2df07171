//! Each way to fail gives one clear error and its exit code, and leaves no process.

use mcpdual_fixtures::{Config, HttpServer, Kind, StdioServer, is_running};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_closed_port() {
    // Bound, so that nobody else takes the port, but not listening.
    let socket = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    socket.bind(&"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap().into()).unwrap();
    let url = format!("http://user:hunter2@{}/?key=hunter2", socket.local_addr().unwrap().as_socket().unwrap());
    let home = Home::new();
    for verb in ["tools", "probe"] {
        let finished = home.command(&[verb, "-v", &url]).finish();
        finished.fails(3, &["cannot connect", "Check that the server is running"]);
        assert!(!format!("{finished:?}").contains("hunter2"));
    }

    let probed = home.command(&["probe", "--json", &url]).finish();
    let report: Value = serde_json::from_str(&probed.stdout).unwrap();
    assert_eq!((probed.code, &report["era"], &report["error"]["kind"]), (3, &json!("unknown"), &json!("connection")));
}

#[test]
fn a_web_page() {
    let server = HttpServer::scripted(Kind::Modern, |x| x.respond(200, "text/html", "<h1>Welcome</h1>"));
    run(&server, &["call", "echo", "text=hi"]).fails(6, &["web page", "URL"]);
}

#[test]
fn a_missing_program() {
    Home::new().command(&["tools", "--", "no-such-server"]).finish().fails(3, &["no-such-server", "Install it"]);
}

#[test]
fn a_crash() {
    let at_start =
        StdioServer::new(Kind::Modern).script(json!([{"on": "start", "do": [{"stderr": "no key\n"}, {"exit": 9}]}]));
    run(&at_start, &["tools"]).fails(3, &["status 9", "no key"]);
    assert_gone(&at_start);

    let in_a_call = StdioServer::new(Kind::Legacy);
    run(&in_a_call, &["call", "crash", "code=3"]).fails(3, &["status 3", "outcome is unknown"]);
    assert_eq!(in_a_call.wire().runs("crash"), 1);
}

#[test]
fn silence() {
    let server = HttpServer::scripted(Kind::Modern, |x| x.hang());
    run(&server, &["call", "--timeout", "300ms", "echo", "text=hi"]).fails(4, &["300ms", "--connect-timeout"]);

    let server = StdioServer::new(Kind::Modern).script(json!([{"on": "*", "do": ["silence"]}]));
    run(&server, &["tools", "--connect-timeout", "3"]).fails(4, &["3s", "--connect-timeout"]);
    assert_gone(&server);

    let server = StdioServer::new(Kind::Modern);
    run(&server, &["call", "--timeout", "2", "--connect-timeout", "1m", "hang"]).fails(4, &["--timeout"]);
    assert_gone(&server);
}

#[test]
fn no_version_in_common() {
    let server = HttpServer::start(Config::new(Kind::Modern).modern_versions(&["2099-01-01"]));
    run(&server, &["tools"]).fails(7, &["2099-01-01", "2026-07-28"]);
    let server = StdioServer::new(Kind::Modern).args(["--modern-versions", "2099-01-01"]);
    run(&server, &["tools"]).fails(7, &["2099-01-01"]);
    assert_gone(&server);
}

#[test]
fn a_tool_that_reports_a_failure() {
    let server = HttpServer::start(Kind::Modern);
    let finished = run(&server, &["call", "fail", "text=No luck."]);
    finished.fails(1, &["the tool reported a failure"]);
    assert_eq!(finished.stdout, "No luck.\n");
    let finished = run(&server, &["call", "--json", "fail"]);
    assert_eq!(
        (finished.code, &serde_json::from_str::<Value>(&finished.stdout).unwrap()["isError"]),
        (1, &json!(true))
    );
}

#[test]
fn with_json_every_error_is_json_on_stdout() {
    let server = HttpServer::start(Kind::Session);
    for (args, code, kind) in [
        (&["tools", "--json", "--no-legacy-sessions"][..], 7, "legacy_session_required"),
        (&["call", "--json", "nothing"], 6, "protocol"),
        (&["call", "--json"], 2, "config"),
        (&["call", "--json", "--no-such-flag"], 2, "config"),
    ] {
        let finished = run(&server, args);
        let error = &serde_json::from_str::<Value>(&finished.stdout).unwrap()["error"];
        assert_eq!((finished.code, error["kind"].as_str(), finished.stderr.as_str()), (code, Some(kind), ""));
    }
}

#[test]
fn a_misplaced_server() {
    let home = Home::new();
    home.command(&["tools"]).finish().fails(2, &["name a server"]);
    home.command(&["tools", "npx", "server"]).finish().fails(2, &["`--`"]);
    home.command(&["call", "http://example.invalid/", "echo", "--", "server"]).finish().fails(2, &["not both"]);
}

#[test]
fn a_signal_cancels_the_call_and_ends_even_a_stubborn_server() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let rules = json!([{"on": "start", "do": ["ignoreSigterm"]}, {"on": "end", "do": ["block"]}]);
        let (home, server) = (Home::new(), StdioServer::new(Kind::Modern).script(rules));
        let running = home.on(&server, &["call", "hang"]).on_pipes();
        server.wire().wait_for(|wire| wire.runs("hang") == 1);
        assert!(is_running(server.wire().starts()[0]));
        running.signal(signal);
        assert_has(&running.exits(128 + signal), &["cancelled", "outcome is unknown"]);
        assert_eq!(server.wire().cancelled().len(), 1);
        assert_gone(&server);
    }
}

#[test]
fn a_signal_ends_a_server_that_never_reads() {
    let (home, server) =
        (Home::new(), StdioServer::new(Kind::Modern).script(json!([{"on": "start", "do": ["block"]}])));
    let running = home.on(&server, &["probe"]).on_pipes();
    server.wire().wait_for(|wire| !wire.starts().is_empty());
    running.signal(libc::SIGINT);
    running.exits(130);
    assert_gone(&server);
}

#[test]
fn a_variable_with_a_short_name_for_a_secret_is_masked() {
    let secret = ["GITHUB_PAT", "githubPat", "DB_PASS", "SSHPASS", "MYSQL_PWD", "passphrase"];
    let plain = ["PWD", "DATA_PATH", "PROXY_BYPASS"];
    let names = || secret.iter().chain(&plain);
    let said: String = names().map(|name| format!("<{name}-value>")).collect();
    let server = StdioServer::new(Kind::Modern).script(json!([{"on": "start", "do": [{"stderr": said}, {"exit": 1}]}]));
    let home = Home::new();
    let mut command = home.on(&server, &["tools", "--inherit-env"]);
    command.envs(names().map(|name| (name, format!("{name}-value"))));
    let shown = "<***>".repeat(secret.len()) + &plain.map(|name| format!("<{name}-value>")).concat();
    command.finish().fails(3, &[&shown]);
}

#[test]
fn json_that_nests_too_deep() {
    let (server, deep) = (StdioServer::new(Kind::Modern), "[".repeat(256) + &"]".repeat(256));
    run(&server, &["call", "typed", &format!("array:={deep}")]).fails(8, &["256 levels", "the arguments"]);
    let answer = format!(r#"json={{"structuredContent":{deep}}}"#);
    run(&server, &["call", "raw", &answer]).fails(8, &["256 levels", "outcome is unknown"]);
}
