//! Who is polling the code that runs on this thread, and so which event loop its descriptors belong in.

use std::cell::RefCell;
use std::sync::Arc;

use super::blocking::BlockedThread;
use super::{EventLoop, shared_thread};
use crate::base::error::Result;

pub(crate) enum Driver {
    /// Nobody who could do I/O, so the shared thread does.
    Nobody,
    /// A queue's host, or whoever runs a loop's tasks.
    Loop(#[cfg_attr(windows, expect(dead_code, reason = "Windows has only one loop"))] Arc<EventLoop>),
    /// A blocking call.
    Thread(Arc<BlockedThread>),
    /// A Rust future, which may be inside a tokio runtime.
    Future,
}

thread_local! {
    static DRIVER: RefCell<Driver> = const { RefCell::new(Driver::Nobody) };
}

/// Puts the earlier driver back when it is dropped.
pub(crate) struct Entered(Driver);

pub(crate) fn enter(driver: Driver) -> Entered {
    Entered(DRIVER.try_with(|current| current.replace(driver)).unwrap_or(Driver::Nobody))
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = DRIVER.try_with(|current| current.replace(std::mem::replace(&mut self.0, Driver::Nobody)));
    }
}

/// The event loop that the driver turns. Windows cannot move a descriptor between loops, so it has only one.
pub(crate) fn event_loop() -> Result<Arc<EventLoop>> {
    #[cfg(unix)]
    {
        let own = DRIVER.try_with(|driver| {
            let found = match &*driver.borrow() {
                Driver::Nobody => return None,
                Driver::Loop(event_loop) => return Some(event_loop.clone()),
                Driver::Thread(thread) => return thread.event_loop(),
                Driver::Future => super::tokio_host::event_loop()?,
            };
            driver.replace(Driver::Loop(found.clone()));
            Some(found)
        });
        if let Ok(Some(event_loop)) = own {
            return Ok(event_loop);
        }
    }
    shared_thread::start().cloned()
}

/// Whether a future that is made here will be polled inside a tokio runtime, which can then do its I/O.
pub(crate) fn is_inside_tokio() -> bool {
    tokio::runtime::Handle::try_current().is_ok()
}

/// Runs `act` if the driver is a blocking call, and returns whether it is.
pub(super) fn with_blocked_thread(act: impl FnOnce(&BlockedThread)) -> bool {
    let acted = DRIVER.try_with(|driver| match &*driver.borrow() {
        Driver::Thread(thread) => {
            act(thread);
            true
        }
        _ => false,
    });
    acted.unwrap_or(false)
}
