use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::base::json::{self, Json, JsonObject};
use crate::wire::{self, Envelope, Message};

/// Whatever is cut out of a message, edited or sent on is valid JSON, and means what it means to `serde_json`.
pub fn envelopes(input: &[u8]) {
    let (start, end) = input.split_at(input.len() / 2);
    wire::id_in_fragment(start, end);

    let text = json::text_from(input.into());
    let reference = serde_json::from_str::<Value>(&text).ok().filter(Value::is_object);
    let check = |key: &str, object: &JsonObject| {
        check_object(object);
        if let Some(expected) = reference.as_ref().map(|whole| &whole[key]).filter(|part| part.is_object()) {
            assert_eq!(&object.parse::<Value>().unwrap(), expected);
        }
    };
    wire::decode(text.clone(), |message| match message {
        Message::Response { outcome: Ok(result), .. } => check("result", &result),
        Message::Response { outcome: Err(error), .. } => {
            error.supported_versions();
            error.data.iter().for_each(|data| assert_valid(data.as_str()));
        }
        Message::Notification(notification) => {
            notification.request_id();
            check("params", &notification.params);
        }
        Message::Request { id, .. } => assert_valid(id.as_str()),
        Message::Mangled { .. } | Message::Foreign(_) => {}
    });
    match JsonObject::from_text(text, "the input") {
        Ok(object) => check_object(&object),
        Err(error) => assert!(reference.is_none(), "{error}"),
    }
}

fn check_object(object: &JsonObject) {
    assert_valid(object.as_str());
    // A number such as 1e999 is valid, and has no `Value`.
    let Ok(mut expected) = object.parse::<Value>() else { return };
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&object.get(key).map_or(Value::Null, |text| json::parse(text).unwrap()), value);
    }
    let copied = json::map_strings(&Json::trusted(object.as_str()), |text| text.into());
    assert_eq!(copied.parse::<Value>().unwrap(), expected);
    let envelope = Envelope { id: 1, method: "m", modern: None, meta: Some(object), wants_progress: true };
    assert_valid(&envelope.encode(object));

    let key = object.iter().next().map(|(key, _)| key.into_owned()).unwrap_or_default();
    expected[&key] = json!(7);
    assert_eq!(object.clone().with(&key, 7).parse::<Value>().unwrap(), expected);
}

fn assert_valid(text: &str) {
    serde_json::from_str::<IgnoredAny>(text).unwrap();
}

pub(super) fn describe(message: &Message) -> String {
    match message {
        Message::Response { id, outcome } => format!("response {id:?} {outcome:?}"),
        Message::Mangled { id, .. } => format!("mangled {id}"),
        Message::Notification(notification) => format!("{notification:?}"),
        Message::Request { id, method } => format!("request {id} {method}"),
        Message::Foreign(_) => "foreign".into(),
    }
}
