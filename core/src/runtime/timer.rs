//! Wakes a future at an instant.
//!
//! A blocking call keeps its own time. For everybody else the shared thread sleeps until the earliest instant that it
//! has heard of, even if that call is long over, so most calls never disturb it.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::{driver, shared_thread};
use crate::base::error::Result;
use crate::base::locks::Mutex;
use crate::base::process::PerProcess;

/// Stands in for "never", and keeps instants from overflowing.
pub(super) const AN_AGE: Duration = Duration::from_secs(365 * 24 * 3600);

static TIMERS: PerProcess<Mutex<Timers>> = PerProcess::new();

type Key = (Instant, u64);

#[derive(Default)]
struct Timers {
    set: BTreeMap<Key, Waker>,
    serial: u64,
    next_ring: Option<Instant>,
}

/// Wakes those that are due, and says when to do so again.
pub(super) fn ring() -> Option<Instant> {
    let (mut timers, now) = (TIMERS.get().lock(), Instant::now());
    if timers.next_ring.is_none_or(|at| now < at) {
        return timers.next_ring;
    }
    let later = timers.set.split_off(&(now, u64::MAX));
    let due = std::mem::replace(&mut timers.set, later);
    let next_ring = timers.set.first_key_value().map(|((at, _), _)| *at);
    timers.next_ring = next_ring;
    drop(timers);
    due.into_values().for_each(Waker::wake);
    next_ring
}

pub(super) fn next_ring() -> Option<Instant> {
    TIMERS.get().lock().next_ring
}

/// One waiter's entry, removed when it is dropped.
#[derive(Default)]
pub(super) struct Timer(Option<Key>);

impl Timer {
    pub fn set(&mut self, at: Instant, waker: &Waker) -> Result<()> {
        if driver::with_blocked_thread(|thread| thread.wake_at(at)) {
            return Ok(());
        }
        let event_loop = shared_thread::start()?;
        let mut timers = TIMERS.get().lock();
        let replaced = self.0.and_then(|key| timers.set.remove(&key));
        timers.serial += 1;
        let key = *self.0.insert((at, timers.serial));
        timers.set.insert(key, waker.clone());
        let is_earliest = timers.next_ring.is_none_or(|next| at < next);
        if is_earliest {
            timers.next_ring = Some(at);
        }
        drop((timers, replaced));
        if is_earliest {
            event_loop.notify();
        }
        Ok(())
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // The waker may be the last hold on a task that has timers of its own, so it goes after the lock.
        let _waker = self.0.and_then(|key| TIMERS.get().lock().set.remove(&key));
    }
}

pub(crate) fn after(length: Duration) -> Instant {
    Instant::now() + length.min(AN_AGE)
}

/// For a task. A call uses its job, which can be stopped.
pub(crate) async fn sleep(length: Duration) {
    timeout(length, std::future::pending::<()>()).await;
}

/// For a task: `None` if `future` takes longer than `length`.
pub(crate) async fn timeout<T>(length: Duration, future: impl Future<Output = T>) -> Option<T> {
    let (mut future, mut timer, until) = (pin!(future), Timer::default(), after(length));
    poll_fn(|cx| match future.as_mut().poll(cx) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending if Instant::now() < until && timer.set(until, cx.waker()).is_ok() => Poll::Pending,
        Poll::Pending => Poll::Ready(None),
    })
    .await
}
