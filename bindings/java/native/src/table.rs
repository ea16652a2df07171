//! What Java holds is a number that is never used again, so no race with `close` can reach freed memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn new_id() -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub struct Table<T>(Mutex<BTreeMap<i64, T>>);

impl<T: Clone> Table<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<i64, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn insert(&self, id: i64, value: T) {
        self.entries().insert(id, value);
    }

    pub fn get(&self, id: i64) -> Option<T> {
        self.entries().get(&id).cloned()
    }

    /// Returns the value, so that it is dropped outside the lock.
    pub fn remove(&self, id: i64) -> Option<T> {
        self.entries().remove(&id)
    }
}
