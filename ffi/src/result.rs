//! Results, which keep the buffer that the server's message arrived in.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

use mcpdual_core::JsonObject;
use mcpdual_core::boundary::json::{item_members, with_nul_behind};

use crate::error::contained;
use crate::json::{find, plain};
use crate::text::{Input, Lent, Text};

/// A JSON object: what a call returned, a step of progress, or a question.
pub struct Output {
    pub(crate) object: JsonObject,
    is_error: bool,
    /// In the result of `listen`.
    pub(crate) subscription: Option<u64>,
    text: OnceLock<Text>,
    found: Lent,
}

impl From<JsonObject> for Output {
    fn from(object: JsonObject) -> Self {
        let is_error = object.get("isError") == Some("true");
        let subscription = object.get("subscription").and_then(|id| id.parse().ok());
        Self { object: with_nul_behind(object), is_error, subscription, text: OnceLock::new(), found: Lent::default() }
    }
}

impl Output {
    fn joined_text(&self) -> Text {
        let blocks = item_members(&self.object, "content", ["type", "text"]).into_iter();
        let texts = blocks.filter(|[kind, _]| kind.is_some_and(|kind| plain(kind) == "text"));
        let texts = texts.filter_map(|[_, text]| text).map(plain);
        texts.reduce(|all, next| all + "\n" + &next).unwrap_or_default().into()
    }
}

/// The whole object, in the protocol's modern shape whatever the server's era. It is not copied.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_json(result: Option<&Output>) -> *const c_char {
    result.map_or(ptr::null(), |result| result.object.as_str().as_ptr().cast())
}

/// The length of that JSON in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_length(result: Option<&Output>) -> usize {
    result.map_or(0, |result| result.object.as_str().len())
}

/// A tool's blocks of text, a line apart, or "" if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_text(result: Option<&Output>) -> *const c_char {
    let text = result.and_then(|result| contained(|| result.text.get_or_init(|| result.joined_text())));
    text.map_or(ptr::null(), Text::as_ptr)
}

/// Whether a tool reports that it failed, which is a result and not an error.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_is_error(result: Option<&Output>) -> bool {
    result.is_some_and(|result| result.is_error)
}

/// The value at a JSON Pointer such as "/tools/0/name": a string's text, or the JSON of any other value. NULL if it
/// is absent or null. `length`, unless it is NULL, gets the size in bytes, since a string may hold a NUL.
///
/// Each new pointer scans the result, so give a long list to a JSON parser instead.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_get(
    result: Option<&Output>,
    pointer: Input,
    length: Option<&mut MaybeUninit<usize>>,
) -> *const c_char {
    let found = contained(|| {
        let (result, pointer) = (result?, pointer.required("the pointer").ok()?);
        result.found.get_or_make(pointer, || find(&result.object, pointer).map(plain))
    });
    let (text, size) = found.flatten().unwrap_or((ptr::null(), 0));
    if let Some(length) = length {
        length.write(size);
    }
    text
}

/// Frees a result, and every string that was read from it.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_result_free(result: Option<Box<Output>>) {
    drop(result);
}
