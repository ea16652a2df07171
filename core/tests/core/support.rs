//! Short ways to get a server, a client and a call.
#![cfg_attr(not(feature = "legacy"), allow(dead_code))]

use std::thread;

use mcpdual_core::{Client, Era, Options, Result, Target};
use mcpdual_fixtures::{Config, Exchange, HttpServer, Kind, StdioServer, Wire};
use serde_json::{Value, json};

/// A fixture on either transport.
pub trait Server: Sync {
    fn target(&self) -> Target;
    fn record(&self) -> Wire;

    fn is_http(&self) -> bool {
        matches!(self.target(), Target::Url(_))
    }

    fn client(&self) -> Client {
        self.client_with(Options::new())
    }

    fn client_with(&self, options: Options) -> Client {
        Client::new(self.target(), options).unwrap()
    }
}

impl Server for HttpServer {
    fn target(&self) -> Target {
        self.url().into()
    }

    fn record(&self) -> Wire {
        self.wire()
    }
}

impl Server for StdioServer {
    fn target(&self) -> Target {
        self.command().into()
    }

    fn record(&self) -> Wire {
        self.wire()
    }
}

/// A server on HTTP, and one on stdio.
pub fn on_both(config: impl Into<Config>) -> [Box<dyn Server>; 2] {
    let config = config.into();
    let (page_size, ttl_ms) = (config.page_size.to_string(), config.ttl_ms.to_string());
    let (modern, legacy) = (config.modern_versions.join(","), config.legacy_versions.join(","));
    let stdio = StdioServer::new(config.kind).args(["--page-size", &page_size, "--ttl-ms", &ttl_ms]).args([
        "--modern-versions",
        &modern,
        "--legacy-versions",
        &legacy,
    ]);
    [Box::new(HttpServer::start(config)), Box::new(stdio)]
}

/// A server of each era that is compiled in, on each transport. Their lists have several pages.
pub fn in_each_era() -> Vec<(Box<dyn Server>, Era)> {
    let mut kinds = vec![(Kind::Modern, Era::Modern)];
    if cfg!(feature = "legacy") {
        kinds.push((Kind::Legacy, Era::Legacy));
    }
    let servers = |(kind, era)| on_both(Config::new(kind).page_size(7)).map(|server| (server, era));
    kinds.into_iter().flat_map(servers).collect()
}

/// An HTTP server that hands each `method` to `script`, and serves the rest as usual.
pub fn answering(
    config: impl Into<Config>,
    method: &'static str,
    script: impl Fn(&mut Exchange) + Send + Sync + 'static,
) -> HttpServer {
    HttpServer::scripted(config, move |x| if x.method() == method { script(x) } else { x.standard() })
}

/// An error without an id, as a layer in front of a server sends it.
pub fn refuse(x: &mut Exchange, status: u16, code: i64) {
    x.reply(status, json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "Refused"}}));
}

pub fn with_sessions() -> Options {
    Options::new().legacy_sessions(true)
}

pub fn echo(client: &Client, text: &str) -> Result<String> {
    client.call_tool("echo", json!({"text": text})).wait().map(|result| result.text())
}

#[track_caller]
pub fn assert_works(client: &Client) {
    assert_eq!(echo(client, "still there").unwrap(), "still there");
}

/// Calls a tool, and returns its structured content.
#[track_caller]
pub fn structured(client: &Client, tool: &str, arguments: Value) -> Value {
    client.call_tool(tool, arguments).wait().unwrap().structured_content().unwrap().unwrap()
}

/// Runs `work` on `count` threads at once, and returns what each gave.
pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (work, start) = (&work, &std::sync::Barrier::new(count));
    thread::scope(|scope| {
        let spawn = |n| {
            scope.spawn(move || {
                start.wait();
                work(n)
            })
        };
        (0..count).map(spawn).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
