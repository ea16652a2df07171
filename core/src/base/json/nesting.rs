//! The one limit on how deep JSON may nest, which holds in both directions and in every language.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::base::error::{Error, ErrorKind, Result};

/// How many objects and arrays may lie inside each other, counting from a request's parameters, a result or an error.
///
/// Recursive tools such as Python's `deepcopy`, Jackson and `JSON.stringify` all reach further. It is also beyond what
/// jiter will skip, so that only text on which the scanner needed help has to be measured.
pub const MAX_DEPTH: usize = 256;

/// The error for a value beyond [`MAX_DEPTH`], which `what` names.
pub fn too_deep(what: &str) -> Error {
    Error::new(ErrorKind::Limit, format!("JSON is nested more than {MAX_DEPTH} levels deep in {what}"))
}

/// The most objects and arrays that lie inside each other in `json`.
pub(crate) fn depth(json: &str) -> usize {
    let (mut rest, mut open, mut deepest) = (json.as_bytes(), 0_usize, 0);
    while let Some(byte) = rest.split_off_first() {
        match byte {
            b'{' | b'[' => {
                open += 1;
                deepest = deepest.max(open);
            }
            b'}' | b']' => open = open.saturating_sub(1),
            b'"' => rest = after_string(rest),
            _ => {}
        }
    }
    deepest
}

/// What follows a string whose opening quote came just before `json`.
pub(crate) fn after_string(mut json: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', json) {
        if json[at] == b'"' {
            return &json[at + 1..];
        }
        json = json.get(at + 2..).unwrap_or_default();
    }
    &[]
}

/// `value` as JSON of at most `max_depth` levels. It stops at the first level too many, before the stack can overflow.
pub(crate) fn written(value: impl Serialize, max_depth: usize, what: &str) -> Result<String> {
    let mut bytes = Vec::with_capacity(128);
    let formatter = DepthLimit { levels_left: max_depth };
    match value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter)) {
        Ok(()) => Ok(super::text_from(bytes)),
        // Writing to memory cannot fail, so this is the formatter's refusal.
        Err(cause) if cause.is_io() => Err(too_deep(what)),
        Err(cause) => Err(Error::config(format!("{what} cannot be written as JSON: {cause}"))),
    }
}

/// Writes compact JSON, and fails where it would nest too deep.
struct DepthLimit {
    levels_left: usize,
}

impl DepthLimit {
    fn left_after(&self, levels: usize) -> io::Result<usize> {
        self.levels_left.checked_sub(levels).ok_or_else(|| io::ErrorKind::InvalidInput.into())
    }
}

impl Formatter for DepthLimit {
    fn begin_array<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.levels_left = self.left_after(1)?;
        writer.write_all(b"[")
    }

    fn end_array<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.levels_left += 1;
        writer.write_all(b"]")
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.levels_left = self.left_after(1)?;
        writer.write_all(b"{")
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.levels_left += 1;
        writer.write_all(b"}")
    }

    fn write_raw_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        self.left_after(depth(fragment))?;
        writer.write_all(fragment.as_bytes())
    }
}
