//! What this process holds. Only memory is counted where there is no `/proc`.

use std::alloc::System;
use std::time::{Duration, Instant};
use std::{fs, thread};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

use crate::episode::PATIENCE;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// For tables that keep their largest size.
const SPARE_BYTES: usize = 128 * 1024;
/// The era cache remembers each server, up to its bound.
const SPARE_BYTES_PER_SERVER: usize = 512;

pub struct Holdings([(&'static str, usize); 4]);

impl Holdings {
    pub fn now() -> Self {
        let entries = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
        let children = entries("/proc/self/task").flat_map(|task| fs::read_to_string(task.path().join("children")));
        let children = children.map(|pids| pids.split_whitespace().count()).sum();
        let heap = ALLOCATOR.stats();
        Self([
            ("bytes", heap.bytes_allocated.saturating_sub(heap.bytes_deallocated)),
            ("descriptors", entries("/proc/self/fd").count()),
            ("threads", entries("/proc/self/task").count()),
            ("child processes", children),
        ])
    }

    /// What is still held beyond `self`, once idle threads have had their time to retire.
    pub fn leaks(&self, servers: usize) -> Vec<String> {
        let spare = [SPARE_BYTES + servers * SPARE_BYTES_PER_SERVER, 0, 0, 0];
        let began = Instant::now();
        loop {
            let leaks: Vec<_> = (self.0.into_iter().zip(Self::now().0).zip(spare))
                .filter(|(((_, before), (_, after)), spare)| *after > before + spare)
                .map(|(((what, before), (_, after)), _)| format!("{before} {what} before, and {after} after"))
                .collect();
            if leaks.is_empty() || began.elapsed() > PATIENCE {
                return leaks;
            }
            thread::sleep(Duration::from_millis(100));
        }
    }
}
