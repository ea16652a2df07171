//! A client or a group, and blocking calls on it.

use std::sync::{Arc, OnceLock};

use mcpdual_core::boundary::logs::{self, LevelFilter};
use mcpdual_core::boundary::{self, Host, Request, Topic};
use mcpdual_core::{JsonObject, Result};
use pyo3::prelude::*;

use crate::hooks;
use crate::read::RawObject;
use crate::write::dumps;

#[pyclass(frozen, module = "mcpdual._native")]
pub struct Handle(pub boundary::Handle);

#[pymethods]
impl Handle {
    #[staticmethod]
    fn client(config: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::open(config, boundary::client)
    }

    #[staticmethod]
    fn group(config: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::open(config, boundary::group)
    }

    fn member(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        py.detach(|| boundary::member(&self.0, name)).map(Self).map_err(|error| hooks::error(py, error))
    }

    fn describe(&self) -> RawObject {
        RawObject(boundary::describe(&self.0))
    }

    fn run(
        &self,
        py: Python<'_>,
        operation: &str,
        params: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyAny>>,
        on_event: Option<Py<PyAny>>,
    ) -> PyResult<RawObject> {
        let request = request(py, operation, params, options)?;
        let thread = Arc::new(WaitingThread { on_event, raised: OnceLock::new() });
        let outcome = py.detach(|| boundary::run(&self.0, request, Some(thread.clone()), None));
        hooks::flush_log(py)?;
        match thread.raised.get() {
            Some(raised) => Err(raised.clone_ref(py)),
            None => outcome.map(RawObject).map_err(|error| hooks::error(py, error)),
        }
    }

    fn unlisten(&self, subscription: u64) {
        boundary::unlisten(&self.0, subscription);
    }
}

impl Handle {
    fn open(config: &Bound<'_, PyAny>, make: fn(&str) -> Result<boundary::Handle>) -> PyResult<Self> {
        // A process has one logger and the command installs its own, so this cannot happen on import.
        // Python's `logging` filters by level.
        logs::capture(LevelFilter::Debug);
        let (py, config) = (config.py(), dumps(config, "the options")?);
        py.detach(|| make(&config)).map(Self).map_err(|error| hooks::error(py, error))
    }
}

pub fn request(
    py: Python<'_>,
    operation: &str,
    params: Option<&Bound<'_, PyAny>>,
    options: Option<&Bound<'_, PyAny>>,
) -> PyResult<Request> {
    let json = |value: Option<&Bound<'_, PyAny>>, what| value.map_or(Ok(String::new()), |value| dumps(value, what));
    let (params, options) = (json(params, "the request")?, json(options, "the call's options")?);
    Request::parse(operation, params, &options).map_err(|error| hooks::error(py, error))
}

/// The Python thread that waits in a call.
struct WaitingThread {
    on_event: Option<Py<PyAny>>,
    /// What a handler or a signal raised. It cancels the call, and the caller gets it in place of that error.
    raised: OnceLock<PyErr>,
}

impl WaitingThread {
    fn attached<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        Python::try_attach(|py| work(py).map_err(|raised| drop(self.raised.set(raised))).ok())?
    }
}

impl Host for WaitingThread {
    fn tick(&self) -> bool {
        self.attached(|py| py.check_signals().and_then(|()| hooks::flush_log(py))).is_some()
    }

    fn progress(&self, progress: JsonObject) -> bool {
        let Some(on_event) = &self.on_event else { return true };
        self.attached(|py| hooks::call(py, on_event, ("progress", RawObject(progress))).map(drop)).is_some()
    }

    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String> {
        let on_event = self.on_event.as_ref()?;
        self.attached(|py| dumps(&hooks::call(py, on_event, (topic.as_str(), RawObject(question)))?, "the answer"))
    }
}
