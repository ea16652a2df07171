//! Reads a huge string in pieces. jiter would first decode all of it into a buffer, which doubles the memory needed.

use mcpdual_core::boundary::json;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::read::parse_whole;

const HUGE_BYTES: usize = 8 << 20;
/// How deep to look for one: enough for an embedded resource in a prompt's message. Each level scans the text again.
const DEEPEST: usize = 4;
const MOST_PARTS: usize = 16;

pub fn parse<'py>(py: Python<'py>, value: &str, depth: usize) -> PyResult<Bound<'py, PyAny>> {
    let holds_one = |parts: &[&str]| parts.len() <= MOST_PARTS && parts.iter().any(|part| part.len() > HUGE_BYTES);
    if value.len() <= HUGE_BYTES || depth > DEEPEST {
        return parse_whole(py, value);
    }
    if value.starts_with('"') {
        return string(py, value);
    }
    let elements = json::elements(value);
    if holds_one(&elements) {
        let items = elements.into_iter().map(|element| parse(py, element, depth + 1));
        return Ok(PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any());
    }
    let (keys, values): (Vec<_>, Vec<_>) = json::members(value).unzip();
    if holds_one(&values) {
        let dict = PyDict::new(py);
        for (key, value) in keys.into_iter().zip(values) {
            dict.set_item(key, parse(py, value, depth + 1)?)?;
        }
        return Ok(dict.into_any());
    }
    parse_whole(py, value)
}

fn string<'py>(py: Python<'py>, value: &str) -> PyResult<Bound<'py, PyAny>> {
    let mut text = PyString::new(py, "").into_any();
    for piece in json::pieces(&value[1..value.len() - 1], value.len() / MOST_PARTS) {
        let piece = PyString::from_bytes(py, piece.unwrap_or_default().as_bytes())?;
        let mut grown = text.into_ptr();
        // SAFETY: both are strings. The call takes our reference, and leaves a new one, or null and an exception.
        text = unsafe {
            pyo3::ffi::PyUnicode_Append(&raw mut grown, piece.as_ptr());
            Bound::from_owned_ptr_or_err(py, grown)?
        };
    }
    Ok(text)
}
