//! What all clients in a process share, and what happens to it at `fork` and at exit.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant};

use slab::Slab;
use tokio::runtime::{Builder, Handle, Runtime};

use super::Mutex;
use super::alarms::Alarms;
use super::pool::Pool;
use crate::boundary::logs::Records;
use crate::era::Verdicts;
use crate::error::{Error, ErrorKind, Result};
use crate::os::{self, PerProcess};

const EXIT_DEADLINE: Duration = Duration::from_secs(2);

static SHARED: PerProcess<Shared> = PerProcess::new();

pub(crate) trait Closable: Send + Sync {
    /// Starts to close, and leaves the slow part to chores.
    fn begin_close(&self);
}

#[derive(Default)]
pub(crate) struct Shared {
    pub pool: Pool,
    pub verdicts: Verdicts,
    pub logs: Records,
    pub clients: Mutex<Slab<Weak<dyn Closable>>>,
    /// Held while a server starts, where a new pipe is briefly inheritable: a server that got another's stdin would
    /// keep that one from seeing the end of its input.
    #[cfg(target_vendor = "apple")]
    pub spawning: Mutex<()>,
    /// Each refresh of a login holds a clone until its tokens are saved.
    pub refreshes: Arc<()>,
    pub(super) alarms: Alarms,
    pub(super) chores: AtomicUsize,
    reactor: OnceLock<Handle>,
    starting_reactor: Mutex<()>,
}

pub(crate) fn shared() -> &'static Shared {
    SHARED.get_or_init(|| {
        os::install_hooks(after_fork, at_exit);
        Shared::default()
    })
}

impl Shared {
    /// The one thread that watches stdio servers and keeps time. It starts on first use.
    pub fn reactor(&'static self) -> Result<&'static Handle> {
        if let Some(handle) = self.reactor.get() {
            return Ok(handle);
        }
        let _starting = self.starting_reactor.lock();
        if let Some(handle) = self.reactor.get() {
            return Ok(handle);
        }
        // The runtime is made on its own thread: the caller may be inside another, where dropping one panics.
        let (sender, started) = mpsc::sync_channel(1);
        let run = move || match new_runtime() {
            Ok(runtime) => {
                let _ = sender.send(Ok(runtime.handle().clone()));
                runtime.block_on(self.alarms.ring());
            }
            Err(cause) => drop(sender.send(Err(cause))),
        };
        let thread = std::thread::Builder::new().name("mcpdual-io".into());
        thread.spawn(run).map_err(|cause| Error::resources("a thread", cause))?;
        let handle = started.recv().map_err(io::Error::other).flatten();
        let handle = handle.map_err(|cause| Error::resources("an event loop", cause))?;
        Ok(self.reactor.get_or_init(|| handle))
    }

    /// Whether this belongs to the process that we were forked from. Its threads are gone, and its servers not ours.
    pub fn is_inherited(&self) -> bool {
        !SHARED.get().is_some_and(|current| std::ptr::eq(current, self))
    }

    pub fn check_not_inherited(&self) -> Result<()> {
        if self.is_inherited() {
            let text = "this client was created before a fork and belongs to the parent process. Create a new one here";
            return Err(Error::new(ErrorKind::Closed, text));
        }
        Ok(())
    }
}

fn new_runtime() -> io::Result<Runtime> {
    // tokio panics if it gets no descriptors for its signal pipe, so the six that it needs in all are tried first.
    drop([io::pipe()?, io::pipe()?, io::pipe()?]);
    Builder::new_current_thread().enable_all().build()
}

/// Closes every open client concurrently, and waits up to two seconds in all for their servers and sessions to end.
///
/// On Unix this runs by itself when the process exits. On Windows, call it before `main` returns if servers should
/// see the end of their input; otherwise the system kills them.
pub fn shutdown() {
    let Some(shared) = SHARED.get() else { return };
    let deadline = Instant::now() + EXIT_DEADLINE;
    let clients: Vec<_> = shared.clients.lock().iter().filter_map(|(_, client)| client.upgrade()).collect();
    clients.iter().for_each(|client| client.begin_close());
    while shared.chores.load(Ordering::Acquire) > 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Waits for the refreshes of logins that are under way, each within its own time limit.
///
/// [`shutdown`] gives them only two seconds, and a process that exits before the issuer answers may have spent its
/// refresh token and lost the next. A short-lived program calls this last.
pub fn finish_refreshes() {
    while SHARED.get().is_some_and(|shared| Arc::strong_count(&shared.refreshes) > 1) {
        std::thread::sleep(Duration::from_millis(10));
    }
}

extern "C" fn after_fork() {
    SHARED.forget();
}

extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(shutdown);
}
