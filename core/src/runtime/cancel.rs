//! Stops running calls from any thread.

use std::fmt;
use std::sync::{Arc, OnceLock};

use slab::Slab;

use super::Job;
use crate::base::error::{Error, ErrorKind};
use crate::base::locks::Mutex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Cancelled,
    Closed,
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cancelled => Self::new(ErrorKind::Cancelled, "the call was cancelled"),
            Stop::Closed => Self::new(ErrorKind::Closed, "the client is closed. Create a new one to make more calls"),
        }
    }
}

/// Stops a group of jobs at once, and any that join it later.
#[derive(Default)]
pub(crate) struct Stopper {
    stop: OnceLock<Stop>,
    jobs: Mutex<Slab<Job>>,
}

pub(crate) struct Membership<'a> {
    stopper: &'a Stopper,
    key: usize,
}

impl Stopper {
    pub fn fire(&self, why: Stop) {
        self.stop.get_or_init(|| why);
        let jobs: Vec<_> = self.jobs.lock().iter().map(|(_, job)| job.clone()).collect();
        jobs.iter().for_each(|job| job.stop(why));
    }

    pub fn fired(&self) -> bool {
        self.stop.get().is_some()
    }

    pub fn join(&self, job: &Job) -> Membership<'_> {
        let key = self.jobs.lock().insert(job.clone());
        if let Some(why) = self.stop.get() {
            job.stop(*why);
        }
        Membership { stopper: self, key }
    }
}

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        self.stopper.jobs.lock().remove(self.key);
    }
}

/// Cancels calls from another thread. Clones share one state, and one token can serve many calls.
#[derive(Clone, Default)]
pub struct CancelToken(pub(crate) Arc<Stopper>);

impl CancelToken {
    /// A token that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels every call that has this token, now or later.
    pub fn cancel(&self) {
        self.0.fire(Stop::Cancelled);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.fired()
    }
}

impl fmt::Debug for CancelToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelToken").field("cancelled", &self.is_cancelled()).finish()
    }
}
