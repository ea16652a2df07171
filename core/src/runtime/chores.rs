//! Counts the clean-up that closing a client, or the whole process, waits for.

use std::sync::atomic::Ordering;

use tokio::sync::watch;

use super::Shared;

pub(crate) struct Chores {
    shared: &'static Shared,
    open: watch::Sender<()>,
}

/// Work that is unfinished until this is dropped: a running server, a session's DELETE.
pub(crate) struct Chore {
    shared: &'static Shared,
    _open: watch::Receiver<()>,
}

impl Chores {
    pub fn new(shared: &'static Shared) -> Self {
        Self { shared, open: watch::Sender::new(()) }
    }

    pub fn begin(&self) -> Chore {
        self.shared.chores.fetch_add(1, Ordering::AcqRel);
        Chore { shared: self.shared, _open: self.open.subscribe() }
    }

    pub async fn finished(&self) {
        self.open.closed().await;
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        self.shared.chores.fetch_sub(1, Ordering::AcqRel);
    }
}
