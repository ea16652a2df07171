//! A call as a future, on any executor.

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::Outcome;
use super::call::Prepared;
use super::handlers::Handlers;
use crate::backend::{Backend, Host, Operation};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::topic::PendingAnswer;
use crate::runtime::Event;
use crate::runtime::driver::{self, Driver};

/// A [`Call`](super::Call) that is being awaited. Dropping it cancels the request.
#[must_use = "dropping the future cancels the call"]
pub struct CallFuture<T> {
    running: Result<Running>,
    outcome: PhantomData<fn() -> T>,
}

struct Running {
    operation: Operation,
    backend: Backend,
    handlers: Handlers,
    answer: Option<PendingAnswer>,
}

impl<T> CallFuture<T> {
    pub(super) fn start(prepared: Result<Prepared>) -> Self {
        let running = prepared.map(|Prepared { backend, request, handlers, token }| {
            let mut operation = Operation::start(backend.clone(), request, token);
            if !driver::is_inside_tokio() {
                operation.move_to_shared_thread();
            }
            Running { operation, backend, handlers, answer: None }
        });
        Self { running, outcome: PhantomData }
    }
}

impl<T: Outcome> Future for CallFuture<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T>> {
        let outcome = match &mut self.running {
            Ok(running) => ready!(running.poll(cx)),
            Err(error) => Err(error.clone()),
        };
        Poll::Ready(outcome)
    }
}

impl Running {
    fn poll<T: Outcome>(&mut self, cx: &mut Context<'_>) -> Poll<Result<T>> {
        if let Some(Poll::Ready(answer)) = self.answer.as_mut().map(|answer| answer.as_mut().poll(cx)) {
            self.answer = None;
            match answer {
                Some(answer) => self.operation.answer(answer),
                None => return Poll::Ready(Err(Error::new(ErrorKind::Cancelled, "the call's handler panicked"))),
            }
        }
        let entered = driver::enter(Driver::Future);
        let event = ready!(self.operation.poll_event(cx));
        drop(entered);
        match event {
            Event::Done(outcome) => return Poll::Ready(outcome.map(|result| T::read(result, &self.backend))),
            Event::Progress(progress) => drop(self.handlers.progress(progress)),
            Event::Question(topic, question) => self.answer = Some(self.handlers.ask_later(topic, question)),
        }
        // One event for each turn, so that a flood of them never holds the executor.
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}
