//! Keeps the core's log until the host takes it on a thread of its own, as after a call or a drain.

use std::sync::atomic::{AtomicBool, Ordering};

pub use log::{Level, LevelFilter};
use log::{Log, Metadata};

use crate::base::locks::Mutex;
use crate::base::process::PerProcess;
use crate::runtime::Backlog;

/// Starts to keep records at `level` and above, or changes the level. It takes the process's one `log` logger.
pub fn capture(level: LevelFilter) {
    let _ = log::set_logger(&Capture);
    log::set_max_level(level.min(LevelFilter::Debug));
}

/// The records since the last call, oldest first. It is one atomic read when there are none.
pub fn take() -> Vec<(Level, String)> {
    let records = RECORDS.get();
    if !records.any.load(Ordering::Acquire) {
        return Vec::new();
    }
    let mut kept = records.kept.lock();
    records.any.store(false, Ordering::Release);
    let loss = kept.take_overflow().then(|| (Level::Warn, "older log records were dropped".to_owned()));
    loss.into_iter().chain(std::iter::from_fn(|| kept.pop())).collect()
}

static RECORDS: PerProcess<Records> = PerProcess::new();

#[derive(Default)]
struct Records {
    kept: Mutex<Backlog<(Level, String)>>,
    any: AtomicBool,
}

struct Capture;

impl Log for Capture {
    /// Other crates' records are left out: they do not mask secrets.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("mcpdual")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let (records, text) = (RECORDS.get(), record.args().to_string());
            let (mut kept, size) = (records.kept.lock(), text.len());
            kept.push((record.level(), text), size);
            records.any.store(true, Ordering::Release);
        }
    }

    fn flush(&self) {}
}
