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
        // The command names the servers that are left out itself, and only for the lists that it prints.
        let is_of_group = record.target().starts_with("mcpdual_core::group");
        if record.level() <= Level::Warn && !is_of_group {
            warning(&text);
        } else if log::max_level() >= Level::Debug {
            say(DIM, &format!("{:7.3}s ", STARTED.elapsed().as_secs_f64()), &text);
        }
    }

    fn flush(&self) {}
}
