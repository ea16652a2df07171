//! What the facade checks or decides, whatever the era.

use mcpdual_core::{Client, ErrorKind, Options};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::json;

use crate::support::*;

#[test]
fn closing_fails_a_call_in_flight_as_closed() {
    for _ in 0..5 {
        for (server, _) in in_each_era() {
            let client = server.client();
            let call = client.call_tool("hang", ());
            let hanging = std::thread::spawn(|| call.wait());
            server.record().wait_for(|wire| wire.runs("hang") == 1);
            client.close().wait().unwrap();
            let error = hanging.join().unwrap().unwrap_err();
            assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Closed, true), "{error}");
        }
    }
}

#[test]
fn a_tools_own_error_with_the_code_of_a_header_mismatch_is_not_sent_again() {
    let server = answering(Kind::Modern, "tools/call", |x| x.error(200, -32020, "Out of stock"));
    assert_eq!(echo(&server.client(), "").unwrap_err().code(), Some(-32020));
    assert_eq!(server.wire().count("tools/call"), 1);
}

#[test]
fn a_relayed_progress_token_cannot_pass_for_another_calls() {
    let [server, _] = on_both(Kind::Modern);
    server.client().call_tool("inspect", ()).meta(json!({"progressToken": 1, "x/y": 2})).wait().unwrap();
    let sent = server.record().sent("tools/call");
    assert_eq!((sent[0].meta().get("progressToken"), &sent[0].meta()["x/y"]), (None, &json!(2)));
}

#[test]
fn an_extension_needs_a_prefix_and_an_object() {
    let kind = |id, settings| Client::new(["unused"], Options::new().extension(id, settings)).err().map(|e| e.kind());
    assert_eq!(kind("com.example/ui", json!({})), None);
    assert_eq!(kind("ui", json!({})), Some(ErrorKind::Config));
    assert_eq!(kind("com.example/ui", json!(true)), Some(ErrorKind::Config));
}

#[test]
fn an_excluded_tool_is_neither_listed_nor_callable() {
    for (server, _) in in_each_era() {
        let client = server.client_with(Options::new().allowed_tools(["echo", "add"]).denied_tools(["add"]));
        let names: Vec<_> = client.list_tools().wait().unwrap().tools.into_iter().map(|tool| tool.name).collect();
        assert_eq!(names, ["echo"]);
        for name in ["add", "stats"] {
            assert_eq!(client.call_tool(name, ()).wait().unwrap_err().kind(), ErrorKind::Config);
            let raw = client.request("tools/call", json!({"name": name}));
            assert_eq!(raw.wait().unwrap_err().kind(), ErrorKind::Config);
        }
        assert_eq!(server.record().count("tools/call"), 0);
    }
}

#[test]
fn a_refused_login_is_not_tried_twice_in_one_call() {
    let server = HttpServer::scripted(Kind::Modern, |x| x.respond(401, "text/plain", "Log in"));
    let error = echo(&server.client_with(Options::new().protocol_version("2026-07-28")), "").unwrap_err();
    assert_eq!((error.kind(), server.wire().messages().len()), (ErrorKind::Auth, 1));
}
