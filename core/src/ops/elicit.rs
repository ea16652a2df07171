//! An elicitation's question and its answer, checked on their way to and from the host. Functions over values.

use crate::base::error::{Error, Result};
use crate::base::json::{JsonObject, Members};
use crate::wire::without_nulls;

/// The parameters of an `elicitation/create` request, with `mode` filled in, or what is wrong with them.
pub(crate) fn question(request: &Members) -> std::result::Result<JsonObject, &'static str> {
    let params =
        JsonObject::from_text(request.get("params").unwrap_or_default(), "params").map_err(|_| "has no params")?;
    let params = without_nulls(params).with_default("mode", "\"form\"").with_default("message", "\"\"");
    match params.get_str("mode").as_deref() {
        Some("form") => Ok(params.with_default("requestedSchema", r#"{"type":"object","properties":{}}"#)),
        Some("url") => {
            // Handlers hand this to a browser, where another scheme could start a program or read a file.
            let url = params.get_str("url").and_then(|url| url::Url::parse(&url).ok());
            let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or("has no http or https URL")?;
            Ok(params.with("url", url.as_str()))
        }
        _ => Err("is in a mode other than form or url"),
    }
}

/// The host's answer as the server gets it: an accepted form has the schema's defaults, and nothing else has content.
pub(super) fn response(question: &Members, answer: &str) -> Result<JsonObject> {
    let mut answer = JsonObject::from_text(answer, "the answer to an elicitation")?;
    let is_accepted = match answer.get_str("action").as_deref() {
        Some("accept") => true,
        Some("decline" | "cancel") => false,
        _ => return Err(Error::config("the answer to an elicitation needs an action: accept, decline or cancel")),
    };
    let schema = question.get("requestedSchema").filter(|_| question.str("mode").as_deref() != Some("url"));
    let is_form = schema.is_some() || (question.0.is_empty() && answer.get("content").is_some());
    if !is_accepted || !is_form {
        answer.remove("content");
        return Ok(answer);
    }

    let given = JsonObject::from_text(answer.get("content").unwrap_or("{}"), "the content of an elicitation's answer")?;
    let mut content = JsonObject::new();
    given.iter().filter(|(_, value)| *value != "null").for_each(|(name, value)| content.push_raw(&name, value));
    for (name, property) in Members::of(schema.unwrap_or_default()).object("properties").iter() {
        if let Some(default) = Members::of(property).get("default").filter(|_| given.get(&name).is_none()) {
            content.push_raw(&name, default);
        }
    }
    Ok(answer.with_raw("content", content.as_str()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::json::arbitrary::{indexed, parsed};

    #[test]
    fn defaults_fill_only_the_gaps_of_an_accepted_form() {
        let form = indexed(json!({"requestedSchema": {"properties": {"a": {"default": 1}, "b": {"default": true}}}}));
        let accept = |content| json!({"action": "accept", "content": content});
        for (answer, expected) in [
            (json!({"action": "accept"}), Some(accept(json!({"a": 1, "b": true})))),
            (accept(json!({"a": null, "b": false, "c": null})), Some(accept(json!({"a": 1, "b": false})))),
            (json!({"action": "decline", "content": {"a": 2}}), Some(json!({"action": "decline"}))),
            (accept(json!("text")), None),
            (json!({"action": "yes"}), None),
        ] {
            let sent = response(&form.members(), &answer.to_string());
            assert_eq!(sent.ok().as_ref().map(parsed), expected, "{answer}");
        }
    }
}
