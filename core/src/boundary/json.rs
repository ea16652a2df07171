//! Finds the parts of JSON text without changing a number or a string, however long or deep.

use std::borrow::Cow;

use crate::base::json::{self, JsonObject, Members, Scanner};
pub use crate::base::json::{MAX_DEPTH, elements, pieces, too_deep, unquoted};

/// `text` without the space around it, if it is one JSON value. Otherwise what is wrong with it.
pub fn checked(text: &str) -> Result<&str, String> {
    Scanner::whole(text, Scanner::value).map_err(|_| json::fault_in(text))
}

/// The JSON of one member of an object. Null counts as absent.
pub fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    Members::of(object).get(key)
}

/// The JSON of these members of each element of the array `key`, from the object's index and so without a scan.
pub fn item_members<'a, const N: usize>(
    object: &'a JsonObject,
    key: &str,
    names: [&str; N],
) -> Vec<[Option<&'a str>; N]> {
    object.items(key).iter().map(|item| names.map(|name| item.as_ref()?.get(name))).collect()
}

/// The same object, with a NUL behind its text so that C can read it in place.
pub fn with_nul_behind(mut object: JsonObject) -> JsonObject {
    object.put_nul_behind();
    object
}

/// The objects in a member that is an array.
pub fn objects(parent: &JsonObject, key: &str) -> Vec<JsonObject> {
    // A report may hold a server's error further in than it was when its depth was checked.
    let object = |element: &str| JsonObject::from_text_within(element.into(), usize::MAX, "").ok();
    elements(parent.get(key).unwrap_or_default()).into_iter().filter_map(object).collect()
}

/// The key and the JSON of each member of `text`, or none if it is not an object.
pub fn members(text: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    Members::of(text).0.into_iter().map(|(key, value)| (unquoted(key).unwrap_or_default(), value))
}
