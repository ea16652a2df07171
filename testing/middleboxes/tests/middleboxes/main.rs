//! The client behind real programs. `README.md` says how to run these.

mod balancer;
mod forward_proxy;
mod http2_front;
mod programs;
mod tls_front;

use std::time::Duration;

use mcpdual_core::{CancelToken, Client, Era, ErrorKind, Options, Result};
use mcpdual_fixtures::{Config, HttpServer, Kind};
use serde_json::json;

const PATIENCE: Duration = Duration::from_secs(60);

fn options() -> Options {
    Options::new().timeout(PATIENCE).legacy_sessions(true)
}

fn echo(client: &Client, text: &str) -> Result<String> {
    client.call_tool("echo", json!({"text": text})).wait().map(|result| result.text())
}

fn each_server() -> impl Iterator<Item = (HttpServer, Era)> {
    let kinds = [(Kind::Modern, Era::Modern), (Kind::Legacy, Era::Legacy), (Kind::Session, Era::Legacy)];
    let start = |(kind, era)| [false, true].map(|sse| (HttpServer::start(Config::new(kind).sse(sse)), era));
    kinds.into_iter().flat_map(start)
}

/// Detection, small and large calls, live progress, a cancellation and closing all get through to `server`.
fn assert_everything_passes(url: &str, options: Options, server: &HttpServer, era: Era) {
    let client = Client::new(url, options).unwrap();
    for text in ["h\u{e9}".to_owned(), "x".repeat(300_000)] {
        assert!(echo(&client, &text).unwrap() == text);
    }
    assert_eq!(client.era(), Some(era));

    let token = CancelToken::new();
    let canceller = token.clone();
    let hang = client.call_tool("hang", ()).cancel_on(&token).on_progress(move |_| canceller.cancel());
    assert_eq!(hang.wait().unwrap_err().kind(), ErrorKind::Cancelled);
    server.wire().wait_for(|wire| wire.cancelled().len() == 1);

    assert_eq!(echo(&client, "next").unwrap(), "next");
    client.close().wait().unwrap();
    assert_eq!(server.wire().runs("echo"), 3);
    assert_eq!(server.sessions(), [""; 0]);
}
