//! Takes the questions of background work, which has no host, to a call that has one.
//!
//! A client has one such channel, and a group shares one with all of its clients. Subscriptions, refreshes and a
//! group's listings ask through it. Whoever waits for one of them, or for a lock that it may hold, serves it meanwhile.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Notify, oneshot};

use super::{Job, Stop, run_on_pool};
use crate::base::error::{ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::topic::{Answerer, Answerers, Topic};

struct Question {
    topic: Topic,
    body: JsonObject,
    answer: oneshot::Sender<Result<String>>,
}

pub(crate) struct Questions {
    state: Mutex<State>,
    asked: Notify,
    /// A Rust host's handlers.
    answerers: Answerers,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Question>,
    is_abandoned: bool,
}

/// Held by each client and group through which a call could serve it.
pub(crate) struct QuestionsOwner(pub Arc<Questions>);

impl QuestionsOwner {
    pub fn new(answerers: Answerers) -> Arc<Self> {
        Arc::new(Self(Arc::new(Questions { state: Mutex::default(), asked: Notify::new(), answerers })))
    }
}

impl Drop for QuestionsOwner {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl Questions {
    pub(super) async fn ask(&self, topic: Topic, body: JsonObject) -> Result<String> {
        let (answer, answered) = oneshot::channel();
        let question = Question { topic, body, answer };
        {
            let mut state = self.state.lock();
            if state.is_abandoned {
                self.answer_without_a_call(question);
            } else {
                state.waiting.retain(|question| !question.answer.is_closed());
                state.waiting.push_back(question);
            }
        }
        self.asked.notify_waiters();
        answered.await.unwrap_or_else(|_| Err(Stop::Closed.into()))
    }

    /// Says that no call will ever serve it again.
    pub fn abandon(&self) {
        let mut state = self.state.lock();
        state.is_abandoned = true;
        state.waiting.drain(..).for_each(|question| self.answer_without_a_call(question));
    }

    /// A Rust client may simply be dropped, and a refresh that is under way must still reach its store.
    fn answer_without_a_call(&self, Question { topic, body, answer }: Question) {
        if let (Topic::LoadLogin | Topic::SaveLogin, Some(Answerer::Blocking(handler))) =
            (topic, self.answerers.get(topic).cloned())
        {
            let _ = run_on_pool(move || handler(body).map(|text| answer.send(Ok(text))));
        }
    }

    /// Puts the questions that are waiting now to `job`'s host.
    pub async fn serve_waiting(&self, job: &Job) -> Result<()> {
        while !job.is_background()
            && let Some(Question { topic, body, answer }) = self.next()
        {
            let outcome = job.ask(topic, body).await;
            // A host that cancels from its handler must not be asked again.
            let cancelled = outcome.as_ref().err().filter(|error| error.kind() == ErrorKind::Cancelled).cloned();
            let _ = answer.send(outcome);
            cancelled.map_or_else(|| job.check(), Err)?;
        }
        Ok(())
    }

    fn next(&self) -> Option<Question> {
        let waiting = &mut self.state.lock().waiting;
        std::iter::from_fn(|| waiting.pop_front()).find(|question| !question.answer.is_closed())
    }

    /// Like `job.wait`, and meanwhile puts questions to `job`'s host.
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
            let asked = self.asked.notified();
            let is_asked = !job.is_background() && !self.state.lock().waiting.is_empty();
            let either = async {
                tokio::select! {
                    biased;
                    output = future.as_mut() => Some(output),
                    () = async { if !is_asked { asked.await } } => None,
                }
            };
            match job.wait_until(until, either).await? {
                Some(None) => Box::pin(self.serve_waiting(job)).await?,
                over => return Ok(over.flatten()),
            }
        }
    }
}
