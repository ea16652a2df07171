//! From Python to JSON. A refusal names the place and the type, and never the value, which may be a secret.

use std::collections::TryReserveError;

use jiter::JsonWriter;
use mcpdual_core::boundary::json;
use mcpdual_core::{ErrorKind, printable};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::hooks;

/// Keeps the recursion from overflowing the stack. The core checks the exact limit, to which a raw request adds a level.
const MOST_LEVELS: usize = json::MAX_DEPTH + 1;
const STEPS_SHOWN: usize = 8;
const KEY_SHOWN: usize = 40;

/// `what` names the value in an error.
#[pyfunction]
pub fn dumps(value: &Bound<'_, PyAny>, what: &str) -> PyResult<String> {
    let mut json = Vec::with_capacity(256);
    let mut writer = JsonWriter::new(&mut json);
    write(&mut writer, value, None).map_err(|failure| failure.into_error(value.py(), what))?;
    writer.finish();
    // SAFETY: the writer was given only `str`s and numbers, and adds only ASCII.
    Ok(unsafe { String::from_utf8_unchecked(json) })
}

/// The containers that a value is inside, innermost first.
#[derive(Clone, Copy)]
struct Nest<'a> {
    address: usize,
    depth: usize,
    outer: Option<&'a Nest<'a>>,
}

enum Failure {
    /// What is wrong, and the steps that lead to it, last first.
    Refused(String, Vec<String>),
    TooDeep,
    Raised(PyErr),
}

type Written = Result<(), Failure>;

fn write(out: &mut JsonWriter<'_>, value: &Bound<'_, PyAny>, outer: Option<&Nest<'_>>) -> Written {
    if write_if_built_in(out, value, value, outer)? || write_if_built_in(out, &hooks::plain(value)?, value, outer)? {
        return Ok(());
    }
    Err(Failure::refused(format!("is of type {}", value.get_type().name()?)))
}

/// `original` is what `value` was converted from. A conversion is a new object each time, so it would hide a cycle.
fn write_if_built_in(
    out: &mut JsonWriter<'_>,
    value: &Bound<'_, PyAny>,
    original: &Bound<'_, PyAny>,
    outer: Option<&Nest<'_>>,
) -> Result<bool, Failure> {
    if write_if_scalar(out, value)? {
        return Ok(true);
    }
    if let Ok(dict) = value.cast::<PyDict>() {
        write_object(out, dict, &Nest::enter(original, outer)?)?;
    } else if let Ok(list) = value.cast::<PyList>() {
        write_array(out, list.iter(), &Nest::enter(original, outer)?)?;
    } else if let Ok(tuple) = value.cast::<PyTuple>() {
        write_array(out, tuple.iter(), &Nest::enter(original, outer)?)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// A function of its own, so that its large stack frame is not held once for each level of nesting.
fn write_if_scalar(out: &mut JsonWriter<'_>, value: &Bound<'_, PyAny>) -> Result<bool, Failure> {
    if let Ok(string) = value.cast::<PyString>() {
        out.write_str(text(string)?)?;
    } else if value.is_none() {
        out.write_null()?;
    } else if let Ok(flag) = value.cast::<PyBool>() {
        out.write_bool(flag.is_true())?;
    } else if let Ok(integer) = value.cast::<PyInt>() {
        match integer.extract() {
            Ok(small) => out.write_i64(small)?,
            Err(_) => out.write_raw(&digits(integer)?)?,
        }
    } else if let Ok(float) = value.cast::<PyFloat>() {
        if !float.value().is_finite() {
            return Err(Failure::refused("is NaN or infinite"));
        }
        out.write_f64(float.value())?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn write_object(out: &mut JsonWriter<'_>, dict: &Bound<'_, PyDict>, nest: &Nest<'_>) -> Written {
    out.start_object()?;
    let size = dict.len();
    for (key, value) in dict {
        let spelled;
        let key = match (key.cast::<PyString>(), key.cast_exact::<PyInt>()) {
            (Ok(string), _) => text(string)?,
            (_, Ok(integer)) => {
                spelled = digits(integer)?;
                &spelled
            }
            _ => return Err(Failure::refused(format!("has a key of type {}", key.get_type().name()?))),
        };
        out.write_key(key)?;
        write(out, &value, Some(nest))
            .map_err(|failure| failure.at(format!(".{}", key.chars().take(KEY_SHOWN).collect::<String>())))?;
        if dict.len() != size {
            return Err(Failure::refused("changed while it was being read"));
        }
    }
    Ok(out.end_object()?)
}

fn write_array<'py>(
    out: &mut JsonWriter<'_>,
    items: impl Iterator<Item = Bound<'py, PyAny>>,
    nest: &Nest<'_>,
) -> Written {
    out.start_array()?;
    for (index, item) in items.enumerate() {
        write(out, &item, Some(nest)).map_err(|failure| failure.at(format!("[{index}]")))?;
    }
    Ok(out.end_array()?)
}

fn text<'a>(string: &'a Bound<'_, PyString>) -> Result<&'a str, Failure> {
    string.to_str().map_err(|_| Failure::refused("has a lone surrogate, which is not Unicode text"))
}

/// Calls `int.__repr__` directly, because a subclass may override it to return something other than digits.
fn digits(integer: &Bound<'_, PyInt>) -> Result<String, Failure> {
    let spelled = integer.py().get_type::<PyInt>().call_method1("__repr__", (integer,));
    Ok(spelled.map_err(|_| Failure::refused("has more digits than Python will print"))?.extract()?)
}

impl<'a> Nest<'a> {
    fn enter(container: &Bound<'_, PyAny>, outer: Option<&'a Self>) -> Result<Self, Failure> {
        let nest = Self { address: container.as_ptr().addr(), depth: outer.map_or(1, |outer| outer.depth + 1), outer };
        if nest.depth <= MOST_LEVELS {
            return Ok(nest);
        }
        // Every cycle reaches the depth limit, so looking for one only here costs other values nothing.
        let mut addresses: Vec<_> = std::iter::successors(Some(&nest), |nest| nest.outer).map(|n| n.address).collect();
        addresses.sort_unstable();
        Err(match addresses.windows(2).any(|pair| pair[0] == pair[1]) {
            true => Failure::refused("contains itself"),
            false => Failure::TooDeep,
        })
    }
}

impl Failure {
    fn refused(problem: impl Into<String>) -> Self {
        Self::Refused(problem.into(), Vec::new())
    }

    fn at(mut self, step: String) -> Self {
        if let Self::Refused(_, steps) = &mut self {
            steps.push(step);
        }
        self
    }

    fn into_error(self, py: Python<'_>, what: &str) -> PyErr {
        let (problem, steps) = match self {
            Self::Refused(problem, steps) => (problem, steps),
            Self::TooDeep => return hooks::error(py, json::too_deep(what)),
            Self::Raised(error) => return error,
        };
        let path: String = steps.iter().rev().take(STEPS_SHOWN).map(String::as_str).collect();
        let place = if path.is_empty() { "it" } else { path.strip_prefix('.').unwrap_or(&path) };
        let more = if steps.len() > STEPS_SHOWN { "..." } else { "" };
        let text = format!("{what} cannot be written as JSON: {place}{more} {problem}");
        hooks::refusal(py, ErrorKind::Config, printable(&text).into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl From<TryReserveError> for Failure {
    fn from(_: TryReserveError) -> Self {
        Self::Raised(PyMemoryError::new_err(()))
    }
}
