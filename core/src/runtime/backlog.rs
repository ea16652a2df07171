//! A queue that a flood cannot grow without bound.

use std::collections::VecDeque;

/// What an item costs beyond its text, roughly.
const OVERHEAD_BYTES: usize = 256;
const MOST_BYTES: usize = 16 * 1024 * 1024;

/// Past its size it drops the oldest items, and remembers that it did.
pub(crate) struct Backlog<T> {
    items: VecDeque<(T, usize)>,
    bytes: usize,
    overflowed: bool,
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), bytes: 0, overflowed: false }
    }
}

impl<T> Backlog<T> {
    pub fn push(&mut self, item: T, size: usize) {
        let size = size + OVERHEAD_BYTES;
        while self.bytes + size > MOST_BYTES && self.pop().is_some() {
            self.overflowed = true;
        }
        self.bytes += size;
        self.items.push_back((item, size));
    }

    pub fn pop(&mut self) -> Option<T> {
        let (item, size) = self.items.pop_front()?;
        self.bytes -= size;
        Some(item)
    }

    /// Whether items were dropped since this was last asked.
    pub fn take_overflow(&mut self) -> bool {
        std::mem::take(&mut self.overflowed)
    }
}
