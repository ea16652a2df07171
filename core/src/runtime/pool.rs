//! A few threads for what has no non-blocking form: looking up names, files and the browser.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::after;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locks::{Condvar, Mutex};
use crate::base::process::PerProcess;

const MOST_THREADS: usize = 6;
const STACK_BYTES: usize = 512 * 1024;
const IDLE_LIFE: Duration = Duration::from_secs(2);

static POOL: PerProcess<Pool> = PerProcess::new();

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

/// Starts `work` at once. It runs to its end even if nobody awaits its output.
pub(crate) fn run<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<impl Future<Output = Result<T>>> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let pool = POOL.get();
    let mut state = pool.state.lock();
    if state.idle <= state.waiting.len() && state.threads < MOST_THREADS {
        let thread = std::thread::Builder::new().name("mcpdual-pool".into()).stack_size(STACK_BYTES);
        match thread.spawn(|| pool.serve()) {
            Ok(_) => state.threads += 1,
            Err(cause) if state.threads == 0 => return Err(Error::resources("a thread", cause)),
            Err(_) => {}
        }
    }
    state.waiting.push_back(Box::new(move || drop(sender.send(work()))));
    pool.has_work.notify_one();
    Ok(async { receiver.await.map_err(|_| Error::new(ErrorKind::Internal, "a background task failed")) })
}

impl Pool {
    fn serve(&self) {
        loop {
            let mut state = self.state.lock();
            state.idle += 1;
            state = self.has_work.wait_for(state, after(IDLE_LIFE), |state| !state.waiting.is_empty());
            state.idle -= 1;
            let Some(work) = state.waiting.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            let _ = catch_unwind(AssertUnwindSafe(work));
        }
    }
}
