//! Carries one message to a server and brings back what it says. It is told the dialect, and never detects it.
//!
//! The layers above ask what a transport can do, as with `has_headers`, and never which one it is.

mod buffers;
mod density;
pub(crate) mod http;
mod message;
mod reply;
pub(crate) mod stdio;

use std::sync::Arc;
use std::time::Duration;

use ::http::HeaderMap;
use url::Url;

pub(crate) use message::{Dialect, Incoming, Outgoing};
pub(crate) use reply::{Answer, Foreign, Head, Reply};

use crate::base::delivery::Unanswered;
use crate::base::error::{Error, Result};
use crate::base::json::Json;
#[cfg(feature = "auth")]
use crate::base::names::ENV;
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::target::Target;
use crate::runtime::{Cleanups, Job, Questions};
use crate::wire::Notification;

/// The outcome of sending a message. A failure always says whether the server may have received it.
pub(crate) type Sent<T> = std::result::Result<T, Unanswered>;

/// Hears of what makes remembered answers stale, whichever call it comes with.
pub(crate) trait Observer: Send + Sync {
    fn notified(&self, notification: &Notification);
    /// Later requests may be for another user.
    #[cfg_attr(not(feature = "auth"), expect(dead_code))]
    fn identity_changed(&self);
}

/// What a transport is given by the client that owns it.
pub(crate) struct Hooks {
    pub observer: Arc<dyn Observer>,
    /// The response to a request from the server, given its id and method.
    pub respond: fn(&Json, &str) -> Option<String>,
    pub cleanups: Cleanups,
    #[cfg_attr(not(feature = "auth"), expect(dead_code))]
    pub questions: Arc<Questions>,
}

impl Hooks {
    fn response_to(&self, id: &Json, method: &str, reporter: &Reporter) -> Option<String> {
        log::debug!("{}: the server sent a request of its own: {}", reporter.label, reporter.secrets.quote(method));
        (self.respond)(id, method)
    }
}

pub(crate) enum Transport {
    Http(Arc<http::Http>),
    Stdio(stdio::Launcher),
}

impl Transport {
    /// Checks the options, and adds their secrets to `reporter`. It starts nothing.
    pub fn new(target: Target, options: &Arc<Options>, reporter: Reporter, hooks: Hooks) -> Result<Self> {
        match target {
            Target::Url(url) => http::Http::new(&url, options, reporter, hooks).map(Self::Http),
            Target::Command(command) => stdio::Launcher::new(command, options, reporter, hooks).map(Self::Stdio),
        }
    }

    pub fn reporter(&self) -> &Arc<Reporter> {
        match self {
            Self::Http(http) => &http.reporter,
            Self::Stdio(launcher) => &launcher.context.reporter,
        }
    }

    /// The address at which other clients reach the very same server.
    pub fn url(&self) -> Option<&Url> {
        match self {
            Self::Http(http) => Some(http.url()),
            Self::Stdio(_) => None,
        }
    }

    /// Whether messages have headers, and answers a status.
    pub fn has_headers(&self) -> bool {
        matches!(self, Self::Http(_))
    }

    /// On stdio this starts the server, once any earlier process of it has ended.
    pub async fn open(&self, job: &Job) -> Result<Channel> {
        match self {
            Self::Http(http) => Ok(Channel::Http(http.clone())),
            Self::Stdio(launcher) => launcher.start(job).await.map(Channel::Stdio),
        }
    }

    /// Whether a channel that has broken may be replaced now.
    pub fn admit_reopening(&self) -> Result<()> {
        match self {
            Self::Http(_) => Ok(()),
            Self::Stdio(launcher) => launcher.admit_restart(),
        }
    }

    #[cfg(feature = "auth")]
    pub fn may_change_user(&self) -> bool {
        matches!(self, Self::Http(http) if http.may_change_user())
    }

