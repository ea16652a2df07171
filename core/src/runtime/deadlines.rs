//! When a job runs out of time. The time is an argument.

use std::time::{Duration, Instant};

use super::timer::AN_AGE;
use crate::base::error::Error;
use crate::base::names::{MAX_TIMEOUT, TIMEOUT};

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub at: Instant,
    length: Duration,
    /// The option that sets it.
    option: &'static str,
}

impl Limit {
    pub fn new(now: Instant, length: Duration, option: &'static str) -> Self {
        Self { at: now + length.min(AN_AGE), length, option }
    }

    pub fn error(self) -> Error {
        Error::timed_out(self.length, self.option)
    }
}

/// A tighter limit on one step of a job.
#[derive(Clone, Copy)]
pub(super) struct Step {
    limit: Limit,
    /// How long the job's clock had stood still when the step began.
    paused_before: Duration,
}

#[derive(Clone, Copy)]
pub(super) struct Deadlines {
    /// Restarted by progress.
    quiet: Limit,
    total: Limit,
    /// How long the clock has stood still in all.
    paused: Duration,
}

impl Deadlines {
    pub fn new(now: Instant, timeout: Duration, max_timeout: Duration) -> Self {
        let (quiet, total) = (Limit::new(now, timeout, TIMEOUT), Limit::new(now, max_timeout, MAX_TIMEOUT));
        Self { quiet, total, paused: Duration::ZERO }
    }

    pub fn nearest(&self, step: Option<Step>) -> Limit {
        let nearest = if self.total.at < self.quiet.at { self.total } else { self.quiet };
        step.map(|step| self.limit_of(step)).filter(|step| step.at < nearest.at).unwrap_or(nearest)
    }

    /// A step inside `outer`, which it cannot outlast.
    pub fn step(&self, outer: Option<Step>, limit: Limit) -> Step {
        let tightest = outer.map(|outer| self.limit_of(outer)).filter(|outer| outer.at < limit.at).unwrap_or(limit);
        Step { limit: tightest, paused_before: self.paused }
    }

    fn limit_of(&self, step: Step) -> Limit {
        Limit { at: step.limit.at + self.paused.saturating_sub(step.paused_before), ..step.limit }
    }

    /// `None` keeps the timeout's length.
    pub fn restart_timeout(&mut self, now: Instant, length: Option<Duration>) {
        self.quiet = Limit::new(now, length.unwrap_or(self.quiet.length), self.quiet.option);
    }

    /// Until it is restarted, only `max_timeout` can run out.
    pub fn suspend_timeout(&mut self) {
        self.quiet.at = self.total.at + Duration::from_secs(1);
    }

    pub fn delayed(mut self, by: Duration) -> Self {
        self.quiet.at += by;
        self.total.at += by;
        self.paused += by;
        self
    }
}
