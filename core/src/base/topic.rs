//! What a call can ask its host, and the Rust host's handlers for that.

use std::pin::Pin;
use std::sync::Arc;

use super::declare::{describe, named_enum};
use super::json::JsonObject;

named_enum! {
    /// What a call can ask its host. A binding keeps the user's handlers in a table, by the topic's name.
    Topic {
        /// The parameters of an `elicitation/create` request. The answer is `{"action", "content"?}`.
        Elicitation = "elicitation",
        /// `{"resource", "rejected", "scopes"}`. The answer is `{"token", "expiresInMs"?}`.
        Token = "token",
        /// `{"url", "redirectUri", "listening"}`: send the user to `url`. The answer is `{"redirect"}` with the URL that
        /// their browser ended at, or `{}` to have it awaited on loopback.
        Authorize = "authorize",
        /// `{"key"}`. The answer is `{"value"}`, the string that was saved, or null.
        LoadLogin = "loadLogin",
        /// `{"key", "value"}`, where null removes it. The answer is `{}`.
        SaveLogin = "saveLogin",
        /// `{"id", "description", "password"}`: a config file's `${input:id}`. The answer is `{"value"}`, or `{}` for none.
        Input = "input",
    }
}

describe!(|api| Topic::ALL.iter().for_each(|(topic, doc)| api.add_topic(topic.as_str(), topic.is_auth(), doc)));

impl Topic {
    /// Whether it is a step of authorization. Its answer may then be `{"error": text}`, which fails the call with `auth`.
    pub fn is_auth(self) -> bool {
        match self {
            Self::Token | Self::Authorize | Self::LoadLogin | Self::SaveLogin => true,
            Self::Elicitation | Self::Input => false,
        }
    }
}

/// `None` if the handler failed.
pub(crate) type PendingAnswer = Pin<Box<dyn Future<Output = Option<String>> + Send>>;

/// Answers one topic's questions, from JSON to JSON.
#[derive(Clone)]
pub(crate) enum Answerer {
    Blocking(Arc<dyn Fn(JsonObject) -> Option<String> + Send + Sync>),
    Async(Arc<dyn Fn(JsonObject) -> PendingAnswer + Send + Sync>),
}

/// At most one for each topic.
#[derive(Clone, Default)]
pub(crate) struct Answerers(Option<Arc<[(Topic, Answerer)]>>);

impl Answerers {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, wanted: Topic) -> Option<&Answerer> {
        self.0.as_ref()?.iter().find(|(topic, _)| *topic == wanted).map(|(_, answerer)| answerer)
    }

    pub fn set(&mut self, topic: Topic, answerer: Answerer) {
        let others = self.0.iter().flat_map(|all| all.iter()).filter(|(other, _)| *other != topic).cloned();
        self.0 = Some(others.chain([(topic, answerer)]).collect());
    }
}
