//! One value against one schema.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError};
use serde_json::Value;

use super::Objection;
use super::meter::{self, Meter};
use crate::base::error::ErrorKind;

const MOST_SCHEMA_BYTES: usize = 256 * 1024;
const MOST_PATTERN_BYTES: usize = 1024 * 1024;
const FREE_STEPS: usize = 10_000;
const STEPS_PER_BYTE: usize = 20;

pub(super) fn check(schema: &str, value: &str, abandoned: Arc<AtomicBool>) -> Result<(), Objection> {
    if schema.len() > MOST_SCHEMA_BYTES {
        return Err(Objection::new(ErrorKind::Limit, "has an outputSchema of more than 256 KiB"));
    }
    let parse = |text| {
        serde_json::from_str::<Value>(text).map_err(|cause| {
            Objection::new(ErrorKind::Limit, "has a result or an outputSchema that cannot be checked").with(cause)
        })
    };
    let steps = STEPS_PER_BYTE.saturating_mul(schema.len() + value.len()).saturating_add(FREE_STEPS);
    let (meter, mut schema, value) = (Meter::new(abandoned), parse(schema)?, parse(value)?);
    meter::install(&mut schema)?;
    let patterns = PatternOptions::fancy_regex().size_limit(MOST_PATTERN_BYTES);
    let options = meter.options().offline().with_pattern_options(patterns);
    let validator = meter.allow(steps, || options.build(&schema))?.map_err(unusable)?;
    if meter.allow(steps, || validator.is_valid(&value))? {
        return Ok(());
    }
    let mismatch = Objection::new(ErrorKind::Protocol, "gave a result that does not match its outputSchema");
    // Finding out why keeps every alternative's failure in memory, so it gets few steps.
    Err(match meter.allow(FREE_STEPS, || validator.validate(&value)) {
        Ok(Err(cause)) => {
            let cause = meter::unguarded(&cause);
            mismatch.with(format_args!("at structuredContent{}, {}", cause.instance_path(), cause.masked()))
        }
        _ => mismatch,
    })
}

