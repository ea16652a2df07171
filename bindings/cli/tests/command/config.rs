//! Servers from a config file: by name, all as one, and in a table.

use std::fs;

use mcpdual_fixtures::{CLIENT_ID, CLIENT_SECRET, Config, HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

fn entry(server: &StdioServer) -> Value {
    let command = server.command();
    json!({"command": command[0], "args": command[1..]})
}

fn home_with(servers: Value) -> Home {
    let home = Home::new();
    home.write("mcp.json", json!({"mcpServers": servers}).to_string());
    home
}

fn with_config(home: &Home, line: &str) -> std::process::Command {
    let mut command = home.command(&line.split(' ').collect::<Vec<_>>());
    command.env("MCPDUAL_CONFIG", "mcp.json");
    command
}

/// A modern, a legacy, a session-holding, a hanging and a missing server.
struct Five {
    home: Home,
    _modern: HttpServer,
    legacy: StdioServer,
    session: HttpServer,
    hanging: StdioServer,
}

impl Five {
    fn new() -> Self {
        let (modern, session) = (HttpServer::start(Kind::Modern), HttpServer::start(Kind::Session));
        let legacy = StdioServer::new(Kind::Legacy);
        let hanging = StdioServer::new(Kind::Modern).script(json!([{"on": "*", "do": ["silence"]}]));
        // As text, which keeps the order.
        let servers = format!(
            r#""modern": {}, "legacy": {}, "session": {}, "hanging": {}, "missing": {}"#,
            json!({"url": modern.url()}),
            entry(&legacy),
            json!({"type": "http", "url": session.url()}),
            entry(&hanging),
            json!({"command": "no-such-server"}),
        );
        let home = Home::new();
        home.write("mcp.json", format!("{{\"mcpServers\": {{{servers}}}}}"));
        Self { home, _modern: modern, legacy, session, hanging }
    }

    fn assert_nothing_left(&self) {
        assert_gone(&self.legacy);
        assert_gone(&self.hanging);
        assert_eq!(self.session.sessions(), [""; 0]);
    }
}

#[test]
fn servers_gives_each_of_five_its_status() {
    let five = Five::new();
    let rows = five.home.command(&["servers", "--json", "--config", "mcp.json"]).finish().json();
    let brief = |row: &Value| json!([row["name"], row["era"], row["protocolVersion"], row["error"]["kind"]]);
    let expected = json!([
        ["modern", "modern", "2026-07-28", null],
        ["legacy", "legacy", "2025-11-25", null],
        ["session", "legacy", "2025-11-25", null],
        ["hanging", null, null, "timeout"],
        ["missing", null, null, "connection"],
    ]);
    let rows = rows.as_array().unwrap();
    assert_eq!(rows.iter().map(brief).collect::<Value>(), expected);
    assert!(rows.iter().all(|row| ["era", "protocolVersion", "error"].iter().all(|key| row.get(key).is_some())));
    five.assert_nothing_left();
}

#[test]
fn tools_gives_the_three_working_servers_and_names_the_other_two() {
    let five = Five::new();
    let finished = with_config(&five.home, "tools --wait 10").finish();
    assert_eq!(finished.stderr.matches("is left out").count(), 2, "{}", finished.stderr);
    assert_has(&finished.stderr, &["hanging is left out: no answer", "missing is left out", "no-such-server"]);
    assert_has(&finished.text(), &["modern__echo\n", "legacy__echo\n", "session__echo\n"]);
    five.assert_nothing_left();
}

#[test]
fn a_call_does_not_wait_for_another_server_that_hangs() {
    let five = Five::new();
    let running = with_config(&five.home, "call session__echo text=7 --wait 1h").on_pipes();
    assert_eq!(running.exits(0), "7\n");
    with_config(&five.home, "call missing__echo text=7 --wait 1h").finish().fails(3, &["no-such-server"]);
    with_config(&five.home, "call hanging__echo text=7 --wait 100ms").finish().fails(4, &["hanging", "--wait"]);
}

#[test]
fn the_table_fills_in_while_a_server_hangs() {
    let five = Five::new();
    let mut running = with_config(&five.home, "servers --wait 1h").on_terminal();
    loop {
        let frame = running.expect("\nmissing ");
        if frame.matches("ready").count() == 3 {
            assert_has(&frame, &["NAME", "2026-07-28", "2025-11-25", "connecting"]);
            break;
        }
    }
    five.hanging.wire().wait_for(|wire| !wire.starts().is_empty());
    running.press("\x03");
    running.exits(130);
    five.assert_nothing_left();
}

#[test]
fn the_table_gives_each_cause_on_one_harmless_line() {
    let crashing = StdioServer::new(Kind::Modern)
        .script(json!([{"on": "start", "do": [{"stderr": "no\u{1b}[2J\nkey\n"}, {"exit": 9}]}]));
    let protected = HttpServer::start(Config::new(Kind::Modern).auth(true));
    let home = home_with(json!({
        "a\u{1b}[2J": entry(&crashing),
        "b": {"url": protected.url()},
        "c": {"command": "x", "disabled": true},
        "d": {"type": "sse", "url": protected.url()},
        "e": {"command": "${NOT_SET}"},
    }));
    let table = with_config(&home, "servers --wait 1m").finish().text();
    let causes = ["STATUS", "status 9", "mcpdual login", "disabled", "sse, is not supported", "NOT_SET"];
    assert_eq!(table.lines().count(), causes.len(), "{table}");
    table.lines().zip(causes).for_each(|(line, cause)| assert_has(line, &[cause]));
    assert!(!table.contains('\x1b'));
    with_config(&home, "tools --wait 1m").finish().fails(3, &["none of", "b is left out"]);
}

#[test]
fn every_subcommand_takes_a_name_and_starts_no_other_server() {
    let (server, other) = (StdioServer::new(Kind::Modern), StdioServer::new(Kind::Modern));
    let home = home_with(json!({"one": entry(&server), "other": entry(&other)}));
    for (line, phrase) in [
        ("probe one", "2026-07-28"),
        ("tools one", "echo\n"),
        ("call one add a=2 b=40", "42"),
        ("resources one", "fixture://text"),
        ("read one fixture://text", "Hello"),
        ("prompts one", "greet\n"),
        ("prompt one greet name=Ada", "Hello, Ada!"),
        ("complete one greet name=G", "Grace"),
        ("request one fixture/echo word=up", "up"),
        ("listen one --count 0", ""),
    ] {
        assert_has(&with_config(&home, line).finish().text(), &[phrase]);
    }
    assert_eq!(server.wire().count("subscriptions/listen"), 1);
    with_config(&home, "call one ask").on_terminal().expect("one asks:");
    with_config(&home, "probe ohter").finish().fails(2, &["Did you mean other?"]);
    with_config(&home, "probe").finish().fails(2, &["one, other"]);
    assert!(other.wire().starts().is_empty());
}

#[test]
fn a_name_from_the_catalogue_is_routed() {
    let (modern, session) = (StdioServer::new(Kind::Modern), HttpServer::start(Kind::Session));
    let home = home_with(json!({"new": entry(&modern), "old one": {"url": session.url()}}));
    let run = |line: &str| with_config(&home, &format!("{line} --wait 1m")).finish();
    let listed = run("tools --json").json();
    let names = listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    for name in names.filter(|name| name.ends_with("__echo")) {
        assert_eq!(run(&format!("call {name} text=7")).text(), "7\n");
    }
    assert_eq!((modern.wire().runs("echo"), session.wire().runs("echo")), (1, 1));
    assert_has(&run("prompt new__greet name=Ada").text(), &["Hello, Ada!"]);
    assert_has(&run("prompts").text(), &["new__greet"]);
    assert_eq!(run("resources").text().matches("fixture://text").count(), 2);
    for line in ["call new__ecoh text=7", "call new__ecoh"] {
        run(line).fails(2, &["Did you mean new__echo?"]);
    }
    with_config(&home, "call new__ask --wait 1m").on_terminal().expect("new asks:");
}

#[test]
fn a_file_is_used_only_when_it_is_named() {
    let server = StdioServer::new(Kind::Modern);
    let home = home_with(json!({"one": entry(&server)}));
    fs::copy(home.path().join("mcp.json"), home.path().join(".mcp.json")).unwrap();
    home.command(&["tools", "one"]).finish().fails(2, &["--config"]);
    home.command(&["servers"]).env("MCPDUAL_CONFIG", "").finish().fails(2, &["--config"]);
    assert!(server.wire().starts().is_empty());

    home.write("broken.json", "{\n  \"mcpServers\": {]\n}");
    with_config(&home, "servers --config broken.json").finish().fails(2, &["broken.json", "line 2, column 18"]);
    home.on(&server, &["tools"]).env("MCPDUAL_CONFIG", "broken.json").finish().text();
}

#[test]
fn flags_outrank_an_entry_and_no_header_goes_to_all() {
    let server = HttpServer::start(Kind::Dual);
    let home =
        home_with(json!({"one": {"url": server.url(), "protocolVersion": "2025-06-18", "deniedTools": ["add"]}}));
    for line in ["servers -H X-Key:secret", "tools --token-env HOME"] {
        with_config(&home, line).finish().fails(2, &["every server"]);
    }
    with_config(&home, "call one add {}").finish().fails(2, &["add"]);
    assert!(server.wire().messages().is_empty());
    for (line, version) in [("tools one", "2025-06-18"), ("tools one --protocol-version 2025-11-25", "2025-11-25")] {
        with_config(&home, line).finish().text();
        assert_eq!(server.wire().sent("initialize").pop().unwrap().params()["protocolVersion"], version);
    }
}

#[test]
fn inputs_are_asked_for_or_given() {
    let server = HttpServer::start(Kind::Modern);
    let file = json!({
        "inputs": [{"id": "key", "description": "Your key", "password": true}, {"id": "region", "default": "eu"}],
        "servers": {"one": {"url": server.url(), "headers": {"X-Both": "${input:region} ${input:key}"}}},
    });
    let home = Home::new();
    home.write("mcp.json", file.to_string());
    let sent = || server.wire().messages().pop().unwrap().header("x-both").unwrap().to_owned();

    for (line, region, expected) in [("tools one", "\n", "eu hunter2"), ("servers --wait 1m", "us\n", "us hunter2")] {
        let mut running = with_config(&home, line).on_terminal();
        running.reply("(input region):", region);
        running.expect("Your key (input key):");
        running.press_unseen("hunter2\n");
        assert!(!running.exits(0).contains("hunter2"));
        assert_eq!(sent(), expected);
    }
    for line in ["tools one --input region=a", "servers --input region=a"] {
        let mut running = with_config(&home, line).on_terminal();
        running.expect("Your key");
        running.press_unseen("\x03");
        running.exits(130);
    }

    with_config(&home, "tools one").finish().fails(2, &["${input:key}", "--input"]);
    with_config(&home, "tools one --input region=a --input-env key=KEY").env("KEY", "b").finish().text();
    assert_eq!(sent(), "a b");
}

#[test]
fn login_takes_a_name_and_the_client_in_its_entry() {
    let server = HttpServer::start(Config::new(Kind::Legacy).auth(true));
    let oauth = json!({"clientId": CLIENT_ID, "clientSecret": CLIENT_SECRET});
    let home = home_with(json!({"one": {"url": server.url(), "oauth": oauth}}));
    let running = with_config(&home, "login one").env("BROWSER", home.browser()).on_pipes();
    crate::login::consent(&home.opened());
    assert_has(&running.exits(0), &["Logged in to one."]);
    assert_eq!(server.auth().counts().registrations, 0);
    assert_eq!(with_config(&home, "servers --json --wait 1m").finish().json()[0]["state"], "ready");
    assert_has(&with_config(&home, "logout one").finish().text(), &["Logged out of one."]);
}

#[test]
fn the_flags_of_login_outrank_the_entry() {
    let server = HttpServer::start(Config::new(Kind::Modern).auth(true));
    let oauth = json!({"clientId": "theirs", "scopes": ["listed"], "redirectUri": "https://app.invalid/theirs"});
    let home = home_with(json!({"one": {"url": server.url(), "oauth": oauth}}));
    for (line, phrases) in [
        ("login one", ["client_id=theirs", "scope=listed", "%2Ftheirs"]),
        ("login one --scope mine", ["client_id=theirs", "scope=mine", "%2Ftheirs"]),
        ("login one --redirect-uri https://app.invalid/mine", ["client_id=theirs", "scope=listed", "%2Fmine"]),
        ("login one --client-id mine --scope mine", ["client_id=mine", "scope=mine", "%2Fcallback"]),
    ] {
        assert_has(&with_config(&home, line).on_pipes().expect("If the browser"), &phrases);
    }
}

#[test]
fn login_takes_the_grant_in_the_entry() {
    let server = HttpServer::start(Config::new(Kind::Modern).auth(true));
    let oauth = json!({"grant": "client_credentials", "clientId": CLIENT_ID, "clientSecret": CLIENT_SECRET});
    let home = home_with(json!({"one": {"url": server.url(), "oauth": oauth}}));
    assert_has(&with_config(&home, "login one").finish().text(), &["Logged in to one."]);
    assert_eq!(server.auth().counts().client_grants, 1);
}

#[test]
fn a_server_that_is_ready_and_fails_another_list_is_named() {
    let good = HttpServer::start(Kind::Modern);
    let [failing, late] = [true, false].map(|answers| {
        HttpServer::scripted(Kind::Modern, move |x| match x.method() {
            "prompts/list" | "resources/list" if answers => x.error(200, -32603, "the index is down"),
            "prompts/list" | "resources/list" => {}
            _ => x.standard(),
        })
    });
    let [good, failing, late] = [&good, &failing, &late].map(|server| json!({"url": server.url()}));
    let home = home_with(json!({"good": good, "failing": failing, "late": late}));
    let alone = home_with(json!({"failing": failing, "off": {"command": "x", "disabled": true}}));
    for (list, item) in [("prompts", "good__greet"), ("resources", "fixture://text")] {
        let finished = with_config(&home, &format!("{list} --wait 4")).finish();
        assert_has(&finished.stderr, &["failing is left out", "the index is down", "late is left out: no answer"]);
        assert_has(&finished.text(), &[item]);
        with_config(&alone, &format!("{list} --wait 1m")).finish().fails(3, &["failing is left out", "none of"]);
    }
}

#[test]
fn by_default_a_list_waits_for_a_slow_start_and_its_json_names_what_is_left_out() {
    let slow = StdioServer::new(Kind::Modern).script(json!([{"on": "start", "do": [{"delay": 11_000}]}]));
    let home = home_with(json!({"slow": entry(&slow), "missing": {"command": "no-such-server"}}));
    let listed = with_config(&home, "tools --json").finish().json();
    assert_eq!(listed["leftOut"].as_object().unwrap().keys().collect::<Vec<_>>(), ["missing"]);
    assert_has(&listed["tools"].to_string(), &["slow__echo"]);
}

#[test]
fn the_json_of_resources_names_a_server_whose_templates_are_left_out() {
    let good = HttpServer::start(Kind::Modern);
    let half = HttpServer::scripted(Kind::Modern, |x| match x.method() {
        "resources/templates/list" => x.error(200, -32603, "the index is down"),
        _ => x.standard(),
    });
    let home = home_with(json!({"good": {"url": good.url()}, "half": {"url": half.url()}}));
    let listed = with_config(&home, "resources --json").finish().json();
    assert_has(listed["leftOut"]["half"].as_str().unwrap(), &["the index is down"]);
}

#[test]
fn spaces_around_a_tools_name_do_not_count() {
    let server = HttpServer::start(Kind::Modern);
    let entry = json!({"url": server.url(), "includeTools": ["add ", "echo"], "disabledTools": [" echo "]});
    let listed = with_config(&home_with(json!({"one": entry})), "tools one --json").finish().json();
    assert_eq!(listed["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect::<Vec<_>>(), ["add"]);
}

#[test]
fn servers_passes_on_any_error_data() {
    for data in ["1e999".into(), "[".repeat(130) + &"]".repeat(130)] {
        let error = format!(r#"{{"code":-32603,"message":"odd","data":{data}}}"#);
        let odd = HttpServer::scripted(Kind::Modern, move |x| match x.method() {
            "tools/list" => {
                let answer = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, x.id());
                x.respond(200, "application/json", answer);
            }
            _ => x.standard(),
        });
        let good = HttpServer::start(Kind::Modern);
        let home = home_with(json!({"odd": {"url": odd.url()}, "good": {"url": good.url()}}));
        assert_has(&with_config(&home, "servers --json --wait 1m").finish().text(), &[&data, "\"ready\""]);
    }
}
