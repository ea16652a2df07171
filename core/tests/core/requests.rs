//! What goes into a request: `_meta`, headers, trace context, raw methods and progress.

use std::sync::mpsc;
use std::time::Duration;

use mcpdual_core::{Era, ErrorKind, Options};
use mcpdual_fixtures::{HttpServer, Kind, MODERN_VERSION};
use serde_json::json;

use crate::support::*;

const TRACEPARENT: &str = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";

#[test]
fn a_modern_request_says_who_sends_it_and_a_caller_cannot_change_that() {
    for server in on_both(Kind::Modern) {
        let options = Options::new().client_info("app", "2").extension("com.example/tags", json!({"most": 3}));
        let own = json!({"com.example/user": 7, "io.modelcontextprotocol/protocolVersion": "2040-01-01"});
        server.client_with(options).read_resource("fixture://notes/é").meta(own).wait().unwrap();
        let expected = json!({
            "io.modelcontextprotocol/protocolVersion": MODERN_VERSION,
            "io.modelcontextprotocol/clientInfo": {"name": "app", "version": "2"},
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {"com.example/tags": {"most": 3}}},
            "com.example/user": 7,
        });
        let wire = server.record();
        assert_eq!(*wire.sent("resources/read")[0].meta(), expected);
        assert_eq!(*wire.messages()[0].id(), 1);
        assert!(wire.messages()[0].meta().get("com.example/user").is_none());
    }
}

#[test]
fn a_trace_context_travels_in_both_eras_and_a_bad_one_is_refused() {
    for (server, era) in in_each_era() {
        let client = server.client();
        let context = json!({"traceparent": TRACEPARENT, "tracestate": "a=1", "baggage": "b=2"});
        client.get_prompt("simple", ()).trace_context(&context).wait().unwrap();
        let sent = server.record().wait_for_method("prompts/get");
        assert!(["traceparent", "tracestate", "baggage"].iter().all(|key| sent.meta()[key] == context[key]));
        assert_eq!(sent.is_modern(), era == Era::Modern);

        let bad = client.get_prompt("simple", ()).trace_context(json!({"traceparent": "00-00-00-00"}));
        assert_eq!(bad.wait().unwrap_err().kind(), ErrorKind::Config);
    }
}

#[test]
fn a_raw_request_carries_its_parameters_but_no_deprecated_method() {
    for (server, _) in in_each_era() {
        let client = server.client();
        for method in ["ping", "initialize", "logging/setLevel", "resources/subscribe", "notifications/cancelled"] {
            assert_eq!(client.request(method, ()).wait().unwrap_err().kind(), ErrorKind::Unsupported);
        }
        assert_eq!(client.request("a\"b", ()).wait().unwrap_err().kind(), ErrorKind::Config);
        assert_eq!(server.record().messages(), []);

        let result = client.request("fixture/echo", json!({"list": [1, null]})).wait().unwrap();
        assert_eq!(result.parse::<serde_json::Value>().unwrap()["params"]["list"], json!([1, null]));
    }
}

#[test]
fn arguments_that_are_no_object_are_refused_before_anything_is_sent() {
    let server = HttpServer::start(Kind::Modern);
    assert_eq!(server.client().call_tool("echo", [1, 2]).wait().unwrap_err().kind(), ErrorKind::Config);
    assert_eq!(server.wire().messages(), []);
}

#[test]
fn progress_reaches_its_own_call_in_order_and_before_the_result() {
    for (server, _) in in_each_era() {
        let client = server.client();
        in_parallel(4, |n| {
            let (steps, (sender, seen)) = (20 + n as u32, mpsc::channel());
            let call = client.call_tool("progress", json!({"steps": steps}));
            let call = call.on_progress(move |step| sender.send((step.progress, step.total, step.message)).unwrap());
            let result = if n % 2 == 0 { call.wait() } else { pollster::block_on(call.into_future()) };
            assert_eq!(result.unwrap().text(), "done");
            let expected = (1..=steps).map(|step| (step.into(), Some(steps.into()), Some(format!("step {step}"))));
            assert_eq!(seen.try_iter().collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        });
        assert_works(&client);
        assert!(server.record().sent("tools/call").pop().unwrap().meta().get("progressToken").is_none());
    }
}

#[test]
fn progress_for_another_token_or_without_a_number_is_passed_over() {
    let server = answering(Kind::Modern, "tools/call", |x| {
        let ours = x.meta()["progressToken"].clone();
        for (token, amount) in [(json!("other"), json!(1)), (ours.clone(), json!("half")), (ours, json!(3))] {
            let params = json!({"progressToken": token, "progress": amount});
            x.send(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
        }
        x.standard();
    });
    let (sender, seen) = mpsc::channel();
    let call = server.client().call_tool("fail", ());
    call.on_progress(move |step| sender.send(step.progress).unwrap()).wait().unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), [3.0]);
}

#[test]
fn progress_restarts_the_timeout_up_to_the_maximum() {
    let server = HttpServer::start(Kind::Modern);
    let options = Options::new().timeout(Duration::from_millis(1500)).max_timeout(Duration::from_secs(2));
    let call = server.client_with(options).call_tool("progress", json!({"steps": 100_000, "ms": 20}));
    let error = call.on_progress(drop).wait().unwrap_err();
    assert!(error.kind() == ErrorKind::Timeout && error.message().contains("max_timeout"), "{error}");
}

#[test]
fn a_progress_handler_may_call_the_client_or_panic() {
    for (server, _) in in_each_era() {
        let client = server.client();
        let (inner, steps) = (client.clone(), json!({"steps": 3}));
        client.call_tool("progress", steps).on_progress(move |_| assert_works(&inner)).wait().unwrap();
        assert_eq!(server.record().runs("echo"), 3);

        let call = client.call_tool("hang", ()).on_progress(|_| panic!("in a handler"));
        assert!(std::thread::spawn(|| call.wait()).join().is_err());
        assert_works(&client);
    }
}

#[test]
fn an_extension_without_a_prefix_is_a_config_error() {
    let server = HttpServer::start(Kind::Modern);
    let error = mcpdual_core::Client::new(server.url(), Options::new().extension("tasks", json!({}))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.message().contains("\"tasks\""), "{error}");
}

#[test]
fn a_request_about_a_task_names_it_in_a_header() {
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        let server = answering(Kind::Modern, method, |x| x.result(json!({"resultType": "complete"})));
        server.client().request(method, json!({"taskId": "task-7"})).wait().unwrap();
        assert_eq!(server.wire().sent(method)[0].header("mcp-name"), Some("task-7"));
    }
}
