//! An owned JSON object with an index of its members.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::layout::{ItemIndex, Layout, Member, view};
use super::members::{is_key, maybe_objects};
use super::{MAX_DEPTH, Members, Scanner, fault_in, mend_surrogates, too_deep, unquoted, written};
use crate::base::error::{Error, Result};

/// A JSON object as text. Its members are indexed, so reading one does not parse the others.
#[derive(Clone)]
pub struct JsonObject {
    /// The object is `text[start..]`: a result stays in the buffer that its message arrived in.
    text: String,
    start: usize,
    members: Vec<Member>,
    items: Option<Box<ItemIndex>>,
}

impl Drop for JsonObject {
    fn drop(&mut self) {
        super::spare::offer(&mut self.text);
    }
}

impl Layout {
    /// Cuts the object out of `source` without copying it.
    pub fn cut(self, mut source: String) -> JsonObject {
        let Some(extent) = self.extent else { return JsonObject::new() };
        source.truncate(extent.end);
        source.push('}');
        JsonObject { text: source, start: extent.start, members: self.members, items: self.items }
    }
}

impl JsonObject {
    /// An empty object.
    pub fn new() -> Self {
        Self::with_room(0)
    }

    /// An empty object that can grow by `bytes` in place.
    pub(crate) fn with_room(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes + 2);
        text.push_str("{}");
        Self { text, start: 0, members: Vec::new(), items: None }
    }

    /// Checks that `text` is one JSON object, within the limit on nesting. `what` names it in the error, which never
    /// quotes the text.
    pub fn from_text(text: impl Into<String>, what: &str) -> Result<Self> {
        Self::from_text_within(text.into(), MAX_DEPTH, what)
    }

    pub(crate) fn from_text_within(text: String, max_depth: usize, what: &str) -> Result<Self> {
        let text = mend_surrogates(text);
        let json = text.trim_start_matches('\u{feff}');
        let layout = match Scanner::whole_and_is_deeper(json, max_depth, Scanner::maybe_object) {
            Ok((_, true)) => return Err(too_deep(what)),
            Ok((Some(members), _)) => members.layout(None, &text),
            Ok((None, _)) => return Err(Error::config(format!("{what} must be a JSON object"))),
            Err(_) => return Err(Error::config(format!("invalid JSON in {what}: {}", fault_in(json)))),
        };
        Ok(layout.cut(text))
    }

    /// `value` must serialize to an object of at most `max_depth` levels, or to null for an empty one.
    pub(crate) fn from_value(value: impl Serialize, max_depth: usize, what: &str) -> Result<Self> {
        let text = written(value, max_depth, what)?;
        if text == "null" { Ok(Self::new()) } else { Self::from_text(text, what) }
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.text[self.start..]
    }

    /// The buffer, and the offset in it at which the JSON text starts, for handing it on without a copy.
    pub fn into_parts(mut self) -> (String, usize) {
        (std::mem::take(&mut self.text), self.start)
    }

    /// Puts a NUL behind the text, where it stays until the object is changed or cloned.
    pub(crate) fn put_nul_behind(&mut self) {
        // A plain push could double a large result's buffer.
        self.text.reserve_exact(1);
        self.text.push('\0');
        self.text.pop();
    }

    /// Parses the object, into a `serde_json::Value` or a type of your own.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        super::parse(self.as_str())
    }

    /// The JSON text of one member. Null counts as absent.
    pub fn get(&self, key: &str) -> Option<&str> {
        Some(&self.text[self.find(key)?.value.clone()]).filter(|value| *value != "null")
    }

    fn find(&self, key: &str) -> Option<&Member> {
        self.members.iter().rev().find(|member| is_key(&self.text.as_bytes()[member.key.clone()], key))
    }

    /// The members of each element of an array that is an object.
    pub(crate) fn items(&self, key: &str) -> Vec<Option<Members<'_>>> {
        let Some(Member { value, .. }) = self.find(key) else { return Vec::new() };
        match self.items.as_ref().filter(|index| index.array == *value) {
            Some(index) => index.members.iter().map(|item| Some(view(item.as_ref()?, &self.text))).collect(),
            None => maybe_objects(&self.text[value.clone()]),
        }
    }

    /// A copy that is only as large as its text, for keeping.
    pub(crate) fn without_item_index(&self) -> Self {
        Self { text: self.text.clone(), start: self.start, members: self.members.clone(), items: None }
    }

    /// The text of a member that is a string.
    pub fn get_str(&self, key: &str) -> Option<Cow<'_, str>> {
        unquoted(self.get(key)?)
    }

    /// Each member's key and JSON text.
    pub fn iter(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        self.raw_members().map(|(key, value)| (unquoted(key).unwrap_or_default(), value))
    }

    /// Each member's key, still quoted, and JSON text.
    pub(crate) fn raw_members(&self) -> impl Iterator<Item = (&str, &str)> {
        self.members.iter().map(|member| (&self.text[member.key.clone()], &self.text[member.value.clone()]))
    }

    pub(crate) fn members(&self) -> Members<'_> {
        view(&self.members, &self.text)
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// The text between the braces.
    pub(crate) fn inside(&self) -> &str {
        &self.text[self.start + 1..self.text.len() - 1]
    }

    /// Sets a member to the valid JSON text `value`.
    pub(crate) fn set_raw(&mut self, key: &str, value: &str) {
        self.remove(key);
        self.push_raw(key, value);
    }

    /// Adds a member whose key is known to be new.
    pub(crate) fn push_raw(&mut self, key: &str, value: &str) {
        // The buffer grows by little, since doubling it for a few defaults would waste half of a large result's. Adding
        // many members does need doubling, to stay linear.
        let needed = key.len() + value.len() + 4;
        if self.text.capacity() - self.text.len() < needed {
            let slack = if self.members.len() < 16 { 96 } else { self.text.len() };
            self.text.reserve_exact(needed + slack);
        }
        self.text.pop();
        if !self.members.is_empty() {
            self.text.push(',');
        }
        let key_start = self.text.len();
        if key.bytes().any(|byte| byte < 0x20 || byte == b'"' || byte == b'\\') {
            self.text.push_str(&super::quoted(key));
        } else {
            self.text.extend(["\"", key, "\""]);
        }
        let key = key_start..self.text.len();
        self.text.extend([":", value, "}"]);
        self.members.push(Member { value: key.end + 1..self.text.len() - 1, key });
    }

    /// Sets a member that is absent or null.
    pub(crate) fn set_default(&mut self, key: &str, value: &str) {
        if self.get(key).is_none() {
            self.set_raw(key, value);
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        if self.find(key).is_some() {
            let mut rest = Self::with_room(self.as_str().len());
            self.iter().filter(|(name, _)| name != key).for_each(|(name, value)| rest.push_raw(&name, value));
            *self = rest;
        }
    }

    pub(crate) fn with_default(mut self, key: &str, value: &str) -> Self {
        self.set_default(key, value);
        self
    }

    pub(crate) fn with_raw(mut self, key: &str, value: &str) -> Self {
        self.set_raw(key, value);
        self
    }

    /// For values whose serialization cannot fail: strings, numbers, and JSON that was already checked.
    pub(crate) fn with(self, key: &str, value: impl Serialize) -> Self {
        self.with_raw(key, serde_json::to_string(&value).as_deref().unwrap_or("null"))
    }

    pub(crate) fn with_some(self, key: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }
}

impl Default for JsonObject {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for JsonObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for JsonObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for JsonObject {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        super::serialize_raw(self.as_str(), serializer)
    }
}
