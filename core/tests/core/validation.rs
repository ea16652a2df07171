//! The option `validate_output`.

use mcpdual_core::{ErrorKind, Options};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

fn validating() -> Options {
    Options::new().validate_output(true)
}

/// Lists `echo` with each schema in turn, and then keeps the last.
fn listing(schemas: Vec<Value>, result: Value) -> HttpServer {
    HttpServer::scripted(Kind::Modern, move |x| match x.method() {
        "tools/list" => {
            let schema = schemas.get(x.nth() as usize - 1).or(schemas.last());
            x.result(json!({"resultType": "complete", "tools": [{"name": "echo", "outputSchema": schema}]}))
        }
        _ => x.result(&result),
    })
}

#[test]
fn a_mismatch_is_an_error_that_keeps_the_result() {
    for (server, _) in in_each_era() {
        assert!(server.client().call_tool("wrong_output", ()).wait().is_ok());
        let client = server.client_with(validating());
        assert_eq!(structured(&client, "add", json!({"a": 1, "b": 2})), json!({"sum": 3}));
        assert_works(&client);
        let error = pollster::block_on(client.call_tool("wrong_output", ()).into_future()).unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Protocol, false));
        assert!(error.message().contains("outputSchema: at structuredContent/sum"), "{error}");
        assert_eq!(error.data().unwrap().parse::<Value>().unwrap()["structuredContent"]["sum"], "not a number");
        assert_eq!(server.record().runs("wrong_output"), 2);
    }
}

#[test]
fn only_a_failed_tool_may_leave_its_structured_content_out() {
    let outcome = |result| echo(&listing(vec![json!({"type": "object"})], result).client_with(validating()), "");
    assert!(outcome(json!({"content": []})).unwrap_err().message().contains("gave no structuredContent"));
    assert!(outcome(json!({"isError": true})).is_ok());
    let nullable = listing(vec![json!({"type": "null"})], json!({"structuredContent": null}));
    assert!(echo(&nullable.client_with(validating()), "").is_ok());
}

#[test]
fn a_changed_schema_is_listed_again_and_the_tool_is_not_called_again() {
    let server = listing(vec![json!({"type": "string"}), json!({"type": "number"})], json!({"structuredContent": 1}));
    echo(&server.client_with(validating()), "").unwrap();
    assert_eq!(server.wire().methods(), ["tools/list", "tools/call", "tools/list"]);
}

#[test]
fn a_remote_reference_is_never_fetched() {
    let elsewhere = HttpServer::scripted(Kind::Modern, |x| x.respond(200, "application/json", "{}"));
    let server = listing(vec![json!({"$ref": elsewhere.url()})], json!({"structuredContent": 1}));
    assert_eq!(echo(&server.client_with(validating()), "").unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(elsewhere.wire().events().is_empty());
}

#[test]
fn a_tool_whose_schema_cannot_be_listed_is_not_called() {
    let server = answering(Kind::Modern, "tools/list", |x| x.error(200, -32603, "Broken"));
    let client = server.client_with(validating().protocol_version("2026-07-28"));
    assert_eq!(echo(&client, "").unwrap_err().code(), Some(-32603));
    assert_eq!(server.wire().count("tools/call"), 0);
}
