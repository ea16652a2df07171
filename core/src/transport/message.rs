//! A message on its way out, and what comes back for it.

use std::borrow::Cow;

use http::{HeaderMap, HeaderValue};

use super::Reply;
use crate::base::version::{Era, Version};
use crate::wire::Notification;

/// How a connection marks its messages.
#[derive(Clone)]
pub(crate) struct Dialect {
    pub era: Era,
    pub version: Option<Version>,
    pub session: Option<HeaderValue>,
}

impl Dialect {
    pub fn modern(version: Version) -> Self {
        Self { era: Era::Modern, version: Some(version), session: None }
    }
}

/// A message that is ready to send.
pub(crate) struct Outgoing<'a> {
    /// `None` for a notification or a response, which nobody answers.
    pub id: Option<u64>,
    pub method: &'a str,
    /// The tool, prompt, resource or task that it is about.
    pub name: Option<Cow<'a, str>>,
    pub body: String,
    pub dialect: &'a Dialect,
    /// The caller's own headers and those mirrored from its arguments.
    pub headers: &'a HeaderMap,
    /// Requests that set up the connection are never followed by `notifications/cancelled`.
    pub cancellable: bool,
    /// Whether it must never be sent again once it may have run.
    #[cfg_attr(not(feature = "auth"), expect(dead_code))]
    pub has_effects: bool,
    /// Whether a bare 401 comes back instead of starting a login, because it may be about the session.
    #[cfg_attr(not(feature = "auth"), expect(dead_code))]
    pub defers_login: bool,
}

impl<'a> Outgoing<'a> {
    pub fn unanswered(body: String, dialect: &'a Dialect, headers: &'a HeaderMap) -> Self {
        let (id, method, name, cancellable, has_effects, defers_login) = Default::default();
        Self { id, method, name, body, dialect, headers, cancellable, has_effects, defers_login }
    }
}

pub(crate) enum Incoming {
    Notification(Notification),
    Reply(Reply),
}
