//! One running operation. Core code waits only through its job, so that every wait can be stopped and can time out.

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::deadlines::{Deadlines, Limit, Step};
use super::mailbox::Mailbox;
use super::timer::{AN_AGE, Timer};
use super::{Event, Questions, Stop, after, run_on_pool};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::process::ProcessMark;
use crate::base::topic::Topic;

const CROWD: usize = 4;

/// Where a job's questions go.
pub(crate) enum Asking {
    Nobody,
    /// To its own host, through its mailbox.
    Host,
    /// To the host of whichever call is waiting for it.
    Background(Arc<Questions>),
}

/// Clones are the same job.
#[derive(Clone)]
pub(crate) struct Job {
    inner: Arc<Inner>,
    step: Option<Step>,
}

struct Inner {
    process: ProcessMark,
    stop: OnceLock<Stop>,
    state: Mutex<State>,
    asking: Asking,
    mailbox: Mailbox,
    must_not_stall: AtomicBool,
    was_crowded: AtomicBool,
}

struct State {
    deadlines: Deadlines,
    /// Whom a stop must wake.
    waker: Option<Waker>,
}

impl Job {
    /// Progress restarts `timeout`, and not `max_timeout`.
    pub fn new(asking: Asking, timeout: Duration, max_timeout: Duration) -> Self {
        let state = Mutex::new(State { deadlines: Deadlines::new(Instant::now(), timeout, max_timeout), waker: None });
        let (process, stop, mailbox) = (ProcessMark::current(), OnceLock::new(), Mailbox::default());
        let (must_not_stall, was_crowded) = Default::default();
        Self {
            inner: Arc::new(Inner { process, stop, state, asking, mailbox, must_not_stall, was_crowded }),
            step: None,
        }
    }

    /// A job that has no host, and that nobody else can stop.
    pub fn detached(limit: Duration) -> Self {
        Self::new(Asking::Nobody, limit, Duration::MAX)
    }

    pub fn background(questions: &Arc<Questions>, limit: Duration) -> Self {
        Self::new(Asking::Background(questions.clone()), limit, Duration::MAX)
    }

    /// The same job, for a step that may take `length` at most.
    pub fn within(&self, length: Duration, option: &'static str) -> Self {
        let step = self.inner.state.lock().deadlines.step(self.step, Limit::new(Instant::now(), length, option));
        Self { inner: self.inner.clone(), step: Some(step) }
    }

    pub fn mailbox(&self) -> &Mailbox {
        &self.inner.mailbox
    }

    /// Says that it must go on even while its host does not poll it: others wait for it, or it has yet to be sent.
    pub fn forbid_stalling(&self) {
        self.inner.must_not_stall.store(true, Relaxed);
    }

    pub fn must_not_stall(&self) -> bool {
        self.inner.must_not_stall.load(Relaxed)
    }

    /// Takes how many requests share its HTTP/2 connection.
    pub fn note_company(&self, requests: usize) {
        self.inner.was_crowded.store(requests >= CROWD, Relaxed);
    }

    pub fn was_crowded(&self) -> bool {
        self.inner.was_crowded.load(Relaxed)
    }

    pub(super) fn is_background(&self) -> bool {
        matches!(self.inner.asking, Asking::Background(_))
    }

    pub fn stop(&self, why: Stop) {
        self.inner.stop.get_or_init(|| why);
        // After a fork, whatever waits is the parent's.
        if !self.inner.process.is_inherited() {
            let waker = self.inner.state.lock().waker.take();
            waker.into_iter().for_each(Waker::wake);
        }
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.inner.stop.get().copied()
    }

    pub fn remaining(&self) -> Duration {
        self.inner.state.lock().deadlines.nearest(self.step).at.saturating_duration_since(Instant::now())
    }

    /// Gives the server `length` from now.
    pub fn reset_timeout(&self, length: Duration) {
        self.inner.state.lock().deadlines.restart_timeout(Instant::now(), Some(length));
    }

    /// Fails if the job was stopped or is out of time.
    pub fn check(&self) -> Result<()> {
        let limit = self.inner.state.lock().deadlines.nearest(self.step);
        self.check_at(limit, Instant::now())
    }

