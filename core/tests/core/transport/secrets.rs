//! No secret reaches an error, a log record or a `Debug`, even when the server repeats it.

use std::sync::Mutex;

use mcpdual_core::Client;
use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::json;

use super::*;

/// Every secret in these tests holds this.
const SECRET: &str = "hunter2";

static LOG: Mutex<String> = Mutex::new(String::new());

/// Takes the records of our dependencies too, as a Rust host's logger does.
struct Recorder {
    filters_ureq: bool,
}

impl log::Log for Recorder {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        !(self.filters_ureq && metadata.target().starts_with("ureq") && metadata.level() == log::Level::Trace)
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let line = format!("{}\n", record.args());
            LOG.lock().unwrap().push_str(&line);
        }
    }

    fn flush(&self) {}
}

fn record_the_log(recorder: &'static Recorder) {
    log::set_logger(recorder).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
}

#[track_caller]
fn assert_masked(error: &Error) {
    let shown = format!("{error} {error:?} {}", error.to_json().as_str());
    assert!(shown.contains("***") && !shown.contains(SECRET), "{shown}");
}

#[test]
fn what_an_http_server_repeats_is_masked() {
    in_own_process(&[], || {
        record_the_log(&Recorder { filters_ureq: false });
        let server = HttpServer::scripted(Kind::Modern, |x| {
            let seen = json!({"headers": x.headers, "path": x.path});
            x.add_header("Set-Cookie", "sticky=hunter2-jar");
            match x.message().arguments()["text"].as_str() {
                Some("rpc") => x.error_with_data(200, -32000, &seen.to_string(), seen),
                Some("text") => x.respond(500, "text/plain", format!("failed for {seen}").replace('/', "\\/")),
                Some("moved") => {
                    x.add_header("Location", "/elsewhere/hunter2-call?ticket=hunter2");
                    x.respond(301, "", "");
                }
                _ => x.standard(),
            }
        });
        let url = format!("http://ada:hunter2-url@127.0.0.1:{}/mcp?key=hunter2%20query", server.port());
        let options = options().header("X-Key", "a/\"hunter2\"").header("Cookie", "a=1; id=hunter2-cookie");
        let shown = format!("{options:?} {:?}", Target::from(&url));
        let client = connect(url, options);
        for text in ["rpc", "text", "moved"] {
            let call = client.call_tool("echo", json!({"text": text})).header("X-Own", "Bearer hunter2-call");
            assert!(!format!("{shown} {client:?} {call:?}").contains(SECRET));
            assert_masked(&call.wait().unwrap_err());
        }
        let log = LOG.lock().unwrap().clone();
        assert!(log.contains("connected") && !log.contains(SECRET), "{log}");
    });
}

/// Makes a call through a proxy with a secret in every place, and returns the log.
fn log_of_a_call() -> String {
    let proxy = HttpServer::start(Kind::Modern);
    let options = options().proxy(format!("ada:hunter2@127.0.0.1:{}", proxy.port())).header("X-Key", SECRET.repeat(9));
    echo(&connect("http://ada:hunter2@logged.invalid/mcp?key=hunter2", options), &SECRET.repeat(9)).unwrap();
    log::trace!("the host's own trace");
    LOG.lock().unwrap().clone()
}

#[test]
fn a_logger_that_takes_every_trace_loses_that_level_and_is_told_why() {
    in_own_process(&[], || {
        record_the_log(&Recorder { filters_ureq: false });
        let log = log_of_a_call();
        assert!(log.matches("lowered to debug").count() == 1 && !log.contains(SECRET), "{log}");
    });
}

#[test]
fn a_logger_that_filters_out_ureqs_trace_keeps_the_rest() {
    in_own_process(&[], || {
        record_the_log(&Recorder { filters_ureq: true });
        let log = log_of_a_call();
        assert!(log.contains("the host's own trace") && !log.contains(SECRET), "{log}");
    });
}

#[test]
fn the_start_of_a_long_secret_is_masked_when_the_rest_is_cut_off() {
    let token = SECRET.repeat(400);
    let server = on_calls(|x| {
        let shown = x.message().arguments()["text"].as_str().unwrap().parse().unwrap();
        x.respond(403, "text/plain", format!("bad token: {:.shown$}...", &x.header("authorization").unwrap()[7..]));
    });
    let client = connect(server.url(), options().header("Authorization", format!("Bearer {token}")));
    for shown in ["40", "9999"] {
        assert_masked(&echo(&client, shown).unwrap_err());
    }
}

#[cfg(feature = "legacy")]
#[test]
fn a_session_id_stays_masked_while_a_balancer_renews_its_cookie() {
    let server = HttpServer::scripted(Kind::Session, |x| {
        x.add_header("Set-Cookie", &format!("sticky=replica/{}", x.id()));
        match x.name() {
            "fail" => x.error(200, -32000, &format!("no such task in {}", x.session_id().unwrap())),
            "echo" => x.result(json!({"content": []})),
            _ => x.standard(),
        }
    });
    let client = connect(server.url(), options().legacy_sessions(true));
    (0..150).for_each(|_| drop(echo(&client, "hi").unwrap()));
    let error = client.call_tool("fail", ()).wait().unwrap_err();
    assert!(error.message().contains("no such task in ***"), "{error}");
}

#[cfg(unix)]
#[test]
fn what_a_stdio_server_repeats_is_masked() {
    in_own_process(&[("CLOUD_TOKEN", "hunter2-inherited")], || {
        record_the_log(&Recorder { filters_ureq: false });
        let script =
            r#"read request; echo "$PLAIN $CLOUD_TOKEN $*"; printf '%s\n' "$PLAIN $CLOUD_TOKEN" "$PEM" "$@" >&2"#;
        let arguments = ["--api-key", "hunter2-flag", "--password=hunter2-pair", "db://ada:hunter2-url@host/x"];
        let options = pinned().inherit_env(true).env("PLAIN", "hunter2-env").env("PEM", "hunter2-one\nhunter2-two");
        let client = Client::new([&["sh", "-c", script, "sh"][..], &arguments].concat(), options).unwrap();
        assert_masked(&client.request("test/act", json!({})).wait().unwrap_err());
        client.close().wait().unwrap();
        let log = format!("{client:?} {}", LOG.lock().unwrap());
        assert!(log.contains("stderr: ***") && log.contains("skipping") && !log.contains(SECRET), "{log}");
    });
}

#[test]
fn a_servers_text_cannot_control_a_terminal_or_forge_a_log_line() {
    let hostile = "\u{1b}]0;title\u{7}\r\nERROR forged\u{202e}\u{9b}";
    let stdio = StdioServer::new(Kind::Modern);
    let crash = connect(stdio.command(), pinned()).call_tool("crash", json!({"text": hostile})).wait().unwrap_err();
    for error in [crash, error_from(move |x| x.error(200, -32000, hostile))] {
        let text = error.message();
        assert!(text.contains("forged") && !text.contains(|c: char| c.is_control() || c == '\u{202e}'), "{text:?}");
    }
}
