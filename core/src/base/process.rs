//! What belongs to one process, and must not be used by a child that was forked from it.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};

use super::error::{Error, ErrorKind, Result};

/// How many forks lie between the first process and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process in which something was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ProcessMark(u32);

impl ProcessMark {
    pub fn current() -> Self {
        static IS_HOOKED: AtomicBool = AtomicBool::new(false);
        if !IS_HOOKED.load(Ordering::Relaxed) && !IS_HOOKED.swap(true, Ordering::AcqRel) {
            // SAFETY: the hook is a plain function that does not unwind, and takes no lock.
            #[cfg(unix)]
            unsafe {
                libc::pthread_atfork(None, None, Some(after_fork));
            }
        }
        Self(FORKS.load(Ordering::Relaxed))
    }

    /// Whether it is the process that we were forked from. Its threads are gone, and its servers are not ours.
    pub fn is_inherited(self) -> bool {
        self.0 != FORKS.load(Ordering::Relaxed)
    }

    pub fn check(self) -> Result<()> {
        if self.is_inherited() {
            let text = "this client was created before a fork and belongs to the parent process. Create a new one here";
            return Err(Error::new(ErrorKind::Closed, text));
        }
        Ok(())
    }
}

#[cfg(unix)]
extern "C" fn after_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
    super::descriptors::release_in_child();
}

/// A value that each process makes on first use and never frees. It takes no lock, since `fork` would copy a held one.
pub(crate) struct PerProcess<T>(AtomicPtr<(ProcessMark, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> &'static T {
        loop {
            let current = self.0.load(Ordering::Acquire);
            // SAFETY: the pointer is null or came from `Box::leak`.
            if let Some((mark, value)) = unsafe { current.as_ref() }
                && !mark.is_inherited()
            {
                return value;
            }
            let fresh = Box::leak(Box::new((ProcessMark::current(), T::default())));
            // Of two threads that race here, the loser leaks its small, unused value.
            let _ = self.0.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire);
        }
    }
}

/// Has `hook` run when the process exits. Windows has ended our threads by then, so there it does nothing.
pub(crate) fn at_exit(hook: extern "C" fn()) {
    // SAFETY: it only registers a plain function.
    #[cfg(unix)]
    unsafe {
        libc::atexit(hook);
    }
    #[cfg(not(unix))]
    let _ = hook;
}
