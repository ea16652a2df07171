//! An operation that has not started yet, and the options that one call can have.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::Serialize;

use super::CallFuture;
use super::handlers::{Handlers, ProgressHandler};
use crate::api::types::*;
use crate::backend::{Backend, Host, run_blocking};
use crate::base::error::Result;
use crate::base::json::{JsonObject, MAX_DEPTH};
use crate::base::locks::Mutex;
use crate::ops::{Op, Request};
use crate::runtime::CancelToken;
use crate::transport::http::headers;

/// What a call can return. Not nameable outside the crate.
pub trait Outcome {
    fn read(result: JsonObject, backend: &Backend) -> Self;
}

/// One operation. Set its options, then [`wait`](Self::wait) for it or `.await` it.
#[must_use = "a call does nothing until it is waited for or awaited"]
pub struct Call<T> {
    /// A mistake in an argument or an option is kept until the call runs.
    draft: Result<Draft>,
    outcome: PhantomData<fn() -> T>,
}

struct Draft {
    backend: Backend,
    request: Request,
    headers: Vec<(String, String)>,
    on_progress: Option<ProgressHandler>,
    token: Option<CancelToken>,
}

/// A call that has passed its checks.
pub(super) struct Prepared {
    pub backend: Backend,
    pub request: Request,
    pub handlers: Handlers,
    pub token: Option<CancelToken>,
}

impl<T> Call<T> {
    pub(super) fn new(given: Result<(Backend, JsonObject)>, op: Op) -> Self {
        let draft = given.map(|(backend, params)| Draft {
            backend,
            request: Request::new(op, params),
            headers: Vec::new(),
            on_progress: None,
            token: None,
        });
        Self { draft, outcome: PhantomData }
    }

    fn try_edit<U>(self, edit: impl FnOnce(&mut Draft) -> Result<()>) -> Call<U> {
        Call { draft: self.draft.and_then(|mut draft| edit(&mut draft).map(|()| draft)), outcome: PhantomData }
    }

    fn edit<U>(self, edit: impl FnOnce(&mut Draft)) -> Call<U> {
        self.try_edit(|draft| {
            edit(draft);
            Ok(())
        })
    }

    /// Replaces the client's `timeout`. Progress restarts it, and time spent waiting for a person does not count.
    pub fn timeout(self, limit: Duration) -> Self {
        self.edit(|draft| draft.request.options.timeout = Some(limit))
    }

    /// Replaces the client's `max_timeout`, which progress does not restart.
    pub fn max_timeout(self, limit: Duration) -> Self {
        self.edit(|draft| draft.request.options.max_timeout = Some(limit))
    }

    /// Adds an HTTP header to this call, which then bypasses the cache, and shares cookies only with calls that have
    /// the same headers.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.edit(|draft| draft.headers.push((name.into(), value.into())))
    }

    /// Sets the request's own `_meta`, an object. The call then bypasses the cache.
    pub fn meta(self, meta: impl Serialize) -> Self {
        self.try_edit(|draft| {
            JsonObject::from_value(meta, MAX_DEPTH - 1, "meta").map(|meta| draft.request.options.meta = meta)
        })
    }

    /// Passes on a W3C trace context: an object with `traceparent`, and optionally `tracestate` and `baggage`.
    pub fn trace_context(self, context: impl Serialize) -> Self {
        let context = JsonObject::from_value(context, MAX_DEPTH - 1, "trace_context");
        self.try_edit(|draft| context.map(|context| draft.request.options.trace_context = context))
    }

    /// Asks for progress. `handler` gets it in order and before the result, on the thread that waits or polls.
    pub fn on_progress(self, handler: impl FnMut(Progress) + Send + 'static) -> Self {
        self.edit(|draft| draft.on_progress = Some(Mutex::new(Box::new(handler))))
    }

    /// Lets another thread cancel this call.
    pub fn cancel_on(self, token: &CancelToken) -> Self {
        self.edit(|draft| draft.token = Some(token.clone()))
    }

    /// Asks the server even if a cached result is still fresh.
    pub fn fresh(self) -> Self {
        self.edit(|draft| draft.request.options.fresh = true)
    }

    pub(super) fn prepare(self) -> Result<Prepared> {
        let Draft { backend, mut request, headers, on_progress, token } = self.draft?;
        let handlers = Handlers::new(backend.options(), on_progress);
        handlers.declare(&mut request.options);
        if !headers.is_empty() {
            request.options.headers = headers::checked(&headers)?;
        }
        Ok(Prepared { backend, request: request.checked()?, handlers, token })
    }
}

