//! Lenient reading of what servers send, and the typed results.

use mcpdual_core::{CallToolResult, Content, ErrorKind, JsonObject, Reference, Result};
use mcpdual_fixtures::{Config, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

/// What a tool call gives on each transport when the whole response is `text`.
fn answered_with(text: &'static str) -> Vec<Result<CallToolResult>> {
    let over_http = |sse| {
        let server = answering(Config::new(Kind::Modern).sse(sse), "tools/call", move |x| {
            x.reply(200, text.replace("$ID", &x.id().to_string()));
        });
        server.client().call_tool("echo", ()).wait()
    };
    let stdio = StdioServer::new(Kind::Modern)
        .script(json!([{"on": "tools/call", "do": [{"stdout": text.to_owned() + "\n"}]}]));
    vec![over_http(false), over_http(true), stdio.client().call_tool("echo", ()).wait()]
}

#[test]
fn odd_envelopes_are_read() {
    for text in [
        r#"{"jsonrpc":"2.0","id":"$ID","result":{"content":[{"type":"text","text":"hi"}]}}"#,
        r#"{"result":{"content":[{"type":"text","text":"hi"}]},"error":null,"id":$ID.0,"jsonrpc":"2.0"}"#,
        r#"[{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"hi"}]}}]"#,
        r#"{"id":$ID,"method":"","error":{"code":0,"message":""},"result":{"content":[{"type":"text","text":"hi"}]}}"#,
    ] {
        answered_with(text).into_iter().for_each(|outcome| assert_eq!(outcome.unwrap().text(), "hi", "{text}"));
    }
}

#[test]
fn an_answer_that_cannot_be_read_fails_its_call_at_once() {
    for text in [
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"value":NaN}}"#,
        r#"{"result":{"value":NaN},"jsonrpc":"2.0","id":$ID}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":"done"}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"resultType":"deferred"}}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"resultType":7}}"#,
    ] {
        for error in answered_with(text).into_iter().map(Result::unwrap_err) {
            assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Protocol, true), "{text}: {error}");
        }
    }
}

