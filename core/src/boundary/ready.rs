//! The calls of a queue that have news, and how its host learns of that.

use std::sync::Arc;
#[cfg(unix)]
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::base::error::Result;
use crate::base::locks::{Condvar, Mutex};
use crate::runtime::{EventLoop, after};

/// How long a thread waits for news before it tries again to be the one that waits for I/O.
const FOLLOWER_PATIENCE: Duration = Duration::from_millis(10);

#[cfg(unix)]
pub type Descriptor = std::os::fd::RawFd;
#[cfg(windows)]
pub type Descriptor = std::os::windows::io::RawHandle;

pub(super) struct ReadyCalls {
    ids: Mutex<Vec<u64>>,
    added: Condvar,
    signal: Signal,
}

enum Signal {
    /// The shared thread does the I/O, and this tells the host.
    Callback(Box<dyn Fn() + Send + Sync>),
    /// The host does the I/O as it drains, and waits on the loop's own descriptor.
    #[cfg(unix)]
    Loop(OwnLoop),
    #[cfg(windows)]
    Event(std::os::windows::io::OwnedHandle),
}

/// A forked child must not touch its parent's loop, so it gets another.
#[cfg(unix)]
struct OwnLoop(Arc<EventLoop>, OnceLock<Option<Box<OwnLoop>>>);

#[cfg(unix)]
impl OwnLoop {
    fn new() -> Result<Self> {
        Ok(Self(EventLoop::new()?, OnceLock::new()))
    }

    fn get(&self) -> Option<&Arc<EventLoop>> {
        if !self.0.process.is_inherited() {
            return Some(&self.0);
        }
        self.1.get_or_init(|| Self::new().ok().map(Box::new)).as_ref()?.get()
    }
}

impl ReadyCalls {
    pub fn with_callback(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { ids: Mutex::default(), added: Condvar::default(), signal: Signal::Callback(Box::new(wake)) }
    }

    pub fn with_descriptor() -> Result<Self> {
        #[cfg(unix)]
        let signal = Signal::Loop(OwnLoop::new()?);
        #[cfg(windows)]
        let signal = Signal::Event(
            crate::base::os::new_event().map_err(|cause| crate::base::error::Error::resources("a queue", cause))?,
        );
        Ok(Self { ids: Mutex::default(), added: Condvar::default(), signal })
    }

    pub fn event_loop(&self) -> Option<&Arc<EventLoop>> {
        match &self.signal {
            #[cfg(unix)]
            Signal::Loop(own) => own.get(),
            _ => None,
        }
    }

    pub fn descriptor(&self) -> Option<Descriptor> {
        match &self.signal {
            Signal::Callback(_) => None,
            #[cfg(unix)]
            Signal::Loop(own) => Some(std::os::fd::AsRawFd::as_raw_fd(&std::os::fd::AsFd::as_fd(&**own.get()?))),
            #[cfg(windows)]
            Signal::Event(event) => Some(std::os::windows::io::AsRawHandle::as_raw_handle(event)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.lock().is_empty()
    }

    /// The host is told once for each batch.
    pub fn add(&self, id: u64) {
        let mut ids = self.ids.lock();
        ids.push(id);
        if ids.len() > 1 {
            return;
        }
        drop(ids);
        self.added.notify_all();
        match &self.signal {
            Signal::Callback(wake) => wake(),
            #[cfg(unix)]
            Signal::Loop(own) => own.get().into_iter().for_each(|event_loop| event_loop.notify()),
            #[cfg(windows)]
            Signal::Event(event) => crate::base::os::set_event(std::os::windows::io::AsHandle::as_handle(event), true),
        }
    }

    /// Exchanges them for the empty `spare`.
    pub fn take_into(&self, spare: &mut Vec<u64>) {
        // Reset first, so that news which comes in between costs a spare wake-up and is never lost.
        #[cfg(windows)]
        if let Signal::Event(event) = &self.signal {
            crate::base::os::set_event(std::os::windows::io::AsHandle::as_handle(event), false);
        }
        std::mem::swap(spare, &mut self.ids.lock());
    }

    /// Blocks until there are some, or for `limit`. Returns whether it has just turned the loop, and found some.
    pub fn wait(&self, limit: Duration) -> bool {
        let sleep = |until| drop(self.added.wait_for(self.ids.lock(), until, |ids| !ids.is_empty()));
        let (mut left, until) = (limit, after(limit));
        let Some(event_loop) = self.event_loop() else {
            sleep(until);
            return false;
        };
        loop {
            let has_turned = event_loop.turn(Some(left), || !self.is_empty());
            if !has_turned {
                sleep(until.min(after(FOLLOWER_PATIENCE)));
            }
            if !self.is_empty() {
                return has_turned;
            }
            left = until.saturating_duration_since(Instant::now());
            if left.is_zero() {
                event_loop.rest(|| !self.is_empty());
                return false;
            }
        }
    }
}
