//! The asynchronous calls of one event loop, whose events it takes in batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use foldhash::HashMap;

use super::Handle;
use super::signal::{Descriptor, Signal};
use crate::ops::{Operation, Request};
use crate::runtime::{Condvar, Event, Mutex, after};

/// How many events one call gives in one batch, so that a flood never holds the event loop.
const MOST_EVENTS_AT_ONCE: usize = 64;

/// Runs calls without blocking. Any thread may use it, and one at a time should [`drain`](Self::drain) it.
///
/// Dropping it cancels its calls.
pub struct Queue {
    calls: Mutex<HashMap<u64, Arc<Entry>>>,
    bell: Arc<Bell>,
}

struct Entry {
    ticket: Arc<Ticket>,
    /// The operation, and an event that it gave as it started.
    state: Mutex<(Operation, Option<Event>)>,
}

/// One call's waker.
struct Ticket {
    id: u64,
    is_queued: AtomicBool,
    bell: Arc<Bell>,
}

/// The calls that have news, and the way to tell the host so, once for each batch.
struct Bell {
    ready: Mutex<Vec<u64>>,
    rung: Condvar,
    wake_host: Box<dyn Fn() + Send + Sync>,
    signal: Option<Signal>,
}

impl Queue {
    /// `wake` runs on any thread when the queue needs draining, and not again until it has been. It must only signal
    /// the host's own thread: it must not block, or use the queue.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::with_bell(Bell::new(wake))
    }

    fn with_bell(bell: Bell) -> Self {
        Self { calls: Mutex::default(), bell: Arc::new(bell) }
    }

    /// Starts a call under an id that none of this queue's running calls has. Its last event is always `Done`.
    pub fn start(&self, id: u64, Handle(backend): &Handle, request: Request) {
        let ticket = Arc::new(Ticket { id, is_queued: AtomicBool::new(false), bell: self.bell.clone() });
        let waker = Waker::from(ticket.clone());
        let entry =
            Arc::new(Entry { ticket, state: Mutex::new((Operation::start(backend.clone(), request, None), None)) });
        let mut state = entry.state.lock();
        let _replaced = self.calls.lock().insert(id, entry.clone());
        if let Poll::Ready(event) = state.0.poll_event(&mut Context::from_waker(&waker)) {
            state.1 = Some(event);
            waker.wake();
        }
    }

    /// Adds the events that are ready to `events`, each with its call's id and in that call's order.
    pub fn drain(&self, events: &mut Vec<(u64, Event)>) {
        for id in self.bell.take() {
            let Some(entry) = self.entry(id) else { continue };
            if entry.drain(events) {
                self.calls.lock().remove(&id);
            }
        }
    }

    /// Blocks until the queue needs draining, [`interrupt`](Self::interrupt) is called or `limit` has passed.
    pub fn wait(&self, limit: Duration) {
        drop(self.bell.rung.wait_for(self.bell.ready.lock(), after(limit), |ready| !ready.is_empty()));
    }

    /// Wakes the host as news would, though there may be none.
    pub fn interrupt(&self) {
        self.bell.ring(u64::MAX);
    }

    /// Cancels a call, which still ends with `Done`. An unknown id is ignored.
    pub fn cancel(&self, id: u64) {
        self.entry(id).inspect(|entry| entry.state.lock().0.cancel());
    }

    /// Answers a call's `Question` with JSON.
    pub fn answer(&self, id: u64, answer: String) {
        self.entry(id).inspect(|entry| entry.state.lock().0.answer(answer));
    }

    /// How many calls have yet to give their `Done`.
    pub fn running(&self) -> usize {
        self.calls.lock().len()
    }

    fn entry(&self, id: u64) -> Option<Arc<Entry>> {
        self.calls.lock().get(&id).cloned()
    }
}

impl Queue {
    /// A queue whose [`descriptor`](Self::descriptor) is ready when it needs draining.
    pub fn with_descriptor() -> crate::Result<Self> {
        let signal = Signal::new().map_err(|cause| crate::Error::resources("a queue", cause))?;
        Ok(Self::with_bell(Bell { signal: Some(signal), ..Bell::new(|| ()) }))
    }

    /// What to poll for reading, or on Windows the event to wait for. The queue clears and closes it.
    pub fn descriptor(&self) -> Option<Descriptor> {
        self.bell.signal.as_ref().map(Signal::descriptor)
    }
}

impl Entry {
    /// Returns whether the call has ended.
    fn drain(&self, events: &mut Vec<(u64, Event)>) -> bool {
        self.ticket.is_queued.store(false, Ordering::SeqCst);
        let waker = Waker::from(self.ticket.clone());
        let (operation, first) = &mut *self.state.lock();
        for _ in 0..MOST_EVENTS_AT_ONCE {
            let polled =
                first.take().map_or_else(|| operation.poll_event(&mut Context::from_waker(&waker)), Poll::Ready);
            let Poll::Ready(event) = polled else { return false };
            let is_last = matches!(event, Event::Done(_));
            events.push((self.ticket.id, event));
            if is_last {
                return true;
            }
        }
        waker.wake();
        false
    }
}

impl Wake for Ticket {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::SeqCst) {
            self.bell.ring(self.id);
        }
    }
}

impl Bell {
    fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { ready: Mutex::default(), rung: Condvar::default(), wake_host: Box::new(wake), signal: None }
    }

    fn ring(&self, id: u64) {
        let mut ready = self.ready.lock();
        ready.push(id);
        if ready.len() == 1 {
            drop(ready);
            self.rung.notify_all();
            self.signal.as_ref().inspect(|signal| signal.raise());
            (self.wake_host)();
        }
    }

    fn take(&self) -> Vec<u64> {
        // Emptied first, so that a ring which comes in between costs a spare wake-up and is never lost.
        self.signal.as_ref().inspect(|signal| signal.clear());
        std::mem::take(&mut self.ready.lock())
    }
}