#[test]
fn an_error_keeps_its_code_and_data() {
    let text = r#"{"jsonrpc":"2.0","id":$ID,"error":{"code":42,"message":"Red\u001b[31m","data":{"n":1.10}}}"#;
    for error in answered_with(text).into_iter().map(Result::unwrap_err) {
        assert_eq!((error.kind(), error.code()), (ErrorKind::Protocol, Some(42)));
        assert_eq!(error.data().unwrap().as_str(), r#"{"n":1.10}"#);
        assert!(error.message().contains("Red") && !error.message().contains('\u{1b}'), "{error:?}");
    }
}

#[test]
fn results_get_their_defaults_and_keep_what_is_not_ours() {
    let rows = [
        (json!({}), json!({"content": []})),
        (json!({"content": null, "isError": null, "_meta": null, "structuredContent": null}), json!({"content": []})),
        (
            json!({"content": [{"type": "text", "text": "a: null", "annotations": null}]}),
            json!({"content": [{"type": "text", "text": "a: null"}]}),
        ),
        (
            json!({"content": [{"type": "scent", "title": null}], "structuredContent": {"text": null}, "own": null}),
            json!({"content": [{"type": "scent", "title": null}], "structuredContent": {"text": null}, "own": null}),
        ),
    ];
    for (server, _) in in_each_era() {
        let client = server.client();
        for (sent, mut expected) in rows.clone() {
            expected["resultType"] = "complete".into();
            let result = client.call_tool("raw", json!({"json": sent.to_string()})).wait().unwrap();
            assert_eq!(result.json().parse::<Value>().unwrap(), expected);
        }
    }
}

#[test]
fn numbers_are_never_rounded_and_line_breaks_in_arguments_do_no_harm() {
    let numbers = ["18446744073709551617", "0.10000000000000000001", "1e999"];
    let arguments = JsonObject::from_text(format!("{{\r\n\"array\": [\n{}\n]}}", numbers.join(",")), "").unwrap();
    let small = JsonObject::from_text("{\n\"array\": [9007199254740993,\r\n 1.10]\n}", "").unwrap();
    for (server, _) in in_each_era() {
        let client = server.client();
        let sent = format!(r#"{{"structuredContent":{}}}"#, arguments.as_str().replace(['\r', '\n'], ""));
        let result = client.call_tool("raw", json!({"json": sent})).wait().unwrap();
        assert!(numbers.iter().all(|number| result.json().as_str().contains(number)), "{result:?}");

        let echoed = client.call_tool("typed", &small).wait().unwrap();
        let echoed = echoed.json().get("structuredContent").unwrap();
        assert!(echoed.contains("9007199254740993") && echoed.contains("1.10"), "{echoed}");
    }
}

#[test]
fn broken_text_becomes_the_replacement_character() {
    let text = r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"\ud83d\ude00 \ud83d"}]}}"#;
    answered_with(text).into_iter().for_each(|outcome| assert_eq!(outcome.unwrap().text(), "😀 \u{fffd}"));

    let server = answering(Kind::Modern, "tools/call", |x| {
        let start = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"content":[{{"type":"text","text":"caf"#, x.id());
        x.respond(200, "application/json", [start.as_bytes(), b"\xe9\"}]}}"].concat());
    });
    assert_eq!(echo(&server.client(), "").unwrap(), "caf\u{fffd}");
}

#[test]
fn each_operation_has_a_typed_result_in_both_eras() {
    for (server, _) in in_each_era() {
        let client = server.client();
        assert_eq!(client.discover().wait().unwrap().server_info().unwrap().name, "mcpdual-fixture");
        assert_eq!(structured(&client, "add", json!({"a": 2, "b": 3}))["sum"].as_f64(), Some(5.0));
        let failed = client.call_tool("fail", json!({"text": "No"})).wait().unwrap();
        assert_eq!((failed.is_error, failed.text().as_str()), (true, "No"));

        let blocks = client.call_tool("media", ()).wait().unwrap().content;
        let [Content::Image(image), Content::Audio(_), Content::ResourceLink(_), Content::Resource(_), last] =
            &blocks[..]
        else {
            panic!("{blocks:?}");
        };
        assert!(!image.bytes().unwrap().is_empty());
        assert!(matches!(last, Content::Unknown(block) if block.parse::<Value>().unwrap()["type"] == "scent"));

        let blob = client.read_resource("fixture://blob").wait().unwrap();
        assert_eq!(blob.contents[0].bytes().unwrap(), (0..=255).collect::<Vec<u8>>());
        let prompt = client.get_prompt("greet", json!({"name": 7, "greeting": null})).wait().unwrap();
        assert_eq!(prompt.messages[0].content.as_text(), Some("Hello, 7!"));

        let names = client.complete(Reference::Prompt("greet"), "name", "A").context(json!({"greeting": "Hi"}));
        assert_eq!(names.wait().unwrap().completion.values, ["Ada", "Alan"]);
        assert_eq!(server.record().sent("completion/complete")[0].params()["context"]["arguments"]["greeting"], "Hi");
        let ids = client.complete(Reference::Resource("fixture://notes/{id}"), "id", "1").wait().unwrap();
        assert_eq!(ids.completion.values, ["1", "10"]);
    }
}

#[test]
fn a_completion_always_has_values() {
    for sent in [json!({}), json!({"completion": {}}), json!({"completion": {"values": null, "total": null}})] {
        let server = answering(Kind::Modern, "completion/complete", move |x| x.result(&sent));
        let result = server.client().complete(Reference::Prompt("greet"), "name", "").wait().unwrap();
        assert_eq!(result.json().get("completion"), Some(r#"{"values":[]}"#));
    }
}
