//! Decides whether a request may have a connection now, or must wait its turn.
//!
//! There are two bounds. A client uses at most `max_connections`. The process uses about half of its descriptors, and
//! of those no server can take so many that another has none.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex as Turn, MutexGuard, Notify};

use crate::base::locks::Mutex;
use crate::base::os;
use crate::base::process::PerProcess;

/// What a server may have even when the others have used up the budget.
const GUARANTEED: usize = 2;
const LONG_LINE: usize = 256;
/// How long running out of descriptors lowers the process's bound.
pub(super) const SHORTAGE_LIFE: Duration = Duration::from_secs(1);

static PROCESS: PerProcess<ProcessUse> = PerProcess::new();

/// Each kind of request is bounded apart, so that none can hold up another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Call,
    /// Its response never ends, so `max_connections` does not count it.
    Subscription,
    /// It ends or serves another request, as a cancellation does.
    Urgent,
}

#[derive(Default)]
struct ProcessUse {
    in_use: AtomicUsize,
    /// Those of them that subscriptions have, and so may never come free.
    subscribed: AtomicUsize,
    /// In use or idle.
    open: AtomicUsize,
    /// Zero until it has been read.
    budget: AtomicUsize,
    /// The most that could be opened when the host's own descriptors left no more, and when that was.
    shortage: Mutex<Option<(usize, Instant)>>,
    changed: Notify,
}

impl ProcessUse {
    /// The host may change its limit at any time.
    fn read_budget(&self) -> usize {
        let budget = (os::descriptor_limit() / 2).max(1);
        self.budget.store(budget, Relaxed);
        budget
    }

    fn admits(&self, of_server: usize) -> bool {
        let in_use = self.in_use.load(Relaxed);
        let mut shortage = self.shortage.lock();
        shortage.take_if(|(_, since)| since.elapsed() > SHORTAGE_LIFE);
        shortage.is_none_or(|(most, _)| in_use < most)
            && (fits(of_server, in_use, self.budget.load(Relaxed)) || fits(of_server, in_use, self.read_budget()))
    }
}

/// A server may have twice as many as are still free, so the first takes two thirds of the budget at most, and the
/// next two thirds of the rest.
fn fits(of_server: usize, in_use: usize, budget: usize) -> bool {
    of_server < 2 * budget.saturating_sub(in_use) || (of_server < GUARANTEED && in_use < budget + budget / 2)
}

/// Notified whenever a waiting request may be able to go on.
pub(super) fn changed() -> &'static Notify {
    &PROCESS.get().changed
}

/// Whether an idle connection should be closed before another is opened.
pub(super) fn has_too_many_open() -> bool {
    let process = PROCESS.get();
    process.open.load(Relaxed) >= process.read_budget()
}

/// Called by a request that got no descriptor. Returns whether it can wait for another request's.
pub(super) fn note_shortage(own: Permit) -> bool {
    let process = own.process;
    drop(own);
    let in_use = process.in_use.load(Relaxed);
    let can_wait = in_use > process.subscribed.load(Relaxed);
    *process.shortage.lock() = can_wait.then(|| (in_use, Instant::now()));
    can_wait
}

/// Counts one socket for as long as it is open.
pub(super) struct OpenSocket(&'static AtomicUsize);

impl OpenSocket {
    pub fn new() -> Self {
        let open = &PROCESS.get().open;
        open.fetch_add(1, Relaxed);
        Self(open)
    }
}

impl Drop for OpenSocket {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// Requests that wait in order. Only the first looks for room, so that a long line costs nothing.
#[derive(Default)]
pub(super) struct Line {
    length: AtomicUsize,
    first: Turn<()>,
    shortened: Notify,
}

pub(super) struct Place<'a> {
    line: &'a Line,
    _first: Option<MutexGuard<'a, ()>>,
}

impl Line {
    pub fn is_empty(&self) -> bool {
        self.length.load(Relaxed) == 0
    }

    pub fn is_long(&self) -> bool {
        self.length.load(Relaxed) >= LONG_LINE
    }

    /// For one waiter at a time.
    pub async fn until_short(&self) {
        while self.is_long() {
            self.shortened.notified().await;
        }
    }

    pub async fn become_first(&self) -> Place<'_> {
        self.length.fetch_add(1, Relaxed);
        let mut place = Place { line: self, _first: None };
        place._first = Some(self.first.lock().await);
        place
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.line.length.fetch_sub(1, Relaxed);
        self.line.shortened.notify_one();
    }
}

/// What all clients of one server use for one purpose.
#[derive(Default)]
pub(super) struct ServerShare {
    in_use: AtomicUsize,
    pub line: Line,
}

/// What one client may use for one purpose.
pub(super) struct Allowance {
    pub purpose: Purpose,
    limit: usize,
    in_use: AtomicUsize,
    pub line: Line,
    pub server: Arc<ServerShare>,
}

/// Which bound a request has met.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    Client,
    Process,
}

impl Allowance {
    pub fn new(purpose: Purpose, max_connections: usize, server: Arc<ServerShare>) -> Arc<Self> {
        let limit = if purpose == Purpose::Subscription { usize::MAX } else { max_connections };
        Arc::new(Self { purpose, limit, in_use: AtomicUsize::new(0), line: Line::default(), server })
    }

    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.in_use.load(Relaxed))
    }

    /// Callers take turns: they hold their pool's lock.
    pub fn try_take(self: &Arc<Self>) -> Result<Permit, Bound> {
        let process = PROCESS.get();
        if self.room() == 0 {
            return Err(Bound::Client);
        }
        if !process.admits(self.server.in_use.load(Relaxed)) {
            return Err(Bound::Process);
        }
        let permit = Permit { allowance: self.clone(), process };
        permit.counts().for_each(|count| _ = count.fetch_add(1, Relaxed));
        Ok(permit)
    }
}

/// The use of one connection: for one request on HTTP/1.1, and for the connection's life on HTTP/2.
pub(super) struct Permit {
    allowance: Arc<Allowance>,
    process: &'static ProcessUse,
}

impl Permit {
    pub fn purpose(&self) -> Purpose {
        self.allowance.purpose
    }

    fn counts(&self) -> impl Iterator<Item = &AtomicUsize> {
        let subscribed = (self.purpose() == Purpose::Subscription).then_some(&self.process.subscribed);
        [&self.allowance.in_use, &self.allowance.server.in_use, &self.process.in_use].into_iter().chain(subscribed)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.counts().for_each(|count| _ = count.fetch_sub(1, Relaxed));
        self.process.changed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]

        #[test]
        fn hung_servers_leave_room_for_the_next_and_for_the_host(limit in 256..5000_usize, hung in 1..30_usize) {
            let (budget, mut in_use) = (limit / 2, 0);
            for _ in 0..=hung {
                let taken = (0..).take_while(|&own| fits(own, in_use + own, budget)).count();
                prop_assert!(taken >= GUARANTEED);
                in_use += taken;
            }
            prop_assert!(in_use <= limit * 3 / 4);
        }
    }
}
