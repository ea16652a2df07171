//! One run of a server: writing to it, and sorting what it prints.

use std::future::poll_fn;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::task::{self, Poll, Wake, Waker};

use tokio::sync::SetOnce;

use super::calls::Calls;
use super::launcher::Context;
use super::lines::{Line, Lines};
use super::outbox::Outbox;
use super::platform::{Pipes, try_read};
use super::stderr::Stderr;
use crate::base::error::{Error, Result};
use crate::base::locks::Mutex;
use crate::base::reporter::Reporter;
use crate::runtime::{Task, TaskWaiter, spawn};
use crate::transport::{Answer, Sent};
use crate::wire::{self, Message};

/// A server that asks without reading the answers gets no more of them queued than this.
const MOST_QUEUED_RESPONSES: usize = 1024;
/// A line that goes on this far past the limit is never going to end, and blocks every call behind it.
const ENDLESS_BYTES: usize = 256 * 1024 * 1024;

/// How many reads a flood gets before other work has a turn.
const MOST_READS_IN_A_ROW: usize = 4;
const QUOTED_STDERR_LINES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// End of input first, with time to save.
    Graceful,
    /// It never connected, so it is not waited for.
    Abrupt,
    Exited,
    OutputClosed,
    EndlessLine,
    WantsTerminal,
}

pub(crate) struct Process {
    pub(super) context: Arc<Context>,
    pub(super) pipes: Pipes,
    pub(super) calls: Mutex<Calls>,
    pub(super) outbox: Mutex<Outbox>,
    lines: Mutex<Lines>,
    pub(super) stderr: Stderr,
    /// Writes what is queued, and reads the output.
    task: Arc<Task>,
    pub(super) ending: SetOnce<Ending>,
    ended: SetOnce<()>,
    served: AtomicBool,
}

impl Process {
    pub(super) fn start(context: Arc<Context>, pipes: Pipes) -> Result<Arc<Self>> {
        let owner = Arc::new(std::sync::OnceLock::<Weak<Self>>::new());
        let known = owner.clone();
        let task = spawn(poll_fn(move |cx| {
            if let Some(process) = known.get().and_then(Weak::upgrade) {
                process.transfer(cx);
            }
            Poll::Pending
        }))?;
        let (calls, outbox, stderr, ending, ended, served) = Default::default();
        let lines = Mutex::new(Lines::new(context.max_message_bytes));
        let process = Arc::new(Self { context, pipes, calls, outbox, lines, stderr, task, ending, ended, served });
        let _ = owner.set(Arc::downgrade(&process));
        process.task.wake_by_ref();
        Ok(process)
    }

    /// Says that the process and its whole group are gone.
    pub(super) fn finish(&self) {
        self.task.abort();
        let _ = self.ended.set(());
    }

    /// Has the supervisor end the process. The first reason given counts.
    pub fn end(&self, why: Ending) {
        let _ = self.ending.set(why);
    }

    /// Resolves once the process and its whole group are gone.
    pub async fn ended(&self) {
        self.ended.wait().await;
    }

    pub fn is_usable(&self) -> bool {
        !self.ending.initialized()
    }

    pub(super) fn death(&self) -> Option<Error> {
        self.calls.lock().death.clone()
    }

    pub fn mark_served(&self) {
        self.served.store(true, Ordering::Relaxed);
    }

    pub(super) fn take_served(&self) -> bool {
        self.served.swap(false, Ordering::Relaxed)
    }

    /// Whether the server has read all that was sent. True where the system cannot tell.
    pub fn has_read_everything(&self) -> bool {
        self.outbox.lock().len() == 0 && self.pipes.unread_input() == 0
    }

    /// Makes room for the answer to `id`, and returns how many calls are in flight.
    pub(super) fn expect_answer(&self, id: Option<u64>, is_opening: bool) -> Sent<usize> {
        let mut calls = self.calls.lock();
        if let Some(death) = &calls.death {
            return Err(death.clone().not_received());
        }
        if let Some(id) = id {
            calls.add(id, is_opening);
        }
        calls.supervisor.take().into_iter().for_each(Waker::wake);
        Ok(calls.len())
    }

    /// Resolves once there is a call, with whether it had to wait for one.
    pub(super) async fn until_called(&self) -> bool {
        let mut has_waited = false;
        poll_fn(|cx| {
            let mut calls = self.calls.lock();
            // A quick call may be over by now.
            if calls.len() > 0 || (has_waited && calls.supervisor.is_none()) {
                return Poll::Ready(has_waited);
            }
            (calls.supervisor, has_waited) = (Some(cx.waker().clone()), true);
            Poll::Pending
        })
        .await
    }

    pub(super) fn waiter(&self) -> TaskWaiter {
        TaskWaiter::new(&self.task)
    }

    pub(super) fn send(&self, id: Option<u64>, json: String) {
        if id.is_none() {
            self.calls.lock().note_unawaited();
        }
        self.outbox.lock().push(id, json);
        self.flush();
    }

    /// Leaves the writing to the task's next turn, so that all requests until then leave in one write.
    pub(super) fn send_with_others(&self, id: Option<u64>, json: String) {
        self.outbox.lock().push(id, json);
        self.task.wake_by_ref();
    }

    /// Writes what fits in the pipe, and leaves the rest to the task.
    pub(super) fn flush(&self) {
        if self.outbox.lock().flush(|slices| self.pipes.try_write(slices)).is_err() {
            self.task.wake_by_ref();
        }
    }

