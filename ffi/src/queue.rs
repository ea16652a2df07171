//! Calls that do not block, for hosts with an event loop of their own.

use std::collections::VecDeque;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mcpdual_core::boundary::{self, Request};

use crate::client::{CALL_OPTIONS, Client};
use crate::error::{ErrorOut, Failure, contained, required, unpoisoned};
use crate::result::Output;
use crate::text::{Input, Text};
use crate::{json, log};

/// The call succeeded. This is its last event.
pub const MCPDUAL_EVENT_RESULT: i32 = 1;
/// The call failed. This is its last event.
pub const MCPDUAL_EVENT_ERROR: i32 = 2;
/// The call made progress.
pub const MCPDUAL_EVENT_PROGRESS: i32 = 3;
/// The call waits for `mcpdual_queue_answer` or `mcpdual_queue_cancel`.
pub const MCPDUAL_EVENT_QUESTION: i32 = 4;

/// Runs any number of calls, on any clients, without blocking.
pub struct Queue {
    calls: boundary::Queue,
    last_id: AtomicU64,
    /// The rest of the batch that was last drained.
    waiting: Mutex<VecDeque<(u64, boundary::Event)>>,
}

impl Queue {
    fn take(&self) -> Option<Event> {
        let mut waiting = unpoisoned(self.waiting.lock());
        if waiting.is_empty() {
            let mut batch = Vec::from(std::mem::take(&mut *waiting));
            self.calls.drain(&mut batch);
            *waiting = batch.into();
            // Keeps the descriptor readable for a host that does not take the whole batch at once.
            if waiting.len() > 1 {
                self.calls.interrupt();
            }
        }
        waiting.pop_front().map(|(call, event)| Event::new(call, event))
    }

    fn next(&self, limit: Duration) -> Option<Event> {
        let (mut left, mut start) = (limit, None);
        loop {
            // Waiting does the I/O too, and returns at once if there is work.
            if !left.is_zero() && unpoisoned(self.waiting.lock()).is_empty() {
                start = start.or_else(|| (limit < Duration::MAX).then(Instant::now));
                self.calls.wait(left);
            }
            let event = self.take();
            log::deliver();
            if event.is_some() {
                return event;
            }
            left = start.map_or(left, |start| limit.saturating_sub(start.elapsed()));
            if left.is_zero() {
                return None;
            }
        }
    }
}

/// Makes a queue.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_new(error: ErrorOut) -> Option<Box<Queue>> {
    error.boxed(|| {
        let calls = boundary::Queue::with_descriptor()?;
        Ok(Queue { calls, last_id: AtomicU64::new(0), waiting: Mutex::default() })
    })
}

/// A descriptor that is readable whenever `mcpdual_queue_next` has work to do, which may not give an event. Poll it,
/// but never read or close it. It is -1 on Windows, and for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_fd(queue: Option<&Queue>) -> c_int {
    #[cfg(unix)]
    let descriptor = queue.and_then(|queue| queue.calls.descriptor());
    #[cfg(not(unix))]
    let descriptor = queue.and(None);
    descriptor.unwrap_or(-1)
}

/// Its counterpart on Windows: the HANDLE of an event, for `WaitForMultipleObjects` and the like. Wait on it, but never
/// set, reset or close it. It is NULL on other systems.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_handle(queue: Option<&Queue>) -> *mut c_void {
    #[cfg(windows)]
    let handle = queue.and_then(|queue| queue.calls.descriptor());
    #[cfg(not(windows))]
    let handle = queue.and(None);
    handle.unwrap_or(ptr::null_mut())
}

/// Starts an operation of `mcpdual_run`, and returns the number that its events will carry, which is never 0.
///
/// The client's handlers are not used: questions are events. Ask for progress and elicitation with the options
/// "progress": true and "elicitation": true.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_start(
    queue: Option<&Queue>,
    client: Option<&Client>,
    operation: Input,
    params: Input,
    options: Input,
    error: ErrorOut,
) -> u64 {
    let start = || {
        let (queue, client) = (required(queue, "the queue")?, required(client, "the client")?);
        let (operation, params) = (operation.required("the operation")?, params.optional("the parameters")?);
        let request = Request::parse(operation, params, options.optional(CALL_OPTIONS)?)?;
        let id = queue.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        queue.calls.start(id, &client.handle, request);
        Ok(id)
    };
    error.report(start).unwrap_or(0)
}

/// The next event, or NULL if none comes within `timeout_ms`. Zero never blocks, and a negative time has no limit.
/// Calls move on only while this is being called.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_next(queue: Option<&Queue>, timeout_ms: c_int) -> Option<Box<Event>> {
    let limit = u64::try_from(timeout_ms).map_or(Duration::MAX, Duration::from_millis);
    contained(|| queue?.next(limit).map(Box::new))?
}

/// Answers a call's question with JSON. A call that has ended is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_answer(queue: Option<&Queue>, call: u64, json: Input, error: ErrorOut) -> bool {
    let answer = || {
        required(queue, "the queue")?.calls.answer(call, json::checked(json, "the answer")?.into());
        Ok(())
    };
    error.report(answer).is_some()
}

/// Cancels a call, which still gives its last event. A call that has ended is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_cancel(queue: Option<&Queue>, call: u64) {
    contained(|| queue.map(|queue| queue.calls.cancel(call)));
}

/// Frees a queue without waiting, and cancels its calls.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_queue_free(queue: Option<Box<Queue>>) {
    contained(|| drop(queue));
}

/// Something that happened to a call on a queue.
pub struct Event {
    call: u64,
    kind: i32,
    topic: Option<Text>,
    content: Result<Output, Failure>,
}

impl Event {
    fn new(call: u64, event: boundary::Event) -> Self {
        let (kind, topic, content) = match event {
            boundary::Event::Progress(progress) => (MCPDUAL_EVENT_PROGRESS, None, Ok(progress)),
            boundary::Event::Question(topic, question) => {
                (MCPDUAL_EVENT_QUESTION, Some(topic.as_str().into()), Ok(question))
            }
            boundary::Event::Done(Ok(result)) => (MCPDUAL_EVENT_RESULT, None, Ok(result)),
            boundary::Event::Done(Err(error)) => (MCPDUAL_EVENT_ERROR, None, Err(error)),
        };
        Self { call, kind, topic, content: content.map(Into::into).map_err(Into::into) }
    }
}

/// One of the MCPDUAL_EVENT_ constants.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_type(event: Option<&Event>) -> i32 {
    event.map_or(0, |event| event.kind)
}

/// The number that `mcpdual_queue_start` returned.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_call(event: Option<&Event>) -> u64 {
    event.map_or(0, |event| event.call)
}

/// The result, the progress or the question. NULL for an error.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_result(event: Option<&Event>) -> Option<&Output> {
    event?.content.as_ref().ok()
}

/// The error, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_error(event: Option<&Event>) -> Option<&Failure> {
    event?.content.as_ref().err()
}

/// A question's topic, as in `mcpdual_set_handler`, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_topic(event: Option<&Event>) -> *const c_char {
    event.and_then(|event| event.topic.as_ref()).map_or(ptr::null(), Text::as_ptr)
}

/// Frees an event, with its result or error.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_event_free(event: Option<Box<Event>>) {
    drop(event);
}
