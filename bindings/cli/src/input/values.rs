//! Turns what a person typed into the JSON that a schema asks for. Numbers stay text, so none is rounded.

use mcpdual_core::boundary::json;

use super::schema::Schema;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The JSON for `text`, or `None` if it is of no type that the schema allows.
pub fn typed(text: &str, schema: &Schema) -> Option<String> {
    let types = schema.types();
    let allows = |name: &str| types.contains(&name) || types.contains(&"any");
    if let Some(choice) = schema.choices().into_iter().find(|choice| choice.text() == text) {
        return Some(choice.json);
    }
    let word = text.trim();
    if json_type(word).is_some_and(|name| allows(name) || (name == "integer" && allows("number"))) {
        return Some(word.into());
    }
    if allows("string") {
        return Some(quoted(text));
    }
    // A spelling that is not strict JSON is accepted only if the schema does not also allow a string.
    let number = number(word).filter(|number| allows("number") || (allows("integer") && is_integer(number)));
    number.or_else(|| boolean(word).filter(|_| allows("boolean")).map(|value| value.to_string()))
}

/// The JSON for one name that was given once or more. For a list, each text is an item or a JSON array of them.
pub fn typed_together(texts: &[&str], schema: &Schema) -> Option<String> {
    if let [text] = texts
        && let Some(json) = typed(text, schema)
    {
        return Some(json);
    }
    if !takes_many(schema) {
        return None;
    }
    let (of_items, mut items) = (schema.items(), Vec::new());
    for text in texts {
        if text.trim_start().starts_with('[') {
            items.extend(json::elements(json::checked(text).ok()?).into_iter().map(String::from));
        } else {
            items.push(typed(text, &of_items)?);
        }
    }
    Some(format!("[{}]", items.join(",")))
}

pub fn takes_many(schema: &Schema) -> bool {
    schema.types().iter().any(|name| matches!(*name, "array" | "any"))
}

pub fn boolean(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// The schema's name for the type of `text`, if it is JSON other than a string.
fn json_type(text: &str) -> Option<&'static str> {
    match json::checked(text).ok()?.as_bytes().first()? {
        b'"' => None,
        b'{' => Some("object"),
        b'[' => Some("array"),
        b't' | b'f' => Some("boolean"),
        b'n' => Some("null"),
        _ if is_integer(text) => Some("integer"),
        _ => Some("number"),
    }
}

pub fn is_integer(number: &str) -> bool {
    !number.contains(['.', 'e', 'E'])
}

/// Spells `+5`, `007`, `.5` and `2.0` as JSON does.
fn number(word: &str) -> Option<String> {
    let sign = if word.starts_with('-') { "-" } else { "" };
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if digits.trim_matches('.').is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    let fraction = fraction.trim_end_matches('0');
    Some(format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }))
}
