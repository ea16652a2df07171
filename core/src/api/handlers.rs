//! The caller's own code: what takes a call's progress, and what answers its questions.

use std::sync::Arc;

use crate::api::types::{ElicitResult, Elicitation, Progress};
use crate::backend::Host;
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::options::Options;
use crate::base::topic::{Answerer, Answerers, PendingAnswer, Topic};
use crate::ops::CallOptions;

pub(super) type ProgressHandler = Mutex<Box<dyn FnMut(Progress) + Send>>;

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

    fn answering(mut self, topic: Topic, answerer: Answerer) -> Self {
        self.answerers.set(topic, answerer);
        self
    }
}

pub(super) struct Handlers {
    on_progress: Option<ProgressHandler>,
    answerers: Answerers,
}

impl Handlers {
    pub fn new(options: &Options, on_progress: Option<ProgressHandler>) -> Self {
        Self { on_progress, answerers: options.answerers.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.on_progress.is_none() && self.answerers.is_empty()
    }

    pub fn declare(&self, options: &mut CallOptions) {
        options.progress = self.on_progress.is_some();
        options.elicitation = self.answerers.get(Topic::Elicitation).is_some();
    }

    pub fn ask_later(&self, topic: Topic, question: JsonObject) -> PendingAnswer {
        match self.answerers.get(topic).cloned() {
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
        match self.answerers.get(topic)? {
            Answerer::Blocking(handler) => handler(question),
            Answerer::Async(handler) => pollster::block_on(handler(question)),
        }
    }
}
