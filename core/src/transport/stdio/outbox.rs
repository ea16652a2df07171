//! The lines on their way to a server, and which of them it can have seen. No I/O of its own.

use std::collections::VecDeque;
use std::io::{self, IoSlice};

const MOST_SLICES: usize = 64;
/// Requests further back than this are taken to have been read.
const MOST_REMEMBERED: usize = 256;

#[derive(Default)]
pub(super) struct Outbox {
    queue: VecDeque<(Option<u64>, Vec<u8>)>,
    /// How much of the first line in the queue is in the pipe.
    offset: usize,
    /// How much has gone into the pipe in all.
    written: u64,
    /// Where in the pipe's stream the latest requests begin.
    starts: VecDeque<(u64, u64)>,
}

impl Outbox {
    pub fn push(&mut self, id: Option<u64>, json: String) {
        let mut line = json.into_bytes();
        // In valid JSON a line break can only be white space, as in arguments that were pretty-printed.
        let mut from = 0;
        while let Some(offset) = memchr::memchr2(b'\n', b'\r', &line[from..]) {
            from += offset;
            line[from] = b' ';
        }
        line.push(b'\n');
        self.queue.push_back((id, line));
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Writes until the queue is empty or `write` fails, as it does when the pipe is full.
    pub fn flush(&mut self, mut write: impl FnMut(&[IoSlice]) -> io::Result<usize>) -> io::Result<()> {
        while let Some((_, first)) = self.queue.front() {
            let first = IoSlice::new(&first[self.offset..]);
            let count = if self.queue.len() == 1 {
                write(&[first])?
            } else {
                let others = self.queue.iter().skip(1).take(MOST_SLICES - 1).map(|(_, line)| IoSlice::new(line));
                write(&[first].into_iter().chain(others).collect::<Vec<_>>())?
            };
            self.advance(count);
        }
        Ok(())
    }

    fn advance(&mut self, mut count: usize) {
        while let Some((id, line)) = self.queue.front().filter(|_| count > 0) {
            if let Some(id) = id.filter(|_| self.offset == 0) {
                if self.starts.len() == MOST_REMEMBERED {
                    self.starts.pop_front();
                }
                self.starts.push_back((id, self.written));
            }
            let taken = count.min(line.len() - self.offset);
            (count, self.offset, self.written) = (count - taken, self.offset + taken, self.written + taken as u64);
            if self.offset == line.len() {
                self.queue.pop_front();
                self.offset = 0;
            }
        }
    }

    /// Takes a request back if none of it has been written.
    pub fn withdraw(&mut self, id: u64) -> bool {
        let position = self.queue.iter().position(|(queued, _)| *queued == Some(id));
        position.filter(|position| *position > 0 || self.offset == 0).and_then(|at| self.queue.remove(at)).is_some()
    }

    /// Empties the queue, and names the requests of which the server read nothing, given what it left in the pipe.
    pub fn abandon(&mut self, left_in_pipe: usize) -> Vec<u64> {
        let read = self.written.saturating_sub(left_in_pipe as u64);
        let unread = self.starts.drain(..).filter(|(_, start)| *start >= read).map(|(id, _)| id);
        let unwritten = self.queue.drain(..).skip(usize::from(self.offset > 0)).filter_map(|(id, _)| id);
        self.offset = 0;
        unread.chain(unwritten).collect()
    }
}