    /// The transport that can log in.
    #[cfg(feature = "auth")]
    pub fn logins(&self) -> Result<&http::Http> {
        match self {
            Self::Http(http) => Ok(http),
            Self::Stdio(_) => {
                Err(Error::config(format!("a stdio server has no login: give it its credentials with {ENV}")))
            }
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
    fn process(&self) -> Option<&Arc<stdio::Process>> {
        match self {
            Self::Http(_) => None,
            Self::Stdio(process) => Some(process),
        }
    }

    /// Whether a 401 to a call with these headers can lead to a login.
    pub fn can_log_in(&self, headers: &HeaderMap) -> bool {
        matches!(self, Self::Http(http) if http.can_log_in(headers))
    }

    pub fn is_usable(&self) -> bool {
        self.process().is_none_or(|process| process.is_usable())
    }

    /// False if the server was restarted in between.
    pub fn has_same_server_as(&self, other: &Self) -> bool {
        self.process().map(Arc::as_ptr) == other.process().map(Arc::as_ptr)
    }

    /// Notes that it answered a call, which a server that only ever crashes does not.
    pub fn mark_served(&self) {
        if let Some(process) = self.process() {
            process.mark_served();
        }
    }

    /// Starts to end its process, if it has one, with time to save.
    pub fn end(&self) {
        if let Some(process) = self.process() {
            process.end(stdio::Ending::Graceful);
        }
    }

    /// Like `end`, for a server that never connected and so has nothing to save.
    pub fn abort(&self) {
        if let Some(process) = self.process() {
            process.end(stdio::Ending::Abrupt);
        }
    }

    /// Resolves once no process of it is left.
    pub async fn ended(&self) {
        if let Some(process) = self.process() {
            process.ended().await;
        }
    }

    /// Adds what the server has said outside the protocol, which usually tells what is wrong.
    pub fn with_diagnostics(&self, error: Error) -> Error {
        match self.process() {
            Some(process) => process.with_stderr(error),
            None => error,
        }
    }

    /// Asks the server in the background to forget the session of `dialect`. Closing the client waits for that.
    #[cfg(feature = "legacy")]
    pub fn delete_session(&self, dialect: Dialect, headers: HeaderMap) {
        if let Self::Http(http) = self {
            http.send_later(::http::Method::DELETE, String::new(), dialect, headers);
        }
    }

    /// Sends a message. Dropping the exchange before its reply cancels it.
    pub async fn start<'a>(&'a self, job: &'a Job, message: Outgoing<'a>) -> Sent<Exchange<'a>> {
        job.check().map_err(Error::not_received)?;
        match self {
            Self::Http(http) => {
                if http.client.has_backlog() && message.method != crate::wire::method::LISTEN {
                    Box::pin(http.client.wait_out_backlog(job)).await.map_err(Error::not_received)?;
                }
                Box::pin(http::Exchange::start(http, job, message)).await.map(Exchange::Http)
            }
            Self::Stdio(process) => stdio::Exchange::start(process, job, message).map(Exchange::Stdio),
        }
    }
}

/// One message on its way, and what comes back for it.
pub(crate) enum Exchange<'a> {
    Http(Box<http::Exchange<'a>>),
    Stdio(stdio::Exchange<'a>),
}

impl Exchange<'_> {
    pub async fn next(&mut self) -> Sent<Incoming> {
        match self {
            Self::Http(exchange) => exchange.next().await,
            Self::Stdio(exchange) => exchange.next().await,
        }
    }

    /// Whether notifications were dropped because they came faster than they were taken.
    pub fn take_overflow(&self) -> bool {
        matches!(self, Self::Stdio(exchange) if exchange.take_overflow())
    }

    pub async fn reply(mut self) -> Sent<Reply> {
        loop {
            if let Incoming::Reply(reply) = self.next().await? {
                return Ok(reply);
            }
        }
    }

    /// `None` if the server has read the request and stays silent for `delay`. Only a process can be seen to read.
    pub async fn reply_unless_silent(self, delay: Duration) -> Sent<Option<Reply>> {
        match self {
            Self::Stdio(exchange) => exchange.reply_unless_silent(delay).await,
            other => other.reply().await.map(Some),
        }
    }
}
