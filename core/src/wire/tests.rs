use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::json::arbitrary::{indexed, object, parsed};

fn decoded(text: &str) -> Vec<Message> {
    let mut all = Vec::new();
    decode(text.into(), |message| all.push(message));
    all
}

fn summary(message: &Message) -> String {
    match message {
        Message::Response { id, outcome: Ok(result) } => format!("result {id:?} {result}"),
        Message::Response { id, outcome: Err(error) } => format!("error {id:?} {:?} {}", error.code, error.message),
        Message::Mangled { id, .. } => format!("mangled {id}"),
        Message::Notification(notification) => format!("{} for {:?}", notification.method, notification.request_id()),
        Message::Request { id, method } => format!("request {id} {method}"),
        Message::Foreign(_) => "foreign".into(),
    }
}

#[test]
fn each_text_is_sorted_into_its_kind() {
    for (text, expected) in [
        (r#"{"jsonrpc":"2.0","id":7,"result":{"a":1}}"#, r#"result Some(7) {"a":1}"#),
        (r#"{"result":{},"id":"7","error":null}"#, "result Some(7) {}"),
        (r#"{"jsonrpc":"2.0","id":7,"method":"","result":{},"error":{"code":0,"message":""}}"#, "result Some(7) {}"),
        ("\u{feff} [{\"id\":7,\"result\":{}},{\"id\":8,\"result\":{}}]", "result Some(7) {}; result Some(8) {}"),
        (r#"{"jsonrpc":"2.0","id":-7,"result":{}}"#, "result Some(0) {}"),
        (r#"{"jsonrpc":"2.0","id":7,"result":{},"error":{"code":-1,"message":"No"}}"#, "error Some(7) Some(-1) No"),
        (r#"{"jsonrpc":"2.0","id":"server-error","error":"No"}"#, "error Some(0) None No"),
        (r#"{"error":{"code":-32000,"message":"No"}}"#, "error None Some(-32000) No"),
        (r#"{"jsonrpc":"2.0","id":7,"method":"ping","result":{}}"#, "request 7 ping"),
        (
            r#"{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"7"}}"#,
            "notifications/progress for Some(7)",
        ),
        (
            r#"{"jsonrpc":"2.0","method":"x","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":7}}}"#,
            "x for Some(7)",
        ),
        (r#"{"jsonrpc":"2.0","id":7,"result":null}"#, "mangled 7"),
        (r#"{"jsonrpc":"2.0","id":7,"result":{"a":NaN}}"#, "mangled 7"),
        (r#"{"result":{"a":NaN},"jsonrpc":"2.0","id":7}"#, "mangled 7"),
        (r#"{"level":"info","id":7,"method":"GET"}"#, "foreign"),
        (r#"{"id":7,"error":{"code":404,"message":"a log line"}}"#, "foreign"),
        (r#"{"id":7,"result":"ok"}"#, "foreign"),
        ("[INFO] ready", "foreign"),
        ("[]", "foreign"),
        ("", "foreign"),
    ] {
        assert_eq!(decoded(text).iter().map(summary).collect::<Vec<_>>().join("; "), expected, "{text}");
    }
}

#[test]
fn a_fragment_gives_the_id_of_a_response_and_no_other() {
    for (start, end, expected) in [
        (r#"{"jsonrpc":"2.0","id":7,"result":{"text":"xx"#, r#"xx","id":8}}"#, Some(7)),
        (r#"{"result":{"text":"xx"#, r#"xx"},"id":7,"jsonrpc":"2.0"}"#, Some(7)),
        (r#"{"result":{"text":"xx"#, r#"xx","id":8}}"#, None),
        (r#"{"jsonrpc":"2.0","id":7,"method":"x","params":{"text":"xx"#, r#"xx"}}"#, None),
        (r#"{"jsonrpc":"2.0","method":"x","params":{"text":"xx"#, r#"xx"},"id":7}"#, None),
    ] {
        assert_eq!(id_in_fragment(start.as_bytes(), end.as_bytes()), expected, "{start} {end}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_result_comes_out_as_it_went_in(result in object(), id in 1..u64::from(u32::MAX), is_first in any::<bool>()) {
        let text = match is_first {
            true => format!(r#"{{"result": {result:#}, "jsonrpc": "2.0", "id": {id}}}"#),
            false => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        };
        let [Message::Response { id: read_id, outcome: Ok(read) }] = &decoded(&text)[..] else { panic!("{text}") };
        prop_assert_eq!((*read_id, parsed(read)), (Some(id), result));
    }

    #[test]
    fn a_response_that_is_cut_short_answers_nothing(result in object()) {
        let text = format!(r#"{{"jsonrpc":"2.0","id":7,"result":{result}}}"#);
        for (end, _) in text.char_indices() {
            let read = decoded(&text[..end]);
            prop_assert!(matches!(read[..], [Message::Foreign(_) | Message::Mangled { id: 7, .. }]), "{}", &text[..end]);
        }
    }

    #[test]
    fn a_request_has_its_parameters_and_just_the_meta_asked_for(
        (mut params, own) in (object(), object()),
        (is_modern, wants_progress) in any::<(bool, bool)>(),
    ) {
        params.as_object_mut().unwrap().remove("_meta");
        let modern = is_modern.then_some(("2026-07-28", r#"{"name":"n"}"#, "{}"));
        let envelope = Envelope { id: 7, method: "a/b", modern, meta: Some(&indexed(&own)), wants_progress };
        let sent: Value = serde_json::from_str(&envelope.encode(&indexed(&params))).unwrap();

        let mut all = own;
        if is_modern {
            (all[meta::VERSION], all[meta::CLIENT_INFO]) = (json!("2026-07-28"), json!({"name": "n"}));
            all[meta::CAPABILITIES] = json!({});
        }
        if wants_progress {
            all[meta::PROGRESS_TOKEN] = json!(7);
        }
        if all != json!({}) {
            params["_meta"] = all;
        }
        prop_assert_eq!(sent, json!({"jsonrpc": "2.0", "id": 7, "method": "a/b", "params": params}));
    }
}
