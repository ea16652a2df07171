//! The host's part in authorization, as Rust code: supplying tokens, showing a URL, storing logins.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::api::Outcome;
use crate::api::types::declare::{described_types, results};
use crate::backend::Backend;
use crate::base::auth_options::{Auth, Storage};
use crate::base::json::JsonObject;
use crate::base::topic::Answerer;
use crate::base::topic::Topic;

/// Why a handler failed. Its text becomes part of the call's error.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

results! {
    /// A request for a bearer token.
    TokenRequest {
        /// The server's URL, without userinfo or query.
        resource: String = "resource",
        /// Whether the server has just refused the last token.
        rejected: bool = "rejected",
        /// The scopes that the server asked for.
        scopes: Vec<String> = "scopes",
    }
}

// Their Rust types are written by hand, so that printing one shows no secret.
described_types! {
    /// A login that waits for its user.
    Result AuthorizationRequest {
        /// The page to send the user to.
        "url": String,
        /// Where their browser will return.
        "redirectUri": String,
        /// Whether mcpdual is listening there.
        "listening": bool,
    }

    /// What a token callback supplies.
    Input Token {
        /// The bearer token.
        "token": String,
        /// How long it may be used. Without this, it lasts until the server refuses it.
        "expiresInMs": Option<u64>,
    }
}

/// A login that waits for its user.
#[derive(Clone)]
pub struct AuthorizationRequest {
    /// The page to send the user to.
    pub url: String,
    /// Where their browser will return.
    pub redirect_uri: String,
    /// Whether mcpdual is listening there.
    pub listening: bool,
    json: JsonObject,
}

impl AuthorizationRequest {
    /// Every field in its wire name: `url`, `redirectUri` and `listening`.
    pub fn json(&self) -> &JsonObject {
        &self.json
    }
}

impl From<JsonObject> for AuthorizationRequest {
    fn from(json: JsonObject) -> Self {
        let text = |key| json.get_str(key).map(String::from).unwrap_or_default();
        let listening = json.get("listening") == Some("true");
        Self { url: text("url"), redirect_uri: text("redirectUri"), listening, json }
    }
}

impl Outcome for AuthorizationRequest {
    fn read(result: JsonObject, _: &Backend) -> Self {
        result.into()
    }
}

/// Leaves out the URL's query, which has the login's `state`.
impl fmt::Debug for AuthorizationRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let page = self.url.split('?').next().unwrap_or_default();
        f.debug_struct("AuthorizationRequest")
            .field("url", &format!("{page}?..."))
            .field("listening", &self.listening)
            .finish_non_exhaustive()
    }
}

/// What a token callback supplies. A string converts to a token that lasts until the server refuses it.
#[derive(Clone)]
pub struct Token {
    /// The bearer token.
    pub value: String,
    /// How long it may be used.
    pub lifetime: Option<Duration>,
}

impl<S: Into<String>> From<S> for Token {
    fn from(value: S) -> Self {
        Self { value: value.into(), lifetime: None }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}

/// A host's own place for one user's logins. Keys hold no secret; values do, and are opaque.
pub trait LoginStore: Send + Sync + 'static {
    /// The value under `key`.
    fn load(&self, key: &str) -> Result<Option<String>, HandlerError>;
    /// Replaces the value under `key`, or removes it.
    fn save(&self, key: &str, value: Option<&str>) -> Result<(), HandlerError>;
}

impl Auth {
    /// Asks `supply` for a token when there is none, it has expired, or the server has refused it. Concurrent calls
    /// ask once.
    pub fn token_callback<T: Into<Token>>(
        supply: impl Fn(TokenRequest) -> Result<T, HandlerError> + Send + Sync + 'static,
    ) -> Self {
        Self { has_token_callback: true, ..Self::default() }.answering(Topic::Token, move |question| {
            let Token { value, lifetime } = supply(question.into())?.into();
            Ok(JsonObject::new().with("token", value).with_some("expiresInMs", lifetime.map(|life| life.as_millis())))
        })
    }

    /// Has `show` send the user to a login's URL. It returns the URL that the browser was redirected to, or `None` to
    /// have mcpdual wait for it on loopback. It must not call this client, which is waiting for it.
    pub fn on_authorize(
        mut self,
        show: impl Fn(AuthorizationRequest) -> Result<Option<String>, HandlerError> + Send + Sync + 'static,
    ) -> Self {
        self.has_authorize_handler = true;
        self.answering(Topic::Authorize, move |question| Ok(JsonObject::new().with("redirect", show(question.into())?)))
    }

    /// Keeps logins in the host's own store instead of in memory.
    pub fn store(mut self, store: impl LoginStore) -> Self {
        self.storage = Storage::Host;
        let loading = Arc::new(store);
        let saving = loading.clone();
        self.answering(Topic::LoadLogin, move |question| {
            Ok(JsonObject::new().with("value", loading.load(&question.get_str("key").unwrap_or_default())?))
        })
        .answering(Topic::SaveLogin, move |question| {
            saving.save(&question.get_str("key").unwrap_or_default(), question.get_str("value").as_deref())?;
            Ok(JsonObject::new())
        })
    }

    fn answering(
        mut self,
        topic: Topic,
        handler: impl Fn(JsonObject) -> Result<JsonObject, HandlerError> + Send + Sync + 'static,
    ) -> Self {
        let failure = |cause: HandlerError| JsonObject::new().with("error", cause.to_string());
        let answer = move |question| Some(handler(question).unwrap_or_else(failure).to_string());
        self.answerers.push((topic, Answerer::Blocking(Arc::new(answer))));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_login_has_no_state() {
        let url = "https://login.example/authorize?state=secret";
        let login = AuthorizationRequest::from(JsonObject::new().with("url", url).with("listening", true));
        assert_eq!(login.url, url);
        let printed = r#"AuthorizationRequest { url: "https://login.example/authorize?...", listening: true, .. }"#;
        assert_eq!(format!("{login:?}"), printed);
    }
}
