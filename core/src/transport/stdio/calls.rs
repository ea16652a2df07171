//! The requests that wait for one process, and who is reading its output for them. No I/O.

use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::runtime::Backlog;
use crate::transport::{Answer, Incoming, Reply};
use crate::wire::{Notification, RpcError};

/// JSON-RPC's codes for a parse error and an invalid request.
const UNREADABLE: [i64; 2] = [-32700, -32600];
/// How long the pipe may go unwatched between two blocking calls, and how long one of them keeps it.
pub(super) const LOAN: Duration = Duration::from_millis(20);

/// Waking the caller from another thread costs more than all the rest of a small call. So when one thread makes
/// blocking calls back to back, the reactor steps aside and that thread reads its own answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Reader {
    #[default]
    Reactor,
    Caller,
    /// Between two loans. The reactor takes the pipe back if a whole `LOAN` passes without one.
    Nobody {
        lent_lately: bool,
    },
}

#[derive(Default)]
pub(super) struct Calls {
    pending: HashMap<u64, Pending>,
    pub reader: Reader,
    last_solo_answer: Option<Instant>,
    pub death: Option<Error>,
    newest: u64,
    answered: u64,
    /// Until this request or a later one is answered, an error without an id may be for a message that nobody waits on.
    doubtful_until: u64,
}

#[derive(Default)]
struct Pending {
    is_opening: bool,
    can_borrow: bool,
    notifications: Backlog<Notification>,
    outcome: Option<Result<Answer>>,
    waker: Option<Waker>,
}

impl Calls {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn only(&self) -> Option<u64> {
        self.pending.keys().next().copied().filter(|_| self.pending.len() == 1)
    }

    /// Returns whether the caller now has the pipe.
    pub fn add(&mut self, id: u64, is_opening: bool, can_borrow: bool) -> bool {
        self.newest = self.newest.max(id);
        self.pending.insert(id, Pending { is_opening, can_borrow, ..Pending::default() });
        let borrows = can_borrow && matches!(self.reader, Reader::Nobody { .. });
        if borrows {
            self.reader = Reader::Caller;
        }
        borrows
    }

    /// Gives the pipe to the reactor if nobody is reading it for a waiting call. Returns whether to tell the reactor.
    pub fn summon_reactor(&mut self) -> bool {
        let needed =
            matches!(self.reader, Reader::Nobody { .. }) && self.pending.values().any(|call| call.outcome.is_none());
        if needed {
            self.reader = Reader::Reactor;
        }
        needed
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

    pub fn has_news(&self, id: u64) -> bool {
        self.pending.get(&id).is_none_or(|call| call.outcome.is_some() || !call.notifications.is_empty())
    }

    pub fn take_overflow(&mut self, id: u64) -> bool {
        self.pending.get_mut(&id).is_some_and(|call| call.notifications.take_overflow())
    }

    pub fn poll(&mut self, id: u64, waker: &Waker) -> Poll<Result<Incoming>> {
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

    pub fn settle(&mut self, id: u64, outcome: Result<Answer>) -> Option<Waker> {
        let is_solo = self.pending.len() == 1;
        let call = self.pending.get_mut(&id).filter(|call| call.outcome.is_none())?;
        call.outcome = Some(outcome);
        if self.reader == Reader::Reactor {
            let now = (is_solo && call.can_borrow).then(Instant::now);
            if std::mem::replace(&mut self.last_solo_answer, now).zip(now).is_some_and(|(last, now)| now - last < LOAN)
            {
                self.reader = Reader::Nobody { lent_lately: true };
            }
        }
        call.waker.take()
    }

    /// Fails every call. Those in `unread` are known not to have run.
    pub fn fail_all(&mut self, death: Error, unread: &[u64]) -> Vec<Waker> {
        for (id, call) in &mut self.pending {
            call.outcome.get_or_insert_with(|| Err(death.clone().with_delivered(!unread.contains(id))));
        }
        self.death = Some(death);
        self.pending.values_mut().filter_map(|call| call.waker.take()).collect()
    }
}
