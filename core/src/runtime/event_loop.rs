//! A set of descriptors to wait on, and the tasks that run on whichever thread waits.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use mio::{Events, Poll, Registry, Token};
use slab::Slab;

use super::task::Task;
use super::watched::Readiness;
use crate::base::error::{Error, Result};
use crate::base::locks::Mutex;
use crate::base::process::ProcessMark;

const NOTIFICATION: Token = Token(usize::MAX);
const EVENTS_AT_ONCE: usize = 128;

pub(crate) struct EventLoop {
    pub process: ProcessMark,
    /// Whether blocking calls borrow it, so that nobody turns it once they have returned.
    pub(super) is_borrowed: bool,
    poller: Mutex<Poller>,
    pub(super) registry: Registry,
    pub(super) sources: Mutex<Slab<Arc<Readiness>>>,
    tasks: Mutex<Vec<Arc<Task>>>,
    notification: mio::Waker,
    /// Whether somebody will look for work before they next wait, so that a notification would be wasted.
    is_awake: AtomicBool,
}

struct Poller {
    poll: Poll,
    events: Events,
    /// Kept for its capacity.
    due: Vec<Arc<Task>>,
}

impl EventLoop {
    pub fn new() -> Result<Arc<Self>> {
        Self::with_borrowing(false)
    }

    pub(super) fn with_borrowing(is_borrowed: bool) -> Result<Arc<Self>> {
        let open = || -> io::Result<Self> {
            let poll = Poll::new()?;
            Ok(Self {
                process: ProcessMark::current(),
                is_borrowed,
                registry: poll.registry().try_clone()?,
                notification: mio::Waker::new(poll.registry(), NOTIFICATION)?,
                poller: Mutex::new(Poller { poll, events: Events::with_capacity(EVENTS_AT_ONCE), due: Vec::new() }),
                sources: Mutex::default(),
                tasks: Mutex::default(),
                is_awake: AtomicBool::new(is_borrowed),
            })
        };
        open().map(Arc::new).map_err(|cause| Error::resources("an event loop", cause))
    }

    /// Ends the present or the next wait.
    pub fn notify(&self) {
        if !self.is_awake.swap(true, SeqCst) && !self.process.is_inherited() {
            let _ = self.notification.wake();
        }
    }

    pub(super) fn enqueue(&self, task: Arc<Task>) {
        self.tasks.lock().push(task);
        self.notify();
    }

    /// Drops a task that has moved away from its queue, which nobody may look at again.
    pub(super) fn forget(&self, task: &Arc<Task>) {
        self.tasks.lock().retain(|queued| !Arc::ptr_eq(queued, task));
    }

    /// Waits up to `limit` unless there is work, wakes whoever waits for a ready descriptor, and runs the tasks that
    /// are due. Returns false if another thread is doing so.
    ///
    /// Notifications are silent from then on, until the next turn or [`rest`](Self::rest).
    pub fn turn(self: &Arc<Self>, limit: Option<Duration>, has_work: impl Fn() -> bool) -> bool {
        let Some(mut poller) = self.poller.try_lock() else { return false };
        let Poller { poll, events, due } = &mut *poller;
        let may_wait = limit != Some(Duration::ZERO) && {
            self.is_awake.store(false, SeqCst);
            !has_work() && self.tasks.lock().is_empty()
        };
        // A signal only makes the turn an early one.
        let _ = poll.poll(events, if may_wait { limit } else { Some(Duration::ZERO) });
        self.is_awake.store(true, SeqCst);
        loop {
            for event in events.iter() {
                let source = self.sources.lock().get(event.token().0).cloned();
                if let Some(source) = source {
                    source.note(event);
                }
            }
            // A host's loop that reports only changes would not tell us of those that were left.
            if events.iter().nth(EVENTS_AT_ONCE - 1).is_none() || poll.poll(events, Some(Duration::ZERO)).is_err() {
                break;
            }
        }
        std::mem::swap(due, &mut self.tasks.lock());
        due.drain(..).for_each(|task| task.run_on(self));
        true
    }

    /// For a host that waits on the loop's descriptor: makes it readable if work is left, or comes.
    pub fn rest(&self, has_work: impl Fn() -> bool) {
        self.is_awake.store(false, SeqCst);
        if has_work() || !self.tasks.lock().is_empty() {
            self.notify();
        }
    }

    /// Has everybody who waits on it choose a loop again, since nobody will turn this one.
    #[cfg(unix)]
    pub(super) fn abandon(&self) {
        let sources: Vec<_> = self.sources.lock().iter().map(|(_, source)| source.clone()).collect();
        sources.iter().for_each(|source| source.wake_all());
    }
}

/// Readable whenever a turn has something to do.
#[cfg(unix)]
impl std::os::fd::AsFd for EventLoop {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.registry.as_fd()
    }
}
