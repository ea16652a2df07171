//! From the words of a command line to the arguments on the wire.

use std::fs::File;

use mcpdual_core::JsonObject;
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

/// Its one tool, `t`, takes anything.
fn server_with(schema: Value) -> HttpServer {
    HttpServer::scripted(Kind::Modern, move |x| match x.method() {
        "tools/list" => complete(x, json!({"tools": [{"name": "t", "inputSchema": schema}]})),
        _ => complete(x, json!({"content": []})),
    })
}

/// As text, so that no number is rounded on the way to the assertion.
fn last_arguments(server: &HttpServer) -> String {
    let body = server.wire().messages().pop().unwrap().body;
    let inside = |json: &str, key| JsonObject::from_text(json, key).unwrap().get(key).unwrap().to_owned();
    inside(&inside(&body, "params"), "arguments")
}

fn sent(server: &HttpServer, words: &[&str]) -> String {
    run(server, &[&["call", "t"], words].concat()).text();
    last_arguments(server)
}

/// The shapes that pydantic, zod, schemars and the Go SDK write.
fn schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "text": {"type": "string"},
            "count": {"type": "integer"},
            "ratio": {"type": "number"},
            "dry_run": {"type": "boolean"},
            "maybe_text": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": null},
            "maybe_count": {"type": ["integer", "null"]},
            "nullable": {"type": "integer", "nullable": true},
            "optional": {"anyOf": [{"not": {}}, {"type": "string"}]},
            "either": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
            "level": {"$ref": "#/$defs/Level"},
            "wrapped": {"allOf": [{"$ref": "#/$defs/Size"}]},
            "same": {"$ref": "#/properties/maybe_text/anyOf/0"},
            "escaped": {"$ref": "#/$defs/Box%3Ca~1b%3E"},
            "exact": {"const": "1"},
            "anything": true,
            "loop": {"$ref": "#/properties/loop"},
            "remote": {"$ref": "https://example.invalid/schema"},
            "ids": {"type": ["null", "array"], "items": {"type": "integer"}},
            "tags": {"type": "array", "items": {"type": "string"}},
            "node": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]},
            "labels": {"type": "object", "additionalProperties": {"type": "string"}},
            "node.flat": {"type": "integer"},
        },
        "$defs": {
            "Level": {"type": "string", "enum": ["1", "2", "high"]},
            "Size": {"enum": [1, 2]},
            "Box<a/b>": {"type": "string"},
            "Node": {"type": "object", "properties": {"id": {"type": "string"}, "next": {"$ref": "#/$defs/Node"}}},
        },
    })
}