    fn check_at(&self, limit: Limit, now: Instant) -> Result<()> {
        match self.stopped() {
            Some(stop) => Err(stop.into()),
            None if limit.at <= now => Err(limit.error()),
            None => Ok(()),
        }
    }

    /// Awaits `future`, unless the job is stopped or runs out of time first.
    pub async fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        self.wait_pinned(pin!(future)).await
    }

    /// Like `wait`, for a large future, which `wait` would hold twice.
    pub fn wait_pinned<F: Future>(&self, mut future: Pin<&mut F>) -> impl Future<Output = Result<F::Output>> {
        let mut timer = Timer::default();
        poll_fn(move |cx| match future.as_mut().poll(cx) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => {
                self.suspend(cx, &mut timer, None).map_or_else(|error| Poll::Ready(Err(error)), |_| Poll::Pending)
            }
        })
    }

    /// Like `wait`, but gives up with `None` at `until`.
    pub async fn wait_until<T>(&self, until: Option<Instant>, future: impl Future<Output = T>) -> Result<Option<T>> {
        let (mut future, mut timer) = (pin!(future), Timer::default());
        poll_fn(|cx| match future.as_mut().poll(cx) {
            Poll::Ready(output) => Poll::Ready(Ok(Some(output))),
            Poll::Pending if self.suspend(cx, &mut timer, until)? => Poll::Pending,
            Poll::Pending => Poll::Ready(Ok(None)),
        })
        .await
    }

    /// Arranges to be woken by a stop or a deadline. Returns false if `until` has passed.
    fn suspend(&self, cx: &mut Context<'_>, timer: &mut Timer, until: Option<Instant>) -> Result<bool> {
        let mut state = self.inner.state.lock();
        if state.waker.as_ref().is_none_or(|waker| !waker.will_wake(cx.waker())) {
            state.waker = Some(cx.waker().clone());
        }
        let (limit, now) = (state.deadlines.nearest(self.step), Instant::now());
        drop(state);
        self.check_at(limit, now)?;
        if until.is_some_and(|until| until <= now) {
            return Ok(false);
        }
        timer.set(until.map_or(limit.at, |until| until.min(limit.at)), cx.waker())?;
        Ok(true)
    }

    pub async fn sleep(&self, length: Duration) -> Result<()> {
        self.wait_until(Some(after(length)), pending::<()>()).await.map(drop)
    }

    /// Runs blocking `work` on another thread, so that it holds up no event loop and the wait for it can be stopped.
    pub async fn offload<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        self.wait(run_on_pool(work)?).await?
    }

    /// Hands progress to the host, and restarts the timeout.
    pub async fn progress(&self, progress: JsonObject) -> Result<()> {
        if matches!(self.inner.asking, Asking::Host) {
            self.mailbox().post(Event::Progress(progress));
            // A slow handler is not a silent server.
            self.inner.state.lock().deadlines.suspend_timeout();
            self.wait(poll_fn(|cx| self.mailbox().poll_taken(cx))).await?;
        }
        let (mut state, now) = (self.inner.state.lock(), Instant::now());
        state.deadlines.restart_timeout(now, None);
        self.check_at(state.deadlines.nearest(self.step), now)
    }

    /// Asks the host, which may ask a person.
    pub async fn ask(&self, topic: Topic, question: JsonObject) -> Result<String> {
        self.off_the_clock(async {
            match &self.inner.asking {
                Asking::Nobody => Err(Error::config(format!("the call has no handler for {}", topic.as_str()))),
                Asking::Background(questions) => self.wait(questions.ask(topic, question)).await?,
                Asking::Host => {
                    self.mailbox().post(Event::Question(topic, question));
                    self.wait(poll_fn(|cx| self.mailbox().poll_answer(cx))).await
                }
            }
        })
        .await
    }

    /// Runs `waiting` with the clock standing still, since time spent on a person does not count against a call.
    pub async fn off_the_clock<T>(&self, waiting: impl Future<Output = T>) -> T {
        let (began, before) = (Instant::now(), self.inner.state.lock().deadlines);
        self.inner.state.lock().deadlines = before.delayed(AN_AGE);
        let output = waiting.await;
        self.inner.state.lock().deadlines = before.delayed(began.elapsed());
        output
    }
}
