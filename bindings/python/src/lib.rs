//! `mcpdual._native`: the core's boundary, with Python values in place of JSON. `_native.pyi` describes it.

mod handle;
mod hooks;
mod huge;
mod queue;
mod read;
mod write;

use pyo3::prelude::*;

extern "C" fn close_every_client() {
    let _ = std::panic::catch_unwind(mcpdual_core::shutdown);
}

#[pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    const VERSION: &str = mcpdual_core::VERSION;
    #[pymodule_export]
    use crate::{handle::Handle, hooks::install, queue::Queue, read::RawObject, write::dumps};

    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| mcpdual_cli::run(args))
    }

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        mcpdual_core::boundary::set_language(mcpdual_core::boundary::Language::Python);
        // The core's own exit hook does not run on Windows, or after Ctrl-C, when Python kills itself with SIGINT.
        // SAFETY: the function does not unwind, and does not use the interpreter, which is gone by then.
        unsafe { pyo3::ffi::Py_AtExit(Some(crate::close_every_client)) };
        Ok(())
    }
}
