//! Every call from Rust into Python.

use mcpdual_core::boundary::logs::{self, Level};
use mcpdual_core::{Error, ErrorKind};
use pyo3::exceptions::PyImportError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::read::RawObject;

struct Hooks {
    make_error: Py<PyAny>,
    make_plain: Py<PyAny>,
    log: Py<PyAny>,
}

static HOOKS: PyOnceLock<Hooks> = PyOnceLock::new();

#[pyfunction]
pub fn install(py: Python<'_>, make_error: Py<PyAny>, make_plain: Py<PyAny>, log: Py<PyAny>) {
    HOOKS.get_or_init(py, || Hooks { make_error, make_plain, log });
}

fn hooks(py: Python<'_>) -> PyResult<&'static Hooks> {
    HOOKS.get(py).ok_or_else(|| PyImportError::new_err("mcpdual has not finished loading"))
}

/// The `McpError` for a failure.
pub fn error(py: Python<'_>, error: Error) -> PyErr {
    let made = hooks(py).and_then(|hooks| call(py, &hooks.make_error, (RawObject(error.to_json()),)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub fn refusal(py: Python<'_>, kind: ErrorKind, message: String) -> PyErr {
    error(py, Error::new(kind, message))
}

/// Converts a value such as a dataclass or a date to one of JSON's types. Any other value is returned as it is.
pub fn plain<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    call(value.py(), &hooks(value.py())?.make_plain, (value,))
}

/// Hands the core's waiting records to `logging`.
pub fn flush_log(py: Python<'_>) -> PyResult<()> {
    let records = logs::take();
    if records.is_empty() {
        return Ok(());
    }
    let number = |level| match level {
        Level::Error => 40,
        Level::Warn => 30,
        Level::Info => 20,
        Level::Debug | Level::Trace => 10,
    };
    let records: Vec<_> = records.into_iter().map(|(level, text)| (number(level), text)).collect();
    call(py, &hooks(py)?.log, (records,)).map(drop)
}

/// Calls Python code in a way that is safe on a daemon thread.
///
/// Before 3.14, a daemon thread that wants the GIL during exit is ended by unwinding, which aborts the process if it
/// reaches Rust. Such a thread is parked here instead, as later versions do themselves.
pub fn call<'py>(
    py: Python<'py>,
    function: &Py<PyAny>,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Output = Bound<'py, PyTuple>, Error = PyErr>,
) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    type Unwinding = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    struct ParkForever;
    impl Drop for ParkForever {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    let arguments = arguments.into_pyobject(py)?;
    let parked_if_unwound = ParkForever;
    // SAFETY: the two types differ only in allowing unwinding, and `black_box` keeps the optimizer from undoing that.
    // The thread is attached, both objects are alive, and the result is a new reference or null with an error set.
    unsafe {
        let call = std::hint::black_box(std::mem::transmute::<Declared, Unwinding>(ffi::PyObject_CallObject));
        let result = call(function.as_ptr(), arguments.as_ptr());
        std::mem::forget(parked_if_unwound);
        Bound::from_owned_ptr_or_err(py, result)
    }
}
