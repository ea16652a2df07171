//! Carries one call's events to its host, and the host's answers back.
//!
//! It holds one event. The call waits until the host has taken it, so a flood slows its server down and fills no memory.

use std::task::{Context, Poll, Waker};

use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::topic::Topic;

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
    event: Option<Event>,
    answer: Option<String>,
    host: Option<Waker>,
    /// A host that has not asked for another event is woken only by the last.
    host_is_waiting: bool,
    call: Option<Waker>,
}

impl Mailbox {
    pub fn post(&self, event: Event) {
        let mut state = self.0.lock();
        let wakes_host = std::mem::take(&mut state.host_is_waiting) || matches!(event, Event::Done(_));
        (state.event, state.answer) = (Some(event), None);
        let host = state.host.take_if(|_| wakes_host);
        drop(state);
        host.into_iter().for_each(Waker::wake);
    }

    /// For a host that polls the call itself, and will do so again once it has handled the event.
    pub fn take(&self) -> Option<Event> {
        self.0.lock().event.take()
    }

    /// For a host whose call is polled by somebody else.
    pub fn poll(&self, cx: &mut Context<'_>) -> Poll<Event> {
        let mut state = self.0.lock();
        (state.host, state.host_is_waiting) = (Some(cx.waker().clone()), state.event.is_none());
        let Some(event) = state.event.take() else { return Poll::Pending };
        let call = state.call.take();
        drop(state);
        call.into_iter().for_each(Waker::wake);
        Poll::Ready(event)
    }

    pub fn answer(&self, answer: String) {
        let mut state = self.0.lock();
        state.answer = Some(answer);
        let call = state.call.take();
        drop(state);
        call.into_iter().for_each(Waker::wake);
    }

    pub(super) fn poll_taken(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.poll_state(cx, |state| state.event.is_none().then_some(()))
    }

    pub(super) fn poll_answer(&self, cx: &mut Context<'_>) -> Poll<String> {
        self.poll_state(cx, |state| state.answer.take())
    }

    fn poll_state<T>(&self, cx: &mut Context<'_>, look: impl FnOnce(&mut State) -> Option<T>) -> Poll<T> {
        let mut state = self.0.lock();
        if let Some(found) = look(&mut state) {
            return Poll::Ready(found);
        }
        if state.call.as_ref().is_none_or(|call| !call.will_wake(cx.waker())) {
            state.call = Some(cx.waker().clone());
        }
        Poll::Pending
    }
}
