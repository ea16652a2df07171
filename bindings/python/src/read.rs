//! From JSON to Python, one member at a time.

use jiter::{JsonErrorType, PythonParse, StringCacheMode};
use mcpdual_core::boundary::json;
use mcpdual_core::{ErrorKind, JsonObject};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{hooks, huge};

/// Below this, sharing equal strings saves less than making the cache costs.
const WORTH_CACHING: usize = 512;

/// Above this, the cycle collector would run many times over a value that is still being built and has no cycles.
const WORTH_PAUSING_COLLECTION: usize = 16 * 1024;

/// A JSON object that is still text.
#[pyclass(frozen, module = "mcpdual._native")]
pub struct RawObject(pub JsonObject);

#[pymethods]
impl RawObject {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        JsonObject::from_text(text, "the text").map(Self).map_err(|error| hooks::error(py, error))
    }

    #[pyo3(signature = (key, /))]
    fn get<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.get(key).map(|value| huge::parse(py, value, 0)).transpose()
    }

    /// The objects in a member that is an array, each still text.
    fn objects(&self, key: &str) -> Vec<Self> {
        json::objects(&self.0, key).into_iter().map(Self).collect()
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        huge::parse(py, self.0.as_str(), 0)
    }

    fn to_json(&self) -> &str {
        self.0.as_str()
    }
}

pub fn parse_whole<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    let cache_mode = if json.len() < WORTH_CACHING { StringCacheMode::None } else { StringCacheMode::Keys };
    let paused = (json.len() > WORTH_PAUSING_COLLECTION).then(|| PausedCollector::new(py));
    let parsed = PythonParse { cache_mode, ..PythonParse::default() }.python_parse(py, json.as_bytes());
    drop(paused);
    // The core has checked the syntax and the depth, so only jiter's own limits are left.
    let too_long = || {
        let text = "the server's JSON has too long a number for Python. to_json() gives its text";
        hooks::refusal(py, ErrorKind::Limit, text.into())
    };
    match parsed {
        Ok(value) => Ok(value),
        // jiter's limit on nesting is a little lower than the core's, so Python's own parser takes over.
        Err(cause) if cause.error_type == JsonErrorType::RecursionLimitExceeded => {
            let parsed = hooks::call(py, &py.import("json")?.getattr("loads")?.unbind(), (json,));
            parsed.map_err(|error| if error.is_instance_of::<PyValueError>(py) { too_long() } else { error })
        }
        Err(_) => Err(too_long()),
    }
}

/// No other Python code sees the pause, since the GIL is held throughout.
struct PausedCollector<'py> {
    was_enabled: bool,
    _attached: Python<'py>,
}

impl<'py> PausedCollector<'py> {
    fn new(py: Python<'py>) -> Self {
        // SAFETY: the thread is attached.
        Self { was_enabled: unsafe { pyo3::ffi::PyGC_Disable() } != 0, _attached: py }
    }
}

impl Drop for PausedCollector<'_> {
    fn drop(&mut self) {
        if self.was_enabled {
            // SAFETY: the thread is still attached.
            unsafe { pyo3::ffi::PyGC_Enable() };
        }
    }
}
