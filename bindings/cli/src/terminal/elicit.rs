//! Puts a server's request for input to the person at the terminal.

use mcpdual_core::{ElicitResult, Elicitation};
use serde_json::{Map, Value};

use super::{BAD, BOLD, PLAIN, ask, say};
use crate::input::schema::{Choice, Property, Schema};
use crate::input::values;
use crate::layout::one_line;

const DECLINE: &str = "/decline";

/// The error is an answer that ends the form early.
type Answer<T> = Result<T, ElicitResult>;

pub fn answer(server: &str, question: &Elicitation) -> ElicitResult {
    say(BOLD, &format!("{server} asks:"), "");
    // Indented, so that the server cannot pass its words off as ours.
    question.message.lines().for_each(|line| say(PLAIN, "  ", line));
    let answer = match (question.mode.as_str(), &question.url) {
        ("url", Some(url)) => visit(url),
        _ => fill_in(&question.requested_schema.as_ref().map(|json| Schema::new(json.as_str())).unwrap_or_default()),
    };
    answer.map_or_else(|refusal| refusal, |content| ElicitResult::Accept(content.into()))
}

/// The core has normalised `url`, so its host is ASCII and its path starts with a slash.
fn visit(url: &str) -> Answer<Map<String, Value>> {
    let host = url.split('/').nth(2).and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    say(BOLD, "Page: ", url);
    say(BOLD, "Site: ", host);
    if host.contains("xn--") {
        say(BAD, "The site's name has letters that may imitate others.", "");
    }
    confirm("Open it?", false)?;
    if !ask::open_in_browser(url) {
        say(PLAIN, "", "No browser could be opened. Open the page yourself.");
    }
    ask::line("Press Enter when you have finished there. ").ok_or(ElicitResult::Cancel)?;
    Ok(Map::new())
}

fn fill_in(schema: &Schema) -> Answer<Map<String, Value>> {
    let fields = schema.properties();
    if fields.is_empty() {
        return confirm("Accept?", false).map(|()| Map::new());
    }
    say(PLAIN, "", &format!("Enter keeps the value in brackets, {DECLINE} refuses, and Ctrl-D cancels."));
    let mut content = Map::new();
    loop {
        for field in &fields {
            let default = || serde_json::from_str(field.schema.keyword("default")?).ok();
            let value = ask_for(field, content.get(&field.name).cloned().or_else(default))?;
            content.extend(value.map(|value| (field.name.clone(), value)));
        }
        let choice = ask::line("Send these answers? [Y/n/edit] ").ok_or(ElicitResult::Cancel)?;
        match (choice.trim(), values::boolean(choice.trim())) {
            ("", _) | (_, Some(true)) => return Ok(content),
            (DECLINE, _) | (_, Some(false)) => return Err(ElicitResult::Decline),
            _ => {}
        }
    }
}

fn confirm(question: &str, default: bool) -> Answer<()> {
    ask::yes_or_no(question, default).ok_or(ElicitResult::Cancel)?.then_some(()).ok_or(ElicitResult::Decline)
}

fn ask_for(field: &Property, current: Option<Value>) -> Answer<Option<Value>> {
    let schema = &field.schema;
    let is_list = schema.types().contains(&"array");
    let choices = if is_list { schema.items().choices() } else { schema.choices() };
    let prompt = introduce(field, &choices, is_list, current.as_ref());
    loop {
        let text = ask::line(&prompt).ok_or(ElicitResult::Cancel)?;
        let problem = match text.trim() {
            DECLINE => return Err(ElicitResult::Decline),
            "" if current.is_some() || !field.is_required => return Ok(current),
            "" => "an answer is required".into(),
            _ => match read(&text, schema, &choices, is_list) {
                Ok(value) => return Ok(Some(value)),
                Err(problem) => problem,
            },
        };
        say(BAD, &format!("  {}", one_line(&problem)), "");
    }
}

/// Shows what there is to know about a field, and returns its prompt.
fn introduce(field: &Property, choices: &[Choice], is_list: bool, current: Option<&Value>) -> String {
    let schema = &field.schema;
    schema.text("description").iter().for_each(|about| say(PLAIN, "  ", &one_line(about)));
    for (choice, number) in choices.iter().zip(1..) {
        say(PLAIN, &format!("  {number}. "), &one_line(&choice.title.clone().unwrap_or_else(|| choice.text())));
    }
    let kind = match (is_list, choices.is_empty()) {
        (true, _) => "several, with commas".into(),
        (false, false) => "one of these".into(),
        (false, true) => schema.text("format").unwrap_or_else(|| schema.summary().replace("boolean", "yes or no")),
    };
    let title = schema.text("title").unwrap_or_else(|| field.name.clone());
    let required = if field.is_required { ", required" } else { "" };
    let current = current.map(|value| format!(" [{}]", value.as_str().map_or_else(|| value.to_string(), Into::into)));
    one_line(&format!("{title} ({kind}{required}){}:", current.unwrap_or_default())) + " "
}

fn read(text: &str, schema: &Schema, choices: &[Choice], is_list: bool) -> Result<Value, String> {
    let one = |text: &str, schema: &Schema| {
        let json = if choices.is_empty() { values::typed(text, schema) } else { pick(text.trim(), choices) };
        let json = json.ok_or_else(|| format!("it must be {}", schema.summary()))?;
        serde_json::from_str::<Value>(&json)
            .ok()
            .filter(|value| !value.is_f64() || !values::is_integer(&json))
            .ok_or_else(|| "that number is too large".to_owned())
    };
    let value = match is_list {
        true => text.split(',').map(|item| one(item.trim(), &schema.items())).collect::<Result<_, _>>()?,
        false => one(text, schema)?,
    };
    check_bounds(&value, schema).map(|()| value)
}

/// A choice by its value, its title or its number, in that order.
fn pick(text: &str, choices: &[Choice]) -> Option<String> {
    let by_value = choices.iter().find(|choice| choice.text() == text);
    let by_title = || choices.iter().find(|choice| choice.title.as_deref() == Some(text));
    let by_number = || choices.get(text.parse::<usize>().ok()?.checked_sub(1)?);
    by_value.or_else(by_title).or_else(by_number).map(|choice| choice.json.clone())
}

fn check_bounds(value: &Value, schema: &Schema) -> Result<(), String> {
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64().unwrap_or_default(), "minimum", "maximum", ""),
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " characters"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items"),
        _ => return Ok(()),
    };
    let bound = |keyword| schema.keyword(keyword)?.parse::<f64>().ok();
    match (bound(least), bound(most)) {
        (Some(least), _) if size < least => Err(format!("it must be at least {least}{unit}")),
        (_, Some(most)) if size > most => Err(format!("it must be at most {most}{unit}")),
        _ => Ok(()),
    }
}
