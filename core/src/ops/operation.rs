//! The two ways to run a request: on the caller's thread, or as something that the host polls.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::backend::Runner;
use super::{Backend, Request};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::{CancelToken, Control, Event, Events, Host, Job, Mailbox, Stop, complete};

pub(crate) fn run_blocking(
    backend: &Backend,
    request: Request,
    host: Option<Arc<dyn Host>>,
    token: Option<&CancelToken>,
) -> Result<JsonObject> {
    let job = backend.job(&request, true, host.map_or(Events::Nowhere, Events::Host));
    complete(run(&backend.runner(), &job, request, token))
}

async fn run(runner: &Runner, job: &Job, request: Request, token: Option<&CancelToken>) -> Result<JsonObject> {
    let _membership = token.map(|token| token.0.join(&job.control));
    runner.run(job, request).await
}

/// Turns a panic into an error, so that a fault of ours never ends the host.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let error = Error::new(ErrorKind::Internal, "mcpdual panicked, which is a fault that we would like to hear of");
        Err(error.with_unknown_outcome())
    })
}

/// A request that is running without blocking its caller. Dropping it cancels the request.
///
/// On stdio its logic runs in the host's `poll_event`. HTTP is the blocking call, on a pool thread.
pub(crate) struct Operation {
    backend: Backend,
    control: Arc<Control>,
    mailbox: Arc<Mailbox>,
    inline: Option<Pin<Box<dyn Future<Output = Result<JsonObject>> + Send>>>,
    is_done: bool,
}

impl Operation {
    pub fn start(backend: Backend, request: Request, token: Option<CancelToken>) -> Self {
        let (runner, shared, needs_thread) = (backend.runner(), backend.shared(), backend.needs_thread(&request));
        let mailbox = Arc::new(Mailbox::default());
        let job = backend.job(&request, needs_thread, Events::Mailbox(mailbox.clone()));
        let mut operation =
            Self { backend, control: job.control.clone(), mailbox: mailbox.clone(), inline: None, is_done: false };
        let future = Box::pin(async move { run(&runner, &job, request, token.as_ref()).await });
        if needs_thread {
            let work = move || guarded(|| complete(future));
            if let Err(error) = shared.pool.spawn_then(work, move |outcome| mailbox.post(Event::Done(outcome))) {
                operation.mailbox.post(Event::Done(Err(error)));
            }
        } else {
            operation.inline = Some(future);
        }
        operation
    }

    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Event> {
        let event = match &mut self.inline {
            None => self.mailbox.poll(cx),
            Some(future) => {
                match guarded(|| Ok(future.as_mut().poll(cx))).unwrap_or_else(|panic| Poll::Ready(Err(panic))) {
                    // The future yields after each event that it posts, so none is waiting.
                    Poll::Ready(outcome) => Poll::Ready(Event::Done(outcome)),
                    Poll::Pending => self.mailbox.take().map_or(Poll::Pending, Poll::Ready),
                }
            }
        };
        if matches!(event, Poll::Ready(Event::Done(_))) {
            (self.inline, self.is_done) = (None, true);
        }
        event
    }

    /// The call still ends with `Event::Done`.
    pub fn cancel(&self) {
        // In a forked child this would shut down a socket that the parent is using.
        if !self.backend.shared().is_inherited() {
            self.control.stop(Stop::Cancelled);
        }
    }

    pub fn answer(&self, response: String) {
        self.mailbox.answer(response);
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        if self.backend.shared().is_inherited() {
            std::mem::forget(self.inline.take());
        } else if !self.is_done {
            self.cancel();
            // Before the backend goes, so that the cancellation is on its way when the client closes.
            self.inline = None;
        }
    }
}