impl<T: Outcome> Call<T> {
    /// Runs the call on this thread. That works inside an asynchronous runtime too, where it blocks the worker.
    pub fn wait(self) -> Result<T> {
        let Prepared { backend, request, handlers, token } = self.prepare()?;
        let host = (!handlers.is_empty()).then_some(&handlers as &dyn Host);
        run_blocking(&backend, request, host, token.as_ref()).map(|result| T::read(result, &backend))
    }
}

impl<T: Outcome> IntoFuture for Call<T> {
    type Output = Result<T>;
    type IntoFuture = CallFuture<T>;

    fn into_future(self) -> CallFuture<T> {
        CallFuture::start(self.prepare())
    }
}

macro_rules! paged {
    ($($result:ty),*) => {$(
        impl Call<$result> {
            /// Fetches one page only: the first, or the one at an earlier page's `next_cursor`.
            pub fn page(self, cursor: Option<&str>) -> Self {
                self.edit(|draft| {
                    draft.request.options.single_page = true;
                    draft.request.params = JsonObject::new().with_some("cursor", cursor);
                })
            }
        }
    )*};
}
paged!(ListToolsResult, ListResourcesResult, ListResourceTemplatesResult, ListPromptsResult);

macro_rules! with_rounds {
    ($($result:ty),*) => {$(
        impl Call<$result> {
            /// Returns the server's questions to you, to be answered later with [`resume`](Call::resume).
            pub fn manual_input(self) -> Call<Round<$result>> {
                self.edit(|draft| draft.request.options.manual_input = true)
            }
        }
    )*};
}
with_rounds!(CallToolResult, ReadResourceResult, GetPromptResult, JsonObject);

impl<T> Call<Round<T>> {
    /// Continues `round` with an answer for each of its requests, by key. The call must have the same arguments as the
    /// one that returned it, and may be on another client or in another process.
    pub fn resume<K: AsRef<str>>(
        self,
        round: &InputRequired,
        answers: impl IntoIterator<Item = (K, ElicitResult)>,
    ) -> Self {
        let add = |all: JsonObject, (key, answer): (K, ElicitResult)| all.with(key.as_ref(), answer.to_json());
        let responses = answers.into_iter().fold(JsonObject::new(), add);
        self.edit(|Draft { request, .. }| {
            request.params.set_raw("inputResponses", responses.as_str());
            for key in ["inputRequests", "requestState"] {
                request.params.set_raw(key, round.json().get(key).unwrap_or("null"));
            }
        })
    }
}

impl Call<CompleteResult> {
    /// The arguments that already have values, as an object of strings.
    pub fn context(self, arguments: impl Serialize) -> Self {
        let context = JsonObject::from_value(arguments, MAX_DEPTH - 2, "context")
            .map(|known| JsonObject::new().with("arguments", known));
        self.try_edit(|draft| context.map(|context| draft.request.params.set_raw("context", context.as_str())))
    }
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.draft.as_ref().map(|draft| &draft.request.op)).finish()
    }
}

impl Outcome for () {
    fn read(_: JsonObject, _: &Backend) {}
}

impl Outcome for JsonObject {
    fn read(result: JsonObject, _: &Backend) -> Self {
        result
    }
}

impl<T: Outcome> Outcome for Round<T> {
    fn read(result: JsonObject, backend: &Backend) -> Self {
        match result.get_str("resultType").as_deref() {
            Some("input_required") => Self::InputRequired(result.into()),
            _ => Self::Complete(T::read(result, backend)),
        }
    }
}
