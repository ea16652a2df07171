//! Many servers as one catalogue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mcpdual_core::{Config, ErrorKind, Group, GroupStatus, Options, Reference};
use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

#[cfg(feature = "legacy")]
use crate::support::*;

const PATIENT: Duration = Duration::from_secs(60);

fn entry(server: &StdioServer) -> Value {
    json!({"command": server.command()[0], "args": server.command()[1..]})
}

fn config(servers: Value) -> Config {
    Config::parse(&json!({"mcpServers": servers}).to_string()).unwrap()
}

fn group(servers: Value) -> Group {
    Group::with_wait(config(servers), Options::new(), PATIENT).unwrap()
}

fn status_with(group: &Group, connecting: u64) -> GroupStatus {
    let mut status = group.status().wait().unwrap();
    while status.connecting > connecting {
        status = group.status_after(&status).wait().unwrap();
    }
    status
}

fn echoes(group: &Group) -> Vec<String> {
    let names = group.list_tools().wait().unwrap().tools.into_iter().map(|tool| tool.name);
    names.filter(|name| name.ends_with("__echo")).collect()
}

#[test]
#[cfg(feature = "legacy")]
fn a_hanging_and_a_missing_server_hide_none_of_the_others() {
    let (modern, session) = (HttpServer::start(Kind::Modern), HttpServer::start(Kind::Session));
    let legacy = StdioServer::new(Kind::Legacy);
    let hanging = StdioServer::new(Kind::Modern).script(json!([{"on": "*", "do": ["silence"]}]));
    let text = format!(
        r#"{{"mcpServers": {{"modern": {}, "legacy": {}, "session": {}, "hanging": {}, "missing": {}}}}}"#,
        json!({"url": modern.url()}),
        entry(&legacy),
        json!({"url": session.url()}),
        entry(&hanging),
        json!({"command": "mcpdual-no-such-program"}),
    );
    let group = Group::with_wait(Config::parse(&text).unwrap(), Options::new(), Duration::from_secs(2)).unwrap();
    let status = status_with(&group, 1);
    let states: Vec<_> = status.servers.iter().map(|server| (&*server.state, server.era.as_deref())).collect();
    let (ready, old) = ("ready", Some("legacy"));
    assert_eq!(states, [(ready, Some("modern")), (ready, old), (ready, old), ("connecting", None), ("failed", None)]);
    assert!(status.servers[4].error.as_ref().unwrap().message.contains("mcpdual-no-such-program"));
    assert_eq!(echoes(&group), ["modern__echo", "legacy__echo", "session__echo"]);
    for name in echoes(&group) {
        assert_eq!(group.call_tool(&name, json!({"text": name})).wait().unwrap().text(), name);
    }
    assert_eq!([modern.wire(), legacy.wire(), session.wire()].map(|wire| wire.runs("echo")), [1; 3]);

    hanging.wire().wait_for_method("server/discover");
    group.close().wait().unwrap();
    assert_eq!(session.wire().with_verb("DELETE").len(), 1);
    assert!([legacy, hanging].iter().all(|server| !mcpdual_fixtures::is_running(server.wire().messages()[0].pid)));
    assert_eq!(group.list_tools().wait().unwrap_err().kind(), ErrorKind::Closed);
}

#[test]
#[cfg(feature = "legacy")]
fn a_files_servers_have_sessions_unless_the_defaults_or_the_entry_turn_them_off() {
    let server = HttpServer::start(Kind::Session);
    let saying = |on: bool| json!({"url": server.url(), "legacySessions": on});
    let config = config(json!({"bare": {"url": server.url()}, "off": saying(false), "on": saying(true)}));
    assert_works(&config.client("bare", Options::new()).unwrap());
    for (defaults, expected) in [
        (Options::new(), &["bare__echo", "on__echo"][..]),
        (with_sessions(), &["bare__echo", "on__echo"]),
        (Options::new().legacy_sessions(false), &["on__echo"]),
    ] {
        let group = Group::with_wait(config.clone(), defaults, PATIENT).unwrap();
        assert_eq!(echoes(&group), expected);
        assert_eq!(group.call_tool("off__echo", ()).wait().unwrap_err().kind(), ErrorKind::LegacySessionRequired);
    }
}

