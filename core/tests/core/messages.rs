//! What an error's text says, and in which order.

use std::time::Duration;

use mcpdual_core::{Client, Config, Options};
use mcpdual_fixtures::{Kind, StdioServer};
use serde_json::{Value, json};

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
