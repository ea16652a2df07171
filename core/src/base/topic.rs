//! What a call can ask its host, and the Rust host's handlers for that.

use std::pin::Pin;
use std::sync::Arc;

use super::json::JsonObject;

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
