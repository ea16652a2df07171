//! Finds the parts of JSON text without changing a number or a string, however long or deep.

use std::borrow::Cow;

use crate::base::json::{self, Members, Scanner};
pub use crate::base::json::{elements, pieces, unquoted};

/// `text` without the space around it, if it is one JSON value. Otherwise what is wrong with it.
pub fn checked(text: &str) -> Result<&str, String> {
    Scanner::whole(text, Scanner::value).map_err(|_| json::fault_in(text))
}

/// The JSON of one member of an object. Null counts as absent.
pub fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    Members::of(object).get(key)
}

/// The key and the JSON of each member of `text`, or none if it is not an object.
pub fn members(text: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    Members::of(text).0.into_iter().map(|(key, value)| (unquoted(key).unwrap_or_default(), value))
}
