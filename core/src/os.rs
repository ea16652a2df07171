//! What needs the operating system's own calls, and all of the core's `unsafe`.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// A value that is made on first use and never freed. It takes no lock, since `fork` would copy one that is held.
pub(crate) struct PerProcess<T>(AtomicPtr<T>);

impl<T: Send + Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or came from `Box::leak`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn get_or_init(&self, init: impl Fn() -> T) -> &'static T {
        loop {
            if let Some(value) = self.get() {
                return value;
            }
            let fresh = Box::leak(Box::new(init()));
            // Of two threads that race here, the loser leaks its small, unused value.
            let _ = self.0.compare_exchange(ptr::null_mut(), fresh, Ordering::AcqRel, Ordering::Acquire);
        }
    }

    /// Safe to call from a fork handler.
    pub fn forget(&self) {
        self.0.store(ptr::null_mut(), Ordering::Release);
    }
}

/// As `String::from_utf8`, which is nine times slower on text that is not ASCII.
pub(crate) fn text_if_utf8(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    if simdutf8::basic::from_utf8(&bytes).is_err() {
        return Err(bytes);
    }
    // SAFETY: they have just been checked.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

/// Keeps the memory of one large message, and of the values made from it, at hand for the next.
///
/// glibc gives free memory back once it has twice the largest block freed so far, and faulting it in again costs more
/// than the parsing. Freeing a larger block, which is never touched, raises that mark to 16 MiB at most.
pub(crate) fn expect_messages_of(bytes: usize) {
    static LARGEST_FREED: AtomicUsize = AtomicUsize::new(128 * 1024);
    let block = (bytes.min(2 << 20) * 4).next_power_of_two();
    if cfg!(target_env = "gnu") && block > LARGEST_FREED.load(Ordering::Relaxed) {
        LARGEST_FREED.store(block, Ordering::Relaxed);
        let mut untouched = Vec::<u8>::new();
        let _ = untouched.try_reserve_exact(block);
        std::hint::black_box(untouched);
    }
}

/// Registers the two hooks, once for this process and those forked from it.
pub(crate) fn install_hooks(after_fork: extern "C" fn(), at_exit: extern "C" fn()) {
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if INSTALLED.swap(true, Ordering::AcqRel) {
        return;
    }
    // SAFETY: both are plain functions that do not unwind, and `after_fork` only stores to atomics.
    #[cfg(unix)]
    unsafe {
        libc::pthread_atfork(None, None, Some(after_fork));
        libc::atexit(at_exit);
    }
    // Windows has no fork, and has ended our threads by the time a library's exit hooks run.
    #[cfg(not(unix))]
    let _ = (after_fork, at_exit);
}

/// Whether the process or the system is out of descriptors, processes or memory.
pub(crate) fn is_exhaustion(error: &std::io::Error) -> bool {
    #[cfg(unix)]
    let codes = [libc::EMFILE, libc::ENFILE, libc::ENOBUFS, libc::EAGAIN];
    #[cfg(not(unix))]
    let codes = [rustix::io::Errno::MFILE, rustix::io::Errno::NOBUFS].map(rustix::io::Errno::raw_os_error);
    error.kind() == std::io::ErrorKind::OutOfMemory || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Registers a descriptor with the reactor. Must be called inside its context.
#[cfg(unix)]
pub(crate) fn watch(
    descriptor: std::os::fd::BorrowedFd<'_>,
    interest: tokio::io::Interest,
) -> std::io::Result<tokio::io::unix::AsyncFd<std::os::fd::BorrowedFd<'_>>> {
    // SAFETY: the borrow keeps the descriptor open and unchanged for as long as the registration lasts.
    Ok(unsafe { tokio::io::unix::AsyncFd::register_with_interest(descriptor, interest) }?)
}

/// An event that stays set until it is reset.
#[cfg(windows)]
pub(crate) fn new_event() -> std::io::Result<std::os::windows::io::OwnedHandle> {
    use std::os::windows::io::HandleOrNull;
    use windows_sys::Win32::System::Threading::CreateEventW;

    // SAFETY: both pointers may be null, and the result is null or a new handle that nobody else owns.
    let event = unsafe { HandleOrNull::from_raw_handle(CreateEventW(ptr::null(), 1, 0, ptr::null())) };
    event.try_into().map_err(|_| std::io::Error::last_os_error())
}

#[cfg(windows)]
pub(crate) fn set_event(event: std::os::windows::io::BorrowedHandle<'_>, on: bool) {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::System::Threading::{ResetEvent, SetEvent};

    // SAFETY: the borrow keeps the handle open, and both calls fail cleanly on one that is not an event.
    unsafe { if on { SetEvent(event.as_raw_handle()) } else { ResetEvent(event.as_raw_handle()) } };
}
