//! Hands the core's log to the host's callback, on the host's own threads.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use mcpdual_core::boundary::logs::{self, LevelFilter};

use crate::error::contained;
use crate::text::Text;

/// The levels of the log. Each includes those before it.
pub const MCPDUAL_LOG_ERROR: i32 = 1;
pub const MCPDUAL_LOG_WARNING: i32 = 2;
pub const MCPDUAL_LOG_INFO: i32 = 3;
pub const MCPDUAL_LOG_DEBUG: i32 = 4;

/// Takes one record of the log.
pub type LogCallback = Option<extern "C" fn(data: *mut c_void, level: i32, message: *const c_char)>;

/// Never freed, so that it is read without a lock, which `fork` could copy while it is held.
struct Sink {
    callback: LogCallback,
    data: *mut c_void,
    /// Keeps leak checkers quiet about the one that this replaced.
    _previous: *const Sink,
}

static SINK: AtomicPtr<Sink> = AtomicPtr::new(ptr::null_mut());

/// Sends the log of the whole process, up to `level`, to `callback`. NULL turns it off, which is the default.
///
/// Records are delivered while a call waits and as it returns, possibly on several threads at once. A call that is
/// already running may still use the callback that this one replaces.
/// Servers' stderr is at info level, and each step of detection at debug level.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_set_log(level: i32, callback: LogCallback, data: *mut c_void) {
    let sink = Sink { callback, data, _previous: SINK.load(Ordering::Acquire) };
    SINK.store(Box::into_raw(Box::new(sink)), Ordering::Release);
    logs::capture(match callback.map_or(0, |_| level) {
        ..MCPDUAL_LOG_ERROR => LevelFilter::Off,
        MCPDUAL_LOG_ERROR => LevelFilter::Error,
        MCPDUAL_LOG_WARNING => LevelFilter::Warn,
        MCPDUAL_LOG_INFO => LevelFilter::Info,
        MCPDUAL_LOG_DEBUG.. => LevelFilter::Debug,
    });
}

fn sink() -> Option<&'static Sink> {
    // SAFETY: the pointer is null, or came from a box that is never freed or changed.
    unsafe { SINK.load(Ordering::Acquire).as_ref() }
}

pub(crate) fn is_on() -> bool {
    sink().is_some_and(|sink| sink.callback.is_some())
}

pub(crate) fn deliver() {
    let Some(&Sink { callback: Some(callback), data, .. }) = sink() else { return };
    contained(|| {
        for (level, message) in logs::take() {
            callback(data, level as i32, Text::from(message).as_ptr());
        }
    });
}
