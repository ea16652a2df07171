//! Stops a running call from another thread, wherever it is waiting.

use std::fmt;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, OnceLock};
use std::task::{Wake, Waker};
use std::time::Instant;

use slab::Slab;

use super::job::Clock;
use super::{Condvar, Mutex, Shared};
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Cancelled,
    Closed,
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cancelled => Self::new(ErrorKind::Cancelled, "the call was cancelled"),
            Stop::Closed => Self::new(ErrorKind::Closed, "the client is closed. Create a new one to make more calls"),
        }
    }
}

/// The part of one call that other threads can reach.
pub(crate) struct Control {
    shared: &'static Shared,
    stop: OnceLock<Stop>,
    pub(super) clock: Mutex<Clock>,
    waiting: Mutex<Waiting>,
    unparked: Condvar,
}

#[derive(Default)]
struct Waiting {
    woken: bool,
    task: Option<Waker>,
    socket: Option<Arc<TcpStream>>,
}

impl Control {
    pub(super) fn new(shared: &'static Shared, clock: Clock) -> Arc<Self> {
        Arc::new(Self {
            shared,
            stop: OnceLock::new(),
            clock: Mutex::new(clock),
            waiting: Mutex::default(),
            unparked: Condvar::default(),
        })
    }

    pub fn stop(&self, why: Stop) {
        self.stop.get_or_init(|| why);
        // After a fork, the socket and whatever waits on it are the parent's.
        if self.shared.is_inherited() {
            return;
        }
        let mut waiting = self.waiting.lock();
        waiting.woken = true;
        // Under the lock, so that a connection which has gone back to the pool is never hit.
        if let Some(socket) = waiting.socket.take() {
            let _ = socket.shutdown(Shutdown::Both);
        }
        let task = waiting.task.take();
        drop(waiting);
        self.unparked.notify_one();
        task.into_iter().for_each(Waker::wake);
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    /// Names the socket that a stop must shut down.
    pub fn wait_on_socket(&self, socket: Option<&Arc<TcpStream>>) {
        self.waiting.lock().socket = socket.cloned();
    }

    pub(super) fn wait_in_task(&self, task: &Waker) {
        self.waiting.lock().task = Some(task.clone());
    }

    pub(super) fn park(&self, until: Instant) {
        self.unparked.wait_for(self.waiting.lock(), until, |waiting| waiting.woken).woken = false;
    }
}

impl Wake for Control {
    fn wake(self: Arc<Self>) {
        self.waiting.lock().woken = true;
        self.unparked.notify_one();
    }
}

/// Stops a group of calls at once, and any that join it later.
#[derive(Default)]
pub(crate) struct Stopper {
    stop: OnceLock<Stop>,
    calls: Mutex<Slab<Arc<Control>>>,
}

pub(crate) struct Membership<'a> {
    stopper: &'a Stopper,
    key: usize,
}

impl Stopper {
    pub fn fire(&self, why: Stop) {
        self.stop.get_or_init(|| why);
        let calls: Vec<_> = self.calls.lock().iter().map(|(_, call)| call.clone()).collect();
        calls.iter().for_each(|call| call.stop(why));
    }

    pub fn fired(&self) -> bool {
        self.stop.get().is_some()
    }

    pub fn join(&self, call: &Arc<Control>) -> Membership<'_> {
        let key = self.calls.lock().insert(call.clone());
        if let Some(why) = self.stop.get() {
            call.stop(*why);
        }
        Membership { stopper: self, key }
    }
}

impl Drop for Membership<'_> {
    fn drop(&mut self) {
        self.stopper.calls.lock().remove(self.key);
    }
}

/// Cancels calls from another thread. Clones share one state, and one token can serve many calls.
#[derive(Clone, Default)]
pub struct CancelToken(pub(crate) Arc<Stopper>);

impl CancelToken {
    /// A token that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels every call that has this token, now or later.
    pub fn cancel(&self) {
        self.0.fire(Stop::Cancelled);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.fired()
    }
}

impl fmt::Debug for CancelToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelToken").field("cancelled", &self.is_cancelled()).finish()
    }
}
