//! Finds where a response's body ends, and takes it out of its chunks. No I/O.

use crate::net::failure::Failure;

/// A chunk's size with its extensions, or one trailer.
const MOST_LINE_BYTES: usize = 16 * 1024;

/// What comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    Bytes(u64),
    UntilClose,
    ChunkSize,
    ChunkBytes(u64),
    ChunkEnd,
    Trailer,
    Ended,
}

impl Framing {
    pub fn of_length(length: u64) -> Self {
        if length == 0 { Self::Ended } else { Self::Bytes(length) }
    }

    /// Hands `sink` the body's bytes in `input`, and returns how much of `input` it has used.
    pub fn decode(&mut self, input: &[u8], sink: &mut dyn FnMut(&[u8])) -> Result<usize, Failure> {
        let mut rest = input;
        while !rest.is_empty() {
            let mut take = |wanted: u64| {
                let part;
                (part, rest) = rest.split_at(usize::try_from(wanted).unwrap_or(usize::MAX).min(rest.len()));
                sink(part);
                wanted - part.len() as u64
            };
            *self = match *self {
                Self::Ended => break,
                Self::Bytes(left) => Self::of_length(take(left)),
                Self::UntilClose => {
                    take(u64::MAX);
                    Self::UntilClose
                }
                Self::ChunkBytes(left) => match take(left) {
                    0 => Self::ChunkEnd,
                    left => Self::ChunkBytes(left),
                },
                Self::ChunkSize | Self::ChunkEnd | Self::Trailer => {
                    let Some(end) = memchr::memchr(b'\n', &rest[..rest.len().min(MOST_LINE_BYTES)]) else {
                        if rest.len() >= MOST_LINE_BYTES {
                            return Err(invalid_chunk());
                        }
                        break;
                    };
                    let line;
                    (line, rest) = rest.split_at(end + 1);
                    self.after_line(line)?
                }
            };
        }
        Ok(input.len() - rest.len())
    }

    fn after_line(self, line: &[u8]) -> Result<Self, Failure> {
        match (self, line.trim_ascii().is_empty()) {
            (Self::ChunkSize, false) => match httparse::parse_chunk_size(line) {
                Ok(httparse::Status::Complete((_, 0))) => Ok(Self::Trailer),
                Ok(httparse::Status::Complete((_, size))) => Ok(Self::ChunkBytes(size)),
                _ => Err(invalid_chunk()),
            },
            (Self::ChunkEnd, true) => Ok(Self::ChunkSize),
            (Self::Trailer, true) => Ok(Self::Ended),
            (Self::Trailer, false) => Ok(Self::Trailer),
            _ => Err(invalid_chunk()),
        }
    }
}

fn invalid_chunk() -> Failure {
    Failure::InvalidHttp("a chunk of its body is malformed".into())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// The body, and what is left after it. `None` if it is malformed or does not end.
    fn read(mut framing: Framing, wire: &[u8], step: usize) -> Option<(Vec<u8>, Vec<u8>)> {
        let (mut body, mut unread) = (Vec::new(), Vec::new());
        for piece in wire.chunks(step) {
            unread.extend(piece);
            let used = framing.decode(&unread, &mut |bytes| body.extend(bytes)).ok()?;
            unread.drain(..used);
        }
        (framing == Framing::Ended).then_some((body, unread))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_body_is_the_same_wherever_reads_end(
            chunks in vec(vec(any::<u8>(), 1..40), 1..6),
            extension in "(;a=b)?",
            trailer in "(X-Sum: 1\r\n)?",
            step in 1..50_usize,
        ) {
            let expected = Some((chunks.concat(), b"next".to_vec()));
            let framed = |chunk: &Vec<u8>| [format!("{:X}{extension}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
            let chunked: Vec<_> = chunks.iter().flat_map(framed).chain(format!("0\r\n{trailer}\r\nnext").bytes()).collect();
            prop_assert_eq!(&read(Framing::ChunkSize, &chunked, step), &expected);
            let sized = [chunks.concat(), b"next".to_vec()].concat();
            prop_assert_eq!(read(Framing::of_length(sized.len() as u64 - 4), &sized, step), expected);
        }

        #[test]
        fn any_bytes_are_judged_the_same_wherever_reads_end(wire in "([0-3af;x]|\r\n|\n){0,30}", step in 1..9_usize) {
            prop_assert_eq!(read(Framing::ChunkSize, wire.as_bytes(), step), read(Framing::ChunkSize, wire.as_bytes(), 99));
        }
    }
}
