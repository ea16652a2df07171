//! Gives every result the shape that its modern type promises, so that no language has to.

use crate::base::json::JsonObject;
use crate::wire::{method, without_nulls};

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::json::arbitrary::{indexed, object, parsed};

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
