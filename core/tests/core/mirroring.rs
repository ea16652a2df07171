//! Arguments that travel as headers too: `x-mcp-header`.

use mcpdual_core::ErrorKind;
use mcpdual_fixtures::{Config, HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

fn listing(name: &str, property: Value) -> Value {
    json!({"resultType": "complete", "tools": [{"name": name, "inputSchema": {"properties": {"text": property}}}]})
}

#[test]
fn a_tool_that_was_never_listed_gets_its_headers_in_both_eras() {
    for (server, _) in in_each_era() {
        let client = server.client();
        for region in ["eu-west", " café ", "a\r\nX-Other: b", "=?base64?ZXU=?=", ""] {
            let arguments = json!({"region": region, "shard": -3, "options": {"dry": false}});
            assert_eq!(client.call_tool("region", arguments).wait().unwrap().text(), region);
        }
        assert_eq!(server.record().runs("region"), 5);
        let call = server.record().sent("tools/call").pop().unwrap();
        assert_eq!(call.header("mcp-param-shard"), server.is_http().then_some("-3"));
    }
}

#[test]
fn concurrent_first_calls_list_once_and_none_is_refused() {
    let server = HttpServer::start(Config::new(Kind::Modern));
    server.client().connect().wait().unwrap();
    let client = server.client();
    in_parallel(8, |n| client.call_tool("region", json!({"region": n.to_string()})).wait().unwrap());
    assert_eq!((server.wire().count("tools/list"), server.wire().count("tools/call")), (2, 8));
}

#[test]
fn a_tool_is_called_even_if_the_listing_fails_or_leaves_it_out() {
    let server = answering(Kind::Modern, "tools/list", |x| match x.nth() {
        2 => x.error(500, -32603, "Oops"),
        _ => x.result(json!({"resultType": "complete", "tools": []})),
    });
    let client = server.client();
    assert_works(&client);
    assert_works(&client);
    assert_eq!(server.wire().methods(), ["tools/list", "tools/list", "tools/call", "tools/call"]);
}

#[test]
fn a_changed_schema_is_listed_again_and_the_call_retried_once() {
    let server = answering(Kind::Modern, "tools/list", |x| match x.nth() {
        1 => x.result(listing("region", json!({}))),
        _ => x.standard(),
    });
    server.client().call_tool("region", json!({"region": "eu"})).wait().unwrap();
    assert_eq!(server.wire().methods(), ["tools/list", "tools/call", "tools/list", "tools/call"]);

    let stubborn = answering(Kind::Modern, "tools/call", |x| x.error(400, -32020, "Mismatch"));
    let error = echo(&stubborn.client(), "never").unwrap_err();
    assert_eq!((error.kind(), error.code()), (ErrorKind::Protocol, Some(-32020)));
    assert_eq!(stubborn.wire().count("tools/call"), 2);
}

#[test]
fn a_tool_with_an_invalid_annotation_is_left_out_on_http_alone() {
    let invalid = listing("bad", json!({"type": "number", "x-mcp-header": "Text"}));
    let stdio = StdioServer::new(Kind::Modern).script(json!([{"on": "tools/list", "do": [{"result": invalid}]}]));
    let http = answering(Kind::Modern, "tools/list", move |x| x.result(&invalid));
    assert_eq!(stdio.client().list_tools().wait().unwrap().tools.len(), 1);
    assert_eq!(http.client().list_tools().wait().unwrap().tools.len(), 0);
}
