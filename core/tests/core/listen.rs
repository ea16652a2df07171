//! Subscriptions.

use std::time::Duration;

use mcpdual_core::{Client, ErrorKind, Filter, Notification, Subscription};
use mcpdual_fixtures::{Exchange, HttpServer, Kind, StdioServer};
use serde_json::{Value, json};

use crate::support::*;

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

fn tools() -> Filter {
    Filter { tools_list_changed: true, ..Filter::default() }
}

fn next(subscription: &Subscription) -> Notification {
    subscription.next_event().timeout(Duration::from_secs(60)).wait().unwrap().unwrap()
}

fn notify(client: &Client) {
    structured(client, "notify", json!({}));
}

fn send(x: &mut Exchange, method: &str, mut params: Value) {
    params["_meta"] = json!({"io.modelcontextprotocol/subscriptionId": x.id()});
    x.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

fn acknowledge(x: &mut Exchange, agreed: Value) {
    send(x, "notifications/subscriptions/acknowledged", json!({"notifications": agreed}));
}

fn streaming(script: impl Fn(&mut Exchange) + Send + Sync + 'static) -> HttpServer {
    answering(Kind::Modern, "subscriptions/listen", script)
}

#[test]
fn each_subscription_gets_its_own_events_until_the_server_ends_it() {
    for server in on_both(Kind::Modern) {
        let client = server.client();
        let text = Filter { resource_subscriptions: vec!["fixture://text".into()], ..Filter::default() };
        let (first, second) = (client.listen(&tools()).wait().unwrap(), client.listen(&text).wait().unwrap());
        assert_eq!((&first.acknowledged, &second.acknowledged), (&tools(), &text));
        structured(&client, "notify", json!({"count": 3}));
        structured(&client, "break_streams", json!({"graceful": true}));

        let update = pollster::block_on(second.next_event().into_future()).unwrap().unwrap();
        assert_eq!(update.params.parse::<Value>().unwrap()["uri"], "fixture://text");
        assert_eq!(first.map(|event| event.unwrap().method).collect::<Vec<_>>(), [TOOLS_CHANGED; 3]);
        assert_eq!(second.count(), 2);
    }
}

#[test]
fn dropping_a_subscription_or_closing_the_client_ends_it() {
    for server in on_both(Kind::Modern) {
        let client = server.client();
        drop(client.listen(&tools()).wait().unwrap());
        structured(&client, "stats", json!({"until": {"listeners": 0}}));

        let mut open = client.listen(&tools()).wait().unwrap();
        client.close().wait().unwrap();
        assert!(open.next().is_none());
    }
}

#[test]
fn a_broken_stream_comes_back_and_says_that_events_were_missed() {
    for server in on_both(Kind::Modern) {
        let client = server.client();
        let subscription = client.listen(&tools()).wait().unwrap();
        for _ in 0..2 {
            structured(&client, "break_streams", json!({}));
            assert!(next(&subscription).missed);
            notify(&client);
            assert_eq!(next(&subscription).method, TOOLS_CHANGED);
        }
    }
}

#[test]
fn a_stdio_server_that_crashed_is_subscribed_to_again() {
    let server = StdioServer::new(Kind::Modern);
    let client = server.client();
    let subscription = client.listen(&tools()).wait().unwrap();
    client.call_tool("crash", ()).wait().unwrap_err();
    assert!(next(&subscription).missed);
    notify(&client);
    assert_eq!(next(&subscription).method, TOOLS_CHANGED);
}

#[test]
fn reconnecting_outlasts_a_busy_server_but_not_a_refusal() {
    let server = streaming(|x| match x.nth() {
        1 | 3 => {
            acknowledge(x, json!({"toolsListChanged": true}));
            x.end();
        }
        2 => x.respond(503, "", ""),
        _ => x.respond(403, "", ""),
    });
    let mut subscription = server.client().listen(&tools()).wait().unwrap();
    assert!(next(&subscription).missed);
    assert_eq!(subscription.next().unwrap().unwrap_err().status(), Some(403));
    assert!(subscription.next().is_none());
}

#[test]
fn the_acknowledgement_is_checked() {
    type Script = fn(&mut Exchange);
    let rows: [(Script, ErrorKind); 5] = [
        (|x| acknowledge(x, json!({"promptsListChanged": true})), ErrorKind::Unsupported),
        (|x| x.error(404, -32601, "No such method"), ErrorKind::Unsupported),
        (|x| send(x, TOOLS_CHANGED, json!({})), ErrorKind::Protocol),
        (|x| x.result(json!({})), ErrorKind::Protocol),
        (|x| x.drop_connection(), ErrorKind::Connection),
    ];
    for (script, kind) in rows {
        assert_eq!(streaming(script).client().listen(&tools()).wait().unwrap_err().kind(), kind);
    }
    let silent = streaming(|x| x.hang());
    let call = silent.client().listen(&tools()).timeout(Duration::from_millis(200));
    assert_eq!(call.wait().unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(silent.client().listen(&Filter::default()).wait().unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn a_server_may_agree_to_less_and_what_was_not_asked_for_is_passed_over() {
    let server = streaming(|x| {
        acknowledge(x, json!({"toolsListChanged": true}));
        for method in ["mcpdual/missed", "notifications/resources/list_changed", TOOLS_CHANGED] {
            send(x, method, json!({}));
        }
    });
    let subscription = server.client().listen(&Filter { prompts_list_changed: true, ..tools() }).wait().unwrap();
    assert_eq!(subscription.acknowledged, tools());
    assert_eq!(next(&subscription).method, TOOLS_CHANGED);
}

#[test]
fn a_wait_that_times_out_leaves_the_subscription_open() {
    for server in on_both(Kind::Modern) {
        let client = server.client();
        let subscription = client.listen(&tools()).wait().unwrap();
        let error = subscription.next_event().timeout(Duration::from_millis(10)).wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Timeout);
        notify(&client);
        assert_eq!(next(&subscription).method, TOOLS_CHANGED);
    }
}

#[test]
fn a_reader_that_falls_behind_loses_the_oldest_events_and_is_told() {
    let server = streaming(|x| {
        if x.nth() > 1 {
            return x.respond(403, "", "");
        }
        acknowledge(x, json!({"toolsListChanged": true}));
        for n in 0..5 {
            let padding = "x".repeat(4 << 20);
            x.send(format!(r#"{{"jsonrpc":"2.0","method":"{TOOLS_CHANGED}","params":{{"n":{n},"pad":"{padding}"}}}}"#));
        }
        x.end();
    });
    let subscription = server.client().listen(&tools()).wait().unwrap();
    server.wire().wait_for(|wire| wire.count("subscriptions/listen") == 2);
    assert!(next(&subscription).missed);
    assert!(next(&subscription).params.as_str().starts_with(r#"{"n":2"#));
}
