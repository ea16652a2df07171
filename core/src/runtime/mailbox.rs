//! Carries one asynchronous call's events to its host, and the host's answers back.

use std::task::{Context, Poll, Waker};

use super::{Backlog, Mutex};
use crate::error::Result;
use crate::json::JsonObject;

/// A timeout, a cancellation or a close must not wait for a slow callback to get through a flood.
const MOST_PROGRESS_BEFORE_FAILURE: usize = 16;

/// What a call can ask its host. A binding keeps the user's handlers in a table, by the topic's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// The parameters of an `elicitation/create` request. The answer is `{"action", "content"?}`.
    Elicitation,
    /// `{"resource", "rejected", "scopes"}`. The answer is `{"token", "expiresInMs"?}`.
    ///
    /// The answer to this and to the topics below may also be `{"error": text}`, which fails the call with `auth`.
    Token,
    /// `{"url", "redirectUri", "listening"}`: send the user to `url`. The answer is `{"redirect"}` with the URL that
    /// their browser ended at, or `{}` to have it awaited on loopback.
    Authorize,
    /// `{"key"}`. The answer is `{"value"}`, the string that was saved, or null.
    LoadLogin,
    /// `{"key", "value"}`, where null removes it. The answer is `{}`.
    SaveLogin,
    /// `{"id", "description", "password"}`: a config file's `${input:id}`. The answer is `{"value"}`, or `{}` for none.
    Input,
}

impl Topic {
    /// The name that every language uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Token => "token",
            Self::Authorize => "authorize",
            Self::LoadLogin => "loadLogin",
            Self::SaveLogin => "saveLogin",
            Self::Input => "input",
        }
    }
}

/// Something that happened to an asynchronous call.
#[derive(Debug)]
pub enum Event {
    /// `{"progress", "total"?, "message"?}`.
    Progress(JsonObject),
    /// The call waits until this is answered or it is cancelled.
    Question(Topic, JsonObject),
    /// The call's last event.
    Done(Result<JsonObject>),
}

#[derive(Default)]
pub(crate) struct Mailbox(Mutex<State>);

#[derive(Default)]
struct State {
    progress: Backlog<JsonObject>,
    /// A question or the end, which follows all progress and is never dropped.
    decisive: Option<Event>,
    host: Option<Waker>,
    answer: Option<String>,
    call: Option<Waker>,
}

impl Mailbox {
    pub fn post(&self, event: Event) {
        let mut state = self.0.lock();
        if matches!(event, Event::Done(Err(_))) {
            state.progress.keep_last(MOST_PROGRESS_BEFORE_FAILURE);
        }
        match event {
            Event::Progress(progress) => {
                let size = progress.as_str().len();
                state.progress.push(progress, size);
            }
            decisive => (state.decisive, state.answer) = (Some(decisive), None),
        }
        let host = state.host.take();
        drop(state);
        host.into_iter().for_each(Waker::wake);
    }

    pub fn take(&self) -> Option<Event> {
        self.0.lock().take()
    }

    pub fn poll(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let mut state = self.0.lock();
        state.take().map(Poll::Ready).unwrap_or_else(|| {
            state.host = Some(cx.waker().clone());
            Poll::Pending
        })
    }

    pub fn answer(&self, answer: String) {
        let mut state = self.0.lock();
        state.answer = Some(answer);
        let call = state.call.take();
        drop(state);
        call.into_iter().for_each(Waker::wake);
    }

    pub(super) fn poll_answer(&self, cx: &mut Context<'_>) -> Poll<String> {
        let mut state = self.0.lock();
        state.answer.take().map(Poll::Ready).unwrap_or_else(|| {
            state.call = Some(cx.waker().clone());
            Poll::Pending
        })
    }
}

impl State {
    fn take(&mut self) -> Option<Event> {
        self.progress.pop().map(Event::Progress).or_else(|| self.decisive.take())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Stop;

    fn steps_before(outcome: Result<JsonObject>) -> Vec<usize> {
        let mailbox = Mailbox::default();
        (0..1000).for_each(|step| mailbox.post(Event::Progress(JsonObject::new().with("progress", step))));
        mailbox.post(Event::Done(outcome));
        let next = || match mailbox.take().unwrap() {
            Event::Progress(step) => step.get("progress")?.parse().ok(),
            _ => None,
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn only_a_failure_overtakes_a_backlog_of_progress() {
        assert_eq!(steps_before(Ok(JsonObject::new())), Vec::from_iter(0..1000));
        assert_eq!(steps_before(Err(Stop::Cancelled.into())), Vec::from_iter(984..1000));
    }
}
