//! The one thread that keeps time, and does the I/O that no caller is waiting for.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::{EventLoop, blocking, timer};
use crate::base::error::{Error, Result};
use crate::base::locks::Mutex;
use crate::base::process::PerProcess;

static SHARED: PerProcess<SharedThread> = PerProcess::new();

#[derive(Default)]
struct SharedThread {
    event_loop: OnceLock<Arc<EventLoop>>,
    starting: Mutex<()>,
}

/// Its event loop. The thread starts on first use, and never keeps the process alive.
pub(crate) fn start() -> Result<&'static Arc<EventLoop>> {
    let shared = SHARED.get();
    if let Some(event_loop) = shared.event_loop.get() {
        return Ok(event_loop);
    }
    let _starting = shared.starting.lock();
    if let Some(event_loop) = shared.event_loop.get() {
        return Ok(event_loop);
    }
    let event_loop = EventLoop::new()?;
    let turned = event_loop.clone();
    let thread = std::thread::Builder::new().name("mcpdual-io".into());
    thread.spawn(move || run(&turned)).map_err(|cause| Error::resources("a thread", cause))?;
    blocking::keep_one_loop();
    Ok(shared.event_loop.get_or_init(|| event_loop))
}

fn run(event_loop: &Arc<EventLoop>) {
    loop {
        let next = timer::ring();
        let limit = next.map(|at| at.saturating_duration_since(Instant::now()));
        event_loop.turn(limit, || timer::next_ring() != next);
    }
}
