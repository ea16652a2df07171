//! Lets callers take turns at something that all of them need, such as connecting, and shares a failure among those
//! who waited through it.

use std::time::Instant;

use tokio::sync::{Mutex, MutexGuard};

use super::{Job, Questions};
use crate::base::error::{Error, Result};

/// Holds the last failure, and when that was.
#[derive(Default)]
pub(crate) struct Turns(Mutex<Option<(Error, Instant)>>);

pub(crate) struct Turn<'a> {
    last_failure: MutexGuard<'a, Option<(Error, Instant)>>,
    waiting_since: Instant,
}

impl Turns {
    /// Serves `questions` meanwhile, since background work may ask one during its own turn.
    pub async fn take(&self, job: &Job, questions: &Questions) -> Result<Turn<'_>> {
        job.forbid_stalling();
        let waiting_since = Instant::now();
        Ok(Turn { last_failure: questions.serve(job, self.0.lock()).await?, waiting_since })
    }
}

impl Turn<'_> {
    /// Fails as another caller's turn did, if that happened while this one waited.
    pub fn check_failure_meanwhile(&self) -> Result<()> {
        match &*self.last_failure {
            Some((error, at)) if *at > self.waiting_since => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// `failure` is one that the next caller would meet too.
    pub fn end(mut self, failure: Option<&Error>) {
        *self.last_failure = failure.map(|error| (error.clone(), Instant::now()));
    }
}
