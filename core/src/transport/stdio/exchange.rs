//! One request to a process, from the caller's side.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Instant;

use super::calls::{LOAN, Reader};
use super::platform::Pipes;
use super::{Flow, Process};
use crate::error::{Error, Result};
use crate::runtime::{Job, after};
use crate::transport::{Answer, Foreign, Incoming, Outgoing, Reply};
use crate::wire;

pub(crate) struct Exchange<'a> {
    process: &'a Process,
    job: &'a Job,
    /// `None` once nothing more is to come.
    id: Option<u64>,
    cancellable: bool,
    has_pipe: bool,
    owes_flush: bool,
}

impl<'a> Exchange<'a> {
    pub fn start(process: &'a Process, job: &'a Job, message: Outgoing) -> Result<Self> {
        let mut calls = process.calls.lock();
        if let Some(death) = &calls.death {
            return Err(death.clone());
        }
        let has_pipe = message.id.is_some_and(|id| {
            calls.add(id, !message.cancellable, job.blocking && message.cancellable && Pipes::CAN_LEND)
        });
        let (summon, at_once) = (calls.summon_reactor(), job.blocking || message.id.is_none() || calls.len() <= 1);
        drop(calls);
        if summon {
            process.wake_reader.notify_one();
        }
        let owes_flush = if at_once {
            process.send(message.id, message.body);
            false
        } else {
            process.send_with_others(message.id, message.body)
        };
        Ok(Self { process, job, id: message.id, cancellable: message.cancellable, has_pipe, owes_flush })
    }

    /// Whether notifications were dropped because they came faster than they were taken.
    pub fn take_overflow(&self) -> bool {
        self.id.is_some_and(|id| self.process.calls.lock().take_overflow(id))
    }

    pub async fn next(&mut self) -> Result<Incoming> {
        loop {
            if let Some(incoming) = self.next_until(None).await? {
                return Ok(incoming);
            }
        }
    }

    /// `None` if nothing has come by `until`.
    pub async fn next_until(&mut self, until: Option<Instant>) -> Result<Option<Incoming>> {
        let Some(id) = self.id else {
            return Ok(Some(Incoming::Reply(Reply { head: None, answer: Answer::Foreign(Foreign::Empty) })));
        };
        if self.has_pipe {
            self.read_for(id);
        }
        let (mut owes_flush, mut has_yielded) = (std::mem::take(&mut self.owes_flush), false);
        let news = poll_fn(|cx| {
            if owes_flush && !std::mem::replace(&mut has_yielded, true) {
                // Only asks to be polled again after the others. Awaiting it would hang in a nested executor.
                let _ = pin!(tokio::task::yield_now()).poll(cx);
            } else if std::mem::take(&mut owes_flush) && self.job.control.stopped().is_none() {
                self.process.flush();
            }
            self.process.calls.lock().poll(id, cx.waker())
        });
        match self.job.wait_until(until, news).await {
            Ok(incoming @ (None | Some(Ok(Incoming::Notification(_))))) => incoming.transpose(),
            Ok(last) => {
                self.id = None;
                // Closing stops the job and then the process, and an event loop may see both at once.
                last.transpose().map_err(|death| match self.job.control.stopped() {
                    Some(stop) => Error::from(stop).with_delivered(death.delivered()),
                    None => death,
                })
            }
            Err(error) => Err(error.with_delivered(self.abandon())),
        }
    }

    /// Reads on this thread, but only briefly: a slow call does not notice a hand-off, and must notice a stop.
    fn read_for(&mut self, id: u64) {
        let until = after(LOAN.min(self.job.remaining()));
        while self.process.pipes.wait_for_output(until)
            && self.process.read_available() != Flow::Ended
            && !self.process.calls.lock().has_news(id)
        {}
        self.return_pipe();
    }

    fn return_pipe(&mut self) {
        if std::mem::take(&mut self.has_pipe) {
            let mut calls = self.process.calls.lock();
            calls.reader = Reader::Nobody { lent_lately: true };
            if calls.summon_reactor() {
                self.process.wake_reader.notify_one();
            }
        }
    }

    /// Gives the request up, and returns whether the server may have seen it.
    fn abandon(&mut self) -> bool {
        let Some(id) = self.id.take() else { return true };
        let unanswered = self.process.calls.lock().remove(id);
        if self.process.outbox.lock().withdraw(id) {
            return false;
        }
        if unanswered && self.cancellable {
            self.process.send(None, wire::cancellation(id));
        }
        true
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.abandon();
        self.return_pipe();
    }
}
