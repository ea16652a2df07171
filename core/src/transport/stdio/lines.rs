//! Splits a server's output into lines, within a size limit. No I/O.

use crate::base::json;
use crate::transport::buffers::grow_to;
use crate::transport::density::is_too_dense;
use crate::wire;

const SMALL_READ_BYTES: usize = 4 * 1024;
const LARGE_READ_BYTES: usize = 64 * 1024;
/// How much of each end of an oversized line is searched for its id.
const FRAGMENT_BYTES: usize = 512;

#[derive(Debug, PartialEq)]
pub(crate) enum Line {
    Text(String),
    /// A line has passed the limit and is being skipped. Reported then, and again at its end, since an id can be
    /// at either end of a message.
    TooLong {
        id: Option<u64>,
        ended: bool,
    },
}

pub(crate) struct Lines {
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
            match std::mem::take(&mut self.expected) {
                expected if expected > length => grow_to(&mut self.buffer, expected + LARGE_READ_BYTES),
                _ => self.buffer.reserve(LARGE_READ_BYTES),
            }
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
            if self.skipped > 0 || line.len() > self.limit || is_too_dense(line, self.limit) {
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

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Feeds `input` in reads of the given sizes, each within the room that is offered.
    fn split(input: &[u8], reads: &[usize], limit: usize) -> Vec<Line> {
        let (mut lines, mut found, mut rest) = (Lines::new(limit), Vec::new(), input);
        for &size in reads.iter().cycle() {
            let room = lines.room();
            let count = size.min(rest.len()).min(room.capacity() - room.len());
            assert!(count > 0 || rest.is_empty(), "no room to read into");
            room.extend(rest.split_off(..count).unwrap());
            if count == 0 {
                lines.finish();
            }
            lines.split(|line| found.push(line));
            assert!(lines.buffer.len() <= limit.max(FRAGMENT_BYTES));
            if count == 0 {
                break;
            }
        }
        found
    }

    fn line() -> impl Strategy<Value = String> {
        let repeats = prop_oneof![8 => 0..4_usize, 2 => 100..400_usize, 1 => 15_000..25_000_usize];
        ("[a\u{e9}\u{1f600} \r]{0,5}", repeats).prop_map(|(text, repeats)| text.repeat(repeats))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn lines_are_the_same_wherever_reads_end(
            lines in vec(line(), 0..8),
            reads in vec(prop_oneof![1..9_usize, 500..100_000_usize], 1..5),
            limit in prop_oneof![1..2000_usize, Just(1 << 20)],
        ) {
            let mut found = split(lines.join("\n").as_bytes(), &reads, limit);
            found.retain(|line| !matches!(line, Line::TooLong { ended: false, .. }));
            let expected = lines.into_iter().filter(|line| !line.is_empty()).map(|line| match line.len() > limit {
                true => Line::TooLong { id: None, ended: true },
                false => Line::Text(line),
            });
            prop_assert!(found.into_iter().eq(expected));
        }

        #[test]
        fn a_long_answer_is_traced_to_its_call_by_either_end(
            id in 1..1000_u64,
            id_comes_first: bool,
            length in 1000..5000_usize,
            reads in vec(1..3000_usize, 1..5),
        ) {
            let (own, result) = (format!(r#""id":{id}"#), format!(r#""result":{{"text":"{}"}}"#, "x".repeat(length)));
            let members = if id_comes_first { [own, result] } else { [result, own] };
            let found = split(format!("{{{}}}\nnext\n", members.join(",")).as_bytes(), &reads, 1000);
            let mut owners = found.iter().filter_map(|line| if let Line::TooLong { id, .. } = line { *id } else { None });
            prop_assert_eq!((owners.next(), found.last()), (Some(id), Some(&Line::Text("next".into()))));
        }
    }
}
