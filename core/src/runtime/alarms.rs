//! Deadlines for asynchronous calls.
//!
//! A tokio timer per call would wake the reactor thread each time one is set from outside. Here the reactor sleeps
//! until the earliest deadline it has heard of, even if that call is long over, so most calls never disturb it.

use std::collections::BTreeMap;
use std::task::Waker;
use std::time::Instant;

use tokio::sync::Notify;

use super::{Mutex, Shared};
use crate::error::Result;

type Key = (Instant, u64);

#[derive(Default)]
pub(super) struct Alarms {
    state: Mutex<State>,
    moved_earlier: Notify,
}

#[derive(Default)]
struct State {
    set: BTreeMap<Key, Waker>,
    serial: u64,
    next_ring: Option<Instant>,
}

impl Alarms {
    /// Runs on the reactor for ever.
    pub async fn ring(&self) {
        loop {
            let (due, next_ring) = {
                let mut state = self.state.lock();
                let now = Instant::now();
                let later = state.set.split_off(&(now, u64::MAX));
                let due = std::mem::replace(&mut state.set, later);
                let earliest = state.set.first_key_value().map(|((at, _), _)| *at);
                state.next_ring = state.next_ring.filter(|at| *at > now).or(earliest);
                (due, state.next_ring)
            };
            due.into_values().for_each(Waker::wake);
            match next_ring {
                Some(at) => drop(tokio::time::timeout_at(at.into(), self.moved_earlier.notified()).await),
                None => self.moved_earlier.notified().await,
            }
        }
    }
}

/// One waiter's entry, removed when it is dropped.
pub(super) struct Alarm {
    shared: &'static Shared,
    key: Option<Key>,
}

impl Alarm {
    pub fn new(shared: &'static Shared) -> Self {
        Self { shared, key: None }
    }

    pub fn set(&mut self, at: Instant, waker: &Waker) -> Result<()> {
        self.shared.reactor()?;
        let alarms = &self.shared.alarms;
        let mut state = alarms.state.lock();
        if let Some(old) = self.key {
            state.set.remove(&old);
        }
        state.serial += 1;
        let key = *self.key.insert((at, state.serial));
        state.set.insert(key, waker.clone());
        if state.next_ring.is_none_or(|next| at < next) {
            state.next_ring = Some(at);
            alarms.moved_earlier.notify_one();
        }
        Ok(())
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            self.shared.alarms.state.lock().set.remove(&key);
        }
    }
}
