//! What is said of an option that does not exist.

use mcpdual_core::boundary::{self, Request};
use mcpdual_core::{ErrorKind, Result};
use serde_json::{Value, json};

fn client(mut options: Value) -> Result<()> {
    options["url"] = "https://example.com/mcp".into();
    boundary::client(&options.to_string()).map(drop)
}

fn group(mut options: Value) -> Result<()> {
    options["configText"] = "{}".into();
    boundary::group(&options.to_string()).map(drop)
}

fn call(options: Value) -> Result<()> {
    Request::parse("listTools", "", &options.to_string()).map(drop)
}

/// What follows the sentence that names the unknown option.
fn advice(outcome: Result<()>) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    let (start, advice) = error.message().rsplit_once('"').unwrap();
    assert!(start.starts_with("there is no option called"), "{error}");
    advice.into()
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    assert_eq!(advice(client(json!({"legacySesions": true}))), ". Did you mean legacy_sessions?");
    assert_eq!(advice(client(json!({"arg": []}))), ". Did you mean args?");
    assert_eq!(advice(group(json!({"wiat": 1}))), ". Did you mean wait?");
    assert_eq!(advice(group(json!({"time-out": 1}))), ". Did you mean timeout?");
    assert_eq!(advice(call(json!({"timeoutMs": 1}))), ". Did you mean the call's timeout?");
    #[cfg(feature = "auth")]
    assert_eq!(advice(client(json!({"auth": {"scope": []}}))), ". Did you mean scopes?");
}

#[test]
fn nothing_is_suggested_that_is_far_off_or_would_be_refused() {
    assert_eq!(advice(client(json!({"colour": true}))), "");
    assert_eq!(advice(client(json!({"wiat": 1}))), "");
    assert_eq!(advice(client(json!({"inputs": {}}))), "");
    assert_eq!(advice(call(json!({"onProgress": true}))), "");
}
