//! The calls of one event loop: the main thread's, or a worker's.

use std::sync::Arc;

use mcpdual_core::boundary::{Event, Handle, Queue, Request};
use mcpdual_core::{Error, ErrorKind};
use napi::bindgen_prelude::{Array, External};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode, UnknownReturnValue};
use napi::{Env, Result, Status, check_status, sys};
use napi_derive::napi;

use crate::{integers, strings};

/// Takes no arguments, and starts out unreferenced. Calling it after its environment has ended does nothing.
type Wake = ThreadsafeFunction<(), UnknownReturnValue, (), Status, false, true>;

// The kinds of event, as in `lib/calls.js`. A question's kind is its topic.
const RESULT: u32 = 0;
const FAILURE: u32 = 1;
const PROGRESS: u32 = 2;

/// V8 makes no longer string.
const LONGEST_TEXT: usize = if cfg!(target_pointer_width = "64") { (1 << 29) - 24 } else { (1 << 28) - 16 };

/// It is dropped with its environment, which cancels whatever is still running.
#[napi]
pub struct Calls {
    queue: Queue,
    wake: Arc<Wake>,
}

#[napi]
impl Calls {
    /// `wake` runs on the event loop whenever there is something to drain.
    #[napi(constructor)]
    pub fn new(wake: Wake) -> Self {
        let wake = Arc::new(wake);
        let shared = wake.clone();
        Self { queue: Queue::new(move || _ = shared.call((), ThreadsafeFunctionCallMode::NonBlocking)), wake }
    }

    /// Returns the error if the request is refused. Otherwise its last event is a result or a failure.
    #[napi(catch_unwind)]
    pub fn start(
        &self,
        env: &Env,
        id: i64,
        handle: &External<Handle>,
        operation: String,
        params: String,
        options: String,
    ) -> Result<Option<String>> {
        match Request::parse(&operation, params, &options) {
            Ok(request) => self.queue.start(id.cast_unsigned(), handle, request),
            Err(error) => return Ok(Some(error.to_json().to_string())),
        }
        self.keep_alive(env, true).map(|()| None)
    }

    /// The events that are ready, three elements each: the call's id, the kind and the JSON.
    ///
    /// Each buffer is freed here, before JavaScript parses its copy, so a large result is never held three times.
    #[napi(catch_unwind)]
    pub fn drain<'env>(&self, env: &'env Env) -> Result<Array<'env>> {
        let mut events = Vec::new();
        self.queue.drain(&mut events);
        self.keep_alive(env, self.queue.running() > 0)?;

        let mut batch = env.create_array(3 * events.len() as u32)?;
        for (at, (id, event)) in (0..).step_by(3).zip(events) {
            batch.set(at, id.cast_signed())?;
            let json = match event {
                Event::Progress(progress) => batch.set(at + 1, PROGRESS).map(|()| progress),
                Event::Question(topic, question) => batch.set(at + 1, topic.as_str()).map(|()| question),
                Event::Done(Ok(result)) => batch.set(at + 1, RESULT).map(|()| result),
                Event::Done(Err(error)) => batch.set(at + 1, FAILURE).map(|()| error.to_json()),
            }?;
            let mut text = integers::marked(json.as_str());
            if text.len() > LONGEST_TEXT {
                self.queue.cancel(id);
                batch.set(at + 1, FAILURE)?;
                text = too_long(text.len()).into();
            }
            batch.set(at + 2, strings::create(env, &text)?)?;
        }
        Ok(batch)
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self, id: i64) {
        self.queue.cancel(id.cast_unsigned());
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: i64, answer: String) {
        self.queue.answer(id.cast_unsigned(), answer);
    }

    /// Whether the event loop waits for us. Both ways only set a flag, and may be repeated.
    fn keep_alive(&self, env: &Env, on: bool) -> Result<()> {
        let set = if on { sys::napi_ref_threadsafe_function } else { sys::napi_unref_threadsafe_function };
        // SAFETY: this is the thread that made the function, which lasts for as long as JavaScript can run there.
        check_status!(unsafe { set(env.raw(), self.wake.raw()) })
    }
}

/// Only a raised `maxMessageBytes` or `maxListBytes` lets such an event through, and it must not fail its whole batch.
fn too_long(bytes: usize) -> String {
    let text = format!("the server sent {bytes} bytes, too many for a string in Node");
    Error::new(ErrorKind::Limit, text).with_unknown_outcome().to_json().to_string()
}
