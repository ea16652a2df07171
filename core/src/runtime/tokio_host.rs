//! Has a caller's tokio runtime turn an event loop of ours, so that a future's I/O is done on the caller's threads.
//!
//! A runtime may stand still while a future waits, as when another executor blocks inside one of its tasks. So the
//! shared thread turns the loop whenever the runtime has not done so lately.

use std::cell::RefCell;
use std::future::poll_fn;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::runtime::{Handle, Id};
use tokio::sync::{Notify, SetOnce};

use super::task::LEASE;
use super::{EventLoop, Watched, sleep, spawn};
use crate::base::locks::Mutex;
use crate::base::os;
use crate::base::process::PerProcess;

type OfRuntime = (Id, Weak<Hosted>);

static HOSTED: PerProcess<Mutex<Vec<OfRuntime>>> = PerProcess::new();

thread_local! {
    static LATEST: RefCell<Option<OfRuntime>> = const { RefCell::new(None) };
}

struct Hosted {
    event_loop: Arc<EventLoop>,
    runtime_has_turned: AtomicBool,
    /// Asks the runtime to show that it is running.
    ping: Notify,
    ended: SetOnce<()>,
}

/// The loop of the runtime that this thread is in.
pub(super) fn event_loop() -> Option<Arc<EventLoop>> {
    // tokio panics if a runtime has no I/O driver, and cannot be asked first. Only unwinding survives that.
    let runtime = Handle::try_current().ok().filter(|_| cfg!(panic = "unwind"))?;
    let hosted = LATEST.try_with(|latest| {
        let mut latest = latest.borrow_mut();
        if latest.as_ref().is_none_or(|(id, _)| *id != runtime.id()) {
            *latest = Some((runtime.id(), find_or_start(&runtime)?));
        }
        latest.as_ref()?.1.upgrade()
    });
    let hosted = hosted.ok()??;
    let is_usable = !hosted.ended.initialized() && !hosted.event_loop.process.is_inherited();
    is_usable.then(|| hosted.event_loop.clone())
}

fn find_or_start(runtime: &Handle) -> Option<Weak<Hosted>> {
    let mut all = HOSTED.get().lock();
    all.retain(|(_, hosted)| hosted.strong_count() > 0);
    if let Some((_, hosted)) = all.iter().find(|(id, _)| *id == runtime.id()) {
        return Some(hosted.clone());
    }
    let (runtime_has_turned, ping, ended) = Default::default();
    let hosted = Arc::new(Hosted { event_loop: EventLoop::new().ok()?, runtime_has_turned, ping, ended });
    spawn(stand_in(hosted.clone())).ok()?;
    runtime.spawn(turn_in_runtime(EndOnDrop(hosted.clone())));
    all.push((runtime.id(), Arc::downgrade(&hosted)));
    Some(Arc::downgrade(&hosted))
}

impl Hosted {
    fn turn(&self) {
        if self.event_loop.turn(Some(Duration::ZERO), || false) {
            self.event_loop.rest(|| false);
        } else {
            // The other thread may have looked before the latest event, which will not be reported again.
            self.event_loop.rest(|| true);
        }
    }
}

/// The runtime drops its tasks when it shuts down.
struct EndOnDrop(Arc<Hosted>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        let _ = self.0.ended.set(());
    }
}

async fn turn_in_runtime(hosted: EndOnDrop) {
    let hosted = &hosted.0;
    let Ok(descriptor) = os::watch_in_tokio(hosted.event_loop.as_fd()) else { return };
    let turning = async {
        while let Ok(mut readiness) = descriptor.readable().await {
            readiness.clear_ready();
            hosted.runtime_has_turned.store(true, Relaxed);
            hosted.turn();
        }
    };
    let answering = async {
        loop {
            hosted.ping.notified().await;
            hosted.runtime_has_turned.store(true, Relaxed);
        }
    };
    tokio::select! { biased; () = turning => {}, () = answering => {} }
}

async fn stand_in(hosted: Arc<Hosted>) {
    let serving = async {
        let Ok(descriptor) = Watched::new(Descriptor(hosted.event_loop.clone())) else { return };
        loop {
            if hosted.runtime_has_turned.swap(false, Relaxed) {
                descriptor.pause();
                sleep(LEASE).await;
            } else if poll_fn(|cx| descriptor.poll_report(cx)).await.is_ok() {
                hosted.turn();
                hosted.ping.notify_one();
            } else {
                sleep(LEASE).await;
                hosted.turn();
            }
        }
    };
    tokio::select! { () = serving => {}, _ = hosted.ended.wait() => {} }
    hosted.event_loop.abandon();
}

struct Descriptor(Arc<EventLoop>);

impl AsFd for Descriptor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
