//! JSON values for property tests.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::JsonObject;

/// Texts that a hand-made scanner could take for structure, and names that the protocol gives a meaning.
pub(crate) fn text() -> impl Strategy<Value = String> + Clone {
    let pieces = &["\"", "\\", "{", "}", ",", ":null", "\\ud800", "é", "😀", "\n", "\0", "a", " "][..];
    let names = &["id", "result", "error", "method", "content", "text", "type", "title", "annotations", "_meta"][..];
    prop_oneof![vec(select(pieces), 0..4).prop_map(|pieces| pieces.concat()), select(names).prop_map(String::from)]
}

pub(crate) fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map_into(),
        any::<i64>().prop_map_into(),
        text().prop_map_into()
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map_into(), btree_map(text(), inner, 0..4).prop_map(Value::from_iter)]
    })
}

pub(crate) fn object() -> impl Strategy<Value = Value> {
    btree_map(text(), value(), 0..5).prop_map(Value::from_iter)
}

pub(crate) fn indexed(object: impl ToString) -> JsonObject {
    JsonObject::from_text(object.to_string(), "the test's object").unwrap()
}

pub(crate) fn parsed(object: &JsonObject) -> Value {
    object.parse().unwrap()
}
