//! The one error type.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::base::declare::{describe, named_enum};
use crate::base::json::{Json, JsonObject};
use crate::base::names::{self, EntryKeys};
use crate::base::timeouts::Expiry;

const CHECK_RESOURCES: &str = "Check this process's resource limits";
/// A server's words stand in the middle of a message only up to this many characters.
const LONGEST_INLINE_QUOTATION: usize = 120;

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

named_enum! {
    /// What went wrong, in terms that stay the same from release to release.
    ErrorKind {
        /// An option or an argument is invalid.
        Config = "config",
        /// The server could not be reached or started, or the connection or process was lost.
        Connection = "connection",
        /// The server did not answer in time.
        Timeout = "timeout",
        /// The caller cancelled.
        Cancelled = "cancelled",
        /// The client is closed.
        Closed = "closed",
        /// An HTTP status other than success, or a redirect that is not followed.
        Http = "http",
        /// The server wants credentials, or other ones.
        Auth = "auth",
        /// The server answered with a JSON-RPC error, or with something that is not MCP.
        Protocol = "protocol",
        /// Client and server have no protocol version in common.
        Version = "version",
        /// A size or count limit was passed.
        Limit = "limit",
        /// The server needs something that this client does not do, or the reverse.
        Unsupported = "unsupported",
        /// A legacy server needs a session, and `legacy_sessions` is off.
        LegacySessionRequired = "legacy_session_required",
        /// The server no longer knows the session that the caller supplied.
        LegacySessionExpired = "legacy_session_expired",
        /// A fault in mcpdual, or the host is out of threads or descriptors.
        Internal = "internal",
    }
}

describe!(|api| ErrorKind::ALL.iter().for_each(|(kind, doc)| api.add_error_kind(kind.as_str(), doc)));

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// How a transport broke. Detection and recovery decide by this, never by an error's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// An HTTP connection ended before the answer.
    Dropped,
    /// The server's process ended.
    Exited,
}

/// A failure. Its text names the cause, holds no secret, and is safe to print on a terminal.
#[derive(Clone)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    /// The cause and the advice, with the names of options not yet spelled.
    text: String,
    /// Long text from the server, which always comes last.
    quotations: String,
    /// What the user reads.
    message: String,
    /// Set in a timeout until a step has said what it was waiting for.
    pub(super) expiry: Option<Expiry>,
    pub code: Option<i64>,
    pub data: Option<Json>,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    pub exit_status: Option<i32>,
    pub stderr: Option<String>,
    pub outcome_unknown: bool,
    pub fault: Option<Fault>,
    /// Whether it is the server's own answer to the caller's request.
    pub is_answer: bool,
}

