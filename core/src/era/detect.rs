//! The detection table, with no I/O and no clock.
//!
//! A server is modern only if its answer proves that. Otherwise we try `initialize`, and it is legacy only once that
//! has succeeded.

use crate::base::error::{Error, ErrorKind, Fault};
use crate::base::json;
use crate::base::version::{Era, Version};
use crate::transport::{Answer, Reply};
use crate::wire::{code, method};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// Send this modern request.
    Probe(&'static str, Version),
    Initialize(Version),
    /// Start the program again, and open with `initialize`.
    Restart(Version),
    Modern(Version),
    NoCommonVersion(Vec<String>),
    Fail,
}

/// What came of a modern request.
#[derive(Clone, Copy)]
pub(super) enum Observed<'a> {
    Reply(&'a Reply),
    Failure(&'a Error),
    Silence,
}

/// An `initialize` that did not succeed.
pub(crate) struct Refusal {
    pub error: Error,
    /// The versions that the server named instead.
    pub listed: Vec<String>,
    /// Whether nothing else is worth trying.
    pub is_final: bool,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { is_final: ends_detection(&error), error, listed: Vec::new() }
    }
}

/// A failure that says nothing of the era, and that another request would only meet again.
fn ends_detection(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Protocol | ErrorKind::Limit => false,
        _ => error.fault().is_none(),
    }
}

/// The next step, and why.
pub(super) type Decision = (Step, &'static str);

#[derive(Default)]
pub(super) struct Detector {
    has_headers: bool,
    retried_version: bool,
    restarted: bool,
    offered_again: bool,
    pub initialize_refused: bool,
    /// Whether a temporary fault may have caused the fallback to legacy. If so, other clients are not told of it.
    pub in_doubt: bool,
}

impl Detector {
    pub fn new(has_headers: bool) -> Self {
        Self { has_headers, ..Self::default() }
    }

    /// The first probe. On HTTP it is a method that every server knows, because some legacy servers hang or crash on an
    /// unknown one.
    pub fn opening(&self) -> Step {
        Step::Probe(if self.has_headers { method::LIST_TOOLS } else { method::DISCOVER }, Era::Modern.newest())
    }

    pub fn after_probe(&mut self, asked: &'static str, version: Version, observed: Observed) -> Decision {
        let initialize = Step::Initialize(Era::Legacy.newest());
        let decision = match observed {
            Observed::Reply(reply) => self.judge_reply(asked, version, reply),
            Observed::Silence => (initialize, "the server has read the probe and stays silent"),
            Observed::Failure(error) if ends_detection(error) => (Step::Fail, "that says nothing of the era"),
            Observed::Failure(error) if error.fault() == Some(Fault::Exited) => self.restart(),
            Observed::Failure(_) => (initialize, "that is no modern answer"),
        };
        self.in_doubt |= match observed {
            Observed::Reply(reply) => {
                matches!(reply.status(), Some(403 | 408 | 429 | 500..)) || reply.code() == Some(code::INTERNAL_ERROR)
            }
            Observed::Silence | Observed::Failure(_) => true,
        };
        match decision {
            (Step::Initialize(_) | Step::Restart(_), _) if self.initialize_refused => (Step::Fail, "neither era works"),
            decision => decision,
        }
    }

    fn judge_reply(&mut self, asked: &'static str, version: Version, reply: &Reply) -> Decision {
        if reply.wants_credentials() {
            return (Step::Fail, "the server wants credentials before it says anything");
        }
        let listed = listed_versions(reply);
        let is_result = matches!(reply.answer, Answer::Result(_));
        if !listed.is_empty() {
            return match (Era::Modern.newest_of(&listed), Era::Legacy.newest_of(&listed)) {
                (Some(modern), _) if is_result => (Step::Modern(modern), "the server lists that version"),
                (Some(_), _) if self.retried_version => {
                    (Step::Fail, "the server refused a version that it lists, twice")
                }
                (Some(modern), _) => {
                    self.retried_version = true;
                    (Step::Probe(asked, modern), "the refusal lists that version")
                }
                (None, Some(legacy)) => (Step::Initialize(legacy), "only legacy versions are in common"),
                (None, None) => (Step::NoCommonVersion(listed), "no version is in common"),
            };
        }
        match (&reply.answer, reply.status(), reply.code()) {
            (Answer::Result(result), Some(200..300), _) if result.get("resultType").is_some() => {
                (Step::Modern(version), "the result has a resultType")
            }
            (_, Some(404), Some(code::METHOD_NOT_FOUND))
            | (_, Some(400), Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY))
                if asked != method::DISCOVER =>
            {
                (Step::Probe(method::DISCOVER, version), "only a modern server should answer so, but it is not proof")
            }
            _ => (Step::Initialize(Era::Legacy.newest()), "that is no modern answer"),
        }
    }

    pub fn after_refusal(&mut self, offered: Version, refusal: &Refusal) -> Decision {
        if refusal.error.fault() == Some(Fault::Exited) {
            return self.restart();
        }
        let modern = Era::Modern.newest_of(&refusal.listed);
        let others: Vec<_> = refusal.listed.iter().filter(|listed| *listed != offered).collect();
        match (modern, Era::Legacy.newest_of(&others)) {
            _ if refusal.is_final => (Step::Fail, "nothing else can help"),
            (None, Some(legacy)) if !self.offered_again => {
                self.offered_again = true;
                (Step::Initialize(legacy), "the refusal lists that version")
            }
            (None, None) if !refusal.listed.is_empty() && others.len() == refusal.listed.len() => {
                (Step::NoCommonVersion(refusal.listed.clone()), "no version is in common")
            }
            _ => {
                self.initialize_refused = true;
                (
                    Step::Probe(method::DISCOVER, modern.unwrap_or(Era::Modern.newest())),
                    "a modern server refuses initialize",
                )
            }
        }
    }

    fn restart(&mut self) -> Decision {
        match std::mem::replace(&mut self.restarted, true) {
            false => (Step::Restart(Era::Legacy.newest()), "some legacy servers exit on an unknown request"),
            true => (Step::Fail, "the server exited again"),
        }
    }
}

/// The versions in a `DiscoverResult`, or in the error for an unsupported version.
pub(super) fn listed_versions(reply: &Reply) -> Vec<String> {
    match &reply.answer {
        Answer::Result(result) if reply.accepted() => {
            result.get("supportedVersions").map(json::strings).unwrap_or_default()
        }
        Answer::Error { error, .. } if error.code == Some(code::UNSUPPORTED_VERSION) => error.supported_versions(),
        _ => Vec::new(),
    }
}
