//! Each flag reaches the server.

use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::json;

use crate::support::*;

#[test]
fn headers_come_from_arguments_files_and_variables() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    home.write("headers", "\u{feff}X-File: a: b\r\n\r\n# A comment\r\n");
    let args = ["tools", "-H", "X-Plain: one", "-H", "@headers", "--header-env", "X-Key=KEY", "--token-env", "TOKEN"];
    home.on(&server, &args).env("KEY", "two").env("TOKEN", "three\n").finish().text();
    let request = &server.wire().messages()[0];
    let sent = ["x-plain", "x-file", "x-key", "authorization"].map(|name| request.header(name).unwrap());
    assert_eq!(sent, ["one", "a: b", "two", "Bearer three"]);
}

#[test]
fn a_mistake_in_a_flag_does_not_show_its_secret() {
    let server = HttpServer::start(Kind::Modern);
    for flag in ["-H", "--header-env", "--token-env", "--env", "--meta", "--legacy-session-env"] {
        let finished = run(&server, &["tools", flag, "hunter2"]);
        finished.fails(2, &[]);
        assert!(!finished.stderr.contains("hunter2"), "{finished:?}");
    }
    run(&server, &["tools", "--token-env", "API_TOKEN"]).fails(2, &["API_TOKEN"]);
    run(&server, &["tools", "--timeout", "soon"]).fails(2, &["number of seconds"]);
    run(&server, &["tools", "--protocol-version", "1999"]).fails(2, &["2026-07-28"]);
    assert!(server.wire().messages().is_empty());
}

#[test]
fn a_stdio_server_gets_only_the_variables_that_are_named() {
    let (home, server) = (Home::new(), StdioServer::new(Kind::Modern));
    let folder = server.folder().canonicalize().unwrap();
    let inspect = |flags: &[&str]| {
        let mut command = home.on(&server, &[&["call", "--json", "inspect"], flags].concat());
        command.env("PASSED", "2").env("OTHER", "3").finish().json()["structuredContent"].take()
    };
    let seen = inspect(&["--env", "SET=1=1", "--env", "PASSED", "--cwd", folder.to_str().unwrap()]);
    assert_eq!(["SET", "PASSED", "OTHER"].map(|name| seen["env"][name].as_str()), [Some("1=1"), Some("2"), None]);
    assert_eq!(seen["cwd"], json!(folder));
    assert_eq!(inspect(&["--inherit-env"])["env"]["OTHER"], "3");
}

#[test]
fn meta_trace_context_and_extensions_are_sent() {
    const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let server = HttpServer::start(Kind::Modern);
    let flags =
        ["--meta", r#"{"a/b": 1}"#, "--traceparent", PARENT, "--baggage", "k=v", "--extension", r#"x/y={"z":1}"#];
    run(&server, &[&["call", "echo", "text=hi"], &flags[..]].concat()).text();
    let meta = server.wire().sent("tools/call")[0].meta().clone();
    assert_eq!([&meta["a/b"], &meta["traceparent"], &meta["baggage"]], [&json!(1), &json!(PARENT), &json!("k=v")]);
    assert_eq!(meta["io.modelcontextprotocol/clientCapabilities"], json!({"extensions": {"x/y": {"z": 1}}}));
}

#[test]
fn a_pinned_version_skips_detection() {
    let server = HttpServer::start(Kind::Dual);
    run(&server, &["tools", "--protocol-version", "2025-06-18"]).text();
    let first = &server.wire().messages()[0];
    assert_eq!((first.method(), &first.params()["protocolVersion"]), ("initialize", &json!("2025-06-18")));
}

#[test]
fn verbose_shows_each_step_and_its_reason() {
    let finished = run(&HttpServer::start(Kind::Legacy), &["call", "-v", "echo", "text=hi"]);
    assert_has(&finished.stderr, &["probing with tools/list", "initialize", "because", "legacy era"]);
    assert_eq!(finished.text(), "hi\n");
    assert_eq!(run(&StdioServer::new(Kind::Legacy), &["call", "log", "text=noise"]).stderr, "");
}

#[test]
fn sessions_can_be_refused_or_supplied() {
    let server = HttpServer::start(Kind::Session);
    run(&server, &["tools", "--no-legacy-sessions"]).fails(7, &["--no-legacy-sessions"]);
    server.wire().assert_no_session_header();
    let id = server.open_session();
    Home::new().on(&server, &["tools", "--legacy-session-env", "ID"]).env("ID", &id).finish().text();
    assert_eq!(server.wire().messages().last().unwrap().session_id(), Some(&*id));
    assert!(server.sessions().contains(&id));
}

#[test]
fn checks_and_limits_apply() {
    let server = HttpServer::start(Kind::Modern);
    run(&server, &["call", "wrong_output"]).text();
    run(&server, &["call", "--validate-output", "wrong_output"]).fails(6, &["sum"]);
    run(&server, &["call", "--max-message-bytes", "50000", "big", "bytes=60000"]).fails(8, &["50000"]);
    for flag in ["--ca-file", "--client-certificate"] {
        Home::new()
            .command(&["tools", &server.url().replace("http", "https"), flag, "missing.pem"])
            .finish()
            .fails(2, &["missing.pem"]);
    }
}

#[test]
fn fresh_asks_again() {
    let server = HttpServer::start(Kind::Modern);
    run(&server, &["tools", "--fresh"]).text();
    assert_eq!(server.wire().count("tools/list"), 2);
}

#[test]
fn an_error_names_the_flag() {
    let server = HttpServer::start(Kind::Modern);
    run(&server, &["tools", "--max-connections", "0"]).fails(2, &["--max-connections must be at least 1"]);
    run(&server, &["call", "--max-message-bytes", "50000", "big", "bytes=60000"])
        .fails(8, &["raise --max-message-bytes"]);
}

#[test]
fn every_flag_that_the_core_can_name_exists() {
    let help = ["call", "login"].map(|verb| Home::new().command(&[verb, "--help"]).finish().text()).join("\n");
    let table = include_str!("../../../../core/src/base/names/mod.rs");
    let flags = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        words.filter(|word| word.starts_with("--")).map(String::from).collect()
    };
    let (named, existing) = (flags(table), flags(&help));
    assert!(named.len() > 20);
    assert_eq!(named.iter().find(|flag| !existing.contains(flag)), None);
}
