//! The requests that wait for one process. No I/O.

use std::task::{Poll, Waker};

use foldhash::HashMap;

use crate::base::error::Error;
use crate::runtime::Backlog;
use crate::transport::{Answer, Incoming, Reply, Sent};
use crate::wire::{Notification, RpcError};

/// JSON-RPC's codes for a parse error and an invalid request.
const UNREADABLE: [i64; 2] = [-32700, -32600];

#[derive(Default)]
pub(super) struct Calls {
    pending: HashMap<u64, Pending>,
    /// Woken by the next request.
    pub supervisor: Option<Waker>,
    pub death: Option<Error>,
    newest: u64,
    answered: u64,
    /// Until this request or a later one is answered, an error without an id may be for a message that nobody waits on.
    doubtful_until: u64,
}

#[derive(Default)]
struct Pending {
    is_opening: bool,
    notifications: Backlog<Notification>,
    outcome: Option<Sent<Answer>>,
    waker: Option<Waker>,
}

impl Calls {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn only(&self) -> Option<u64> {
        self.pending.keys().next().copied().filter(|_| self.pending.len() == 1)
    }

    pub fn add(&mut self, id: u64, is_opening: bool) {
        self.newest = self.newest.max(id);
        self.pending.insert(id, Pending { is_opening, ..Pending::default() });
    }

    /// Returns whether it was still unanswered.
    pub fn remove(&mut self, id: u64) -> bool {
        let unanswered = self.pending.remove(&id).is_some_and(|call| call.outcome.is_none());
        if unanswered {
            self.doubtful_until = self.doubtful_until.max(id);
        }
        unanswered
    }

    /// Notes a notification or a response, which some servers refuse with an error.
    pub fn note_unawaited(&mut self) {
        self.doubtful_until = self.newest + 1;
    }

    /// A server reads in order, so it has by now refused whatever it could not read before this request.
    pub fn note_answered(&mut self, id: u64) {
        if id <= self.newest {
            self.answered = self.answered.max(id);
        }
    }

    /// The request that an error without an id is for, if it can be for no other message.
    pub fn owner_of(&self, error: &RpcError) -> Option<u64> {
        // Any other code may come from the server's own work, while a tool is still running.
        let is_unreadable = error.code.is_some_and(|code| UNREADABLE.contains(&code));
        let id = self.only().filter(|_| self.answered >= self.doubtful_until)?;
        (is_unreadable || self.pending[&id].is_opening).then_some(id)
    }

    pub fn take_overflow(&mut self, id: u64) -> bool {
        self.pending.get_mut(&id).is_some_and(|call| call.notifications.take_overflow())
    }

    pub fn poll(&mut self, id: u64, waker: &Waker) -> Poll<Sent<Incoming>> {
        let Some(call) = self.pending.get_mut(&id) else { return Poll::Pending };
        if let Some(notification) = call.notifications.pop() {
            return Poll::Ready(Ok(Incoming::Notification(notification)));
        }
        let Some(outcome) = call.outcome.take() else {
            call.waker = Some(waker.clone());
            return Poll::Pending;
        };
        self.pending.remove(&id);
        Poll::Ready(outcome.map(|answer| Incoming::Reply(Reply { head: None, answer })))
    }

    pub fn notify(&mut self, id: u64, notification: Notification) -> Option<Waker> {
        let call = self.pending.get_mut(&id).filter(|call| call.outcome.is_none())?;
        let size = notification.size();
        call.notifications.push(notification, size);
        call.waker.take()
    }

    pub fn settle(&mut self, id: u64, outcome: Sent<Answer>) -> Option<Waker> {
        let call = self.pending.get_mut(&id).filter(|call| call.outcome.is_none())?;
        call.outcome = Some(outcome);
        call.waker.take()
    }

    /// Fails every call. Those in `unread` are known not to have run.
    pub fn fail_all(&mut self, death: Error, unread: &[u64]) -> Vec<Waker> {
        for (id, call) in &mut self.pending {
            let failure = if unread.contains(id) { Error::not_received } else { Error::maybe_received };
            call.outcome.get_or_insert_with(|| Err(failure(death.clone())));
        }
        self.death = Some(death);
        self.pending.values_mut().filter_map(|call| call.waker.take()).collect()
    }
}
