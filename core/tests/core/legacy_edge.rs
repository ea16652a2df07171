//! What a legacy server is spared, and how its answers become modern.
#![cfg(feature = "legacy")]

use mcpdual_core::{ElicitResult, ErrorKind, Filter, Reference};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

fn legacy_servers() -> impl Iterator<Item = Box<dyn Server>> {
    on_both(Kind::Legacy).into_iter().chain([Box::new(HttpServer::start(Kind::Session)) as Box<dyn Server>])
}

#[test]
fn every_result_has_its_modern_fields_and_nothing_deprecated_is_sent() {
    for server in legacy_servers() {
        let client = server.client_with(with_sessions().on_elicitation(|_| ElicitResult::Decline));
        let cacheable = [
            client.discover().wait().unwrap().json().clone(),
            client.list_tools().wait().unwrap().json().clone(),
            client.list_prompts().wait().unwrap().json().clone(),
            client.list_resources().wait().unwrap().json().clone(),
            client.list_resource_templates().wait().unwrap().json().clone(),
            client.read_resource("fixture://text").wait().unwrap().json().clone(),
        ];
        let others = [
            client.call_tool("fail", ()).wait().unwrap().json().clone(),
            client.get_prompt("simple", ()).wait().unwrap().json().clone(),
            client.complete(Reference::Prompt("greet"), "name", "A").wait().unwrap().json().clone(),
            client.request("fixture/echo", ()).wait().unwrap(),
        ];
        for result in &cacheable {
            assert_eq!((result.get("ttlMs"), result.get("cacheScope")), (Some("0"), Some("\"private\"")), "{result}");
        }
        for result in cacheable.iter().chain(&others) {
            assert_eq!(result.parse::<Value>().unwrap()["resultType"], "complete", "{result}");
        }
        client.close().wait().unwrap();
        server.record().assert_fallback_limits();
        assert!(!server.record().messages()[1..].iter().any(|message| message.is_modern()));
    }
}

#[test]
fn discover_is_built_from_the_handshake() {
    let server = answering(Kind::Legacy, "initialize", |x| {
        x.result(json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "prompts": null},
            "serverInfo": {"name": "old", "version": "1", "title": null},
            "instructions": "Be brief",
            "vendor": 1,
        }));
    });
    let discovered = server.client().discover().wait().unwrap();
    let expected = json!({
        "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
        "supportedVersions": ["2025-06-18"], "capabilities": {"tools": {}}, "instructions": "Be brief", "vendor": 1,
        "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "old", "version": "1"}},
    });
    assert_eq!(discovered.json().parse::<Value>().unwrap(), expected);
    assert_eq!(server.wire().count("server/discover"), 0);
}

#[test]
fn a_missing_resource_has_one_code_in_both_eras() {
    for (server, _) in in_each_era() {
        let error = server.client().read_resource("fixture://nowhere").wait().unwrap_err();
        assert_eq!((error.kind(), error.code()), (ErrorKind::Protocol, Some(-32602)));
    }
    let server = answering(Kind::Legacy, "tools/call", |x| x.error(200, -32002, "Something else"));
    assert_eq!(echo(&server.client(), "").unwrap_err().code(), Some(-32002));
}

#[test]
fn a_servers_request_is_rejected() {
    for server in legacy_servers() {
        let response = structured(&server.client_with(with_sessions()), "sample", json!({}));
        assert_eq!(response["error"]["code"], -32601, "{response}");
    }
}

#[test]
fn ping_is_answered_even_under_the_id_of_our_own_request() {
    let server = answering(Kind::Session, "tools/call", |x| {
        let id = x.id().clone();
        let response = x.ask_client(id.clone(), "ping", json!({})).unwrap();
        assert_eq!(response, json!({"jsonrpc": "2.0", "id": id, "result": {}}));
        x.standard();
    });
    assert_works(&server.client_with(with_sessions()));
}

#[test]
fn listen_is_unsupported_and_not_sent() {
    for server in legacy_servers() {
        let filter = Filter { tools_list_changed: true, ..Filter::default() };
        let error = server.client_with(with_sessions()).listen(&filter).wait().unwrap_err();
        assert_eq!((error.kind(), server.record().count("subscriptions/listen")), (ErrorKind::Unsupported, 0));
    }
}
