//! One request to a process, from the caller's side.

use std::future::poll_fn;
use std::time::{Duration, Instant};

use super::Process;
use crate::base::delivery::{Delivery, Unanswered};
use crate::runtime::{Job, TaskWaiter, after};
use crate::transport::{Answer, Foreign, Incoming, Outgoing, Reply, Sent};
use crate::wire;

/// With more calls in flight than this, requests are gathered and leave in one write.
const MOST_CALLS_WRITING_AT_ONCE: usize = 2;
const READ_POLL: Duration = Duration::from_millis(25);

pub(crate) struct Exchange<'a> {
    process: &'a Process,
    job: &'a Job,
    /// `None` once nothing more is to come.
    waiting: Option<(u64, TaskWaiter)>,
    cancellable: bool,
}

impl<'a> Exchange<'a> {
    pub fn start(process: &'a Process, job: &'a Job, message: Outgoing) -> Sent<Self> {
        let in_flight = process.expect_answer(message.id, !message.cancellable)?;
        let waiting = message.id.map(|id| (id, process.waiter()));
        if waiting.is_none() || in_flight <= MOST_CALLS_WRITING_AT_ONCE {
            process.send(message.id, message.body);
        } else {
            process.send_with_others(message.id, message.body);
        }
        Ok(Self { process, job, waiting, cancellable: message.cancellable })
    }

    pub fn take_overflow(&self) -> bool {
        self.waiting.as_ref().is_some_and(|(id, _)| self.process.calls.lock().take_overflow(*id))
    }

    pub async fn next(&mut self) -> Sent<Incoming> {
        loop {
            if let Some(incoming) = self.next_until(None).await? {
                return Ok(incoming);
            }
        }
    }

    /// Silence counts from when the server has read the request: one started by `npx` or `uvx` may take a minute to
    /// get that far.
    pub async fn reply_unless_silent(mut self, delay: Duration) -> Sent<Option<Reply>> {
        let mut silent_at = None;
        loop {
            match self.next_until(Some(silent_at.unwrap_or(after(READ_POLL)))).await? {
                Some(Incoming::Reply(reply)) => return Ok(Some(reply)),
                _ if silent_at.is_some_and(|at| at <= Instant::now()) => return Ok(None),
                _ => silent_at = silent_at.or_else(|| self.process.has_read_everything().then(|| after(delay))),
            }
        }
    }

    /// `None` if nothing has come by `until`.
    async fn next_until(&mut self, until: Option<Instant>) -> Sent<Option<Incoming>> {
        let Some((id, waiter)) = &self.waiting else {
            return Ok(Some(Incoming::Reply(Reply { head: None, answer: Answer::Foreign(Foreign::Empty) })));
        };
        let news = poll_fn(|cx| {
            let news = self.process.calls.lock().poll(*id, cx.waker());
            if news.is_pending() {
                waiter.bring_task_here();
            }
            news
        });
        match self.job.wait_until(until, news).await {
            Ok(incoming @ (None | Some(Ok(Incoming::Notification(_))))) => incoming.transpose(),
            Ok(last) => {
                self.waiting = None;
                // Closing stops the job and then the process, and an event loop may see both at once.
                last.transpose().map_err(|death| match self.job.stopped() {
                    Some(stop) => Unanswered { error: stop.into(), delivery: death.delivery },
                    None => death,
                })
            }
            Err(error) => Err(Unanswered { error, delivery: self.abandon() }),
        }
    }

    /// Gives the request up.
    fn abandon(&mut self) -> Delivery {
        let Some((id, _waiter)) = self.waiting.take() else { return Delivery::MaybeReceived };
        let unanswered = self.process.calls.lock().remove(id);
        if self.process.outbox.lock().withdraw(id) {
            return Delivery::NotReceived;
        }
        if unanswered && self.cancellable {
            self.process.send(None, wire::cancellation(id));
        }
        Delivery::MaybeReceived
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.abandon();
    }
}
