//! What the host can do during a blocking call: take progress, answer questions and cancel.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use mcpdual_core::boundary::{Host, Topic};
use mcpdual_core::{CancelToken, Error, JsonObject};

use crate::error::{ErrorOut, contained, misuse, required};
use crate::json::{Object, checked};
use crate::log;
use crate::result::Output;
use crate::text::Input;

/// Takes {"progress", "total"?, "message"?}, in order and before the result. Returning false cancels the call.
pub type ProgressCallback = Option<extern "C" fn(data: *mut c_void, progress: &Output) -> bool>;

/// Answers a question with `mcpdual_answer_set`. Returning without an answer cancels the call.
pub type QuestionCallback = Option<extern "C" fn(data: *mut c_void, question: &Output, answer: &mut Answer)>;

/// A function of the host's, and the pointer that it wants back.
#[derive(Clone, Copy)]
pub(crate) struct Callback<F> {
    pub function: F,
    pub data: *mut c_void,
}

// SAFETY: `data` is only ever handed back to the host, on a thread with which the host itself made a call.
unsafe impl<F: Send> Send for Callback<F> {}
// SAFETY: as above.
unsafe impl<F: Sync> Sync for Callback<F> {}

/// By the name of their topic.
pub(crate) type Handlers = HashMap<String, Callback<QuestionCallback>>;

/// Lets another thread cancel blocking calls, and takes their progress. One can serve many calls.
pub struct Control {
    pub(crate) token: CancelToken,
    pub(crate) progress: Callback<ProgressCallback>,
}

/// Makes a control for `mcpdual_run`. `on_progress` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_control_new(on_progress: ProgressCallback, data: *mut c_void) -> Box<Control> {
    Box::new(Control { token: CancelToken::new(), progress: Callback { function: on_progress, data } })
}

/// Cancels every call that has this control, now or later. Each fails with the kind "cancelled".
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_control_cancel(control: Option<&Control>) {
    contained(|| control.map(|control| control.token.cancel()));
}

/// Frees a control.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_control_free(control: Option<Box<Control>>) {
    drop(control);
}

/// Where a handler puts its answer.
pub struct Answer(Option<mcpdual_core::Result<String>>);

/// Gives the answer, as JSON. If it is not valid, the call that asked fails too.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_answer_set(answer: Option<&mut Answer>, json: Input, error: ErrorOut) -> bool {
    set(answer, error, || checked(json, "the answer").map(Into::into))
}

/// Gives an answer that has one member, such as "token" or "value", with this text. NULL is none.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_answer_set_string(
    answer: Option<&mut Answer>,
    name: Input,
    text: Input,
    error: ErrorOut,
) -> bool {
    set(answer, error, || Ok(Object::default().nullable(name.required("the name")?, text, "the answer")?.finish()))
}

fn set(answer: Option<&mut Answer>, error: ErrorOut, json: impl FnOnce() -> mcpdual_core::Result<String>) -> bool {
    error.report(|| required(answer, "the answer")?.0.insert(json()).clone()).is_some()
}

/// The host's side of one call.
pub(crate) struct CallbackHost {
    pub handlers: Option<Arc<Handlers>>,
    pub progress: Option<Callback<ProgressCallback>>,
    /// Why a question went unanswered, if not by the handler's choice. The core only learns that it was cancelled.
    pub failure: OnceLock<Error>,
}

impl CallbackHost {
    fn answer(&self, topic: &str, question: JsonObject) -> Option<mcpdual_core::Result<String>> {
        let handler = self.handlers.as_ref().and_then(|handlers| handlers.get(topic));
        let Some(&Callback { function: Some(function), data }) = handler else {
            return Some(Err(misuse(format!(
                "the client has no handler for {topic}. Set one with mcpdual_set_handler"
            ))));
        };
        let mut answer = Answer(None);
        function(data, &question.into(), &mut answer);
        answer.0
    }
}

impl Host for CallbackHost {
    fn tick(&self) -> bool {
        log::deliver();
        true
    }

    fn progress(&self, progress: JsonObject) -> bool {
        let Some(Callback { function: Some(function), data }) = self.progress else { return true };
        function(data, &progress.into())
    }

    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String> {
        self.answer(topic.as_str(), question)?.map_err(|error| self.failure.set(error)).ok()
    }
}
