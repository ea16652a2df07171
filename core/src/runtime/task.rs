//! Work that belongs to no single call, such as reading a connection that many calls share.
//!
//! A task lives on the shared thread. While calls keep waiting for it, it moves to their event loop, so that their
//! answers are read on their own thread. It goes back as soon as that loop has not run it for a moment, so a caller who
//! is busy or gone holds up nobody for long.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::driver::{self, Driver};
use super::{EventLoop, shared_thread, sleep};
use crate::base::error::Result;
use crate::base::locks::Mutex;

/// How long another loop may keep a task without running it.
pub(super) const LEASE: Duration = Duration::from_millis(10);

pub(crate) struct Task {
    future: Mutex<Option<Pin<Box<dyn Future<Output = ()> + Send>>>>,
    shared_loop: &'static Arc<EventLoop>,
    home: Mutex<Home>,
    is_queued: AtomicBool,
    has_run: AtomicBool,
    waiters: AtomicUsize,
}

struct Home {
    event_loop: Arc<EventLoop>,
    /// When somebody last waited for it while it was on the shared thread.
    last_wait: Option<Instant>,
    is_leased: bool,
}

/// Starts a task on the shared thread.
pub(crate) fn spawn(future: impl Future<Output = ()> + Send + 'static) -> Result<Arc<Task>> {
    let shared_loop = shared_thread::start()?;
    let task = Arc::new(Task {
        future: Mutex::new(Some(Box::pin(future))),
        shared_loop,
        home: Mutex::new(Home { event_loop: shared_loop.clone(), last_wait: None, is_leased: false }),
        is_queued: AtomicBool::new(false),
        has_run: AtomicBool::new(false),
        waiters: AtomicUsize::new(0),
    });
    task.wake_by_ref();
    Ok(task)
}

impl Task {
    /// Drops its future. The task itself must not call this.
    pub fn abort(&self) {
        let _future = self.future.lock().take();
    }

    /// Polls it on this thread, as for a last flush.
    pub fn run(self: &Arc<Self>) {
        let mut slot = self.future.lock();
        self.is_queued.store(false, SeqCst);
        self.has_run.store(true, Relaxed);
        let Some(future) = slot.as_mut() else { return };
        let waker = Waker::from(self.clone());
        // A fault in one task must not end the thread that all the others need.
        let polled = catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(&mut Context::from_waker(&waker))));
        if !matches!(polled, Ok(Poll::Pending)) {
            *slot = None;
        }
    }

    /// Polls it on this thread, and leaves its descriptors in the loop where it lives.
    pub fn run_for_its_loop(self: &Arc<Self>) {
        let _driver = driver::enter(Driver::Loop(self.home.lock().event_loop.clone()));
        self.run();
    }

    /// Does nothing if it has moved since it was queued there.
    pub(super) fn run_on(self: Arc<Self>, event_loop: &Arc<EventLoop>) {
        if Arc::ptr_eq(&self.home.lock().event_loop, event_loop) {
            self.run();
        }
    }

    fn move_to(self: &Arc<Self>, home: &mut Home, event_loop: Arc<EventLoop>) {
        self.is_queued.store(true, SeqCst);
        // Its descriptors follow when it is polled there.
        event_loop.enqueue(self.clone());
        let left = std::mem::replace(&mut home.event_loop, event_loop);
        left.forget(self);
    }

    async fn take_back_when_unused(self: Arc<Self>) {
        loop {
            sleep(LEASE).await;
            let mut home = self.home.lock();
            let is_back = Arc::ptr_eq(&home.event_loop, self.shared_loop);
            if is_back || !self.has_run.swap(false, Relaxed) {
                home.is_leased = false;
                if !is_back {
                    self.move_to(&mut home, self.shared_loop.clone());
                }
                return;
            }
        }
    }
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_queued.swap(true, SeqCst) {
            self.home.lock().event_loop.enqueue(self.clone());
        }
    }
}

/// A call that depends on a task, for as long as it does.
pub(crate) struct TaskWaiter(Arc<Task>);

impl TaskWaiter {
    pub fn new(task: &Arc<Task>) -> Self {
        task.waiters.fetch_add(1, SeqCst);
        Self(task.clone())
    }

    pub fn is_alone(&self) -> bool {
        self.0.waiters.load(SeqCst) == 1
    }

    /// Called before each wait. Brings the task to the caller's loop if that pays, and returns whether it is there.
    pub fn bring_task_here(&self) -> bool {
        let (task, is_alone) = (&self.0, self.is_alone());
        // Blocking calls return one by one, so among several none of them could keep it.
        if !is_alone && driver::with_blocked_thread(|_| ()) {
            return false;
        }
        let mut home = task.home.lock();
        let is_on_shared_thread = Arc::ptr_eq(&home.event_loop, task.shared_loop);
        if is_on_shared_thread {
            // Moving costs more than one hand-off, so it is only for calls that follow each other closely.
            let now = Instant::now();
            if home.last_wait.replace(now).is_none_or(|last| now - last > LEASE) {
                return false;
            }
        }
        let Ok(here) = driver::event_loop() else { return false };
        if Arc::ptr_eq(&home.event_loop, &here) {
            return !is_on_shared_thread;
        }
        if !is_alone && !is_on_shared_thread {
            return false;
        }
        if !home.is_leased && spawn(task.clone().take_back_when_unused()).is_err() {
            return false;
        }
        home.is_leased = true;
        task.move_to(&mut home, here);
        true
    }

    /// Gives the task some work. A lone caller has it done at once. Otherwise it is done at the loop's next turn,
    /// together with that of other calls.
    pub fn feed<T>(&self, work: impl FnOnce() -> T) -> T {
        let task = &self.0;
        if !self.is_alone() || !self.bring_task_here() {
            return work();
        }
        // Marked as queued, so that the work does not wake the loop for a task that is about to run.
        task.is_queued.store(true, SeqCst);
        let output = work();
        task.run();
        output
    }
}

impl Drop for TaskWaiter {
    fn drop(&mut self) {
        let task = &self.0;
        if task.waiters.fetch_sub(1, SeqCst) > 1 {
            let mut home = task.home.lock();
            if home.event_loop.is_borrowed {
                task.move_to(&mut home, task.shared_loop.clone());
            }
        }
    }
}

/// Lets the other work of this loop run first.
pub(crate) async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
