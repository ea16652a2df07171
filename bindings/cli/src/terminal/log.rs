//! Shows the core's log: its warnings, and with `-v` each step.

use std::sync::LazyLock;
use std::time::Instant;

use log::{Level, LevelFilter, Log, Metadata, Record};

use super::{DIM, say, warning};

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn start(is_verbose: bool) {
    LazyLock::force(&STARTED);
    let _ = log::set_logger(&Logger);
    log::set_max_level(if is_verbose { LevelFilter::Debug } else { LevelFilter::Warn });
}

struct Logger;

impl Log for Logger {
    /// Other crates' records are left out: they do not mask secrets.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("mcpdual")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let text = record.args().to_string();
        match record.level() {
            Level::Error | Level::Warn => warning(&text),
            _ => say(DIM, &format!("{:7.3}s ", STARTED.elapsed().as_secs_f64()), &text),
        }
    }

    fn flush(&self) {}
}
