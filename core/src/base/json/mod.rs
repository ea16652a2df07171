//! JSON that stays text: it is checked and indexed here, and parsed once, by whoever reads it.

#[cfg(test)]
pub(crate) mod arbitrary;
mod layout;
mod members;
mod nesting;
mod object;
mod repair;
mod scan;
mod spare;
#[cfg(test)]
mod tests;
mod unquote;

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use members::elements;
pub(crate) use members::{Members, objects};
pub use nesting::{MAX_DEPTH, too_deep};
pub(crate) use nesting::{after_string, written};
pub use object::JsonObject;
pub(crate) use repair::{mend_surrogates, text_from};
pub(crate) use scan::{Invalid, Items, Scanner, fault_in};
pub(crate) use spare::{SPARE_SIZES, drop_spare_if_unused, take_spare};
pub use unquote::{pieces, unquoted};

use crate::base::error::{Error, Result};

/// Any JSON value, as the text that carried it, so that no number is rounded.
#[derive(Clone, PartialEq, Eq)]
pub struct Json(Box<str>);

impl Json {
    /// The caller vouches that `text` is one JSON value.
    pub(crate) fn trusted(text: &str) -> Self {
        Self(text.into())
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Parses the value, into a `serde_json::Value` or a type of your own.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(self.as_str())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Json {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serialize_raw(self.as_str(), serializer)
    }
}

fn serialize_raw<S: serde::Serializer>(text: &str, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(text).map_err(serde::ser::Error::custom)?.serialize(serializer)
}

/// `text` must have passed the check against [`MAX_DEPTH`], which takes the place of serde_json's own lower limit.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
        .and_then(|value| parser.end().map(|()| value))
        .map_err(|cause| Error::protocol(format!("the value is not of the expected shape: {cause}")))
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// The strings in a JSON array.
pub(crate) fn strings(array: &str) -> Vec<String> {
    elements(array).into_iter().filter_map(unquoted).map(Cow::into_owned).collect()
}

/// An integer, however it is written: `7`, `7.0` or `"7"`.
pub(crate) fn integer(value: &str) -> Option<i64> {
    let digits = value.trim_matches('"');
    digits.parse().ok().or_else(|| {
        let number: f64 = digits.parse().ok()?;
        (number.fract() == 0.0 && number.abs() < 2f64.powi(53)).then_some(number as i64)
    })
}

/// Rewrites each string in `value`, keys too, and leaves all else as it is.
pub(crate) fn map_strings(value: &Json, map: impl Fn(&str) -> Cow<'_, str>) -> Json {
    let (mut mapped, mut rest) = (String::new(), value.as_str());
    while let Some(start) = rest.find('"') {
        let mut stream = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(text)) = stream.next() else { break };
        mapped.push_str(&rest[..start]);
        mapped.push_str(&quoted(&map(&text)));
        rest = &rest[start + stream.byte_offset()..];
    }
    mapped.push_str(rest);
    Json(mapped.into())
}

/// Where `part` lies in `whole`, of which it is a slice.
pub(crate) fn span(whole: &str, part: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
