//! How a blocking call waits: on a borrowed event loop if it has I/O of its own, and otherwise until it is woken.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use super::driver::Driver;
use super::{EventLoop, sleep, spawn};
use crate::base::locks::{Condvar, Mutex};
use crate::base::os;
use crate::base::process::PerProcess;

/// A loop takes three descriptors, so this keeps all of them within a tenth of the process's limit.
const DESCRIPTORS_PER_LOOP: usize = 32;
const MOST_LOOPS: usize = 256;
const IDLE_LIFE: Duration = Duration::from_secs(1);

static LOOPS: PerProcess<Mutex<Loops>> = PerProcess::new();

#[derive(Default)]
struct Loops {
    /// A stack, so that a thread tends to get the loop that already watches its connection.
    idle: Vec<Arc<EventLoop>>,
    count: usize,
    /// How many have stayed idle since the last look.
    unused: usize,
    is_retiring: bool,
}

/// One blocking call's way to wait. Dropping it gives its loop back.
pub(crate) struct Sleeper(Arc<BlockedThread>);

/// The part that wakers and the driver can reach, and may keep for longer.
#[derive(Default)]
pub(crate) struct BlockedThread {
    state: Mutex<State>,
    woken: Condvar,
}

#[derive(Default)]
struct State {
    is_woken: bool,
    wake_at: Option<Instant>,
    event_loop: Option<Arc<EventLoop>>,
}

impl BlockedThread {
    /// `None` if there are as many as the process can afford. The shared thread then does this call's I/O.
    #[cfg(unix)]
    pub(super) fn event_loop(&self) -> Option<Arc<EventLoop>> {
        let mut state = self.state.lock();
        if state.event_loop.is_none() {
            state.event_loop = borrow();
        }
        state.event_loop.clone()
    }

    /// Ends the next sleep at `at`, or earlier.
    pub(super) fn wake_at(&self, at: Instant) {
        let wake_at = &mut self.state.lock().wake_at;
        *wake_at = Some(wake_at.map_or(at, |earlier| earlier.min(at)));
    }
}

impl Sleeper {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn waker(&self) -> Waker {
        self.0.clone().into()
    }

    pub fn driver(&self) -> Driver {
        Driver::Thread(self.0.clone())
    }

    /// Returns when the call should be polled again, or at `latest`.
    pub fn sleep(&self, latest: Option<Instant>) {
        let BlockedThread { state: shared, woken } = &*self.0;
        let mut state = shared.lock();
        let until = state.wake_at.take().into_iter().chain(latest).min().unwrap_or_else(|| super::after(Duration::MAX));
        if let Some(event_loop) = state.event_loop.clone() {
            while !state.is_woken
                && let Some(limit) = until.checked_duration_since(Instant::now())
            {
                drop(state);
                event_loop.turn(Some(limit), || shared.lock().is_woken);
                state = shared.lock();
            }
        } else if !state.is_woken {
            state = woken.wait_for(state, until, |state| state.is_woken);
        }
        state.is_woken = false;
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        let event_loop = self.0.state.lock().event_loop.take();
        let Some(event_loop) = event_loop.filter(|event_loop| !event_loop.process.is_inherited()) else { return };
        let mut loops = LOOPS.get().lock();
        loops.idle.push(event_loop);
        if loops.idle.len() > 1 && !std::mem::replace(&mut loops.is_retiring, true) {
            drop(loops);
            let _ = spawn(retire_spare_loops());
        }
    }
}

impl Wake for BlockedThread {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.is_woken = true;
        if let Some(event_loop) = &state.event_loop {
            event_loop.notify();
        }
        drop(state);
        self.woken.notify_one();
    }
}

fn borrow() -> Option<Arc<EventLoop>> {
    let mut loops = LOOPS.get().lock();
    if let Some(event_loop) = loops.idle.pop() {
        loops.unused = loops.unused.min(loops.idle.len());
        return Some(event_loop);
    }
    if cfg!(windows) || loops.count >= (os::descriptor_limit() / DESCRIPTORS_PER_LOOP).clamp(1, MOST_LOOPS) {
        return None;
    }
    let event_loop = EventLoop::with_borrowing(true).ok()?;
    loops.count += 1;
    Some(event_loop)
}

/// Makes the one loop that is kept for good, so that what an idle process holds does not depend on its past calls.
pub(super) fn keep_one_loop() {
    if LOOPS.get().lock().count == 0 {
        let event_loop = borrow();
        LOOPS.get().lock().idle.extend(event_loop);
    }
}

async fn retire_spare_loops() {
    loop {
        sleep(IDLE_LIFE).await;
        let mut loops = LOOPS.get().lock();
        let spare = loops.unused.min(loops.idle.len().saturating_sub(1));
        loops.idle.drain(..spare);
        loops.count -= spare;
        loops.unused = loops.idle.len();
        if loops.idle.len() <= 1 {
            loops.is_retiring = false;
            return;
        }
    }
}
