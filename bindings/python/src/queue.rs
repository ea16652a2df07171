//! The asynchronous calls of one event loop.

use std::time::Duration;

use mcpdual_core::boundary::{self, Event};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::handle::{Handle, request};
use crate::hooks;
use crate::read::RawObject;
use crate::write::dumps;

/// A call's id, the event's topic unless it is the last, and its JSON or exception.
type Delivery = (u64, Option<&'static str>, Py<PyAny>);

#[pyclass(frozen, module = "mcpdual._native")]
pub struct Queue(boundary::Queue);

#[pymethods]
impl Queue {
    #[cfg(unix)]
    #[new]
    fn new(py: Python<'_>) -> PyResult<Self> {
        boundary::Queue::with_descriptor().map(Self).map_err(|error| hooks::error(py, error))
    }

    #[cfg(not(unix))]
    #[new]
    fn new() -> Self {
        Self(boundary::Queue::new(|| ()))
    }

    fn descriptor(&self) -> Option<i32> {
        #[cfg(unix)]
        return self.0.descriptor();
        #[cfg(not(unix))]
        None
    }

    fn start(
        &self,
        py: Python<'_>,
        id: u64,
        handle: &Handle,
        operation: &str,
        params: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        self.0.start(id, &handle.0, request(py, operation, params, options)?);
        Ok(())
    }

    fn drain(&self, py: Python<'_>) -> PyResult<Vec<Delivery>> {
        let mut events = Vec::new();
        self.0.drain(&mut events);
        let convert = |(id, event)| {
            Ok(match event {
                Event::Progress(progress) => (id, Some("progress"), RawObject(progress).into_py_any(py)?),
                Event::Question(topic, question) => (id, Some(topic.as_str()), RawObject(question).into_py_any(py)?),
                Event::Done(Ok(result)) => (id, None, RawObject(result).into_py_any(py)?),
                Event::Done(Err(error)) => (id, None, hooks::error(py, error).into_value(py).into_any()),
            })
        };
        events.into_iter().map(convert).collect()
    }

    #[staticmethod]
    fn flush_log(py: Python<'_>) -> PyResult<()> {
        hooks::flush_log(py)
    }

    fn wait(&self, py: Python<'_>, milliseconds: u64) {
        py.detach(|| self.0.wait(Duration::from_millis(milliseconds)));
    }

    fn cancel(&self, id: u64) {
        self.0.cancel(id);
    }

    fn answer(&self, id: u64, answer: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.answer(id, dumps(answer, "the answer")?);
        Ok(())
    }

    fn pause_progress(&self, id: u64) {
        self.0.pause_progress(id);
    }

    fn resume_progress(&self, id: u64) {
        self.0.resume_progress(id);
    }

    fn running(&self) -> usize {
        self.0.running()
    }
}