#[test]
fn a_value_takes_the_type_of_its_schema() {
    let server = server_with(schema());
    for (name, text, json) in [
        ("text", "007", r#""007""#),
        ("text", "true", r#""true""#),
        ("text", "", r#""""#),
        ("text", r#" {"a"=1} é"#, r#"" {\"a\"=1} é""#),
        ("text", "@file", r#""@file""#),
        ("count", "-123456789012345678901234567890", "-123456789012345678901234567890"),
        ("count", "+007", "7"),
        ("count", "2.0", "2"),
        ("ratio", "0.10000000000000000000001", "0.10000000000000000000001"),
        ("ratio", "1e400", "1e400"),
        ("ratio", "-.5", "-0.5"),
        ("dry_run", "False", "false"),
        ("dry_run", "yes", "true"),
        ("maybe_text", "12", r#""12""#),
        ("maybe_text", "null", "null"),
        ("maybe_count", "12", "12"),
        ("maybe_count", "null", "null"),
        ("nullable", "null", "null"),
        ("optional", "12", r#""12""#),
        ("either", "12", "12"),
        ("either", "012", r#""012""#),
        ("level", "1", r#""1""#),
        ("wrapped", "1", "1"),
        ("same", "1", r#""1""#),
        ("escaped", "1", r#""1""#),
        ("exact", "1", r#""1""#),
        ("anything", "[1]", "[1]"),
        ("anything", "word", r#""word""#),
        ("loop", "1", "1"),
        ("remote", "1", "1"),
        ("unheard_of", "1", "1"),
        ("ids", "[1,2]", "[1,2]"),
        ("ids", "1", "[1]"),
        ("tags", "1,2", r#"["1,2"]"#),
        ("node", r#"{"id":"a"}"#, r#"{"id":"a"}"#),
        ("node.flat", "1", "1"),
    ] {
        assert_eq!(sent(&server, &[&format!("{name}={text}")]), format!(r#"{{"{name}":{json}}}"#));
    }
}

#[test]
fn words_combine() {
    let server = server_with(schema());
    for (words, json) in [
        (&["ids=1", "ids=[2,3]", "tags=4"][..], r#"{"ids":[1,2,3],"tags":["4"]}"#),
        (&["node.id=1", "node.next.id=2", "labels.a=3"], r#"{"node":{"id":"1","next":{"id":"2"}},"labels":{"a":"3"}}"#),
        (&["text:=12", r#"maybe_text:="null""#], r#"{"text":12,"maybe_text":"null"}"#),
        (&["count=2", r#"{"count": 1, "ratio": 1.10}"#], r#"{"ratio":1.10,"count":2}"#),
        (&[r#"{"labels": {"a": "b"}}"#, "labels.c=d"], r#"{"labels":{"a":"b","c":"d"}}"#),
        (&[], "{}"),
    ] {
        assert_eq!(sent(&server, words), json);
    }
}

#[test]
fn a_mistake_is_named_and_the_tool_is_not_run() {
    let server = server_with(schema());
    for (words, phrase) in [
        (&["count=1.5"][..], "count must be of type integer"),
        (&["ratio=1,5"], "ratio must be of type number"),
        (&["ratio=NaN"], "ratio must be of type number"),
        (&["count="], "count must be of type integer"),
        (&["level=low"], "1|2|high"),
        (&["ids=[1,"], "integer[]"),
        (&["dryrun=true"], "Did you mean dry_run?"),
        (&["node.nxet=1"], "Did you mean node.next?"),
        (&["text=a", "text=b"], "more than once"),
        (&["text=a", "hunter2"], "argument 2 is not NAME=VALUE"),
        (&["text:=hunter2"], "invalid JSON"),
        (&["{'text': 'hunter2'}"], "line 1 column 2"),
        (&["[1]"], "must be a JSON object"),
        (&["@missing.json"], "cannot read missing.json"),
    ] {
        let finished = run(&server, &[&["call", "t"], words].concat());
        finished.fails(2, &[phrase]);
        assert!(!finished.stderr.contains("hunter2"));
    }
    assert_eq!(server.wire().count("tools/call"), 0);
}

#[test]
fn an_object_comes_from_a_file_or_stdin_as_editors_save_it() {
    let (home, server) = (Home::new(), server_with(schema()));
    let text = "\u{feff}{\r\n  \"text\": \"é\",\r\n  \"count\": 9007199254740993\r\n}\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let path = home.write("arguments.json", bytes);
        for word in ["@arguments.json", "-"] {
            home.on(&server, &["call", "t", word]).stdin(File::open(&path).unwrap()).finish().text();
            assert_eq!(last_arguments(&server), r#"{"text":"é","count":9007199254740993}"#);
        }
    }
    home.write("latin-1.json", b"{\"text\": \"\xe9\"}");
    home.on(&server, &["call", "t", "@latin-1.json"]).finish().fails(2, &["latin-1.json", "UTF-8"]);
}

#[test]
fn a_tool_is_called_even_if_the_list_fails() {
    let server = HttpServer::scripted(Kind::Legacy, |x| match x.method() {
        "tools/list" => x.error(200, -32603, "broken"),
        _ => x.standard(),
    });
    let finished = run(&server, &["call", "add", "a=1", "b=2"]);
    assert_has(&finished.stderr, &["warning: ", "no schema"]);
    assert_has(&finished.text(), &["3"]);
}

#[test]
fn a_schema_that_refers_to_itself_many_times_is_shown_in_bounded_space() {
    let properties: serde_json::Map<_, _> = (0..150).map(|n| (format!("p{n}"), json!({"$ref": "#"}))).collect();
    let server = server_with(json!({"type": "object", "properties": properties}));
    let shown = run(&server, &["tools", "t"]).text();
    assert!(shown.contains("p99 ") && shown.lines().count() < 1000);
}

#[test]
fn a_refusal_gets_a_suggestion() {
    let server = HttpServer::start(Kind::Legacy);
    run(&server, &["call", "ecoh", "text=hi"]).fails(6, &["Did you mean echo?"]);
    run(&server, &["call", "add", "a=1"]).fails(6, &["add requires b=<integer>"]);
    run(&server, &["tools", "ecoh"]).fails(2, &["Did you mean echo?"]);
    run(&server, &["prompt", "gret"]).fails(6, &["Did you mean greet?"]);
    run(&server, &["prompt", "greet"]).fails(6, &["greet requires name=<string>"]);
    run(&server, &["read", "fixture://txet"]).fails(6, &["fixture://text?"]);
}