impl Error {
    /// An error of the caller's own making, such as a binding's refusal of an argument.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            text: String::new(),
            quotations: String::new(),
            message: String::new(),
            expiry: None,
            code: None,
            data: None,
            status: None,
            retry_after: None,
            exit_status: None,
            stderr: None,
            outcome_unknown: false,
            fault: None,
            is_answer: false,
        }))
        .with_text(message.into())
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The same text as `to_string()`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The code of the server's JSON-RPC error.
    pub fn code(&self) -> Option<i64> {
        self.0.code
    }

    /// The data of the server's JSON-RPC error, with secrets masked.
    pub fn data(&self) -> Option<&Json> {
        self.0.data.as_ref()
    }

    /// The HTTP status, when it was not a success.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// How long the server's `Retry-After` header asks us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The exit code of a stdio server that ended, or minus the number of the signal that ended it.
    pub fn exit_status(&self) -> Option<i32> {
        self.0.exit_status
    }

    /// The end of what a stdio server wrote to stderr, with secrets masked.
    pub fn stderr(&self) -> Option<&str> {
        self.0.stderr.as_deref()
    }

    /// Whether a tool call or raw request may have run although it failed. It is never sent again unasked.
    pub fn outcome_unknown(&self) -> bool {
        self.0.outcome_unknown
    }

    /// The error as JSON: `kind`, `message` and `outcomeUnknown`, and where they apply `code`, `data`, `status`,
    /// `retryAfterMs`, `exitStatus` and `stderr`.
    pub fn to_json(&self) -> JsonObject {
        JsonObject::new()
            .with("kind", self.kind().as_str())
            .with("message", self.message())
            .with_some("code", self.code())
            .with_some("data", self.data())
            .with_some("status", self.status())
            .with_some("retryAfterMs", self.retry_after().map(|wait| wait.as_millis()))
            .with_some("exitStatus", self.exit_status())
            .with_some("stderr", self.stderr())
            .with("outcomeUnknown", self.outcome_unknown())
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn protocol(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Protocol, message)
    }

    /// The operating system refused us a thread, a descriptor or the like.
    pub(crate) fn resources(what: &str, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Internal, format!("cannot create {what}: {cause}. {CHECK_RESOURCES}"))
    }

    /// A failure to reach or start a server, which is not the server's fault if the host has run out of something.
    pub(crate) fn from_os(attempt: &str, cause: &std::io::Error, advice: &str) -> Self {
        let (kind, advice) = match crate::base::os::is_exhaustion(cause) {
            true => (ErrorKind::Internal, CHECK_RESOURCES),
            false => (ErrorKind::Connection, advice),
        };
        Self::new(kind, format!("cannot {attempt}: {cause}. {advice}"))
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        self.0.fault
    }

    pub(crate) fn with_fault(mut self, fault: Fault) -> Self {
        self.0.fault = Some(fault);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Replaces the cause and the advice, and keeps the rest.
    pub(crate) fn with_text(mut self, text: String) -> Self {
        self.0.message = names::spelled(&text) + &self.0.quotations;
        self.0.expiry = None;
        self.0.text = text;
        self
    }

    /// Adds a sentence of cause or advice.
    pub(crate) fn adding(self, sentence: &str) -> Self {
        let text = format!("{}. {sentence}", self.0.text.trim_end_matches('.'));
        self.with_text(text)
    }

    /// Adds a sentence that quotes the server. It stays behind any advice, even advice that is added later.
    pub(crate) fn ending_with(mut self, quotation: &str) -> Self {
        self.0.quotations = format!("{}. {quotation}", self.0.quotations.trim_end_matches('.'));
        let text = self.0.text.trim_end_matches('.').to_owned();
        self.with_text(text)
    }

    /// Adds a server's own words, from `Secrets::quote`: after a colon if they are short, and otherwise at the end.
    pub(crate) fn quoting(self, said: &str) -> Self {
        if said.chars().count() > LONGEST_INLINE_QUOTATION {
            return self.ending_with(&format!("It said: {said}"));
        }
        let text = format!("{}: {said}", self.0.text);
        self.with_text(text)
    }

    /// Names the options that a config file's entry has set by the entry's own keys.
    pub(crate) fn with_entry_keys(self, keys: &EntryKeys) -> Self {
        self.renaming(|option| keys.spell(option))
    }

    /// Names each option as one that is given to a single call.
    pub(crate) fn of_this_call(self) -> Self {
        self.renaming(|key| Some(names::option(&format!("call.{key}"))))
    }

    /// Replaces each option's name for which `replacement` has one, given the option's key.
    pub(crate) fn renaming(self, replacement: impl Fn(&str) -> Option<String>) -> Self {
        let text = names::replace(&self.0.text, replacement);
        self.with_text(text)
    }

    /// Marks a failure that came after the request was sent, such as an answer that a binding has no room for.
    pub fn with_unknown_outcome(mut self) -> Self {
        self.0.outcome_unknown = true;
        self.adding("The outcome is unknown: the request may have run, so check before you send it again")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.message())
    }
}

impl std::error::Error for Error {}

/// Turns a panic into an error, so that a fault of ours never ends the host.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let error = Error::new(ErrorKind::Internal, "mcpdual panicked, which is a fault that we would like to hear of");
        Err(error.with_unknown_outcome())
    })
}

/// Like [`guarded`], for a future.
pub(crate) async fn guarded_future<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let mut future = std::pin::pin!(future);
    std::future::poll_fn(|cx| guarded(|| Ok(future.as_mut().poll(cx))).unwrap_or_else(|panic| Err(panic).into())).await
}
