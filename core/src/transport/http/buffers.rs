//! A connection's buffers: small while messages are, larger while much data flows.

const FIRST_INPUT_BYTES: usize = 4 * 1024;
const MOST_INPUT_BYTES: usize = 128 * 1024;

#[derive(Default)]
pub(super) struct Input {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    /// Whether the last read filled all the room there was.
    filled: bool,
}

impl Input {
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    pub fn room(&mut self) -> &mut [u8] {
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.bytes.is_empty() || std::mem::take(&mut self.filled) {
            self.bytes.resize((self.bytes.len() * 4).clamp(FIRST_INPUT_BYTES, MOST_INPUT_BYTES), 0);
        }
        &mut self.bytes[self.end..]
    }

    pub fn appended(&mut self, count: usize) {
        self.end += count;
        self.filled = self.end == self.bytes.len();
    }
}

/// Gathers a request's head and body, so that they leave in one write.
#[derive(Default)]
pub(super) struct Output {
    bytes: Vec<u8>,
    pending: usize,
}

impl Output {
    pub fn room(&mut self, at_least: usize) -> &mut [u8] {
        if self.bytes.len() < self.pending + at_least {
            self.bytes.resize(self.pending + at_least, 0);
        }
        &mut self.bytes[self.pending..]
    }

    /// Returns how many bytes are now waiting.
    pub fn commit(&mut self, count: usize) -> usize {
        self.pending += count;
        self.pending
    }

    pub fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.pending)]
    }
}
