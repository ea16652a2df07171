//! Reads a response's body as messages: one JSON document, or a stream of events. No I/O.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::task::Poll;

use sse_core::{SseDecoder, SseEvent};

use crate::base::json;
use crate::transport::buffers::grow_to;
use crate::transport::density::is_too_dense;
use crate::wire::{self, Message};

/// Of a web page or a download, the start is all that an error needs.
const START_BYTES: usize = 2048;
/// A `Content-Length` is only a claim, so no more than this is set aside for it.
const MOST_RESERVED_BYTES: usize = 8 * 1024 * 1024;
/// Room for the members that a result may lack and be given.
const SPARE_BYTES: usize = 96;

#[derive(Clone, Copy)]
pub(crate) enum Unreadable {
    TooLarge,
    /// The stream opened as those of the HTTP+SSE transport of 2024 do.
    OldTransport,
}

pub(crate) struct Messages {
    limit: usize,
    format: Format,
    ready: VecDeque<Message>,
    end: Option<Result<(), Unreadable>>,
}

enum Format {
    Document { bytes: Vec<u8>, claimed: usize },
    Events(Box<SseDecoder>),
}

impl Messages {
    pub fn document(length: Option<u64>, limit: usize) -> Self {
        let claimed = length.map_or(0, |length| usize::try_from(length).unwrap_or(usize::MAX));
        Self { limit, format: Format::Document { bytes: Vec::new(), claimed }, ready: VecDeque::new(), end: None }
    }

    pub fn events(limit: usize) -> Self {
        let decoder = Box::new(SseDecoder::with_limit(NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN)));
        Self { format: Format::Events(decoder), ..Self::document(None, limit) }
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.format, Format::Events(_))
    }

    /// `Pending` if it needs more bytes, and `None` at the end. A stream yields only JSON-RPC; a document that is not
    /// JSON-RPC is `Foreign`.
    pub fn next(&mut self) -> Poll<Result<Option<Message>, Unreadable>> {
        match self.ready.pop_front() {
            Some(message) => Poll::Ready(Ok(Some(message))),
            None => self.end.map_or(Poll::Pending, |end| Poll::Ready(end.map(|()| None))),
        }
    }

    pub fn feed(&mut self, input: &[u8]) {
        if self.end.is_some() {
            return;
        }
        let Format::Document { bytes, claimed } = &mut self.format else { return self.feed_events(input, false) };
        if bytes.is_empty() {
            grow_to(bytes, (*claimed).min(MOST_RESERVED_BYTES).max(input.len()) + SPARE_BYTES);
        }
        bytes.extend_from_slice(input);
        if bytes.len() < START_BYTES {
            return;
        }
        if !may_be_json(&bytes[..START_BYTES]) {
            bytes.truncate(START_BYTES);
            self.finish();
        } else if bytes.len().max(*claimed) > self.limit {
            self.end = Some(Err(Unreadable::TooLarge));
        }
    }

    /// Says that the body has ended.
    pub fn finish(&mut self) {
        if self.end.is_some() {
            return;
        }
        match &mut self.format {
            // Some servers end the stream without the blank line after its last event.
            Format::Events(_) => self.feed_events(b"\n\n", true),
            Format::Document { bytes, .. }
                if may_be_json(bytes) && (bytes.len() > self.limit || is_too_dense(bytes, self.limit)) =>
            {
                self.end = Some(Err(Unreadable::TooLarge));
            }
            Format::Document { bytes, .. } => {
                wire::decode(json::text_from(std::mem::take(bytes)), |message| self.ready.push_back(message));
            }
        }
        self.end.get_or_insert(Ok(()));
    }

    fn feed_events(&mut self, mut input: &[u8], is_last: bool) {
        let Format::Events(decoder) = &mut self.format else { return };
        while self.end.is_none()
            && let Some(event) = decoder.next(&mut input)
        {
            match event {
                Ok(SseEvent::Message(event)) if event.event == "endpoint" => {
                    self.end = Some(Err(Unreadable::OldTransport))
                }
                Ok(SseEvent::Message(event)) if !is_too_dense(event.data.as_bytes(), self.limit) => {
                    wire::decode(event.data, |message| match message {
                        Message::Foreign(_) => {}
                        Message::Mangled { .. } if is_last => {}
                        message => self.ready.push_back(message),
                    });
                }
                Ok(SseEvent::Retry(_)) => {}
                Ok(SseEvent::Message(_)) | Err(_) => self.end = Some(Err(Unreadable::TooLarge)),
            }
        }
    }
}

fn may_be_json(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    matches!(text.first(), None | Some(b'{' | b'['))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// The `text` of each result, up to the end or the first failure.
    fn texts(mut stream: &[u8], reads: &[usize]) -> Vec<String> {
        let (mut messages, mut reads) = (Messages::events(1000), reads.iter().cycle());
        while !stream.is_empty() {
            messages.feed(stream.split_off(..stream.len().min(*reads.next().unwrap())).unwrap());
        }
        messages.finish();
        let text = |message| match message {
            Message::Response { outcome: Ok(result), .. } => result.get_str("text").unwrap().into(),
            _ => "not a result".into(),
        };
        std::iter::from_fn(|| if let Poll::Ready(Ok(message)) = messages.next() { message } else { None })
            .map(text)
            .collect()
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
