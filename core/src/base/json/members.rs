//! A borrowed, lenient view of one level of an object or an array.

use std::borrow::Cow;
use std::ops::Range;

use super::{Json, Scanner, span, unquoted};

/// An object's keys, still quoted, and its values, still JSON.
#[derive(Default)]
pub(crate) struct Members<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Members<'a> {
    /// The members of `text`, or none if it is not an object.
    pub fn of(text: &'a str) -> Self {
        Scanner::whole(text, Scanner::maybe_object).ok().flatten().unwrap_or_default()
    }

    /// A member's JSON. Null counts as absent, and of two equal keys the last counts, as in other parsers.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rev()
            .find(|(name, _)| is_key(name.as_bytes(), key))
            .map(|(_, value)| *value)
            .filter(|value| *value != "null")
    }

    pub fn str(&self, key: &str) -> Option<Cow<'a, str>> {
        unquoted(self.get(key)?)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.str(key).map(Cow::into_owned)
    }

    pub fn json(&self, key: &str) -> Option<Json> {
        self.get(key).map(Json::trusted)
    }

    pub fn object(&self, key: &str) -> Members<'a> {
        self.get(key).map(Self::of).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cow<'a, str>, &'a str)> + '_ {
        self.0.iter().map(|(key, value)| (unquoted(key).unwrap_or_default(), *value))
    }

    /// From the opening brace to the end of the last value, in the text that this was read from.
    pub fn extent(&self, source: &str) -> Option<Range<usize>> {
        let start = source[..span(source, self.0.first()?.0).start].rfind('{')?;
        Some(start..span(source, self.0.last()?.1).end)
    }
}

#[inline]
pub(super) fn is_key(quoted: &[u8], key: &str) -> bool {
    let inside = &quoted[1..quoted.len() - 1];
    // Most keys are told apart by their length or their first letter.
    if inside.len() < key.len() || (inside.first() != key.as_bytes().first() && inside[0] != b'\\') {
        return false;
    }
    match inside.contains(&b'\\') {
        true => serde_json::from_slice::<String>(quoted).is_ok_and(|name| name == key),
        false => inside == key.as_bytes(),
    }
}

/// The JSON of each element of `text`, or none if it is not an array.
pub fn elements(text: &str) -> Vec<&str> {
    Scanner::whole(text, |scanner| scanner.elements(Scanner::value)).unwrap_or_default()
}

/// The objects in the array `text`.
pub(crate) fn objects(text: &str) -> impl Iterator<Item = Members<'_>> {
    maybe_objects(text).into_iter().flatten()
}

/// The members of each element of the array `text` that is an object.
pub(super) fn maybe_objects(text: &str) -> Vec<Option<Members<'_>>> {
    Scanner::whole(text, |scanner| scanner.elements(Scanner::maybe_object)).unwrap_or_default()
}
