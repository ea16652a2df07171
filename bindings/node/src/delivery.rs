//! Hands a queue's events, and the core's log, to JavaScript.

use std::cell::RefCell;
use std::ptr::null_mut;

use mcpdual_core::boundary::{Event, Queue, logs};
use mcpdual_core::{Error, ErrorKind};
use napi::bindgen_prelude::{FunctionRef, ToNapiValue, Unknown};
use napi::{Env, JsValue, Result, check_status, sys};

use crate::{integers, strings};

/// A function whose arguments are in `lib/addon.js`.
pub type Callback = FunctionRef<(), Unknown<'static>>;

// The kinds of event, as in `lib/calls.js`. A question's kind is its topic.
const RESULT: u32 = 0;
const FAILURE: u32 = 1;
const PROGRESS: u32 = 2;

/// V8 makes no longer string.
const LONGEST_TEXT: usize = if cfg!(target_pointer_width = "64") { (1 << 29) - 24 } else { (1 << 28) - 16 };

pub struct Delivery {
    pub queue: Queue,
    on_event: Callback,
    on_log: RefCell<Option<Callback>>,
}

impl Delivery {
    pub fn new(queue: Queue, on_event: Callback) -> Self {
        Self { queue, on_event, on_log: RefCell::default() }
    }

    /// Delivers the log, and then the events that are ready.
    pub fn drain(&self, env: &Env) -> Result<()> {
        let mut events = Vec::new();
        self.queue.drain(&mut events);
        self.flush_log(env)?;
        let on_event = self.on_event.borrow_back(env)?.raw();
        events.into_iter().try_for_each(|(id, event)| call(env, on_event, &self.arguments(env, id, event)?))
    }

    pub fn send_log_to(&self, on_log: Option<Callback>) {
        self.on_log.replace(on_log);
    }

    /// With nobody to take them here, the records stay for another thread's logger.
    pub fn flush_log(&self, env: &Env) -> Result<()> {
        let Some(on_log) = &*self.on_log.borrow() else { return Ok(()) };
        for (level, text) in logs::take() {
            let arguments = [value(env, level.as_str().to_ascii_lowercase())?, value(env, text)?];
            call(env, on_log.borrow_back(env)?.raw(), &arguments)?;
        }
        Ok(())
    }

    /// The call's id, the kind and the JSON.
    ///
    /// The event's buffer is freed here, before JavaScript parses its copy, so a large result is never held three times.
    fn arguments(&self, env: &Env, id: u64, event: Event) -> Result<[sys::napi_value; 3]> {
        let (mut kind, json) = match event {
            Event::Progress(progress) => (value(env, PROGRESS)?, progress),
            Event::Question(topic, question) => (value(env, topic.as_str())?, question),
            Event::Done(Ok(result)) => (value(env, RESULT)?, result),
            Event::Done(Err(error)) => (value(env, FAILURE)?, error.to_json()),
        };
        let mut text = integers::marked(json.as_str());
        if text.len() > LONGEST_TEXT {
            self.queue.cancel(id);
            (kind, text) = (value(env, FAILURE)?, too_long(text.len()).into());
        }
        Ok([value(env, id.cast_signed())?, kind, strings::create(env, &text)?.raw()])
    }
}

fn value(env: &Env, value: impl ToNapiValue) -> Result<sys::napi_value> {
    // SAFETY: an `Env` is only at hand on its own thread, inside a handle scope.
    unsafe { ToNapiValue::to_napi_value(env.raw(), value) }
}

/// Unlike napi's own `call`, it allocates nothing, and leaves an exception pending.
fn call(env: &Env, function: sys::napi_value, arguments: &[sys::napi_value]) -> Result<()> {
    let this = value(env, ())?;
    // SAFETY: all the values belong to the open handle scope, and the result may be left out.
    check_status!(unsafe {
        sys::napi_call_function(env.raw(), this, function, arguments.len(), arguments.as_ptr(), null_mut())
    })
}

/// Only a raised `maxMessageBytes` or `maxListBytes` lets such an event through, and it must not fail its whole batch.
fn too_long(bytes: usize) -> String {
    let text = format!("the server sent {bytes} bytes, too many for a string in Node");
    Error::new(ErrorKind::Limit, text).with_unknown_outcome().to_json().to_string()
}
