use std::collections::HashMap;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderMap;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::mirror::mirrors_in;
use super::{Cache, CacheKey, mirrored_headers};
use crate::base::json::arbitrary::{indexed, text};
use crate::wire::method::READ_RESOURCE;

fn with_property(property: Value) -> Value {
    json!({"properties": {"p": property}})
}

fn annotated(name: impl Into<Value>) -> Value {
    json!({"type": "string", "x-mcp-header": name.into()})
}

fn header_for(argument: &str) -> Option<String> {
    let mirrors = mirrors_in(&with_property(with_property(annotated("P"))).to_string()).unwrap();
    let headers = mirrored_headers(&mirrors, &format!(r#"{{"p":{{"p":{argument}}}}}"#), &HeaderMap::new());
    headers.get("mcp-param-p").map(|value| value.to_str().unwrap().into())
}

#[test]
fn an_annotation_is_valid_on_a_primitive_reached_through_properties() {
    for (schema, expected) in [
        (with_property(annotated("Region")), Some(1)),
        (with_property(json!({"type": ["integer", "null"], "x-mcp-header": "N"})), Some(1)),
        (with_property(json!({"anyOf": [{"type": "boolean"}, {"type": "null"}], "x-mcp-header": "N"})), Some(1)),
        (with_property(json!({"default": {"x-mcp-header": "data"}})), Some(0)),
        (json!({"properties": {"x-mcp-header": {"type": "string"}}}), Some(0)),
        (json!({"properties": {"default": annotated("A")}}), Some(1)),
        (with_property(annotated("")), None),
        (with_property(annotated("a b")), None),
        (with_property(annotated("a\r\nb")), None),
        (with_property(annotated(7)), None),
        (with_property(json!({"type": "number", "x-mcp-header": "N"})), None),
        (with_property(json!({"x-mcp-header": "N"})), None),
        (with_property(json!({"items": annotated("A")})), None),
        (json!({"allOf": [with_property(annotated("A"))]}), None),
        (json!({"$defs": {"d": annotated("A")}}), None),
        (json!({"properties": {"a": annotated("Same"), "b": annotated("sAME")}}), None),
        (annotated("Root"), None),
    ] {
        assert_eq!(mirrors_in(&schema.to_string()).ok().map(|all| all.len()), expected, "{schema}");
    }
}

#[test]
fn each_argument_has_its_header_value() {
    for (argument, expected) in [
        (r#""us-west1""#, Some("us-west1")),
        (r#"" padded""#, Some("=?base64?IHBhZGRlZA==?=")),
        (r#""=?base64?x?=""#, Some("=?base64?PT9iYXNlNjQ/eD89?=")),
        ("-42.0", Some("-42")),
        ("9007199254740993", Some("9007199254740993")),
        ("false", Some("false")),
        ("null", None),
        ("[1]", None),
    ] {
        assert_eq!(header_for(argument).as_deref(), expected, "{argument}");
    }
}

fn key(uri: impl ToString) -> CacheKey {
    CacheKey { method: READ_RESOURCE, subject: Some(uri.to_string()), elicits: false }
}

#[test]
fn an_update_drops_the_resource_with_what_is_under_and_above_it() {
    let (cache, now) = (Cache::new(1 << 20), Instant::now());
    let uris = ["x://a", "x://a/", "x://a/b", "x://a/b/c", "x://a/c", "x://b"];
    uris.iter().for_each(|uri| cache.put(key(uri), Some(&indexed(json!({"ttlMs": 9}))), now, 0));
    cache.forget_related("x://a/b");
    let kept: Vec<_> = uris.into_iter().filter(|uri| cache.get(&key(uri), now).is_some()).collect();
    assert_eq!(kept, ["x://a/c", "x://b"]);
}

#[test]
fn an_answer_that_crossed_a_notification_is_not_kept_and_none_lasts_beyond_a_day() {
    let (cache, now, result) = (Cache::new(1 << 20), Instant::now(), indexed(json!({"ttlMs": i64::MAX})));
    let epoch = cache.epoch();
    cache.forget_related("a");
    cache.put(key("a"), Some(&result), now, epoch);
    cache.put(key("b"), Some(&result), now, cache.epoch());
    let is_kept = |uri, hours: u64| cache.get(&key(uri), now + Duration::from_secs(hours * 3600)).is_some();
    assert_eq!([is_kept("a", 0), is_kept("b", 23), is_kept("b", 24)], [false, true, false]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn any_text_can_be_read_back_from_its_header(text in text()) {
        let header = header_for(&json!(text).to_string()).unwrap();
        let encoded = header.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
        let read = encoded.map_or(header.trim().into(), |encoded| STANDARD.decode(encoded).unwrap());
        prop_assert_eq!(read, text.into_bytes());
    }

    #[test]
    fn the_cache_gives_only_the_latest_fresh_result_and_keeps_to_its_size(
        puts in vec((0..8_u8, 0..12_u64, 0..1500_usize), 1..30),
        is_roomy in any::<bool>(),
    ) {
        let limit = if is_roomy { usize::MAX / 2 } else { 2000 };
        let (cache, start, mut latest) = (Cache::new(limit), Instant::now(), HashMap::new());
        for (tick, (uri, life, size)) in (0..).zip(puts) {
            let now = start + Duration::from_millis(tick);
            let result = indexed(json!({"ttlMs": life, "tick": tick, "text": "x".repeat(size)}));
            cache.put(key(uri), Some(&result), now, cache.epoch());
            latest.insert(uri, (result.to_string(), tick + life));
            let mut bytes = 0;
            for (uri, (result, expiry)) in &latest {
                let got = cache.get(&key(uri), now).map(|got| got.to_string());
                if is_roomy || got.is_some() {
                    prop_assert_eq!(got.as_ref(), (tick < *expiry).then_some(result));
                }
                bytes += got.map_or(0, |got| got.len());
            }
            prop_assert!(bytes <= limit);
        }
    }
}
