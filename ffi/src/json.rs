//! Puts JSON objects together, and finds values in them, without turning a number or a string into anything else.

use mcpdual_core::boundary::json::{self, elements, member, unquoted};
use mcpdual_core::{JsonObject, Result};

use crate::error::misuse;
use crate::text::Input;

/// The text of an object that is being written.
#[derive(Default)]
pub(crate) struct Object(String);

impl Object {
    /// `json` must be one valid value.
    pub fn raw(mut self, key: &str, json: &str) -> Self {
        // With room for the end, so that large arguments are copied once.
        self.0.reserve(key.len() + json.len() + 64);
        self.0.extend([if self.0.is_empty() { "{" } else { "," }, &quoted(key), ":", json]);
        self
    }

    pub fn string(self, key: &str, text: Input, what: &str) -> Result<Self> {
        Ok(self.raw(key, &quoted(text.required(what)?)))
    }

    /// NULL is null.
    pub fn nullable(self, key: &str, text: Input, what: &str) -> Result<Self> {
        if text.is_null() { Ok(self.raw(key, "null")) } else { self.string(key, text, what) }
    }

    /// Adds the caller's JSON, if there is any. It is checked alone, so that it cannot add members beside its own.
    pub fn value(self, key: &str, json: Input, what: &str) -> Result<Self> {
        match json.optional(what)? {
            "" => Ok(self),
            json => Ok(self.raw(key, one_value(json, what)?)),
        }
    }

    /// Adds the members of the caller's object, if there is one, but for those named in `except`.
    pub fn members_of(self, json: Input, what: &str, except: &[&str]) -> Result<Self> {
        let json = json.optional(what)?;
        if json.is_empty() {
            return Ok(self);
        }
        let given = JsonObject::from_text(json, what)?;
        let kept = given.iter().filter(|(key, _)| !except.contains(&key.as_ref()));
        Ok(kept.fold(self, |object, (key, value)| object.raw(&key, value)))
    }

    /// Empty if there are no members, which the core takes as none.
    pub fn finish(mut self) -> String {
        if !self.0.is_empty() {
            self.0.push('}');
        }
        self.0
    }
}

/// The caller's text, if it is one JSON value.
pub(crate) fn checked<'a>(json: Input<'a>, what: &str) -> Result<&'a str> {
    one_value(json.required(what)?, what)
}

fn one_value<'a>(json: &'a str, what: &str) -> Result<&'a str> {
    json::checked(json).map_err(|cause| misuse(format!("invalid JSON in {what}: {cause}")))
}

pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The value at a JSON Pointer (RFC 6901), unless it is null.
pub(crate) fn find<'a>(object: &'a JsonObject, pointer: &str) -> Option<&'a str> {
    let steps: Vec<_> = pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    let (found, rest) = match steps.split_first().filter(|(before_the_first, _)| before_the_first.is_empty())?.1 {
        [] => (object.as_str(), &[][..]),
        [key, rest @ ..] => indexed(object, key, rest).or_else(|| Some((object.get(key)?, rest)))?,
    };
    rest.iter().try_fold(found, |parent, step| child(parent, step)).filter(|value| *value != "null")
}

/// The member of an item, as in `/content/0/text`, and the steps that are left. The object's index has it ready.
fn indexed<'a, 'b>(object: &'a JsonObject, key: &str, steps: &'b [String]) -> Option<(&'a str, &'b [String])> {
    let [position, name, rest @ ..] = steps else { return None };
    let position: usize = position.parse().ok()?;
    let [value] = *json::item_members(object, key, [name]).get(position)?;
    Some((value?, rest))
}

fn child<'a>(parent: &'a str, step: &str) -> Option<&'a str> {
    if parent.starts_with('[') {
        return elements(parent).get(step.parse::<usize>().ok()?).copied();
    }
    member(parent, step)
}

/// A string's text, or any other value's JSON.
pub(crate) fn plain(value: &str) -> String {
    unquoted(value).unwrap_or(value.into()).into_owned()
}
