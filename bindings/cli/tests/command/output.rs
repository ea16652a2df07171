//! What reaches stdout, stderr and the disk.

use std::fs;
use std::process::Stdio;

use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

const CONTROLS: &str = "a\u{1b}]0;title\u{7}\r\u{8}\u{7f}\u{9b}2J\u{202e}z";

#[track_caller]
fn assert_harmless(text: &str) {
    assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
}

#[test]
fn control_characters_are_escaped_everywhere() {
    let c = CONTROLS;
    let entry = json!([{
        "name": c, "uri": c, "uriTemplate": c, "description": c, "mimeType": c, "arguments": [{"name": c}],
        "inputSchema": {"type": "object", "properties": {c: {"enum": [c], "default": c, "description": c}}},
    }]);
    let blocks = json!([{"type": "text", "text": c}, {"type": "resource_link", "uri": c}, {"type": c}, {"type": "image", "mimeType": c}]);
    let everything = json!({
        "tools": entry, "prompts": entry, "resources": entry, "resourceTemplates": entry, "content": blocks,
        "contents": [{"text": c}], "messages": [{"role": c, "content": blocks[0]}], "completion": {"values": [c]},
        "supportedVersions": ["2026-07-28", c], "capabilities": {c: {}}, "instructions": c,
    });
    let server = HttpServer::scripted(Kind::Modern, move |x| match x.name() {
        "refused" => x.error(200, -32602, CONTROLS),
        _ => complete(x, everything.clone()),
    });
    let lines =
        "probe,tools,tools other,prompts,resources,call t,call refused,read r,prompt p,complete p a,request a/b";
    for line in lines.split(',') {
        for flag in ["-v", "--json"] {
            let finished = run(&server, &line.split(' ').chain([flag]).collect::<Vec<_>>());
            let all = finished.stdout + &finished.stderr;
            assert!(all.contains("title") || line == "tools other", "{line}: {all}");
            assert_harmless(&all);
        }
    }
}

#[test]
fn json_is_one_line_of_equal_value() {
    let server = HttpServer::start(Kind::Modern);
    let text = format!("{CONTROLS} \\\" é 🌍 \\");
    let raw =
        format!(r#"{{ "resultType": "complete", "z": [1.10, 18446744073709551617, {{ }}], "a": {} }}"#, json!(text));
    let printed = run(&server, &["call", "--json", "raw", &format!("json={raw}")]).text();
    assert_harmless(&printed);
    assert_eq!(printed.lines().count(), 1);
    assert_has(&printed, &[r#""z":[1.10,18446744073709551617,{}],"a":"#]);
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["a"], text);
}

#[test]
fn structured_content_alone_is_indented() {
    let value = json!({"a": [1, {}, [[]], {"b": ",:{"}], "c": null});
    let server = answering("tools/call", json!({"structuredContent": value}));
    assert_eq!(run(&server, &["call", "echo"]).text(), format!("{value:#}\n"));
}

#[test]
fn media_is_saved_without_replacing_a_file() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    let taken = home.write("mcpdual-1.png", "mine");
    assert_has(&home.on(&server, &["call", "media"]).finish().text(), &["image/png", "mcpdual-2.png", "mcpdual-1.wav"]);
    assert_eq!(fs::read(taken).unwrap(), b"mine");
    assert!(fs::read(home.path().join("mcpdual-2.png")).unwrap().starts_with(b"\x89PNG"));

    home.on(&server, &["read", "fixture://blob", "--save-dir", "new"]).finish().text();
    assert_eq!(fs::read(home.path().join("new/mcpdual-1.bin")).unwrap(), Vec::from_iter(0..=255));

    let unsaved = home.on(&server, &["call", "media", "--save-dir", "mcpdual-1.png"]).finish();
    assert_eq!(unsaved.code, 8);
    assert_has(&unsaved.stdout, &["not saved", "Note 1"]);
}

#[test]
fn exact_bytes_go_to_a_file_or_a_pipe_but_not_to_a_terminal() {
    let (home, server) = (Home::new(), answering("resources/read", json!({"contents": [{"text": CONTROLS}]})));
    home.on(&server, &["read", "a", "-o", "copy"]).finish().text();
    assert_eq!(fs::read_to_string(home.path().join("copy")).unwrap(), CONTROLS);
    assert_eq!(home.on(&server, &["read", "a", "-o", "-"]).finish().text(), CONTROLS);
    for path in ["-", "/dev/stdout"] {
        assert!(!home.on(&server, &["read", "a", "-o", path]).on_terminal().exits(2).contains("title"));
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let (home, server) = (Home::new(), StdioServer::new(Kind::Modern));
    let mut command = home.on(&server, &["call", "big", "bytes=1000000"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    assert_gone(&server);
}

#[test]
fn colour_is_for_a_terminal() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    assert_has(&home.on(&server, &["tools"]).on_terminal().exits(0), &["\x1b[1mecho"]);
    assert!(!home.on(&server, &["tools"]).env("NO_COLOR", "1").on_terminal().exits(0).contains('\x1b'));
    assert_harmless(&home.on(&server, &["tools"]).finish().text());
}

#[test]
fn the_last_crlf_is_a_line_end_like_the_others() {
    assert_eq!(run(&HttpServer::start(Kind::Modern), &["call", "echo", "text=a\r\nb\r\n"]).text(), "a\nb\n");
}
