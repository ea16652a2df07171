//! The asynchronous calls of one event loop, whose events it takes in batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use foldhash::HashMap;

use super::Handle;
use super::ready::{Descriptor, ReadyCalls};
use crate::backend::Operation;
use crate::base::error::Result;
use crate::base::locks::Mutex;
use crate::ops::Request;
use crate::runtime::Event;
use crate::runtime::driver::{self, Driver, Entered};

/// How many events one call gives in one batch, so that a flood never holds the event loop.
const MOST_EVENTS_AT_ONCE: usize = 64;
/// How often one drain goes on to the calls that others have woken meanwhile.
const MOST_PASSES: usize = 8;

/// Runs calls without blocking. Any thread may use it, and one at a time should [`drain`](Self::drain) it.
///
/// Dropping it cancels its calls.
pub struct Queue {
    calls: Mutex<HashMap<u64, Arc<Entry>>>,
    ready: Arc<ReadyCalls>,
    /// Whether `wait` has just done the I/O, so that the next drain need not.
    has_turned: AtomicBool,
}

struct Entry {
    waker_state: Arc<CallWaker>,
    /// Whether the host has asked for no more progress for now.
    is_paused: AtomicBool,
    /// The operation, and an event that it gave as it started.
    state: Mutex<(Operation, Option<Event>)>,
}

/// One call's waker.
struct CallWaker {
    id: u64,
    is_queued: AtomicBool,
    ready: Arc<ReadyCalls>,
}

impl Queue {
    /// A queue whose I/O the shared thread does. `wake` runs on any thread when the queue needs draining, and not again
    /// until it has been. It must only signal the host's own thread: it must not block, or use the queue.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::with(ReadyCalls::with_callback(wake))
    }

    /// A queue whose [`descriptor`](Self::descriptor) is ready when it needs draining. On Unix it does its calls' I/O
    /// on the thread that drains or waits, which is much cheaper.
    pub fn with_descriptor() -> Result<Self> {
        ReadyCalls::with_descriptor().map(Self::with)
    }

    fn with(ready: ReadyCalls) -> Self {
        Self { calls: Mutex::default(), ready: Arc::new(ready), has_turned: AtomicBool::new(false) }
    }

    /// What to poll for reading, or on Windows the event to wait for. The queue clears and closes it.
    pub fn descriptor(&self) -> Option<Descriptor> {
        self.ready.descriptor()
    }

    fn enter(&self) -> Entered {
        driver::enter(self.ready.event_loop().cloned().map_or(Driver::Nobody, Driver::Loop))
    }

    /// Starts a call under an id that none of this queue's running calls has. Its last event is always `Done`.
    pub fn start(&self, id: u64, Handle(backend): &Handle, request: Request) {
        let waker_state = Arc::new(CallWaker { id, is_queued: AtomicBool::new(false), ready: self.ready.clone() });
        let waker = Waker::from(waker_state.clone());
        let entry = Arc::new(Entry {
            waker_state,
            is_paused: AtomicBool::new(false),
            state: Mutex::new((Operation::start(backend.clone(), request, None), None)),
        });
        let mut state = entry.state.lock();
        let _replaced = self.calls.lock().insert(id, entry.clone());
        let _entered = self.enter();
        if let Poll::Ready(event) = state.0.poll_event(&mut Context::from_waker(&waker)) {
            state.1 = Some(event);
            waker.wake();
        }
    }

    /// Adds the events that are ready to `events`, each with its call's id and in that call's order.
    pub fn drain(&self, events: &mut Vec<(u64, Event)>) {
        let event_loop = self.ready.event_loop();
        if let Some(event_loop) = event_loop.filter(|_| !self.has_turned.swap(false, Ordering::Relaxed)) {
            event_loop.turn(Some(Duration::ZERO), || true);
        }
        let (_entered, mut ids) = (self.enter(), Vec::new());
        for _ in 0..MOST_PASSES {
            self.ready.take_into(&mut ids);
            for id in ids.drain(..) {
                if self.entry(id).is_some_and(|entry| entry.drain(events)) {
                    let _ended = self.calls.lock().remove(&id);
                }
            }
            if events.len() >= MOST_EVENTS_AT_ONCE || self.ready.is_empty() {
                break;
            }
        }
        if let Some(event_loop) = event_loop {
            event_loop.rest(|| !self.ready.is_empty());
        }
    }

    /// Blocks until the queue needs draining, [`interrupt`](Self::interrupt) is called or `limit` has passed.
    /// A drain must follow.
    pub fn wait(&self, limit: Duration) {
        self.has_turned.store(self.ready.wait(limit), Ordering::Relaxed);
    }

    /// Wakes the host as news would, though there may be none.
    pub fn interrupt(&self) {
        self.ready.add(u64::MAX);
    }

    /// Cancels a call, which still ends with `Done`. An unknown id is ignored.
    pub fn cancel(&self, id: u64) {
        self.entry(id).inspect(|entry| entry.state.lock().0.cancel());
    }

    /// Answers a call's `Question` with JSON.
    pub fn answer(&self, id: u64, answer: String) {
        self.entry(id).inspect(|entry| entry.state.lock().0.answer(answer));
    }

    /// Holds a call's progress back while its handler is behind, which slows its server down and fills no memory.
    ///
    /// The few events that are already on their way still come. Cancelling, closing and `maxTimeout` still end the
    /// call, and its `timeout` stands still. Otherwise it waits for [`resume_progress`](Self::resume_progress).
    pub fn pause_progress(&self, id: u64) {
        if let Some(entry) = self.entry(id) {
            entry.is_paused.store(true, Ordering::SeqCst);
        }
    }

    /// Lets a paused call go on. Any other id is ignored.
    pub fn resume_progress(&self, id: u64) {
        if let Some(entry) = self.entry(id).filter(|entry| entry.is_paused.swap(false, Ordering::SeqCst)) {
            entry.waker_state.wake_by_ref();
        }
    }

    /// How many calls have yet to give their `Done`.
    pub fn running(&self) -> usize {
        self.calls.lock().len()
    }

    fn entry(&self, id: u64) -> Option<Arc<Entry>> {
        self.calls.lock().get(&id).cloned()
    }
}

impl Entry {
    /// Returns whether the call has ended.
    fn drain(&self, events: &mut Vec<(u64, Event)>) -> bool {
        self.waker_state.is_queued.store(false, Ordering::SeqCst);
        let waker = Waker::from(self.waker_state.clone());
        let (operation, first) = &mut *self.state.lock();
        for _ in 0..MOST_EVENTS_AT_ONCE {
            let polled =
                first.take().map_or_else(|| operation.poll_event(&mut Context::from_waker(&waker)), Poll::Ready);
            let Poll::Ready(event) = polled else { return false };
            let is_last = matches!(event, Event::Done(_));
            // A call reads nothing more until it is polled again, and what could end it will wake it.
            let must_wait = matches!(event, Event::Progress(_)) && self.is_paused.load(Ordering::SeqCst);
            events.push((self.waker_state.id, event));
            if is_last || must_wait {
                return is_last;
            }
        }
        waker.wake();
        false
    }
}

impl Wake for CallWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_queued.swap(true, Ordering::SeqCst) {
            self.ready.add(self.id);
        }
    }
}
