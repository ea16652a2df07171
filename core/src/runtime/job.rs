//! One running operation: its deadline, its host, and the only way in which core code waits.

use std::future::{Future, pending, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::alarms::Alarm;
use super::{Control, Event, Mailbox, Relay, Shared, Stop, Topic};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;

const TICK: Duration = Duration::from_millis(100);
/// Stands in for "never", and keeps instants from overflowing.
const AN_AGE: Duration = Duration::from_secs(365 * 24 * 3600);

/// The host's side of a blocking call. Every method runs on the caller's thread, and `false` or `None` cancels.
pub trait Host: Send + Sync {
    /// Runs every 100 ms while the call waits, so that the host can look for Ctrl-C.
    fn tick(&self) -> bool;
    /// Takes `{"progress", "total"?, "message"?}`.
    fn progress(&self, progress: JsonObject) -> bool;
    /// Answers a question with JSON.
    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String>;
}

/// Where a job's events go.
#[derive(Clone)]
pub(crate) enum Events {
    Nowhere,
    Host(Arc<dyn Host>),
    Mailbox(Arc<Mailbox>),
    Relay(Arc<Relay>),
}

#[derive(Clone, Copy)]
struct Limit {
    at: Instant,
    length: Duration,
    option: &'static str,
}

impl Limit {
    fn new(now: Instant, length: Duration, option: &'static str) -> Self {
        Self { at: now + length.min(AN_AGE), length, option }
    }

    fn error(self) -> Error {
        let Self { length, option, .. } = self;
        let text = format!("the server did not answer within {length:?}. If it needs longer, raise {option}");
        Error::new(ErrorKind::Timeout, text)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    /// Restarted by progress.
    quiet: Limit,
    total: Limit,
    next_tick: Instant,
    /// How long it has stood still in all.
    paused: Duration,
}

#[derive(Clone)]
pub(crate) struct Job {
    pub shared: &'static Shared,
    pub control: Arc<Control>,
    /// Whether this job has a thread to itself, which it may block.
    pub blocking: bool,
    events: Events,
    /// A tighter limit on one step of the operation, and how long the clock had stood still when it began.
    step: Option<(Limit, Duration)>,
}

impl Job {
    /// Progress restarts `timeout`, and not `max_timeout`.
    pub fn new(
        shared: &'static Shared,
        blocking: bool,
        events: Events,
        timeout: Duration,
        max_timeout: Duration,
    ) -> Self {
        let now = Instant::now();
        let (quiet, total) = (Limit::new(now, timeout, "timeout"), Limit::new(now, max_timeout, "max_timeout"));
        Self {
            shared,
            control: Control::new(shared, Clock { quiet, total, next_tick: now + TICK, paused: Duration::ZERO }),
            blocking,
            events,
            step: None,
        }
    }

    /// A job that has no host, and that nobody else can stop.
    pub fn detached(shared: &'static Shared, blocking: bool, limit: Duration) -> Self {
        Self::new(shared, blocking, Events::Nowhere, limit, Duration::MAX)
    }

    /// The same job, for a step that may take `length` at most.
    pub fn within(&self, length: Duration, option: &'static str) -> Self {
        let limit = Limit::new(Instant::now(), length, option);
        let clock = *self.control.clock.lock();
        let tightest = self.step_limit(&clock).filter(|outer| outer.at < limit.at).unwrap_or(limit);
        Self { step: Some((tightest, clock.paused)), ..self.clone() }
    }

    /// A job with no host of its own, whose questions go to whoever serves `relay`.
    pub fn relayed(shared: &'static Shared, relay: &Arc<Relay>, limit: Duration) -> Self {
        Self::new(shared, true, Events::Relay(relay.clone()), limit, Duration::MAX)
    }

    fn step_limit(&self, clock: &Clock) -> Option<Limit> {
        self.step.map(|(step, paused)| Limit { at: step.at + clock.paused.saturating_sub(paused), ..step })
    }

    fn limit(&self, clock: &Clock) -> Limit {
        let nearest = if clock.total.at < clock.quiet.at { clock.total } else { clock.quiet };
        self.step_limit(clock).filter(|step| step.at < nearest.at).unwrap_or(nearest)
    }

    pub fn remaining(&self) -> Duration {
        self.limit(&self.control.clock.lock()).at.saturating_duration_since(Instant::now())
    }

    /// Gives the server `length` from now.
    pub fn reset_timeout(&self, length: Duration) {
        let mut clock = self.control.clock.lock();
        clock.quiet = Limit::new(Instant::now(), length, clock.quiet.option);
    }

    /// Fails if the job was stopped or is out of time, and runs the host's tick if one is due. Otherwise it says
    /// when it must be called again.
    pub fn check(&self) -> Result<Instant> {
        let now = Instant::now();
        let mut clock = self.control.clock.lock();
        let limit = self.limit(&clock);
        let mut again = limit.at;
        if let Events::Host(host) = &self.events {
            let due = clock.next_tick <= now;
            if due {
                clock.next_tick = now + TICK;
            }
            again = again.min(clock.next_tick);
            drop(clock);
            if due && !host.tick() {
                self.control.stop(Stop::Cancelled);
            }
        }
        match self.control.stopped() {
            Some(stop) => Err(stop.into()),
            None if limit.at <= now => Err(limit.error()),
            None => Ok(again),
        }
    }

    /// Awaits `future`, unless the job is stopped or runs out of time first.
    pub async fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let output = self.wait_until(None, future).await?;
        output.ok_or_else(|| Error::new(ErrorKind::Internal, "a wait without a limit gave up"))
    }

    pub async fn sleep(&self, length: Duration) -> Result<()> {
        self.wait_until(Some(after(length)), pending::<()>()).await.map(drop)
    }

    /// Like `wait`, but gives up with `None` at `until`.
    pub async fn wait_until<T>(&self, until: Option<Instant>, future: impl Future<Output = T>) -> Result<Option<T>> {
        // A tokio task that has used its budget would be told to yield, which a blocking job cannot do.
        let mut future = pin!(tokio::task::coop::unconstrained(future));
        let next_check = || -> Result<Option<Instant>> {
            let again = self.check()?;
            Ok(until.map_or(Some(again), |until| (Instant::now() < until).then(|| until.min(again))))
        };
        if self.blocking {
            let waker = Waker::from(self.control.clone());
            loop {
                if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                    return Ok(Some(output));
                }
                let Some(at) = next_check()? else { return Ok(None) };
                self.control.park(at);
            }
        }
        let mut alarm = Alarm::new(self.shared);
        poll_fn(|cx| {
            if let Poll::Ready(output) = future.as_mut().poll(cx) {
                return Poll::Ready(Ok(Some(output)));
            }
            self.control.wait_in_task(cx.waker());
            let Some(at) = next_check()? else { return Poll::Ready(Ok(None)) };
            alarm.set(at, cx.waker())?;
            Poll::Pending
        })
        .await
    }

    /// Runs blocking `work` on another thread, so that the wait for it can be cancelled.
    pub async fn offload<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        self.shared.pool.spawn_then(work, |output| drop(sender.send(output)))?;
        self.wait(receiver).await?.map_err(|_| Error::new(ErrorKind::Internal, "a background task failed"))
    }

    /// Hands progress to the host, and restarts the timeout.
    pub async fn progress(&self, progress: JsonObject) -> Result<()> {
        match &self.events {
            Events::Nowhere | Events::Relay(_) => {}
            Events::Host(host) if host.progress(progress.clone()) => {}
            Events::Host(_) => self.control.stop(Stop::Cancelled),
            Events::Mailbox(mailbox) => mailbox.post(Event::Progress(progress)),
        }
        let length = self.control.clock.lock().quiet.length;
        self.reset_timeout(length);
        // Lets the host take each event as it comes, so that a flood never holds its event loop.
        let mut yielded = self.blocking;
        poll_fn(|cx| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        self.check().map(drop)
    }

    /// Asks the host, which may ask a person.
    pub async fn ask(&self, topic: Topic, question: JsonObject) -> Result<String> {
        self.off_the_clock(async {
            match &self.events {
                Events::Nowhere => Err(Error::config(format!("the call has no handler for {}", topic.as_str()))),
                Events::Host(host) => host.ask(topic, question).ok_or_else(|| Stop::Cancelled.into()),
                Events::Relay(relay) => self.wait(relay.ask(topic, question)).await?,
                Events::Mailbox(mailbox) => {
                    mailbox.post(Event::Question(topic, question));
                    self.wait(poll_fn(|cx| mailbox.poll_answer(cx))).await
                }
            }
        })
        .await
    }

    /// Runs `waiting` with the clock standing still, since time spent on a person does not count against a call.
    pub async fn off_the_clock<T>(&self, waiting: impl Future<Output = T>) -> T {
        let (began, before) = (Instant::now(), *self.control.clock.lock());
        self.delay_limits(before, AN_AGE);
        let output = waiting.await;
        self.delay_limits(before, began.elapsed());
        output
    }

    fn delay_limits(&self, mut clock: Clock, by: Duration) {
        clock.quiet.at += by;
        clock.total.at += by;
        clock.paused += by;
        *self.control.clock.lock() = clock;
    }
}

pub(crate) fn after(length: Duration) -> Instant {
    Instant::now() + length.min(AN_AGE)
}

/// Runs the future of a blocking job, which never has to be polled twice.
pub(crate) fn complete<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => Err(Error::new(ErrorKind::Internal, "a blocking call was suspended")),
    }
}
