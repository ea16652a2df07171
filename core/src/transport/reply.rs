//! What a server answered, and the error that it amounts to when that is not a result.

use std::time::Duration;

use http::{HeaderMap, HeaderValue, StatusCode};

use crate::base::challenge::Challenge;
use crate::base::error::{Error, ErrorKind};
use crate::base::json::JsonObject;
use crate::base::names::{AUTH, HEADERS, ON_ELICITATION};
use crate::base::reporter::Reporter;
use crate::base::secrets::Secrets;
use crate::base::version;
use crate::wire::{RpcError, code};

pub(crate) struct Reply {
    /// `None` on stdio.
    pub head: Option<Head>,
    pub answer: Answer,
}

/// What matters in the head of an HTTP response.
#[derive(Clone, Default)]
pub(crate) struct Head {
    pub status: u16,
    pub session: Option<HeaderValue>,
    pub retry_after: Option<Duration>,
    pub challenge: Option<String>,
}

impl Head {
    /// Some legacy servers answer so for a session that they do not know.
    pub fn is_bare_401(&self) -> bool {
        self.status == 401 && self.challenge.is_none()
    }

    pub fn wants_credentials(&self) -> bool {
        let lacks_scope = || self.challenge.as_deref().is_some_and(|text| Challenge::parse(text).lacks_scope);
        self.status == 401 || (self.status == 403 && lacks_scope())
    }
}

pub(crate) enum Answer {
    Result(JsonObject),
    /// `own_id` tells an error for this very request from one that a layer in front of the server made.
    Error {
        error: RpcError,
        own_id: bool,
    },
    Foreign(Foreign),
}

pub(crate) enum Foreign {
    Empty,
    WebPage { title: Option<String> },
    Text(String),
}

impl Reply {
    pub fn status(&self) -> Option<u16> {
        self.head.as_ref().map(|head| head.status)
    }

    /// Whether the status, if there is one, is 2xx.
    pub fn accepted(&self) -> bool {
        self.status().is_none_or(|status| (200..300).contains(&status))
    }

    pub fn rpc_error(&self) -> Option<&RpcError> {
        match &self.answer {
            Answer::Error { error, .. } => Some(error),
            _ => None,
        }
    }

    pub fn code(&self) -> Option<i64> {
        self.rpc_error()?.code
    }

    pub fn has_own_id(&self) -> bool {
        matches!(self.answer, Answer::Result(_) | Answer::Error { own_id: true, .. })
    }

    pub fn wants_credentials(&self) -> bool {
        self.head.as_ref().is_some_and(Head::wants_credentials)
    }

    fn kind(&self) -> ErrorKind {
        match (self.status(), self.code()) {
            _ if self.wants_credentials() => ErrorKind::Auth,
            (_, Some(code::UNSUPPORTED_VERSION)) => ErrorKind::Version,
            (_, Some(code::MISSING_CAPABILITY)) => ErrorKind::Unsupported,
            _ if self.accepted() => ErrorKind::Protocol,
            (Some(400 | 404), _) if self.has_own_id() => ErrorKind::Protocol,
            _ => ErrorKind::Http,
        }
    }

    /// What kind of answer this is, as a phrase.
    fn describe(&self) -> String {
        let body = match &self.answer {
            Answer::Result(_) => "a result".into(),
            Answer::Error { error, .. } => error.code.map_or("an error".into(), |code| format!("error {code}")),
            Answer::Foreign(Foreign::Empty) => "an empty body".into(),
            Answer::Foreign(Foreign::WebPage { .. }) => "a web page".into(),
            Answer::Foreign(Foreign::Text(_)) => "a body that is not MCP".into(),
        };
        match self.status().and_then(|status| StatusCode::from_u16(status).ok()) {
            Some(status) if !self.accepted() || matches!(self.answer, Answer::Foreign(_)) => {
                format!("HTTP {status} and {body}")
            }
            _ => body,
        }
    }

    /// The server's own words, if it has any.
    fn said(&self, secrets: &Secrets) -> Option<String> {
        match &self.answer {
            // This is the answer to the request, and the caller has no other way to read it.
            Answer::Error { error, own_id: true } => Some(secrets.quote(&error.message)),
            Answer::Error { error, own_id: false } => Some(secrets.quote_briefly(&error.message)),
            Answer::Foreign(Foreign::WebPage { title: Some(text) } | Foreign::Text(text)) => {
                Some(secrets.quote_briefly(text))
            }
            Answer::Result(_) | Answer::Foreign(_) => None,
        }
    }

    fn advice(&self, secrets: &Secrets) -> Option<String> {
        let data =
            || self.rpc_error().and_then(|error| error.data.as_ref()).map(|data| secrets.quote_briefly(data.as_str()));
        Some(match (self.kind(), self.status(), &self.answer) {
            (ErrorKind::Auth, ..) => {
                format!(
                    "It wants credentials, or other ones: use {AUTH}, or send an Authorization header with {HEADERS}"
                )
            }
            (ErrorKind::Version, ..) => {
                let theirs = self.rpc_error().map(RpcError::supported_versions).unwrap_or_default().join(", ");
                format!("It supports [{}], and mcpdual supports [{}]", secrets.quote_briefly(&theirs), version::all())
            }
            (ErrorKind::Unsupported, ..) => format!(
                "It needs a client capability: {}. Elicitation needs {ON_ELICITATION}; roots and sampling are deprecated, \
                 and mcpdual leaves them out",
                data().unwrap_or_else(|| "it does not say which".into())
            ),
            (_, Some(403), _) => "Check the credentials and their permissions".into(),
            (_, Some(407), _) => "The proxy wants credentials: put them in its URL".into(),
            (_, Some(200..300 | 404 | 405 | 501), Answer::Foreign(_)) => {
                "Check that the URL is the server's MCP endpoint, which often ends in /mcp".into()
            }
            (_, Some(408 | 429 | 500..), _) => "Try again later, or look at the server's log".into(),
            _ => return None,
        })
    }

    /// `headers` are the call's own, whose values are secrets too.
    pub fn to_error(&self, reporter: &Reporter, method: &str, headers: &HeaderMap) -> Error {
        let secrets = reporter.secrets.and_headers(headers);
        let text = format!("{} answered {method} with {}", reporter.label, self.describe());
        let mut error = Error::new(self.kind(), text);
        if let Some(said) = self.said(&secrets) {
            error = error.quoting(&said);
        }
        error.0.code = self.code();
        error.0.data = self.rpc_error().and_then(|error| error.data.as_ref()).map(|data| secrets.mask_json(data));
        error.0.status = self.status().filter(|_| !self.accepted());
        error.0.retry_after = self.head.as_ref().and_then(|head| head.retry_after);
        match self.advice(&secrets) {
            Some(advice) => error.adding(&advice),
            None => error,
        }
    }
}
