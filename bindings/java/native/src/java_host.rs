//! The Java thread that waits in a blocking call, as the core's host.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use mcpdual_core::JsonObject;
use mcpdual_core::boundary::{Event, Host, Topic};

use crate::env::{Env, Listener};
use crate::events::{self, TICK, Tagged};

pub struct JavaHost {
    env: Env,
    listener: Listener,
    thread: ThreadId,
    has_returned: AtomicBool,
}

// SAFETY: `tell` uses the environment and the listener only on their own thread, before the native method returns.
unsafe impl Send for JavaHost {}
// SAFETY: as above.
unsafe impl Sync for JavaHost {}

impl JavaHost {
    pub fn new(env: Env, listener: Listener) -> Self {
        Self { env, listener, thread: thread::current().id(), has_returned: AtomicBool::new(false) }
    }

    /// Must be called before the native method returns.
    pub fn finish(&self, last: Event) {
        let (tag, (text, start)) = events::encode(0, last);
        self.flush_log();
        if self.tell(tag, &text[start..]).is_none() {
            self.tell(events::FAILURE, &events::too_large(text.len() - start));
        }
        self.has_returned.store(true, Relaxed);
    }

    fn flush_log(&self) {
        events::log().for_each(|record| drop(self.pass_on(record)));
    }

    fn pass_on(&self, (tag, (text, start)): Tagged) -> Option<String> {
        self.tell(tag, &text[start..])
    }

    fn tell(&self, tag: i64, body: &str) -> Option<String> {
        let is_valid = thread::current().id() == self.thread && !self.has_returned.load(Relaxed);
        is_valid.then(|| self.env.tell(&self.listener, tag, body))?
    }
}

impl Host for JavaHost {
    fn tick(&self) -> bool {
        self.flush_log();
        self.tell(TICK, "").is_some()
    }

    fn progress(&self, progress: JsonObject) -> bool {
        self.pass_on(events::encode(0, Event::Progress(progress))).is_some()
    }

    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String> {
        self.pass_on(events::encode(0, Event::Question(topic, question)))
    }
}
