//! Splits a server's output into lines, within a size limit. No I/O.

use crate::{json, wire};

const SMALL_READ_BYTES: usize = 4 * 1024;
const LARGE_READ_BYTES: usize = 64 * 1024;
/// How much of each end of an oversized line is searched for its id.
const FRAGMENT_BYTES: usize = 512;

#[derive(Debug, PartialEq)]
pub(super) enum Line {
    Text(String),
    /// A line has passed the limit and is being skipped. Reported then, and again at its end, since an id can be
    /// at either end of a message.
    TooLong {
        id: Option<u64>,
        ended: bool,
    },
}

pub(super) struct Lines {
    buffer: Vec<u8>,
    /// No newline lies before this.
    scanned: usize,
    limit: usize,
    /// How much of the current line has been dropped.
    skipped: usize,
    /// The size of the last large line, since the next one tends to be like it.
    expected: usize,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { buffer: Vec::new(), scanned: 0, limit, skipped: 0, expected: 0 }
    }

    /// The buffer, with spare capacity to read into.
    pub fn room(&mut self) -> &mut Vec<u8> {
        let (length, spare) = (self.buffer.len(), self.buffer.capacity() - self.buffer.len());
        if length < SMALL_READ_BYTES / 2 {
            self.buffer.reserve_exact(SMALL_READ_BYTES - length);
        } else if spare < length.min(LARGE_READ_BYTES) {
            self.buffer.reserve(std::mem::take(&mut self.expected).saturating_sub(length) + LARGE_READ_BYTES);
        }
        &mut self.buffer
    }

    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// Ends a last line that has no newline.
    pub fn finish(&mut self) {
        self.buffer.push(b'\n');
    }

    /// Hands `each` the lines that are complete.
    pub fn split(&mut self, mut each: impl FnMut(Line)) {
        let mut start = 0;
        while let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.scanned..]) {
            let end = self.scanned + offset;
            let line = &self.buffer[start..end];
            if self.skipped > 0 || line.len() > self.limit {
                let head = if std::mem::take(&mut self.skipped) == 0 { head_of(line) } else { &[] };
                each(Line::TooLong { id: wire::id_in_fragment(head, tail_of(line)), ended: true });
            } else if start == 0 && end >= LARGE_READ_BYTES && end > self.buffer.len() / 2 {
                // A large line takes the buffer with it, and is never copied.
                let rest = self.buffer[end + 1..].to_vec();
                let mut line = std::mem::replace(&mut self.buffer, rest);
                line.truncate(end);
                if line.capacity() / 4 > end {
                    line.shrink_to_fit();
                }
                (self.scanned, self.expected) = (0, end.min(8 * 1024 * 1024));
                each(Line::Text(json::text_from(line)));
                continue;
            } else if !line.is_empty() {
                each(Line::Text(json::text_from(line.to_vec())));
            }
            (start, self.scanned) = (end + 1, end + 1);
        }
        self.buffer.drain(..start);

        if self.skipped == 0 && self.buffer.len() > self.limit {
            each(Line::TooLong { id: wire::id_in_fragment(head_of(&self.buffer), &[]), ended: false });
            self.skipped = 1;
        }
        if self.skipped > 0 {
            let excess = self.buffer.len() - tail_of(&self.buffer).len();
            self.buffer.drain(..excess);
            self.skipped += excess;
        }
        if self.buffer.len() <= FRAGMENT_BYTES {
            self.buffer.shrink_to(2 * LARGE_READ_BYTES);
        }
        self.scanned = self.buffer.len();
    }
}

fn head_of(line: &[u8]) -> &[u8] {
    &line[..line.len().min(FRAGMENT_BYTES)]
}

fn tail_of(line: &[u8]) -> &[u8] {
    &line[line.len().saturating_sub(FRAGMENT_BYTES)..]
}
