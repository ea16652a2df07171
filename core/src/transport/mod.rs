//! Carries one message to a server and brings back what it says. Knows nothing of eras or operations.

mod density;
pub(crate) mod http;
mod reply;
pub(crate) mod stdio;

use std::sync::Arc;

use ureq::http::{HeaderMap, HeaderValue};

pub(crate) use reply::{Answer, Foreign, Head, Reply};

use crate::api::{Options, Target};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Memory;
use crate::runtime::{Chores, Job, Relay, Shared};
use crate::secrets::Secrets;
use crate::version::{Era, Version};
use crate::wire::Notification;

/// What every layer knows of one client's server.
pub(crate) struct Peer {
    pub shared: &'static Shared,
    pub options: Options,
    /// The server's name in errors and logs.
    pub label: String,
    pub secrets: Secrets,
    pub chores: Chores,
    pub memory: Memory,
    /// The questions of subscriptions, as for a new token. Whoever waits for an event, or for a lock that a subscription
    /// may hold while it asks, must serve it.
    pub relay: Arc<Relay>,
}

impl Peer {
    fn too_large(&self) -> Error {
        let (label, limit) = (&self.label, self.options.max_message_bytes);
        let text = format!(
            "{label} sent a message of more than {limit} bytes, or of too many parts for that limit. If you expect \
             that, raise max_message_bytes"
        );
        Error::new(ErrorKind::Limit, text)
    }

    fn mangled(&self, cause: &str) -> Error {
        Error::protocol(format!("{} sent an answer that cannot be read: {cause}", self.label))
    }
}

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
pub(crate) struct Outgoing<'a, 'name> {
    /// `None` for a notification or a response, which nobody answers.
    pub id: Option<u64>,
    pub method: &'a str,
    /// The tool, prompt, resource or task that it is about.
    pub name: Option<&'name str>,
    pub body: String,
    pub dialect: &'a Dialect,
    /// The caller's own headers and those mirrored from its arguments.
    pub headers: &'a HeaderMap,
    /// Requests that set up the connection are never followed by `notifications/cancelled`.
    pub cancellable: bool,
    /// Whether a bare 401 comes back instead of starting a login, because it may be about the session.
    #[cfg_attr(not(feature = "auth"), expect(dead_code))]
    pub defers_login: bool,
}

impl<'a> Outgoing<'a, '_> {
    pub fn unanswered(body: String, dialect: &'a Dialect, headers: &'a HeaderMap) -> Self {
        Self { id: None, method: "", name: None, body, dialect, headers, cancellable: false, defers_login: false }
    }
}

pub(crate) enum Transport {
    Http(Arc<http::Http>),
    Stdio(stdio::Launcher),
}

impl Transport {
    /// Checks the options. It starts nothing.
    pub fn new(target: Target, mut peer: Peer) -> Result<(Self, Arc<Peer>)> {
        match target {
            Target::Url(url) => {
                let endpoint = http::Endpoint::new(&url, &peer.options, &mut peer.secrets)?;
                let peer = Arc::new(peer);
                Ok((Self::Http(http::Http::new(endpoint, peer.clone())), peer))
            }
            Target::Command(command) => {
                let program = stdio::Program::new(command, &peer.options, &mut peer.secrets)?;
                let peer = Arc::new(peer);
                Ok((Self::Stdio(stdio::Launcher::new(program, peer.clone())), peer))
            }
        }
    }

    pub fn is_http(&self) -> bool {
        matches!(self, Self::Http(_))
    }

    /// On stdio this starts the server, once any earlier process of it has ended.
    pub async fn open(&self, job: &Job) -> Result<Channel> {
        match self {
            Self::Http(http) => Ok(Channel::Http(http.clone())),
            Self::Stdio(launcher) => launcher.start(job).await.map(Channel::Stdio),
        }
    }

    pub fn close(&self) {
        match self {
            Self::Http(http) => http.close(),
            Self::Stdio(launcher) => launcher.close(),
        }
    }
}

/// An endpoint, or one run of a server's program.
#[derive(Clone)]
pub(crate) enum Channel {
    Http(Arc<http::Http>),
    Stdio(Arc<stdio::Process>),
}

impl Channel {
    pub fn is_http(&self) -> bool {
        matches!(self, Self::Http(_))
    }

    /// Whether a 401 to a call with these headers can lead to a login.
    #[cfg_attr(not(feature = "auth"), expect(unused_variables))]
    pub fn can_log_in(&self, headers: &HeaderMap) -> bool {
        match self {
            #[cfg(feature = "auth")]
            Self::Http(http) => http.authorizer_for(headers).is_some_and(|authorizer| authorizer.can_log_in()),
            _ => false,
        }
    }

    pub fn process(&self) -> Option<&Arc<stdio::Process>> {
        match self {
            Self::Http(_) => None,
            Self::Stdio(process) => Some(process),
        }
    }

    /// Starts to end its process, if it has one.
    pub fn end(&self) {
        self.process().inspect(|process| process.end(stdio::Ending::Graceful));
    }

    /// Sends a message. Dropping the exchange before its reply cancels it.
    pub fn start<'a>(&'a self, job: &'a Job, message: Outgoing<'a, '_>) -> Result<Exchange<'a>> {
        job.check()?;
        match self {
            Self::Http(http) => {
                http::Exchange::start(http, job, message).map(|started| Exchange::Http(Box::new(started)))
            }
            Self::Stdio(process) => stdio::Exchange::start(process, job, message).map(Exchange::Stdio),
        }
    }
}

pub(crate) enum Incoming {
    Notification(Notification),
    Reply(Reply),
}

/// One message on its way, and what comes back for it.
pub(crate) enum Exchange<'a> {
    Http(Box<http::Exchange<'a>>),
    Stdio(stdio::Exchange<'a>),
}

impl Exchange<'_> {
    pub async fn next(&mut self) -> Result<Incoming> {
        match self {
            Self::Http(exchange) => exchange.next(),
            Self::Stdio(exchange) => exchange.next().await,
        }
    }

    pub async fn reply(mut self) -> Result<Reply> {
        loop {
            if let Incoming::Reply(reply) = self.next().await? {
                return Ok(reply);
            }
        }
    }
}

/// The response to a request from the server, which only legacy servers send.
fn respond(peer: &Peer, id: &crate::json::Json, method: &str) -> Option<String> {
    log::debug!("{}: the server sent a request of its own: {}", peer.label, peer.secrets.quote(method));
    crate::legacy::answer_server_request(id, method)
}
