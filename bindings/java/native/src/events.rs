//! Hands a queue's events and the core's log to Java, in the form that `Event.java` reads.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mcpdual_core::boundary::{Event, Queue, logs};
use mcpdual_core::{Error, ErrorKind};

const RESULT: i64 = 0;
pub const FAILURE: i64 = 1;
const PROGRESS: i64 = 2;
const QUESTION: i64 = 3;
const LOG: i64 = 4;
pub const TICK: i64 = 5;

/// A tag, and a body that starts at the offset beside it.
pub type Tagged = (i64, (String, usize));

/// A call's id, or a log record's level, with the kind of event in the low bits.
fn tag(id: u64, kind: i64) -> i64 {
    (id as i64) << 3 | kind
}

pub struct Events {
    pub queue: Queue,
    /// What Java has yet to take.
    pending: Mutex<VecDeque<Tagged>>,
}

impl Events {
    pub fn new() -> Self {
        // With no descriptor to be had, the core's own thread does the I/O.
        Self { queue: Queue::with_descriptor().unwrap_or_else(|_| Queue::new(|| ())), pending: Mutex::default() }
    }

    /// Waits up to `limit` for events, and gives `store` up to `room` of them, with their positions.
    pub fn poll(&self, limit: Duration, room: usize, store: impl Fn(usize, i64, &str) -> bool) -> usize {
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        if pending.is_empty() {
            let mut events = Vec::new();
            self.queue.wait(limit);
            self.queue.drain(&mut events);
            pending.extend(log());
            pending.extend(events.into_iter().map(|(id, event)| encode(id, event)));
        }
        let count = room.min(pending.len());
        for (index, (event, (text, start))) in pending.drain(..count).enumerate() {
            if !store(index, event, &text[start..]) && event & 7 != LOG {
                let id = (event >> 3) as u64;
                self.queue.cancel(id);
                store(index, tag(id, FAILURE), &too_large(text.len() - start));
            }
        }
        count
    }
}

pub fn log() -> impl Iterator<Item = Tagged> {
    logs::take().into_iter().map(|(level, text)| (tag(level as u64, LOG), (text, 0)))
}

pub fn encode(id: u64, event: Event) -> Tagged {
    let (kind, body) = match event {
        Event::Done(Ok(result)) => (RESULT, result.into_parts()),
        Event::Done(Err(error)) => (FAILURE, error.to_json().into_parts()),
        Event::Progress(progress) => (PROGRESS, progress.into_parts()),
        Event::Question(topic, question) => {
            (QUESTION, (format!(r#"{{"topic":"{}","question":{}}}"#, topic.as_str(), question.as_str()), 0))
        }
    };
    (tag(id, kind), body)
}

pub fn too_large(bytes: usize) -> String {
    let text = format!("the server answered, but the Java heap has no room for its {bytes} bytes. Raise -Xmx");
    Error::new(ErrorKind::Limit, text).with_unknown_outcome().to_json().as_str().to_owned()
}
