//! The two ways to run a request: on the caller's thread, or as something that the host polls.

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
    // Inside a tokio task that has used its budget, tokio's locks would wait for a yield that never comes.
    let mut future = pin!(unconstrained(backend.run(job.clone(), request, token.cloned())));
    let sleeper = Sleeper::new();
    let waker = sleeper.waker();
    let mut next_tick = None;
    loop {
        let entered = driver::enter(sleeper.driver());
        if let Poll::Ready(outcome) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return outcome;
        }
        drop(entered);
        let Some(host) = host else {
            sleeper.sleep(None);
            continue;
        };
        let tick_at = *next_tick.get_or_insert_with(|| after(TICK));
        let mut goes_on = match job.mailbox().take() {
            Some(Event::Progress(progress)) => host.progress(progress),
            Some(Event::Question(topic, question)) => {
                host.ask(topic, question).map(|answer| job.mailbox().answer(answer)).is_some()
            }
            _ => {
                sleeper.sleep(Some(tick_at));
                true
            }
        };
        if next_tick.take_if(|at| *at <= Instant::now()).is_some() {
            goes_on = goes_on && host.tick();
        }
        if !goes_on {
            job.stop(Stop::Cancelled);
        }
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
        let Some(future) = self.future.take() else { return };
        let job = self.job.clone();
        let running = spawn(async move {
            let outcome = guarded_future(future).await;
            job.mailbox().post(Event::Done(outcome));
        });
        if let Err(error) = running {
            self.job.mailbox().post(Event::Done(Err(error)));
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
