//! What each subcommand prints.

use mcpdual_fixtures::{Config, HttpServer, Kind, StdioServer};
use serde_json::json;

use crate::support::*;

fn on_every_server(check: impl Fn(&dyn Named, &str)) {
    for (kind, era) in [(Kind::Modern, "modern"), (Kind::Legacy, "legacy"), (Kind::Dual, "modern")] {
        check(&HttpServer::start(kind), era);
        let stdio = StdioServer::new(kind);
        check(&stdio, era);
        assert_gone(&stdio);
    }
    let with_sessions = HttpServer::start(Kind::Session);
    check(&with_sessions, "legacy");
    assert_eq!(with_sessions.sessions(), [""; 0]);
}

#[test]
fn the_main_job_needs_no_hint_of_the_era() {
    on_every_server(|server, era| {
        assert_eq!(run(server, &["probe", "--json"]).json()["era"], era);
        assert_eq!(run(server, &["call", "echo", "text=hi"]).text(), "hi\n");
        assert_eq!(run(server, &["call", "--json", "add", "a=2", "b=40"]).json()["structuredContent"]["sum"], 42);
        assert_eq!(run(server, &["read", "fixture://notes/7"]).text(), "Note 7\n");
        assert_eq!(run(server, &["prompt", "greet", "name=7"]).text(), "user:\nHello, 7!\n");
    });
}

#[test]
fn probe_says_how_each_version_is_known() {
    let server = HttpServer::start(Config::new(Kind::Session).legacy_versions(&["2025-06-18"]));
    assert_has(
        &run(&server, &["probe"]).text(),
        &[
            "Era           legacy\nVersion       2025-06-18\nSession       required\n",
            "(self-reported)",
            "2025-06-18  supported      confirmed by initialize",
            "2025-11-25  not supported",
        ],
    );
}

#[test]
fn probe_has_an_answer_in_each_session_before_it_deletes_it() {
    let server = HttpServer::start(Kind::Session);
    run(&server, &["probe"]).text();
    let (lists, deletions) = (server.wire().sent("tools/list"), server.wire().with_verb("DELETE"));
    assert_eq!(deletions.len(), 5);
    assert!(deletions.iter().all(|deletion| lists.iter().any(|list| list.session_id() == deletion.session_id())));
}

#[test]
fn lists_show_arguments() {
    let server = HttpServer::start(Kind::Modern);
    assert_has(
        &run(&server, &["tools"]).text(),
        &["echo\n  Returns the text.\n    text  string, required\n", "integer|null"],
    );
    assert_has(&run(&server, &["tools", "region"]).text(), &["options.dry  boolean"]);
    assert_has(&run(&server, &["tools", "add"]).text(), &["Result\n    sum  integer, required"]);
    assert_eq!(run(&server, &["tools", "--json", "add"]).json()["name"], "add");
    assert_has(&run(&server, &["prompts"]).text(), &["simple\n", "greet\n", "string, required"]);
    assert_eq!(run(&server, &["prompts", "--json", "greet"]).json()["arguments"][0]["name"], "name");
    assert_has(&run(&server, &["resources"]).text(), &["fixture://text ", "fixture://notes/{id} "]);
}

#[test]
fn resources_survive_a_server_without_templates() {
    let server = HttpServer::scripted(Kind::Legacy, |x| match x.method() {
        "resources/templates/list" => x.error(200, -32601, "Method not found"),
        _ => x.standard(),
    });
    let listed = run(&server, &["resources", "--json"]).json();
    assert_eq!((&listed["resources"][0]["uri"], &listed["resourceTemplates"]), (&json!("fixture://text"), &json!([])));
    run(&server, &["resources", "--templates"]).fails(6, &["-32601"]);
}

#[test]
fn pages_can_be_fetched_one_at_a_time() {
    let server = HttpServer::start(Config::new(Kind::Modern).page_size(1));
    for (verb, member) in [("tools", "tools"), ("prompts", "prompts"), ("resources", "resources")] {
        let all = run(&server, &[verb, "--json"]).json();
        let first = run(&server, &[verb, "--json", "--page"]).json();
        let cursor = first["nextCursor"].as_str().unwrap();
        let second = run(&server, &[verb, "--json", "--cursor", cursor]).json();
        assert_eq!((&first[member], &second[member]), (&json!([all[member][0]]), &json!([all[member][1]])));
        assert_has(&run(&server, &[verb, "--page"]).stderr, &["--cursor", cursor]);
    }
}

#[test]
fn complete_takes_a_prompt_or_a_template() {
    let server = HttpServer::start(Kind::Legacy);
    assert_eq!(run(&server, &["complete", "greet", "name=A", "greeting=Hi"]).text(), "Ada\nAlan\n");
    assert_eq!(
        server.wire().sent("completion/complete")[0].params()["context"],
        json!({"arguments": {"greeting": "Hi"}})
    );
    assert_eq!(run(&server, &["complete", "fixture://notes/{id}", "id"]).text(), "1\n10\n2\n");
}

#[test]
fn request_sends_an_extension_but_nothing_removed() {
    let server = HttpServer::start(Kind::Modern);
    let echoed = run(&server, &["request", "fixture/echo", "n=1", "word=one"]).json();
    assert_eq!((&echoed["params"]["n"], &echoed["params"]["word"]), (&json!(1), &json!("one")));
    run(&server, &["request", "logging/setLevel"]).fails(7, &["logging/setLevel"]);
}

#[test]
fn listen_prints_each_event_as_it_comes() {
    let (home, server) = (Home::new(), HttpServer::start(Kind::Modern));
    let mut lists = home.on(&server, &["listen"]).on_pipes();
    let one = home.on(&server, &["listen", "--json", "--count", "1", "fixture://text"]).on_pipes();
    run(&server, &["call", "stats", r#"{"until": {"listeners": 2}}"#]).text();
    run(&server, &["call", "notify"]).text();

    let event: serde_json::Value = serde_json::from_str(&one.exits(0)).unwrap();
    assert_eq!(event["params"]["uri"], "fixture://text");
    lists.expect("tools/list_changed\n");
    lists.signal(libc::SIGINT);
    assert!(!lists.exits(130).contains("error"));
    run(&HttpServer::start(Kind::Legacy), &["listen"]).fails(7, &["legacy"]);
}

#[test]
fn listen_tells_what_the_server_will_not_report() {
    let server = HttpServer::scripted(Kind::Modern, |x| match x.method() {
        "subscriptions/listen" => {
            let meta = json!({"io.modelcontextprotocol/subscriptionId": x.id()});
            let params = json!({"_meta": meta, "notifications": {"toolsListChanged": true}});
            x.send(json!({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": params}));
        }
        _ => x.standard(),
    });
    let finished = run(&server, &["listen", "--count", "0", "--tools", "--prompts", "a://b"]);
    assert_has(&finished.stderr, &["warning: the server will not report changes to its prompts, a://b\n"]);
    finished.text();
}

#[test]
fn completions_and_help_cover_the_subcommands() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&home.command(&["completions", shell]).finish().text(), &["probe", "no-legacy-sessions"]);
    }
    assert_has(&home.command(&["--help"]).finish().text(), &["Exit codes", "login"]);
    assert_eq!(home.command(&["--version"]).finish().text(), format!("mcpdual {}\n", mcpdual_core::VERSION));
}
