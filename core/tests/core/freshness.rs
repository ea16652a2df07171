//! The cache of results that are fresh by their `ttlMs`.

use mcpdual_core::{Call, Client, ElicitResult, Filter, Options, ReadResourceResult};
use mcpdual_fixtures::{Config, HttpServer, Kind};
use serde_json::json;

use crate::support::*;

const COUNTER: &str = "fixture://counter";

fn lasting() -> Config {
    Config::new(Kind::Modern).ttl_ms(600_000)
}

fn count(read: Call<ReadResourceResult>) -> u32 {
    read.wait().unwrap().contents[0].text.as_ref().unwrap().parse().unwrap()
}

fn list_everything(client: &Client) {
    client.list_tools().wait().unwrap();
    client.list_prompts().wait().unwrap();
    client.list_resources().wait().unwrap();
    client.list_resource_templates().wait().unwrap();
}

#[test]
fn a_fresh_result_is_served_again_until_the_caller_asks_for_a_new_one() {
    for server in on_both(lasting()) {
        let client = server.client();
        let read = || client.read_resource(COUNTER);
        assert_eq!([read(), read(), read().fresh(), read()].map(count), [1, 1, 2, 2]);
        list_everything(&client);
        client.discover().wait().unwrap();
        let sent = server.record().messages().len();
        list_everything(&client);
        client.discover().wait().unwrap();
        assert_eq!(server.record().messages().len(), sent);
    }
}

#[test]
fn nothing_is_kept_without_a_lifetime_or_without_room() {
    for (config, options) in [(Kind::Modern.into(), Options::new()), (lasting(), Options::new().cache_bytes(0))] {
        let server = HttpServer::start(config);
        let client = server.client_with(options);
        assert_eq!([1, 2].map(|_| count(client.read_resource(COUNTER))), [1, 2]);
    }
}

#[test]
fn one_users_answer_never_serves_another() {
    let server = HttpServer::start(lasting());
    let (client, other) = (server.client(), server.client());
    let read = || client.read_resource(COUNTER);
    let reads = [
        read().header("X-User", "a"),
        read().meta(json!({"user": "a"})),
        read(),
        read().header("X-User", "a"),
        read().meta(json!({"user": "a"})),
        other.read_resource(COUNTER),
        read(),
    ];
    assert_eq!(reads.map(count), [1, 2, 3, 4, 5, 6, 3]);
}

#[test]
fn a_result_that_took_a_round_is_not_kept() {
    let server = answering(lasting(), "resources/read", |x| match x.params().get("requestState") {
        Some(_) => x.result(json!({"contents": [], "ttlMs": 600_000})),
        None => x.standard(),
    });
    let client = server.client_with(Options::new().on_elicitation(|_| ElicitResult::Decline));
    (0..2).for_each(|_| drop(client.read_resource("fixture://ask").wait().unwrap()));
    assert_eq!(server.wire().count("resources/read"), 4);
}

#[test]
fn a_single_page_and_the_whole_list_are_kept_apart() {
    let server = HttpServer::start(lasting().page_size(1));
    let client = server.client();
    for _ in 0..2 {
        let first = client.list_prompts().page(None).wait().unwrap();
        let second = client.list_prompts().page(first.next_cursor.as_deref()).wait().unwrap();
        assert_eq!(client.list_prompts().wait().unwrap().prompts[..2], [first.prompts, second.prompts].concat());
    }
}

#[test]
fn a_notification_drops_what_it_is_about_and_no_more() {
    let methods = ["tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read"];
    let rows = [
        ("tools", [1, 0, 0, 0, 0]),
        ("prompts", [0, 1, 0, 0, 0]),
        ("resources", [0, 0, 1, 1, 0]),
        ("updated", [0, 0, 0, 0, 1]),
    ];
    let everything = Filter {
        tools_list_changed: true,
        prompts_list_changed: true,
        resources_list_changed: true,
        resource_subscriptions: vec![COUNTER.into()],
    };
    for server in on_both(lasting()) {
        let client = server.client();
        let mut subscription = client.listen(&everything).wait().unwrap();
        let fetch = || {
            list_everything(&client);
            count(client.read_resource(COUNTER));
            methods.map(|method| server.record().count(method))
        };
        for (topic, refetched) in rows {
            let before = fetch();
            structured(&client, "notify", json!({"only": topic, "uri": COUNTER}));
            subscription.next().unwrap().unwrap();
            let after = fetch();
            assert_eq!(std::array::from_fn(|n| after[n] - before[n]), refetched, "{topic}");
        }
    }
}

#[test]
fn a_new_process_starts_with_an_empty_cache() {
    let [_, server] = on_both(lasting());
    let client = server.client();
    count(client.read_resource(COUNTER));
    client.call_tool("crash", ()).wait().unwrap_err();
    count(client.read_resource(COUNTER));
    assert_eq!(server.record().count("resources/read"), 2);
}
