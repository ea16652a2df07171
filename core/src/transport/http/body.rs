//! Reads a response's body as messages: one JSON document, or a stream of events.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use crate::json;
use crate::transport::density::is_too_dense;
use crate::wire::{self, Message};

const FIRST_READ_BYTES: usize = 2048;
const MOST_READ_BYTES: usize = 64 * 1024;
/// A `Content-Length` is only a claim, so no more than this is set aside for it.
const MOST_RESERVED_BYTES: usize = 8 * 1024 * 1024;

pub(crate) enum Failure {
    Io(io::Error),
    TooLarge,
    /// The stream opened as those of the HTTP+SSE transport of 2024 do.
    OldTransport,
}

pub(crate) struct Body<R> {
    reader: R,
    limit: usize,
    format: Format,
    ready: VecDeque<Message>,
    ended: bool,
}

enum Format {
    Document { length: Option<u64> },
    Events { decoder: Box<SseDecoder>, chunk: Vec<u8> },
}

impl<R: Read> Body<R> {
    pub fn document(reader: R, length: Option<u64>, limit: usize) -> Self {
        Self { reader, limit, format: Format::Document { length }, ready: VecDeque::new(), ended: false }
    }

    pub fn events(reader: R, limit: usize) -> Self {
        let decoder = Box::new(SseDecoder::with_limit(NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN)));
        Self {
            format: Format::Events { decoder, chunk: vec![0; FIRST_READ_BYTES] },
            ..Self::document(reader, None, limit)
        }
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.format, Format::Events { .. })
    }

    pub fn into_reader(self) -> R {
        self.reader
    }

    /// `None` at the end. A stream yields only JSON-RPC; a document that is not JSON-RPC is `Foreign`.
    pub fn next(&mut self) -> Result<Option<Message>, Failure> {
        while self.ready.is_empty() && !self.ended {
            match self.format {
                Format::Document { length } => self.read_document(length)?,
                Format::Events { .. } => self.read_events()?,
            }
        }
        Ok(self.ready.pop_front())
    }

    fn read_document(&mut self, length: Option<u64>) -> Result<(), Failure> {
        self.ended = true;
        let claimed = length.map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let mut bytes = Vec::with_capacity(claimed.unwrap_or(FIRST_READ_BYTES).min(MOST_RESERVED_BYTES) + 96);
        // Of a web page or a download, the start is all that an error needs.
        let start = self.reader.by_ref().take(FIRST_READ_BYTES as u64).read_to_end(&mut bytes).map_err(Failure::Io)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        if matches!(text.first(), None | Some(b'{' | b'[')) {
            if claimed.is_some_and(|claimed| claimed > self.limit) {
                return Err(Failure::TooLarge);
            }
            if start == FIRST_READ_BYTES {
                let allowed = self.limit.saturating_add(1).saturating_sub(start);
                self.reader.by_ref().take(allowed as u64).read_to_end(&mut bytes).map_err(Failure::Io)?;
            }
            if bytes.len() > self.limit || is_too_dense(&bytes, self.limit) {
                return Err(Failure::TooLarge);
            }
        }
        wire::decode(json::text_from(bytes), |message| self.ready.push_back(message));
        Ok(())
    }

    fn read_events(&mut self) -> Result<(), Failure> {
        let Format::Events { decoder, chunk } = &mut self.format else { return Ok(()) };
        let count = self.reader.read(chunk).map_err(Failure::Io)?;
        self.ended = count == 0;
        // Some servers end the stream without the blank line after its last event.
        let mut input = if self.ended { &b"\n\n"[..] } else { &chunk[..count] };
        while let Some(event) = decoder.next(&mut input) {
            match event {
                Ok(SseEvent::Message(event)) if event.event == "endpoint" => return Err(Failure::OldTransport),
                Ok(SseEvent::Message(event)) if is_too_dense(event.data.as_bytes(), self.limit) => {
                    return Err(Failure::TooLarge);
                }
                Ok(SseEvent::Message(event)) => wire::decode(event.data, |message| match message {
                    Message::Foreign(_) => {}
                    Message::Mangled { .. } if self.ended => {}
                    message => self.ready.push_back(message),
                }),
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => return Err(Failure::TooLarge),
            }
        }
        if count == chunk.len() {
            chunk.resize((count * 4).min(MOST_READ_BYTES), 0);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    struct Pieces<'a, Sizes>(&'a [u8], Sizes);

    impl<'a, Sizes: Iterator<Item = &'a usize>> Read for Pieces<'a, Sizes> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let size = buffer.len().min(*self.1.next().unwrap());
            self.0.read(&mut buffer[..size])
        }
    }

    /// The `text` of each result, up to the end or the first failure.
    fn texts(stream: &[u8], reads: &[usize]) -> Vec<String> {
        let mut body = Body::events(Pieces(stream, reads.iter().cycle()), 1000);
        let text = |message| match message {
            Message::Response { outcome: Ok(result), .. } => result.get_str("text").unwrap().into(),
            _ => "not a result".into(),
        };
        std::iter::from_fn(|| body.next().ok()?).map(text).collect()
    }

    /// An answer over two lines after something to skip, and its text.
    fn event() -> impl Strategy<Value = (String, String)> {
        let noise =
            select(&["", ": ping\n", "\n", "id: 7\nretry: 5\n", "data:\n\n", "data: {}\n\n", "event: message\n"][..]);
        (noise, ".{0,20}", select(&["\n", "\r\n", "\r"][..])).prop_map(|(noise, text, end)| {
            let result = format!(r#""result":{{"text":{}}}}}"#, json::quoted(&text));
            (format!("{noise}data: {{\"id\":1,\ndata:{result}\n\n").replace('\n', end), text)
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn events_are_the_same_wherever_reads_end(events in vec(event(), 0..6), reads in vec(1..80_usize, 1..5)) {
            let (stream, expected): (String, Vec<_>) = events.into_iter().unzip();
            prop_assert_eq!(texts(stream.as_bytes(), &reads), expected);
        }

        #[test]
        fn a_cut_stream_gives_only_whole_messages(events in vec(event(), 1..4), cut: prop::sample::Index) {
            let (stream, expected): (String, Vec<_>) = events.into_iter().unzip();
            prop_assert!(expected.starts_with(&texts(&stream.as_bytes()[..cut.index(stream.len())], &[7])));
        }
    }
}
