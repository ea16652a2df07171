//! Paging.

use mcpdual_core::{ErrorKind, ListPromptsResult, Options};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

/// Answers the nth `prompts/list` with `page(n)`.
fn paging(page: impl Fn(u64) -> Value + Send + Sync + 'static) -> HttpServer {
    answering(Kind::Modern, "prompts/list", move |x| x.result(page(x.nth())))
}

fn names(listed: &ListPromptsResult) -> Vec<&str> {
    listed.prompts.iter().map(|prompt| prompt.name.as_str()).collect()
}

#[test]
fn a_whole_list_is_its_single_pages_in_order() {
    for (server, _) in in_each_era() {
        let client = server.client();
        let whole = client.list_tools().wait().unwrap();
        let (mut tools, mut cursor) = (Vec::new(), None);
        loop {
            let page = client.list_tools().page(cursor.as_deref()).wait().unwrap();
            assert!(page.tools.len() <= 7);
            tools.extend(page.tools);
            cursor = page.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        assert!(tools.len() > 14);
        assert_eq!((whole.tools, whole.next_cursor), (tools, None));
    }
}

#[test]
fn a_cursor_goes_back_as_it_came_even_when_it_is_empty_or_never_changes() {
    for cursor in [json!(""), json!("same \"é\""), json!(0)] {
        let given = cursor.clone();
        let server =
            paging(move |n| json!({"prompts": [{"name": n.to_string()}], "nextCursor": (n < 3).then_some(&given)}));
        assert_eq!(names(&server.client().list_prompts().wait().unwrap()), ["1", "2", "3"]);
        assert_eq!(server.wire().sent("prompts/list")[2].params()["cursor"], cursor);
    }
}

#[test]
fn a_list_that_goes_round_in_a_circle_ends() {
    let server = paging(|n| json!({"prompts": [{"name": (n % 2).to_string()}], "nextCursor": (n % 2).to_string()}));
    assert_eq!(names(&server.client().list_prompts().wait().unwrap()), ["1", "0"]);
}

#[test]
fn an_endless_list_meets_a_limit_that_names_its_option() {
    let server = paging(|n| json!({"prompts": [{"name": n.to_string()}], "nextCursor": n.to_string()}));
    for (options, name) in
        [(Options::new().max_pages(9), "max_pages"), (Options::new().max_list_bytes(900), "max_list_bytes")]
    {
        let error = server.client_with(options).list_prompts().wait().unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.message().contains(name), "{error}");
    }
}

#[test]
fn one_odd_tool_hides_no_other() {
    let tools = json!([null, 7, {"name": 1}, {"name": "bare"}, {"name": "odd", "inputSchema": true}, {"name": "bare"}]);
    let server =
        answering(Kind::Modern, "tools/list", move |x| x.result(json!({"resultType": "complete", "tools": tools})));
    let listed = server.client().list_tools().wait().unwrap().json().parse::<Value>().unwrap();
    let mended = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    assert_eq!(listed["tools"], json!([mended("bare"), mended("odd")]));
}

#[test]
fn items_that_are_absent_are_none_and_items_that_are_no_array_are_an_error() {
    for empty in [json!({}), json!({"prompts": null, "nextCursor": null})] {
        let listed = paging(move |_| empty.clone()).client().list_prompts().wait().unwrap();
        assert_eq!(listed.json().get("prompts"), Some("[]"));
    }
    let error = paging(|_| json!({"prompts": {"a": {}}})).client().list_prompts().wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Protocol);
}

#[test]
fn a_list_whose_cursor_dies_starts_over_once() {
    let dying = |times: u64| {
        answering(Kind::Modern, "prompts/list", move |x| match x.params().get("cursor") {
            None => x.result(json!({"prompts": [{"name": x.nth().to_string()}], "nextCursor": "more"})),
            Some(_) if x.nth() <= 2 * times => x.error(400, -32602, "Invalid cursor"),
            Some(_) => x.result(json!({"prompts": [{"name": "last"}]})),
        })
    };
    assert_eq!(names(&dying(1).client().list_prompts().wait().unwrap()), ["3", "last"]);
    assert_eq!(dying(2).client().list_prompts().wait().unwrap_err().code(), Some(-32602));
}
