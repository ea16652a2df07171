//! Ctrl-C, termination and hang-up: cancel the call, end the server, and only then exit.
//!
//! A stdio server has a process group of its own, so the terminal's signals do not reach it. On Windows its job
//! object ends it together with this process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use mcpdual_core::CancelToken;

static TOKEN: LazyLock<CancelToken> = LazyLock::new(CancelToken::new);
/// Set in the handler itself: a prompt that Ctrl-C interrupts may fail before the watching thread wakes.
static EXIT_CODE: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Cancelled by the first signal.
pub fn token() -> &'static CancelToken {
    &TOKEN
}

/// 128 plus the number of the signal that arrived, if one did.
pub fn exit_code() -> Option<u8> {
    Some(EXIT_CODE.load(Ordering::SeqCst) as u8).filter(|code| *code != 0)
}

#[cfg(not(unix))]
pub fn watch() {}

#[cfg(unix)]
pub fn watch() {
    /// How long the main thread gets to tell the server and the user. It may be stuck on stdin or on a full pipe.
    const GRACE: std::time::Duration = std::time::Duration::from_millis(500);

    let wanted = [libc::SIGINT, libc::SIGTERM].into_iter().chain((!is_ignored(libc::SIGHUP)).then_some(libc::SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted.clone()) else { return };
    for signal in wanted {
        let _ = signal_hook::flag::register_usize(signal, EXIT_CODE.clone(), 128 + signal as usize);
    }
    let _ = std::thread::Builder::new().name("signals".into()).spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        EXIT_CODE.store(128 + signal as usize, Ordering::SeqCst);
        mcpdual_core::abandon_refreshes();
        TOKEN.cancel();
        std::thread::sleep(GRACE);
        mcpdual_core::shutdown();
        signal_hook::low_level::exit(128 + signal);
    });
}

/// A signal that the parent has set to be ignored, as `nohup` does, stays ignored.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
