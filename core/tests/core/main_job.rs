//! Given only a URL or a command: find the era, list the tools and call one, in each of the ways to run a call.

use std::time::Duration;

use mcpdual_core::boundary::{self, Event, Queue, Request};
use mcpdual_core::{Client, Era, Options, Target};
use mcpdual_fixtures::{Config, HttpServer, Kind, StdioServer};
use serde_json::json;

fn each_server(check: impl Fn(Target, Era)) {
    let mut kinds = vec![(Kind::Modern, Era::Modern), (Kind::Dual, Era::Modern)];
    if cfg!(feature = "legacy") {
        kinds.extend([(Kind::Legacy, Era::Legacy), (Kind::Session, Era::Legacy)]);
    }
    for (kind, era) in kinds {
        for sse in [false, true] {
            let server = HttpServer::start(Config::new(kind).sse(sse).page_size(5));
            check(server.url().into(), era);
        }
        if kind != Kind::Session {
            let server = StdioServer::new(kind);
            check(server.command().into(), era);
        }
    }
}

#[test]
fn blocking() {
    each_server(|target, era| {
        let client = Client::new(target, Options::new().legacy_sessions(true)).unwrap();
        assert!(client.list_tools().wait().unwrap().tools.iter().any(|tool| tool.name == "echo"));
        for round in 0..50 {
            let text = format!("hi {round}");
            assert_eq!(client.call_tool("echo", json!({"text": text})).wait().unwrap().text(), text);
        }
        assert_eq!(client.era(), Some(era));
        client.close().wait().unwrap();
    });
}

#[test]
fn awaited() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    each_server(|target, era| {
        runtime.block_on(async {
            let client = Client::new(target, Options::new().legacy_sessions(true)).unwrap();
            let call = |n: u32| tokio::spawn(client.call_tool("echo", json!({"text": n.to_string()})).into_future());
            for (n, task) in (0..20).map(call).collect::<Vec<_>>().into_iter().enumerate() {
                assert_eq!(task.await.unwrap().unwrap().text(), n.to_string());
            }
            assert_eq!(client.era(), Some(era));
            client.close().await.unwrap();
        });
    });
}

#[test]
fn queued() {
    each_server(|target, era| {
        let mut config = match target {
            Target::Url(url) => json!({"url": url}),
            Target::Command(words) => {
                let words: Vec<_> = words.iter().map(|word| word.to_str().unwrap()).collect();
                json!({"command": words[0], "args": words[1..]})
            }
            _ => unreachable!(),
        };
        config["legacySessions"] = true.into();
        let (client, queue) = (boundary::client(&config.to_string()).unwrap(), Queue::new(|| ()));
        let params = json!({"name": "progress", "arguments": {"steps": 200}}).to_string();
        queue.start(7, &client, Request::parse("callTool", params, r#"{"progress":true}"#).unwrap());

        let mut events = Vec::new();
        while queue.running() > 0 {
            queue.wait(Duration::MAX);
            queue.drain(&mut events);
        }
        assert!(matches!(events.pop(), Some((7, Event::Done(Ok(_))))));
        let steps = events.iter().map(|(_, event)| match event {
            Event::Progress(progress) => progress.get("progress").unwrap().parse::<f64>().unwrap() as u32,
            other => panic!("{other:?}"),
        });
        assert_eq!(steps.collect::<Vec<_>>(), (1..=200).collect::<Vec<_>>());
        assert_eq!(boundary::describe(&client).get_str("era").unwrap(), era.as_str());
    });
}
