//! Counts the work that closing a client, or the whole process, waits for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use tokio::sync::watch;

use crate::base::locks::{Condvar, Mutex};
use crate::base::process::PerProcess;

static IN_PROCESS: PerProcess<Count> = PerProcess::new();
static REFRESHES: PerProcess<Count> = PerProcess::new();

#[derive(Default)]
struct Count {
    unfinished: Mutex<usize>,
    finished: Condvar,
    is_abandoned: AtomicBool,
}

/// One client's. Clones count together.
#[derive(Clone, Default)]
pub(crate) struct Cleanups(Arc<watch::Sender<()>>);

/// Work that is unfinished until this is dropped: a running server, a session's DELETE, a login's refresh.
pub(crate) struct Cleanup {
    count: &'static Count,
    _unfinished: watch::Receiver<()>,
}

impl Cleanups {
    pub fn begin(&self) -> Cleanup {
        self.begin_in(IN_PROCESS.get())
    }

    /// For a refresh whose result would be lost if the process did not wait for it.
    #[cfg(feature = "auth")]
    pub fn begin_refresh(&self) -> Cleanup {
        self.begin_in(REFRESHES.get())
    }

    fn begin_in(&self, count: &'static Count) -> Cleanup {
        *count.unfinished.lock() += 1;
        Cleanup { count, _unfinished: self.0.subscribe() }
    }

    pub async fn finished(&self) {
        self.0.closed().await;
    }

    /// Blocks until those of all clients are finished, or `until`.
    pub fn wait_for_all(until: Instant) {
        IN_PROCESS.get().wait(until);
    }

    pub fn wait_for_refreshes(until: Instant) {
        REFRESHES.get().wait(until);
    }

    /// Ends every wait for refreshes, now or later.
    pub fn abandon_refreshes() {
        let count = REFRESHES.get();
        let _unfinished = count.unfinished.lock();
        count.is_abandoned.store(true, Ordering::Relaxed);
        count.finished.notify_all();
    }
}

impl Count {
    fn wait(&self, until: Instant) {
        let is_over = |unfinished: &usize| *unfinished == 0 || self.is_abandoned.load(Ordering::Relaxed);
        drop(self.finished.wait_for(self.unfinished.lock(), until, is_over));
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        *self.count.unfinished.lock() -= 1;
        self.count.finished.notify_all();
    }
}