fn unusable(cause: ValidationError) -> Objection {
    let (kind, reason) = match cause.kind() {
        ValidationErrorKind::Referencing(_) => (
            ErrorKind::Unsupported,
            "has an outputSchema that refers to something outside itself, which is never fetched",
        ),
        _ => (ErrorKind::Protocol, "has an invalid outputSchema"),
    };
    Objection::new(kind, reason).with(cause.masked())
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    fn verdict(schema: Value, value: Value) -> Option<ErrorKind> {
        let work = move || check(&schema.to_string(), &value.to_string(), Arc::default());
        let thread = std::thread::Builder::new().stack_size(meter::STACK_BYTES).spawn(work).unwrap();
        thread.join().unwrap().err().map(|objection| objection.kind)
    }

    /// Definitions that each refer to the next through `link`, and end in a string.
    fn chain(draft: &str, length: usize, link: impl Fn(Value) -> Value) -> Value {
        let next = |n| json!({"$ref": format!("#/d/{n}")});
        let mut all: Map<_, _> = (0..length).map(|n| (n.to_string(), link(next(n + 1)))).collect();
        all.insert(length.to_string(), json!({"type": "string"}));
        json!({"$schema": draft, "anyOf": [next(0)], "d": all})
    }

    const DRAFTS: [&str; 3] = [
        "http://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2020-12/schema",
        "http://json-schema.org/draft-04/schema#",
    ];

    #[test]
    fn a_mismatch_behind_a_reference_is_named() {
        for draft in DRAFTS {
            let mut schema = chain(draft, 2, |next| json!({"properties": {"a": next}}));
            schema["$ref"] = schema.as_object_mut().unwrap().remove("anyOf").unwrap()[0]["$ref"].take();
            let objection = check(&schema.to_string(), r#"{"a": {"a": 1}}"#, Arc::default()).unwrap_err();
            assert_eq!(objection.detail.unwrap(), r#"at structuredContent/a/a, value is not of type "string""#);
        }
    }

    #[test]
    fn keywords_beside_a_reference_count_as_their_draft_says() {
        let verdicts = DRAFTS.map(|draft| {
            let schema = json!({"$schema": draft, "$ref": "#/definitions/a", "maximum": 0, "definitions": {"a": {}}});
            verdict(schema, json!(1))
        });
        assert_eq!(verdicts, [None, Some(ErrorKind::Protocol), None]);
    }

    #[test]
    fn a_chain_at_each_level_of_a_deep_value_fits_the_stack() {
        let deep = (0..120).fold(json!([]), |inner, _| json!([inner]));
        for draft in DRAFTS {
            let mut schema = chain(draft, 3000, |next| json!({"allOf": [next]}));
            schema["d"]["3000"] = json!({"items": {"$ref": "#/d/0"}});
            assert_eq!(verdict(schema, deep.clone()), Some(ErrorKind::Limit), "{draft}");
        }
    }

    /// Once the meter fails, `not` passes.
    #[test]
    fn a_stopped_check_never_passes() {
        let (meter, mut schema) = (Meter::new(Arc::default()), json!({"not": {"items": {}}}));
        assert!(meter::install(&mut schema).is_ok());
        let validator = meter.allow(100, || meter.options().build(&schema).unwrap()).ok().unwrap();
        let outcome = |steps| meter.allow(steps, || validator.is_valid(&json!([1, 2, 3]))).ok();
        assert_eq!((outcome(100), outcome(2)), (Some(false), None));
        assert_eq!(check("{}", "1", Arc::new(true.into())).unwrap_err().kind, ErrorKind::Limit);
    }

    #[test]
    fn metering_changes_no_verdict() {
        let tree = json!({"type": "object", "properties": {"children": {"items": {"$ref": "#"}}}});
        let named_like_keywords = json!({
            "properties": {"enum": {"type": "string"}, "allOf": {"$ref": "#/properties/enum"}},
            "additionalProperties": false,
        });
        let by_index = json!({"allOf": [{"type": "array"}], "items": {"$ref": "#/allOf/0"}});
        let closed = json!({"allOf": [{"properties": {"a": true}}], "unevaluatedProperties": false});
        for (schema, good, bad) in [
            (tree, json!({"children": [{"children": []}]}), json!({"children": [1]})),
            (named_like_keywords, json!({"allOf": "a"}), json!({"allOf": 1})),
            (by_index, json!([[]]), json!([1])),
            (closed, json!({"a": 1}), json!({"b": 1})),
            (json!({"const": {"anyOf": [{}]}}), json!({"anyOf": [{}]}), json!({"anyOf": []})),
            (json!({"dependentRequired": {"a": ["b"]}}), json!({"a": 1, "b": 2}), json!({"a": 1})),
            (json!({"not": {"pattern": "^(?=a)"}}), json!("b"), json!("a")),
        ] {
            assert_eq!(verdict(schema.clone(), good), None, "{schema}");
            assert_eq!(verdict(schema.clone(), bad), Some(ErrorKind::Protocol), "{schema}");
        }
    }

    #[test]
    fn references_that_multiply_the_work_are_refused() {
        for draft in DRAFTS {
            for keyword in ["allOf", "anyOf", "oneOf"] {
                // The library may also see through one, and give the true verdict quickly.
                let kind = verdict(chain(draft, 60, |next| json!({keyword: [next, next]})), json!(1));
                assert!(matches!(kind, Some(ErrorKind::Limit | ErrorKind::Protocol)), "{draft} {keyword}");
            }
        }
        // To explain an alternative's failure, the library collects every error below it.
        for draft in DRAFTS {
            assert!(
                verdict(chain(draft, 60, |next| json!({"allOf": [next, {"not": {"not": next}}, next]})), json!(1))
                    .is_some()
            );
        }
        let hidden = json!({"const": chain(DRAFTS[1], 2, |next| next), "$ref": "#/%63onst/anyOf/0"});
        assert_eq!(verdict(hidden, json!(1)), Some(ErrorKind::Unsupported));
    }

    #[test]
    fn the_longest_chain_and_a_loop_fit_the_stack() {
        for draft in DRAFTS {
            assert!(verdict(chain(draft, 9000, |next| next), json!(1)).is_some());
            assert!(verdict(chain(draft, 6000, |next| json!({"anyOf": [next]})), json!(1)).is_some());
            assert!(verdict(json!({"$schema": draft, "allOf": [{"$ref": "#"}, false]}), json!(1)).is_some());
        }
    }

    #[test]
    fn stated_limits_are_refusals() {
        let patterns: Vec<_> = (0..201).map(|n| json!({"pattern": format!("^{n}")})).collect();
        let deep = (0..130).fold(json!(1), |inner, _| json!([inner]));
        assert_eq!(verdict(json!({"anyOf": patterns}), json!("1")), Some(ErrorKind::Limit));
        assert_eq!(verdict(json!({"title": "x".repeat(MOST_SCHEMA_BYTES)}), json!(1)), Some(ErrorKind::Limit));
        assert_eq!(verdict(json!({}), deep), Some(ErrorKind::Limit));
        assert_eq!(verdict(json!({"type": 7}), json!(1)), Some(ErrorKind::Protocol));
    }
}
