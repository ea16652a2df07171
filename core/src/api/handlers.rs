//! The caller's own code: what takes a call's progress, and what answers its questions.

use std::pin::Pin;
use std::sync::Arc;

use super::Options;
use crate::json::JsonObject;
use crate::ops::CallOptions;
use crate::runtime::{Host, Mutex, Topic};
use crate::types::{ElicitResult, Elicitation, Progress};

pub(super) type ProgressHandler = Mutex<Box<dyn FnMut(Progress) + Send>>;
/// `None` if the handler failed.
pub(super) type PendingAnswer = Pin<Box<dyn Future<Output = Option<String>> + Send>>;

/// Answers one topic's questions, from JSON to JSON.
#[derive(Clone)]
pub(crate) enum Answerer {
    Blocking(Arc<dyn Fn(JsonObject) -> Option<String> + Send + Sync>),
    Async(Arc<dyn Fn(JsonObject) -> PendingAnswer + Send + Sync>),
}

impl Options {
    /// Answers a server's requests for input, in form and URL mode, and so declares the capability to modern servers.
    ///
    /// It runs on the thread that waits for the call, or on one of its own if the call is awaited. It may take as long
    /// as it likes, and may use the same client.
    pub fn on_elicitation(self, handler: impl Fn(Elicitation) -> ElicitResult + Send + Sync + 'static) -> Self {
        let answer = move |question: JsonObject| Some(handler(question.into()).to_json().to_string());
        self.answering(Topic::Elicitation, Answerer::Blocking(Arc::new(answer)))
    }

    /// Like [`on_elicitation`](Self::on_elicitation), for a handler that is awaited as part of the call.
    pub fn on_elicitation_async<F>(self, handler: impl Fn(Elicitation) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ElicitResult> + Send + 'static,
    {
        let answer = move |question: JsonObject| -> PendingAnswer {
            let answer = handler(question.into());
            Box::pin(async { Some(answer.await.to_json().to_string()) })
        };
        self.answering(Topic::Elicitation, Answerer::Async(Arc::new(answer)))
    }

    pub(crate) fn answering(mut self, topic: Topic, answerer: Answerer) -> Self {
        let others = self.answerers.iter().flat_map(|all| all.iter()).filter(|(other, _)| *other != topic).cloned();
        self.answerers = Some(others.chain([(topic, answerer)]).collect());
        self
    }
}

pub(super) struct Handlers {
    on_progress: Option<ProgressHandler>,
    answerers: Option<Arc<[(Topic, Answerer)]>>,
}

impl Handlers {
    pub fn new(options: &Options, on_progress: Option<ProgressHandler>) -> Self {
        Self { on_progress, answerers: options.answerers.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.on_progress.is_none() && self.answerers.is_none()
    }

    pub fn declare(&self, options: &mut CallOptions) {
        options.progress = self.on_progress.is_some();
        options.elicitation = self.answerer(Topic::Elicitation).is_some();
    }

    fn answerer(&self, wanted: Topic) -> Option<&Answerer> {
        self.answerers.as_ref()?.iter().find(|(topic, _)| *topic == wanted).map(|(_, answerer)| answerer)
    }

    pub fn ask_later(&self, topic: Topic, question: JsonObject) -> PendingAnswer {
        match self.answerer(topic).cloned() {
            Some(Answerer::Async(handler)) => handler(question),
            // It may wait for a person, which must not stall the executor's other tasks.
            Some(Answerer::Blocking(handler)) => {
                let (sender, receiver) = tokio::sync::oneshot::channel();
                let _ = std::thread::Builder::new().spawn(move || sender.send(handler(question)));
                Box::pin(async { receiver.await.ok().flatten() })
            }
            None => Box::pin(async { None }),
        }
    }
}

impl Host for Handlers {
    fn tick(&self) -> bool {
        true
    }

    fn progress(&self, progress: JsonObject) -> bool {
        if let Some(handler) = &self.on_progress {
            handler.lock()(progress.into());
        }
        true
    }

    fn ask(&self, topic: Topic, question: JsonObject) -> Option<String> {
        match self.answerer(topic)? {
            Answerer::Blocking(handler) => handler(question),
            Answerer::Async(handler) => pollster::block_on(handler(question)),
        }
    }
}
