//! Strings on their way from and to C.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::sync::Mutex;

use mcpdual_core::{JsonObject, Result};

use crate::error::{misuse, required, unpoisoned};

/// A `const char *` argument. Only C can make one that is not NULL.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Input<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Input<'a> {
    /// cbindgen:ignore
    pub(crate) const NULL: Self = Self(std::ptr::null(), PhantomData);

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `what` names the argument in errors, which never quote it.
    pub fn required(self, what: &str) -> Result<&'a str> {
        required((!self.is_null()).then_some(()), what)?;
        // SAFETY: the caller passes a string that ends in NUL and lasts for the call.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|cause| misuse(format!("invalid UTF-8 in {what}, at byte {}", cause.valid_up_to())))
    }

    /// NULL is the empty string.
    pub fn optional(self, what: &str) -> Result<&'a str> {
        if self.is_null() { Ok("") } else { self.required(what) }
    }
}

/// A `const char *const *` argument that ends in NULL.
#[repr(transparent)]
pub struct Inputs<'a>(*const Input<'a>);

impl<'a> Inputs<'a> {
    pub fn required(self, what: &str) -> Result<Vec<&'a str>> {
        required((!self.0.is_null()).then_some(()), what)?;
        // SAFETY: the caller's array goes on to its first NULL, where the reading stops.
        let items = (0..).map(|index| unsafe { *self.0.add(index) });
        items.take_while(|item| !item.is_null()).map(|item| item.required(what)).collect()
    }
}

/// A string that ends in NUL. Unlike a `CString` it may start inside its buffer, and is made without a scan.
pub(crate) struct Text {
    buffer: String,
    start: usize,
}

impl Text {
    fn new(mut buffer: String, start: usize) -> Self {
        // A plain push could double a large result's buffer.
        buffer.reserve_exact(1);
        buffer.push('\0');
        Self { buffer, start }
    }

    pub fn as_str(&self) -> &str {
        &self.buffer[self.start..self.buffer.len() - 1]
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.buffer[self.start..].as_ptr().cast()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::new(text, 0)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text.into(), 0)
    }
}

impl From<JsonObject> for Text {
    fn from(object: JsonObject) -> Self {
        let (buffer, start) = object.into_parts();
        Self::new(buffer, start)
    }
}

/// Strings that were lent to C, and so must last as long as their owner. Each key's string is made once.
#[derive(Default)]
pub(crate) struct Lent(Mutex<HashMap<String, Text>>);

impl Lent {
    /// The string and its length.
    pub fn get_or_make(&self, key: &str, make: impl FnOnce() -> Option<String>) -> Option<(*const c_char, usize)> {
        let mut lent = unpoisoned(self.0.lock());
        if !lent.contains_key(key) {
            lent.insert(key.into(), make()?.into());
        }
        lent.get(key).map(|text| (text.as_ptr(), text.as_str().len()))
    }
}
