//! One run of a server: writing to it, and sorting what it prints.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;

use tokio::sync::{Notify, SetOnce};

use super::calls::Calls;
use super::lines::{Line, Lines};
use super::outbox::Outbox;
use super::platform::Pipes;
use super::stderr::Stderr;
use super::{Ending, Flow};
use crate::error::Error;
use crate::runtime::Mutex;
use crate::transport::{Answer, Peer, respond};
use crate::wire::{self, Message};

/// A server that asks without reading the answers gets no more of them queued than this.
const MOST_QUEUED_RESPONSES: usize = 1024;
/// A line that goes on this far past the limit is never going to end, and blocks every call behind it.
const ENDLESS_BYTES: usize = 256 * 1024 * 1024;

pub(crate) struct Process {
    pub(super) peer: Arc<Peer>,
    pub(super) pipes: Pipes,
    pub(super) calls: Mutex<Calls>,
    pub(super) outbox: Mutex<Outbox>,
    lines: Mutex<Lines>,
    pub(super) stderr: Stderr,
    pub(super) wake_reader: Notify,
    pub(super) wake_writer: Notify,
    pub(super) gathering: Notify,
    pub(super) ending: SetOnce<Ending>,
    pub(super) ended: SetOnce<()>,
    served: AtomicBool,
}

impl Process {
    pub(super) fn new(peer: Arc<Peer>, pipes: Pipes) -> Self {
        Self {
            lines: Mutex::new(Lines::new(peer.options.max_message_bytes)),
            peer,
            pipes,
            stderr: Stderr::default(),
            calls: Mutex::default(),
            outbox: Mutex::default(),
            wake_reader: Notify::new(),
            wake_writer: Notify::new(),
            gathering: Notify::new(),
            ending: SetOnce::new(),
            ended: SetOnce::new(),
            served: AtomicBool::new(false),
        }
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

    /// Notes that it answered a call, which a server that only ever crashes does not.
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

    pub(super) fn send(&self, id: Option<u64>, json: String) {
        if id.is_none() {
            self.calls.lock().note_unawaited();
        }
        self.outbox.lock().push(id, json);
        self.flush();
    }

    /// Queues a request, so that all which an event loop makes in one turn leave in one write. Returns whether it is
    /// the first, whose call should `flush` at the next turn. The reactor does, if that turn is slow to come.
    pub(super) fn send_with_others(&self, id: Option<u64>, json: String) -> bool {
        let mut outbox = self.outbox.lock();
        outbox.push(id, json);
        let is_first = outbox.len() == 1;
        drop(outbox);
        if is_first {
            self.gathering.notify_one();
        }
        is_first
    }

    /// Writes what fits in the pipe, and leaves the rest to the reactor.
    pub(super) fn flush(&self) {
        if self.outbox.lock().flush(|slices| self.pipes.try_write(slices)).is_err() {
            self.wake_writer.notify_one();
        }
    }

    /// Reads what is there, without waiting, and hands it to the calls that it belongs to.
    pub(super) fn read_available(&self) -> Flow {
        let mut lines = self.lines.lock();
        let flow = self.pipes.try_read(lines.room());
        if flow == Flow::Ended {
            lines.finish();
        }
        // Woken together afterwards, so that an event loop is woken once for all of them.
        let mut wakers = Vec::new();
        lines.split(|line| match line {
            Line::Text(text) => wire::decode(text, |message| match message {
                // Cut off by the server's end, which is the better error.
                Message::Mangled { .. } if flow == Flow::Ended => {}
                message => wakers.extend(self.deliver(message)),
            }),
            Line::TooLong { id, ended } => {
                let mut calls = self.calls.lock();
                let owner = id.or(calls.only().filter(|_| !ended));
                wakers.extend(owner.and_then(|id| calls.settle(id, Err(self.peer.too_large().with_delivered(true)))));
            }
        });
        if lines.skipped() > self.peer.options.max_message_bytes.saturating_add(ENDLESS_BYTES) {
            self.end(Ending::EndlessLine);
        } else if flow == Flow::Ended {
            self.end(Ending::OutputClosed);
        }
        drop(lines);
        wakers.into_iter().for_each(Waker::wake);
        flow
    }

    fn deliver(&self, message: Message) -> Option<Waker> {
        let Peer { label, secrets, .. } = &*self.peer;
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
                self.calls.lock().settle(id, Err(self.peer.mangled(&cause).with_delivered(true)))
            }
            Message::Notification(notification) => {
                self.peer.memory.notice(&notification);
                let owner = notification.request_id()?;
                self.calls.lock().notify(owner, notification)
            }
            Message::Request { id, method } => {
                let has_room = self.outbox.lock().len() < MOST_QUEUED_RESPONSES && id.as_str().len() < 1024;
                self.send(None, respond(&self.peer, &id, &method).filter(|_| has_room)?);
                None
            }
            Message::Foreign(text) => {
                log::debug!("{label}: skipping a line of stdout that is not JSON-RPC: {}", secrets.quote(&text));
                None
            }
        }
    }
}
