//! The two ways to run a request: on the caller's thread, or as something that the host polls.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use tokio::task::coop::unconstrained;

use super::Backend;
use crate::base::error::{Result, guarded, guarded_future};
use crate::base::json::JsonObject;
use crate::base::topic::Topic;
use crate::ops::Request;
use crate::runtime::driver;
use crate::runtime::{Asking, CancelToken, Event, Job, Sleeper, Stop, after, spawn, start_shared_thread};

const TICK: Duration = Duration::from_millis(100);

thread_local! {
    /// Whether this thread's last blocking call shared its HTTP/2 connection with many others.
    static WAS_CROWDED: Cell<bool> = const { Cell::new(false) };
}

/// The host's side of a blocking call. Every method runs on the caller's thread, and `false` or `None` cancels.
pub trait Host: Send + Sync {
    /// Runs every 100 ms while the call waits, so that the host can look for Ctrl-C.
    fn tick(&self) -> bool;
    /// Takes `{"progress", "total"?, "message"?}`.
    fn progress(&self, progress: JsonObject) -> bool;
    /// Answers a question with JSON.
    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String>;
}

pub(crate) fn run_blocking(
    backend: &Backend,
    request: Request,
    host: Option<&dyn Host>,
    token: Option<&CancelToken>,
) -> Result<JsonObject> {
    let job = backend.job(&request, if host.is_some() { Asking::Host } else { Asking::Nobody });
    let future = backend.run(job.clone(), request, token.cloned());
    // A crowd's I/O is on the shared thread anyway. Running there too spares each call the fight for the same locks.
    let outcome = if WAS_CROWDED.try_with(Cell::get) == Ok(true) {
        run_on_shared_thread(&job, Box::pin(future));
        block_on(&job, host, |cx| job.mailbox().poll(cx))
    } else {
        // Inside a tokio task that has used its budget, tokio's locks would wait for a yield that never comes.
        let mut future = pin!(unconstrained(future));
        block_on(&job, host, |cx| match future.as_mut().poll(cx) {
            Poll::Ready(outcome) => Poll::Ready(Event::Done(outcome)),
            Poll::Pending => host.and_then(|_| job.mailbox().take()).map_or(Poll::Pending, Poll::Ready),
        })
    };
    let _ = WAS_CROWDED.try_with(|was| was.set(job.was_crowded()));
    outcome
}

fn block_on(
    job: &Job,
    host: Option<&dyn Host>,
    mut poll_event: impl FnMut(&mut Context<'_>) -> Poll<Event>,
) -> Result<JsonObject> {
    let sleeper = Sleeper::new();
    let waker = sleeper.waker();
    let mut next_tick = None;
    loop {
        let entered = driver::enter(sleeper.driver());
        let event = poll_event(&mut Context::from_waker(&waker));
        drop(entered);
        let mut goes_on = match (event, host) {
            (Poll::Ready(Event::Done(outcome)), _) => return outcome,
            (Poll::Ready(Event::Progress(progress)), Some(host)) => host.progress(progress),
            (Poll::Ready(Event::Question(topic, question)), Some(host)) => {
                host.ask(topic, question).map(|answer| job.mailbox().answer(answer)).is_some()
            }
            (Poll::Ready(_), None) => true,
            (Poll::Pending, _) => {
                sleeper.sleep(host.map(|_| *next_tick.get_or_insert_with(|| after(TICK))));
                true
            }
        };
        if let Some(host) = host
            && *next_tick.get_or_insert_with(|| after(TICK)) <= Instant::now()
        {
            next_tick = None;
            goes_on = goes_on && host.tick();
        }
        if !goes_on {
            job.stop(Stop::Cancelled);
        }
    }
}

/// Its outcome comes through the job's mailbox.
fn run_on_shared_thread(job: &Job, future: Running) {
    let own = job.clone();
    let running = spawn(async move {
        let outcome = guarded_future(future).await;
        own.mailbox().post(Event::Done(outcome));
    });
    if let Err(error) = running {
        job.mailbox().post(Event::Done(Err(error)));
    }
}

type Running = Pin<Box<dyn Future<Output = Result<JsonObject>> + Send>>;

/// A request that runs as its host polls it. Dropping it cancels the request.
pub(crate) struct Operation {
    backend: Backend,
    job: Job,
    /// `None` once it is done, or if the shared thread polls it.
    future: Option<Running>,
}

impl Operation {
    pub fn start(backend: Backend, request: Request, token: Option<CancelToken>) -> Self {
        let job = backend.job(&request, Asking::Host);
        // It keeps the call's time, so without it nothing may be sent.
        let future = match start_shared_thread() {
            Ok(_) => Some(Box::pin(backend.run(job.clone(), request, token)) as Running),
            Err(error) => {
                job.mailbox().post(Event::Done(Err(error)));
                None
            }
        };
        Self { backend, job, future }
    }

    /// The request then goes on whether or not its host polls it.
    pub fn move_to_shared_thread(&mut self) {
        if let Some(future) = self.future.take() {
            run_on_shared_thread(&self.job, future);
        }
    }

    /// After an event other than `Done` it must be polled again, though its waker has not been woken.
    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Event> {
        let Some(future) = &mut self.future else { return self.job.mailbox().poll(cx) };
        match poll_guarded(future, cx) {
            Poll::Ready(outcome) => {
                self.future = None;
                Poll::Ready(Event::Done(outcome))
            }
            Poll::Pending if self.job.must_not_stall() => {
                self.move_to_shared_thread();
                self.job.mailbox().poll(cx)
            }
            Poll::Pending => self.job.mailbox().take().map_or(Poll::Pending, Poll::Ready),
        }
    }

    /// The call still ends with `Event::Done`.
    pub fn cancel(&self) {
        self.job.stop(Stop::Cancelled);
    }

    pub fn answer(&self, response: String) {
        self.job.mailbox().answer(response);
    }
}

fn poll_guarded(future: &mut Running, cx: &mut Context<'_>) -> Poll<Result<JsonObject>> {
    guarded(|| Ok(future.as_mut().poll(cx))).unwrap_or_else(|panic| Poll::Ready(Err(panic)))
}

impl Drop for Operation {
    fn drop(&mut self) {
        if self.backend.process().is_inherited() {
            // Any clean-up would act on the parent's connections.
            return std::mem::forget(self.future.take());
        }
        self.cancel();
        // It ends as a cancelled call does. That comes before the backend goes, so that its cancellation is on its way
        // when the client closes.
        if let Some(mut future) = self.future.take() {
            let _ = poll_guarded(&mut future, &mut Context::from_waker(Waker::noop()));
        }
    }
}
