//! What is written by hand in Rust agrees with the description that the other languages are generated from.

use std::collections::BTreeSet;

use mcpdual_core::{Config, Group, Options};
use mcpdual_fixtures::{Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

fn api() -> Value {
    serde_json::from_str(include_str!("../../../codegen/api.json")).unwrap()
}

fn each(list: &Value) -> impl Iterator<Item = (&str, &Value)> {
    list.as_array().unwrap().iter().map(|entry| (entry["name"].as_str().unwrap(), entry))
}

/// Checks that `value` has each member that the type `name` promises, and no other.
fn assert_is(name: &str, value: &Value) {
    let api = api();
    let (_, declared) = each(&api["types"]).find(|(other, _)| *other == name).unwrap();
    let mut surplus: BTreeSet<_> = value.as_object().unwrap().keys().map(String::as_str).collect();
    for (key, field) in each(&declared["fields"]) {
        surplus.remove(key);
        match field["presence"].as_str().unwrap() {
            "required" => assert!(!value[key].is_null(), "{name} lacks {key}"),
            "nullable" => assert!(value.get(key).is_some(), "{name} lacks {key}"),
            _ => assert_ne!(value.get(key), Some(&Value::Null), "{name} has null for {key}"),
        }
    }
    assert!(surplus.is_empty(), "{name} does not declare {surplus:?}");
}

#[test]
fn each_option_of_a_call_has_a_method() {
    let methods = include_str!("../../src/api/call.rs").replace('_', "");
    for (name, _) in each(&api()["options"]["call"]) {
        let method = match name {
            "headers" => "header",
            "progress" => "onProgress",
            "singlePage" => "page",
            // In Rust, the client has this handler.
            "elicitation" => continue,
            name => name,
        };
        assert!(methods.contains(&format!("pub fn {}(", method.to_lowercase())), "Call has no method for {name}");
    }
}

#[test]
#[cfg(feature = "auth")]
fn each_operation_is_known_by_its_name_and_takes_its_parameters() {
    for (name, operation) in each(&api()["operations"]) {
        let example = |param: &Value| match param["type"].as_str() {
            Some("string") => json!("example/text"),
            Some("integer") => json!(1),
            _ => json!({}),
        };
        let required = || each(&operation["params"]).filter(|(_, param)| param["presence"] == "required");
        let without = |omitted: &str| {
            let params = required().filter(|(key, _)| *key != omitted).map(|(key, param)| (key, example(param)));
            mcpdual_core::boundary::Request::parse(name, Value::from_iter(params).to_string(), "").map(drop)
        };
        without("").unwrap();
        required().for_each(|(key, _)| assert!(without(key).is_err(), "{name} does not need {key}"));
    }
}

#[test]
fn the_cores_own_reports_have_the_declared_fields() {
    let server = StdioServer::new(Kind::Modern);
    let report: Value = mcpdual_core::probe(server.target(), Options::new()).wait().unwrap().json().parse().unwrap();
    assert_is("ProbeReport", &report);
    assert_is("VersionSupport", &report["versions"][0]);

    let client = server.client();
    for error in [client.call_tool("crash", ()).wait().unwrap_err(), client.request("a/b", ()).wait().unwrap_err()] {
        assert_is("Failure", &error.to_json().parse().unwrap());
    }

    let config = json!({"mcpServers": {"gone": {"command": "mcpdual-no-such-program"}}}).to_string();
    let group = Group::new(Config::parse(&config).unwrap(), Options::new()).unwrap();
    let status: Value = group.status().wait().unwrap().json().parse().unwrap();
    assert_is("GroupStatus", &status);
    assert_is("ServerStatus", &status["servers"][0]);
}
