//! Gives every result the shape that its modern type promises, so that no language has to.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::json::{self, JsonObject, Members};
use crate::wire::method;

/// The protocol's optional fields. Null in one of these is dropped; in an unknown field it is data, and stays.
const OPTIONAL: &str = "_meta annotations arguments audience blob completions description destructiveHint \
    experimental extensions hasMore icons idempotentHint inputRequests inputSchema instructions isError lastModified \
    listChanged logging message mimeType mode nextCursor openWorldHint outputSchema priority prompts readOnlyHint \
    requestState required resources size sizes subscribe text theme title tools total websiteUrl";
/// The fields that hold more of the protocol's own structures, as opposed to schemas and a tool's data.
const STRUCTURAL: &str = "annotations arguments capabilities completion content contents icons messages prompts \
    resource resources tools";
const CONTENT_TYPES: [&str; 5] = ["\"text\"", "\"image\"", "\"audio\"", "\"resource\"", "\"resource_link\""];
const DEEPEST: usize = 5;

static NULL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("null"));

fn is_in(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}

/// The items of a list are left to `pages`, which has them in hand anyway.
pub(super) fn normalize(asked: &str, mut result: JsonObject) -> JsonObject {
    // Only since 2026-07-28 can null be a tool's data.
    if result.get("resultType").is_none() && result.get("structuredContent").is_none() {
        result.remove("structuredContent");
    }
    let is_list = asked.ends_with("/list");
    let mut result = if is_list { result } else { without_nulls(result) };
    result.set_default("resultType", "\"complete\"");
    let (required, empty) = match asked {
        method::CALL_TOOL => ("content", "[]"),
        method::READ_RESOURCE => ("contents", "[]"),
        method::GET_PROMPT => ("messages", "[]"),
        method::DISCOVER => ("capabilities", "{}"),
        _ => ("resultType", ""),
    };
    result.set_default(required, empty);
    if asked == method::COMPLETE {
        let completion = result.get("completion").and_then(|given| JsonObject::from_text(given, "completion").ok());
        result.set_raw("completion", completion.unwrap_or_default().with_default("values", "[]").as_str());
    }
    if is_list || matches!(asked, method::DISCOVER | method::READ_RESOURCE) {
        if result.get("ttlMs").is_some_and(|life| life.starts_with('-') || life.parse::<f64>().is_err()) {
            result.remove("ttlMs");
        }
        result.set_default("ttlMs", "0");
        result.set_default("cacheScope", "\"private\"");
    }
    result
}

pub(crate) fn without_nulls(object: JsonObject) -> JsonObject {
    if object.raw_members().all(|(key, value)| is_clean(key, value)) { object } else { cleaned(&object.members(), 0) }
}

/// Whether a member is sure to need no change. `key` is still quoted.
pub(super) fn is_clean(key: &str, value: &str) -> bool {
    match value.as_bytes()[0] {
        b'n' => !is_in(OPTIONAL, key.trim_matches('"')),
        b'{' | b'[' => {
            key == "\"structuredContent\""
                || key.ends_with("Schema\"")
                || !has_null_member(value)
                || !is_in(STRUCTURAL, key.trim_matches('"'))
        }
        _ => true,
    }
}

/// Passes over the word in prose, and over JSON inside a string, whose quotes are escaped.
fn has_null_member(json: &str) -> bool {
    NULL.find_iter(json.as_bytes()).any(|at| {
        let before_colon = json.as_bytes()[..at].trim_ascii_end().strip_suffix(b":").map(<[u8]>::trim_ascii_end);
        before_colon.is_some_and(|key| key.ends_with(b"\"") && !key.ends_with(b"\\\""))
    })
}

pub(super) fn cleaned(members: &Members, depth: usize) -> JsonObject {
    let is_ours = depth == 0 || members.get("type").is_none_or(|kind| CONTENT_TYPES.contains(&kind));
    let clean = |value: &str| match value.starts_with('{') {
        true => cleaned(&Members::of(value), depth + 1).to_string(),
        false => value.to_owned(),
    };
    let mut object = JsonObject::new();
    for ((key, value), (quoted_key, _)) in members.iter().zip(&members.0) {
        match value.as_bytes()[0] {
            _ if !is_ours || depth == DEEPEST || is_clean(quoted_key, value) => object.push_raw(&key, value),
            b'n' => {}
            b'{' => object.push_raw(&key, &clean(value)),
            _ => object.push_raw(
                &key,
                &format!("[{}]", json::elements(value).into_iter().map(clean).collect::<Vec<_>>().join(",")),
            ),
        }
    }
    object
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::json::arbitrary::{indexed, object, parsed};

    #[test]
    fn null_is_dropped_from_the_protocols_fields_alone() {
        let (unknown, data) = (json!({"type": "scent", "text": null}), json!({"title": null}));
        let given = json!({
            "isError": null, "own": null, "_meta": data, "structuredContent": data,
            "content": [{"type": "resource", "resource": {"uri": "u", "blob": null}, "annotations": null}, unknown],
        });
        let expected = json!({
            "resultType": "complete", "own": null, "_meta": data, "structuredContent": data,
            "content": [{"type": "resource", "resource": {"uri": "u"}}, unknown],
        });
        assert_eq!(parsed(&normalize(method::CALL_TOOL, indexed(format!("{given:#}")))), expected);
    }

    #[test]
    fn a_lifetime_that_is_no_number_or_negative_is_zero() {
        for (life, expected) in [(json!(5), 5), (json!(-5), 0), (json!("5"), 0), (json!(null), 0)] {
            let result = parsed(&normalize(method::READ_RESOURCE, indexed(json!({"ttlMs": life}))));
            assert_eq!(
                result,
                json!({"resultType": "complete", "contents": [], "ttlMs": expected, "cacheScope": "private"})
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_result_is_normalized_once_and_for_all_and_keeps_the_tools_data(mut result in object(), data in object()) {
            result["structuredContent"] = data.clone();
            let once = normalize(method::CALL_TOOL, indexed(result));
            prop_assert_eq!(&parsed(&once)["structuredContent"], &data);
            prop_assert!(once.get("content").is_some());
            prop_assert_eq!(parsed(&once), parsed(&normalize(method::CALL_TOOL, once)));
        }
    }
}
