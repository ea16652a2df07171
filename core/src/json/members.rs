//! A borrowed, lenient view of one level of an object or an array.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Json, span, unquoted};

/// An object's keys, still quoted, and its values, still JSON.
#[derive(Default)]
pub(crate) struct Members<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Members<'a> {
    /// The members of `text`, or none if it is not an object.
    pub fn of(text: &'a str) -> Self {
        serde_json::from_str::<MaybeObject>(text).ok().and_then(|value| value.0).unwrap_or_default()
    }

    /// A member's JSON. Null counts as absent, and of two equal keys the last counts, as in other parsers.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rev()
            .find(|(name, _)| is_key(name, key))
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

pub(super) fn is_key(quoted: &str, key: &str) -> bool {
    let inside = &quoted[1..quoted.len() - 1];
    (inside == key && !key.contains('\\'))
        || (inside.len() > key.len()
            && inside.as_bytes().contains(&b'\\')
            && unquoted(quoted).is_some_and(|k| k == key))
}

/// The elements of `text`, or none if it is not an array.
pub(crate) fn elements(text: &str) -> Vec<&str> {
    serde_json::from_str::<Vec<&RawValue>>(text).unwrap_or_default().into_iter().map(RawValue::get).collect()
}

/// The objects in the array `text`.
pub(crate) fn objects(text: &str) -> impl Iterator<Item = Members<'_>> {
    maybe_objects(text).flatten()
}

/// The members of each element of the array `text` that is an object, in one pass over it.
pub(crate) fn maybe_objects(text: &str) -> impl Iterator<Item = Option<Members<'_>>> {
    // An element such as 1e999 fails the one pass, and must not hide the others.
    let one_by_one = |_| elements(text).into_iter().map(|element| MaybeObject(Some(Members::of(element)))).collect();
    serde_json::from_str::<Vec<MaybeObject>>(text).unwrap_or_else(one_by_one).into_iter().map(|element| element.0)
}

/// Any value: its members if it is an object.
pub(crate) struct MaybeObject<'a>(pub Option<Members<'a>>);

impl<'de> Deserialize<'de> for MaybeObject<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(MaybeObject(None))
    }
}

macro_rules! not_an_object {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for MaybeObject<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut members = Vec::with_capacity(6);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push((key.get(), value.get()));
        }
        Ok(Self(Some(Members(members))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self, A::Error> {
        while seq.next_element::<IgnoredAny>()?.is_some() {}
        Ok(self)
    }

    not_an_object!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));
}
