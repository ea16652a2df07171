//! `input_required`: by handler, by asynchronous handler, and by hand.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use mcpdual_core::{CancelToken, Client, ElicitResult, ErrorKind, InputRequired, JsonObject, Options, Round};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

fn ada() -> ElicitResult {
    ElicitResult::Accept(json!({"name": "Ada", "age": 36}))
}

fn ada_with_defaults() -> Value {
    json!({"action": "accept", "content": {"name": "Ada", "age": 36, "score": 1.5, "subscribe": true, "color": "green"}})
}

fn asking(params: Value) -> HttpServer {
    let requests = json!({"q": {"method": "elicitation/create", "params": params}});
    answering(Kind::Modern, "tools/call", move |x| {
        x.result(json!({"resultType": "input_required", "inputRequests": requests}));
    })
}

#[test]
fn rounds_that_carry_only_state_need_no_handler_and_have_a_limit() {
    for server in on_both(Kind::Modern) {
        let client = server.client_with(Options::new().max_input_rounds(2));
        assert_eq!(client.call_tool("rounds", json!({"n": 2})).wait().unwrap().text(), "2 rounds");
        let mut ids: Vec<_> = server.record().sent("tools/call").iter().map(|call| call.id().clone()).collect();
        ids.dedup();
        assert_eq!(ids.len(), 3);
        assert_eq!(client.call_tool("rounds", json!({"n": 3})).wait().unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_handler_answers_tools_prompts_and_resources_with_the_defaults_applied() {
    let handlers = [Options::new().on_elicitation(|_| ada()), Options::new().on_elicitation_async(|_| async { ada() })];
    for options in handlers {
        for server in on_both(Kind::Modern) {
            let client = server.client_with(options.clone());
            assert_eq!(structured(&client, "ask", json!({})), ada_with_defaults());
            let prompt = pollster::block_on(client.get_prompt("ask", ()).into_future()).unwrap();
            let read = client.read_resource("fixture://ask").wait().unwrap();
            for text in [prompt.messages[0].content.as_text(), read.contents[0].text.as_deref()] {
                assert_eq!(serde_json::from_str::<Value>(text.unwrap()).unwrap(), ada_with_defaults());
            }
        }
    }
}

#[test]
fn only_an_accepted_form_has_content() {
    let server = HttpServer::start(Kind::Modern);
    for (tool, answer, action) in
        [("ask", ElicitResult::Decline, "decline"), ("ask", ElicitResult::Cancel, "cancel"), ("visit", ada(), "accept")]
    {
        let client = server.client_with(Options::new().on_elicitation(move |question| {
            assert_eq!(question.url.is_some(), question.mode == "url");
            assert_eq!(question.requested_schema.is_some(), question.mode == "form");
            answer.clone()
        }));
        client.call_tool(tool, ()).wait().unwrap();
        let last = server.wire().sent("tools/call").pop().unwrap();
        assert_eq!(last.params()["inputResponses"], json!({"answer": {"action": action}}));
    }
}

#[test]
fn each_round_carries_only_the_state_and_answers_of_the_one_before() {
    let server = answering(Kind::Modern, "tools/call", |x| {
        let question = json!({"method": "elicitation/create", "params": {"message": "?"}});
        x.result(match x.nth() {
            1 => json!({"resultType": "input_required", "requestState": "one", "inputRequests": {"a": question}}),
            2 => json!({"resultType": "input_required", "inputRequests": {"b": question, "c": question}}),
            3 => json!({"resultType": "input_required", "requestState": ""}),
            _ => json!({}),
        });
    });
    server.client_with(Options::new().on_elicitation(|_| ElicitResult::Decline)).call_tool("echo", ()).wait().unwrap();
    let carried =
        |call: &mcpdual_fixtures::Message| json!([call.params()["requestState"], call.params()["inputResponses"]]);
    let no = json!({"action": "decline"});
    assert_eq!(
        server.wire().sent("tools/call").iter().map(carried).collect::<Value>(),
        json!([[null, null], ["one", {"a": no}], [null, {"b": no, "c": no}], ["", null]])
    );
}

#[test]
fn what_the_client_cannot_answer_is_unsupported() {
    for server in on_both(Kind::Modern) {
        let (bare, able) = (server.client(), server.client_with(Options::new().on_elicitation(|_| ada())));
        for call in
            [bare.call_tool("ask", ()), able.call_tool("sample", ()), able.call_tool("sample", json!({"force": true}))]
        {
            assert_eq!(call.wait().unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}

#[test]
fn a_question_that_is_unsafe_or_unknown_never_reaches_the_handler() {
    for params in [
        json!({"mode": "url", "url": "file:///notes.txt"}),
        json!({"mode": "url", "url": "javascript:void(0)"}),
        json!({"mode": "url"}),
        json!({"mode": "voice"}),
        json!(null),
    ] {
        let server = asking(params);
        let client = server.client_with(Options::new().on_elicitation(|question| panic!("{question:?}")));
        assert_eq!(client.call_tool("echo", ()).wait().unwrap_err().kind(), ErrorKind::Protocol);
    }
}

#[test]
fn a_round_taken_by_hand_can_be_finished_by_another_client() {
    for server in on_both(Kind::Modern) {
        let Round::InputRequired(round) = server.client().call_tool("ask", ()).manual_input().wait().unwrap() else {
            panic!("the server did not ask");
        };
        let round = InputRequired::from(JsonObject::from_text(round.json().to_string(), "the round").unwrap());
        let (key, question) = round.requests().pop().unwrap();
        assert_eq!(question.message, "Who are you?");

        let resumed = server.client().call_tool("ask", ()).manual_input().resume(&round, [(key, ada())]);
        let Round::Complete(result) = resumed.wait().unwrap() else { panic!("the server asked again") };
        assert_eq!(result.structured_content().unwrap(), Some(ada_with_defaults()));
    }
}

#[test]
fn a_round_taken_by_hand_has_the_questions_that_a_handler_gets() {
    let form = json!({"mode": "form", "message": "", "requestedSchema": {"type": "object", "properties": {}}});
    let page = |url| json!({"mode": "url", "message": "Go", "url": url});
    for (sent, expected) in
        [(json!({"mode": null}), form), (page("HTTPS://Bücher.example"), page("https://xn--bcher-kva.example/"))]
    {
        let server = asking(sent);
        let Round::InputRequired(round) = server.client().call_tool("echo", ()).manual_input().wait().unwrap() else {
            panic!("the server did not ask");
        };
        let requests = json!({"q": {"method": "elicitation/create", "params": expected}});
        assert_eq!(round.json().parse::<Value>().unwrap()["inputRequests"], requests);
    }
}

#[cfg(feature = "legacy")]
#[test]
fn a_round_is_never_continued_on_a_legacy_server() {
    for tool in ["ask", "rounds"] {
        let server = answering(Kind::Modern, "tools/call", |x| {
            let response = x.standard_response();
            x.set_kind(Kind::Legacy);
            x.reply(if x.nth() == 1 { 200 } else { 400 }, response);
        });
        let client = server.client_with(Options::new().on_elicitation(|_| ElicitResult::Decline));
        let arguments = if tool == "rounds" { json!({"n": 1}) } else { json!({}) };
        let error = client.call_tool(tool, arguments).wait().unwrap_err();
        assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Unsupported, tool == "rounds"));
        assert_eq!(server.wire().runs(tool), 1);
    }
}

#[test]
fn a_tool_that_was_still_at_work_has_an_unknown_outcome_unless_it_reports_its_failure() {
    type Ending = fn(&mut mcpdual_fixtures::Exchange);
    let endings: [(Ending, bool); 3] =
        [(|x| x.respond(429, "", ""), true), (|x| x.standard(), true), (|x| x.error(200, -32603, "Failed"), false)];
    for (ending, is_unknown) in endings {
        let server =
            answering(Kind::Modern, "tools/call", move |x| if x.nth() == 1 { x.standard() } else { ending(x) });
        let client = server.client_with(Options::new().max_input_rounds(1));
        assert_eq!(client.call_tool("rounds", json!({"n": 2})).wait().unwrap_err().outcome_unknown(), is_unknown);
    }
}

#[test]
fn a_later_round_of_a_read_is_not_sent_twice() {
    let server =
        answering(Kind::Modern, "resources/read", |x| if x.nth() == 2 { x.drop_connection() } else { x.standard() });
    let client = server.client_with(Options::new().on_elicitation(|_| ada()));
    assert!(client.read_resource("fixture://ask").wait().unwrap_err().outcome_unknown());
    assert_eq!(server.wire().count("resources/read"), 2);
}

#[test]
fn time_spent_on_a_person_does_not_count() {
    let (server, limit) = (HttpServer::start(Kind::Modern), Duration::from_secs(2));
    let client = server.client_with(Options::new().timeout(limit).max_timeout(limit).on_elicitation(move |_| {
        thread::sleep(limit);
        ada()
    }));
    assert_eq!(structured(&client, "ask", json!({})), ada_with_defaults());
}

#[test]
fn a_handler_may_call_the_same_client() {
    for server in on_both(Kind::Modern) {
        let slot = Arc::new(OnceLock::<Client>::new());
        let inner = Arc::downgrade(&slot);
        let client = server.client_with(Options::new().on_elicitation(move |_| {
            ElicitResult::Accept(json!({"name": echo(inner.upgrade().unwrap().get().unwrap(), "Grace").unwrap()}))
        }));
        slot.set(client.clone()).unwrap();
        assert_eq!(structured(&client, "ask", json!({}))["content"]["name"], "Grace");
        pollster::block_on(client.call_tool("ask", ()).into_future()).unwrap();
    }
}

#[test]
fn a_handler_that_panics_harms_no_other_call() {
    for server in on_both(Kind::Modern) {
        let client = server.client_with(Options::new().on_elicitation(|_| panic!("in a handler")));
        let (waited, awaited) = (client.call_tool("ask", ()), client.call_tool("ask", ()));
        assert!(thread::spawn(|| waited.wait()).join().is_err());
        assert_eq!(pollster::block_on(awaited.into_future()).unwrap_err().kind(), ErrorKind::Cancelled);
        assert_works(&client);
    }
}

#[test]
fn a_handler_that_hangs_harms_no_other_call_and_its_own_can_be_cancelled() {
    for server in on_both(Kind::Modern) {
        let ((asked, was_asked), (_release, held)) = (mpsc::channel(), mpsc::channel::<()>());
        let held = Mutex::new(held);
        let client = server.client_with(Options::new().on_elicitation(move |_| {
            asked.send(()).unwrap();
            held.lock().unwrap().recv().unwrap_err();
            ada()
        }));
        let token = CancelToken::new();
        let call = client.call_tool("ask", ()).cancel_on(&token).into_future();
        let waiting = thread::spawn(|| pollster::block_on(call));
        was_asked.recv().unwrap();
        assert_works(&client);
        token.cancel();
        assert_eq!(waiting.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(server.record().runs("ask"), 1);
    }
}