    /// Writes and reads what the pipes allow.
    fn transfer(&self, cx: &mut task::Context<'_>) {
        let written = self.outbox.lock().flush(|slices| match self.pipes.poll_write(cx, slices) {
            Poll::Ready(written) => written,
            Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
        });
        if written.is_err_and(|cause| cause.kind() != io::ErrorKind::WouldBlock) {
            self.end(Ending::OutputClosed);
        }
        let mut read = |buffer: &mut Vec<u8>| {
            self.pipes.output.poll_read(cx, buffer.capacity() - buffer.len(), |pipe| try_read(pipe, buffer))
        };
        if (0..MOST_READS_IN_A_ROW).all(|_| self.read_once(&mut read)) {
            cx.waker().wake_by_ref();
        }
    }

    /// It may have answered just before it exited, and only the end of output completes a line with no newline. That
    /// end never comes while a child of its own survives.
    pub(super) fn read_last_output(&self) {
        let mut read = |buffer: &mut Vec<u8>| match try_read(&self.pipes.output, buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Poll::Pending,
            outcome => Poll::Ready(outcome),
        };
        (0..64).all(|_| self.read_once(&mut read));
    }

    /// Hands what `read` gets to the calls that it belongs to. Returns whether there may be more to read now.
    fn read_once(&self, read: &mut impl FnMut(&mut Vec<u8>) -> Poll<io::Result<usize>>) -> bool {
        let Context { reporter, max_message_bytes, .. } = &*self.context;
        let mut lines = self.lines.lock();
        let Poll::Ready(count) = read(lines.room()) else { return false };
        let has_ended = !matches!(count, Ok(1..));
        if has_ended {
            lines.finish();
        }
        // Woken together afterwards, so that an event loop is woken once for all of them.
        let mut wakers = Vec::new();
        lines.split(|line| match line {
            Line::Text(text) => wire::decode(text, |message| match message {
                // Cut off by the server's end, which is the better error.
                Message::Mangled { .. } if has_ended => {}
                message => wakers.extend(self.deliver(message)),
            }),
            Line::TooLong { id, ended } => {
                let mut calls = self.calls.lock();
                let owner = id.or(calls.only().filter(|_| !ended));
                wakers.extend(
                    owner.and_then(|id| calls.settle(id, Err(reporter.too_large(*max_message_bytes).maybe_received()))),
                );
            }
        });
        if lines.skipped() > max_message_bytes.saturating_add(ENDLESS_BYTES) {
            self.end(Ending::EndlessLine);
        } else if has_ended {
            self.end(Ending::OutputClosed);
        }
        drop(lines);
        wakers.into_iter().for_each(Waker::wake);
        !has_ended
    }

    fn deliver(&self, message: Message) -> Option<Waker> {
        let Context { reporter, hooks, .. } = &*self.context;
        let Reporter { label, secrets } = &**reporter;
        match message {
            Message::Response { id: Some(id @ 1..), outcome } => {
                let answer = outcome.map_or_else(|error| Answer::Error { error, own_id: true }, Answer::Result);
                let mut calls = self.calls.lock();
                calls.note_answered(id);
                calls.settle(id, Ok(answer))
            }
            Message::Response { outcome, .. } => {
                let error = outcome.err()?;
                let mut calls = self.calls.lock();
                if let Some(owner) = calls.owner_of(&error) {
                    return calls.settle(owner, Ok(Answer::Error { error, own_id: false }));
                }
                drop(calls);
                log::info!("{label}: skipping an error that names no request: {}", secrets.quote(&error.message));
                None
            }
            Message::Mangled { id, cause } => {
                self.calls.lock().settle(id, Err(cause.to_error(&reporter.label).maybe_received()))
            }
            Message::Notification(notification) => {
                hooks.observer.notified(&notification);
                let owner = notification.request_id()?;
                self.calls.lock().notify(owner, notification)
            }
            Message::Request { id, method } => {
                let has_room = self.outbox.lock().len() < MOST_QUEUED_RESPONSES && id.as_str().len() < 1024;
                self.send(None, hooks.response_to(&id, &method, reporter).filter(|_| has_room)?);
                None
            }
            Message::Foreign(text) => {
                log::debug!("{label}: skipping a line of stdout that is not JSON-RPC: {}", secrets.quote(&text));
                None
            }
        }
    }

    /// Fails every call, now or later. `left_in_pipe` tells which of them the server never read.
    pub(super) fn fail_calls(&self, death: Error, left_in_pipe: usize) {
        let mut calls = self.calls.lock();
        let wakers = calls.fail_all(death, &self.outbox.lock().abandon(left_in_pipe));
        drop(calls);
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Adds what the server last wrote to stderr, which usually says what is wrong.
    pub fn with_stderr(&self, mut error: Error) -> Error {
        let tail = self.stderr.tail(&self.context.reporter).filter(|_| error.0.stderr.is_none());
        let Some(tail) = tail else { return error };
        let lines: Vec<_> = tail.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let last = lines[lines.len().saturating_sub(QUOTED_STDERR_LINES)..].join(" | ");
        let shown: String = last.chars().skip(last.chars().count().saturating_sub(800)).collect();
        error = error.ending_with(&format!("Its stderr ends: {shown}"));
        error.0.stderr = Some(tail);
        error
    }
}
