//! What an error's text says, and in which order.

use std::net::TcpListener;
use std::time::Duration;

use mcpdual_core::{Client, Config, Options};
use mcpdual_fixtures::{Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::{Server, answering, echo};

const SHORT: Duration = Duration::from_millis(50);

/// A config whose server `one` has these `keys`, and never answers a tool call.
fn silent_on_calls(mut keys: Value) -> (StdioServer, Config) {
    let server = StdioServer::new(Kind::Modern).script(json!([{"on": "tools/call", "do": ["silence"]}]));
    let command = server.command();
    (keys["command"], keys["args"]) = (json!(command[0]), json!(command[1..]));
    (server, Config::parse(&json!({"mcpServers": {"one": keys}}).to_string()).unwrap())
}

#[test]
fn a_limit_is_named_as_it_was_set() {
    let (_server, config) = silent_on_calls(json!({"tool_timeout_sec": 0.05}));
    let (target, options) = config.server("one", Options::new()).unwrap();
    let advice = |options: Options, of_call: Option<Duration>| {
        let client = Client::new(target.clone(), options).unwrap();
        client.connect().wait().unwrap();
        let call = client.call_tool("echo", ());
        let error = if let Some(limit) = of_call { call.timeout(limit) } else { call }.wait().unwrap_err();
        error.message().split(". ").find_map(|part| part.split_once("raise ")).unwrap().1.to_owned()
    };
    assert_eq!(advice(options.clone(), None), "the config entry's tool_timeout_sec");
    assert_eq!(advice(options.clone(), Some(SHORT)), "the call's timeout");
    assert_eq!(advice(options.timeout(SHORT), None), "timeout");
}

#[test]
fn a_mistake_in_an_entry_is_named_by_its_key() {
    for (keys, expected) in [
        (json!({"maxPages": -1}), ": maxPages must be a whole number"),
        (json!({"startup_timeout_sec": "1"}), ": startup_timeout_sec must be a length of time"),
        (json!({"protocolVersion": "soon"}), "the config entry's protocolVersion is \"soon\""),
    ] {
        let error = silent_on_calls(keys).1.client("one", Options::new()).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
fn a_long_body_comes_after_the_advice_and_is_cut_short() {
    let trace = "at org.example.Filter.apply(Filter.java:1). ".repeat(100);
    let server = answering(Kind::Modern, "tools/call", move |x| x.reply(500, json!({"trace": trace})));
    let error = echo(&server.client(), "hi").unwrap_err();
    let (ours, theirs) = error.message().split_once(". It said: ").unwrap();
    assert!(ours.contains("HTTP 500") && ours.contains("Try again later") && ours.ends_with("send it again"), "{ours}");
    assert!(!ours.contains("Filter") && theirs.contains("Filter") && theirs.len() < 310, "{error}");
}

#[test]
fn a_timeout_names_its_step() {
    // The system accepts connections to it, and nobody ever reads them.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = deaf.local_addr().unwrap();
    for (scheme, step) in [("https", "the TLS handshake with 127.0.0.1"), ("http", "did not answer tools/list")] {
        let options = Options::new().connect_timeout(Duration::from_secs(2));
        let error = Client::new(format!("{scheme}://{address}/mcp"), options).unwrap().connect().wait().unwrap_err();
        assert!(error.message().contains(step) && error.message().ends_with("raise connect_timeout"), "{error}");
    }
    let (_server, config) = silent_on_calls(json!({"timeout": 500}));
    let client = config.client("one", Options::new()).unwrap();
    client.connect().wait().unwrap();
    let error = echo(&client, "hi").unwrap_err();
    assert!(error.message().contains("did not answer tools/call within 500ms"), "{error}");
}