#[test]
fn by_default_the_first_list_waits_for_a_server_that_opening_left_behind() {
    let gate = Arc::new(std::sync::RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let slow = HttpServer::scripted(Kind::Modern, move |x| {
        drop(waiting.read());
        x.pause(Duration::from_millis(200));
        x.standard()
    });
    let group = Group::new(config(json!({"slow": {"url": slow.url()}})), Options::new()).unwrap();
    group.connect().wait().unwrap();
    let hurried = group.list_tools().timeout(Duration::from_secs(3)).wait();
    drop(closed);
    assert!(hurried.unwrap().tools.is_empty());
    assert_eq!(echoes(&group), ["slow__echo"]);
}

#[test]
fn each_list_names_the_servers_that_it_lacks() {
    let (good, late) = (HttpServer::start(Kind::Modern), HttpServer::scripted(Kind::Modern, |x| x.hang()));
    let servers = json!({
        "good": {"url": good.url()},
        "late": {"url": late.url()},
        "missing": {"command": "mcpdual-no-such-program"},
        "off": {"disabled": true},
    });
    let partial = Group::with_wait(config(servers), Options::new(), Duration::from_secs(2)).unwrap();
    status_with(&partial, 1);
    let tools = partial.list_tools().wait().unwrap();
    assert_eq!(tools.meta.unwrap().parse::<Value>().unwrap()["mcpdual/leftOut"], json!(tools.left_out));
    for left_out in [
        tools.left_out,
        partial.list_prompts().wait().unwrap().left_out,
        partial.list_resources().wait().unwrap().left_out,
        partial.list_resource_templates().wait().unwrap().left_out,
    ] {
        assert_eq!(left_out.keys().collect::<Vec<_>>(), ["late", "missing"]);
        assert_eq!(left_out["late"], None);
        assert!(left_out["missing"].as_ref().unwrap().contains("mcpdual-no-such-program"));
    }
    assert!(group(json!({"good": {"url": good.url()}})).list_tools().wait().unwrap().left_out.is_empty());
}

#[test]
fn a_late_server_joins_when_it_answers() {
    let gate = Arc::new(std::sync::RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let late = HttpServer::scripted(Kind::Modern, move |x| {
        drop(waiting.read());
        x.standard()
    });
    let group = Group::with_wait(config(json!({"late": {"url": late.url()}})), Options::new(), Duration::ZERO).unwrap();
    assert!(echoes(&group).is_empty());
    drop(closed);
    assert_eq!(status_with(&group, 0).servers[0].state, "ready");
    assert_eq!(echoes(&group), ["late__echo"]);
}

#[test]
fn a_server_that_goes_down_leaves_the_catalogue_and_comes_back() {
    let is_down = Arc::new(AtomicBool::new(false));
    let seen = is_down.clone();
    let server = HttpServer::scripted(Kind::Modern, move |x| match seen.load(SeqCst) {
        true => x.respond(503, "text/plain", "Down"),
        false => x.standard(),
    });
    let group = group(json!({"a": {"url": server.url()}}));
    for (down, state) in [(false, "ready"), (true, "failed"), (false, "ready")] {
        is_down.store(down, SeqCst);
        assert_eq!(group.list_tools().fresh().wait().unwrap().tools.is_empty(), down);
        assert_eq!(group.status().wait().unwrap().servers[0].state, state);
    }
}

#[test]
fn prompts_resources_and_completions_reach_their_server() {
    let (one, two) = (HttpServer::start(Kind::Modern), StdioServer::new(Kind::Modern));
    let both = group(json!({"one": {"url": one.url()}, "two": entry(&two)}));
    assert!(both.list_prompts().wait().unwrap().prompts.iter().any(|prompt| prompt.name == "two__greet"));
    assert!(both.get_prompt("two__greet", json!({"name": "Ada"})).wait().unwrap().json().as_str().contains("Ada!"));
    let suggested = both.complete(Reference::Prompt("one__greet"), "name", "G").wait().unwrap();
    assert_eq!(suggested.completion.values, ["Grace"]);
    assert_eq!((one.wire().count("prompts/get"), two.wire().count("completion/complete")), (0, 0));
    assert!(both.read_resource("fixture://text").wait().unwrap_err().message().contains("one, two"));

    let alone = group(json!({"two": entry(&two)}));
    assert!(alone.read_resource("fixture://notes/7").wait().unwrap().json().as_str().contains("Note 7"));
    assert_eq!(alone.read_resource("other://x").wait().unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn a_template_takes_no_read_while_a_server_is_absent() {
    let (good, late) = (HttpServer::start(Kind::Modern), HttpServer::scripted(Kind::Modern, |x| x.hang()));
    for (other, connecting) in [(json!({"url": late.url()}), 1), (json!({"command": "mcpdual-no-such-program"}), 0)] {
        let servers = json!({"good": {"url": good.url()}, "other": other, "off": {"disabled": true}});
        let group = Group::with_wait(config(servers), Options::new(), Duration::from_secs(2)).unwrap();
        status_with(&group, connecting);
        let error = group.read_resource("fixture://notes/7").wait().unwrap_err();
        assert!(error.message().ends_with("its lists: other. Name the server to ask"), "{error}");
        group.read_resource("fixture://text").wait().unwrap();
    }
    assert_eq!(good.wire().count("resources/read"), 2);
}

#[test]
fn a_late_server_with_the_same_resource_is_seen() {
    let gate = Arc::new(std::sync::RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let late = HttpServer::scripted(Kind::Modern, move |x| {
        drop(waiting.read());
        x.standard()
    });
    let good = HttpServer::start(Kind::Modern);
    let servers = json!({"good": {"url": good.url()}, "late": {"url": late.url()}});
    let group = Group::with_wait(config(servers), Options::new(), Duration::from_secs(2)).unwrap();
    status_with(&group, 1);
    let early = group.read_resource("fixture://text").wait();
    drop(closed);
    early.unwrap();
    status_with(&group, 0);
    assert!(group.read_resource("fixture://text").wait().unwrap_err().message().contains("good, late"));
}

#[test]
fn a_name_that_no_model_api_accepts_is_fitted_and_still_routed() {
    let own = format!("files.read/{}", "é".repeat(80));
    let tools = json!({"resultType": "complete", "tools": [{"name": own}]});
    let server = HttpServer::scripted(Kind::Modern, move |x| match x.method() {
        "tools/list" => x.result(&tools),
        _ => x.result(json!({"content": []})),
    });
    let group = group(json!({"My server": {"url": server.url()}}));
    let listed: Value = group.list_tools().wait().unwrap().json().parse().unwrap();
    let tool = &listed["tools"][0];
    assert_eq!(tool["_meta"], json!({"mcpdual/server": "My server", "mcpdual/name": own}));
    group.call_tool(tool["name"].as_str().unwrap(), ()).wait().unwrap();
    assert_eq!(server.wire().sent("tools/call")[0].params()["name"], own);
}

#[test]
fn each_formats_tool_lists_exclude_from_listing_and_calling() {
    let server = HttpServer::start(Kind::Modern);
    let allowing = ["includeTools", "enabled_tools", "allowedTools", "tools"].map(|key| (key, "echo"));
    let denying = ["excludeTools", "disabled_tools", "disabledTools", "deniedTools"].map(|key| (key, "stats"));
    for (key, name) in allowing.into_iter().chain(denying) {
        let group = group(json!({"a": {"url": server.url(), key: [name]}}));
        let names: Vec<_> = group.list_tools().wait().unwrap().tools.into_iter().map(|tool| tool.name).collect();
        assert!(names.contains(&"a__echo".into()) && !names.contains(&"a__stats".into()), "{key}");
        assert_eq!(group.call_tool("a__stats", ()).wait().unwrap_err().kind(), ErrorKind::Config);
        assert_eq!(group.client("a").unwrap().call_tool("stats", ()).wait().unwrap_err().kind(), ErrorKind::Config);
    }
    assert_eq!(server.wire().count("tools/call"), 0);
}

#[test]
fn an_input_is_asked_for_once_and_a_disabled_server_never_starts() {
    let (server, off) = (HttpServer::start(Kind::Modern), StdioServer::new(Kind::Modern));
    let asking = json!({"url": server.url(), "headers": {"X-Key": "${input:key}"}});
    let mut disabled = entry(&off);
    disabled["disabled"] = true.into();
    let asked = Arc::new(AtomicUsize::new(0));
    let count = asked.clone();
    let config = config(json!({"a": asking, "b": asking, "off": disabled})).on_input(move |input| {
        count.fetch_add(1, SeqCst);
        Some(format!("my {}", input.id))
    });
    let group = Group::with_wait(config, Options::new(), PATIENT).unwrap();
    assert!(server.wire().events().is_empty());
    pollster::block_on(group.connect().into_future()).unwrap();
    assert_eq!((echoes(&group).len(), asked.load(SeqCst)), (2, 1));
    assert!(server.wire().messages().iter().all(|message| message.header("x-key") == Some("my key")));
    assert_eq!(group.status().wait().unwrap().servers[2].state, "disabled");
    assert_eq!(group.call_tool("off__echo", ()).wait().unwrap_err().kind(), ErrorKind::Config);
    assert!(off.wire().events().is_empty());
}

#[test]
#[cfg(feature = "auth")]
fn a_server_that_wants_a_login_says_so_and_no_token_goes_to_all() {
    let locked = HttpServer::start(mcpdual_fixtures::Config::new(Kind::Modern).auth(true));
    let open = HttpServer::start(Kind::Modern);
    let servers = json!({"locked": {"url": locked.url()}, "open": {"url": open.url()}});
    let group = group(servers.clone());
    assert_eq!(echoes(&group), ["open__echo"]);
    assert_eq!(group.status().wait().unwrap().servers[0].error.as_ref().unwrap().kind, "auth");
    for defaults in [Options::new().auth(mcpdual_core::Auth::token("t")), Options::new().header("authorization", "t")] {
        assert_eq!(Group::new(config(servers.clone()), defaults).unwrap_err().kind(), ErrorKind::Config);
    }
}

#[test]
fn a_default_header_must_be_plainly_harmless() {
    let server = HttpServer::start(Kind::Modern);
    let with =
        |name, value| Group::new(config(json!({"one": {"url": server.url()}})), Options::new().header(name, value));
    for (name, value) in [("X-Signature", "open"), ("X-Access", "9f8a7b6c5d4e3f2a1b0c"), ("X-Api-Key", "word")] {
        let error = with(name, value).unwrap_err();
        assert!(error.message().contains(name) && !error.message().contains(value), "{error}");
    }
    assert!(server.wire().messages().is_empty());
    for (name, value) in [
        ("X-Team", "data platform"),
        ("X-Client", "my-app/1.2"),
        ("Origin", "https://app.example.com"),
        ("User-Agent", "Agent/5.0 (X11; x86_64) build9f8a7b6c"),
    ] {
        with(name, value).unwrap().list_tools().wait().unwrap();
        assert_eq!(server.wire().messages().last().unwrap().header(&name.to_lowercase()), Some(value));
    }
}
