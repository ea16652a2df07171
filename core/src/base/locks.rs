//! The standard library's locks, without poisoning: a panic ends one call, and must not spoil the rest.
//!
//! They keep no table of sleeping threads, as parking_lot does, which a forked child would inherit without the threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{self, MutexGuard, PoisonError, RwLockReadGuard, RwLockWriteGuard, TryLockError};
use std::time::Instant;

#[derive(Debug, Default)]
pub(crate) struct Mutex<T: ?Sized>(sync::Mutex<T>);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }
}

impl<T: ?Sized> Mutex<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::RwLock::new(value))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Counts its sleepers, because waking nobody would still be a system call. The waiters' mutex orders the count.
#[derive(Default)]
pub(crate) struct Condvar {
    inner: sync::Condvar,
    sleepers: AtomicUsize,
}

impl Condvar {
    pub fn notify_one(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.inner.notify_one();
        }
    }

    pub fn notify_all(&self) {
        if self.sleepers.load(Relaxed) > 0 {
            self.inner.notify_all();
        }
    }

    /// Sleeps until `ready` holds, or `until` at the latest.
    pub fn wait_for<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        until: Instant,
        ready: impl Fn(&T) -> bool,
    ) -> MutexGuard<'a, T> {
        let length = until.saturating_duration_since(Instant::now());
        self.sleepers.fetch_add(1, Relaxed);
        let woken = self.inner.wait_timeout_while(guard, length, |value| !ready(value));
        self.sleepers.fetch_sub(1, Relaxed);
        woken.unwrap_or_else(PoisonError::into_inner).0
    }
}
