//! What has been read from a connection and not yet used. Small while messages are, and larger while much data flows.

const FIRST_BYTES: usize = 4 * 1024;
const MOST_BYTES: usize = 128 * 1024;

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
            self.bytes.resize((self.bytes.len() * 4).clamp(FIRST_BYTES, MOST_BYTES), 0);
        }
        &mut self.bytes[self.end..]
    }

    pub fn appended(&mut self, count: usize) {
        self.end += count;
        self.filled = self.end == self.bytes.len();
    }
}
