//! Takes the questions of a background job, which has no host, to a caller who has one.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Instant;

use tokio::sync::{Notify, oneshot};

use super::{Job, Mutex, Stop, Topic};
use crate::error::{ErrorKind, Result};
use crate::json::JsonObject;

struct Question {
    topic: Topic,
    body: JsonObject,
    answer: oneshot::Sender<Result<String>>,
}

#[derive(Default)]
pub(crate) struct Relay {
    state: Mutex<State>,
    asked: Notify,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Question>,
    closed: bool,
}

impl Relay {
    pub(super) async fn ask(&self, topic: Topic, body: JsonObject) -> Result<String> {
        let (answer, answered) = oneshot::channel();
        {
            let mut state = self.state.lock();
            if state.closed {
                return Err(Stop::Closed.into());
            }
            state.waiting.push_back(Question { topic, body, answer });
        }
        self.asked.notify_waiters();
        answered.await.unwrap_or_else(|_| Err(Stop::Cancelled.into()))
    }

    /// Fails every question, now or later.
    pub fn close(&self) {
        *self.state.lock() = State { closed: true, ..State::default() };
    }

    /// Like `job.wait`, and meanwhile puts the background job's questions to `job`'s host.
    pub async fn serve<T>(&self, job: &Job, future: impl Future<Output = T>) -> Result<T> {
        let output = self.serve_until(job, None, future).await?;
        output.ok_or_else(|| Stop::Cancelled.into())
    }

    /// Like `serve`, but gives up with `None` at `until`.
    pub async fn serve_until<T>(
        &self,
        job: &Job,
        until: Option<Instant>,
        future: impl Future<Output = T>,
    ) -> Result<Option<T>> {
        let mut future = pin!(future);
        loop {
            let mut asked = pin!(self.asked.notified());
            let question = self.state.lock().waiting.pop_front();
            if let Some(Question { topic, body, answer }) = question {
                if answer.is_closed() {
                    continue;
                }
                let outcome = job.ask(topic, body).await;
                // A host that cancels from its handler does not stop the job, and must not be asked again.
                let cancelled = outcome.as_ref().err().filter(|error| error.kind() == ErrorKind::Cancelled).cloned();
                let _ = answer.send(outcome);
                cancelled.map_or(Ok(()), Err)?;
                job.check()?;
                continue;
            }
            let either = poll_fn(|cx| match future.as_mut().poll(cx) {
                Poll::Ready(output) => Poll::Ready(Some(output)),
                Poll::Pending => asked.as_mut().poll(cx).map(|()| None),
            });
            match job.wait_until(until, either).await? {
                Some(None) => {}
                over => return Ok(over.flatten()),
            }
        }
    }
}
