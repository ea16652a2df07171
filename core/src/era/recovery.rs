//! What to do when a request fails, with no I/O and no clock. This is where a tool is kept from running twice.

use crate::base::delivery::{Delivery, Unanswered};
use crate::base::error::Fault;
use crate::base::version::Era;
use crate::transport::{Answer, Head, Reply};
use crate::wire::code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    /// The caller gets the error.
    None,
    /// Send it again as it is, on a new connection or process.
    Resend,
    /// The era, the version or the session may have changed. If so, the request goes again only with `may_resend`.
    Recheck { may_resend: bool },
}

/// For a request that got no answer. `has_effects` is true of tool calls and raw requests.
pub(super) fn for_failure(unanswered: &Unanswered, has_effects: bool) -> Remedy {
    match (unanswered.error.fault(), unanswered.delivery) {
        (Some(_), Delivery::NotReceived) => Remedy::Resend,
        // Not if the process exited: a request that crashed the server would crash it again, and fail other calls too.
        (Some(Fault::Dropped), Delivery::MaybeReceived) if !has_effects => Remedy::Resend,
        _ => Remedy::None,
    }
}

/// `is_our_session` says that the request was on a legacy session which this client opened.
pub(super) fn for_reply(era: Era, is_our_session: bool, reply: &Reply, has_effects: bool) -> Remedy {
    let is_unexplained = match (era, reply.status(), reply.code()) {
        _ if matches!(reply.answer, Answer::Result(_)) => false,
        _ if is_our_session && reply.head.as_ref().is_some_and(Head::is_bare_401) => true,
        // A process that accepted `initialize` stays legacy, and a probe might end it.
        (Era::Legacy, None, _) => false,
        (_, None | Some(..500), Some(code::UNSUPPORTED_VERSION)) => true,
        (Era::Modern, Some(400), Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY)) => false,
        (Era::Modern, Some(400), Some(code::INVALID_PARAMS))
        | (Era::Modern, Some(404), Some(code::METHOD_NOT_FOUND)) => !reply.has_own_id(),
        (_, status, _) => matches!(status, Some(400 | 404 | 405)),
    };
    if is_unexplained {
        Remedy::Recheck { may_resend: !has_effects || came_before_dispatch(reply) }
    } else {
        Remedy::None
    }
}

/// Whether a refusal proves that the request did not run. An error with the request's own id may be its outcome, and
/// so may any code under a 2xx or on stdio: a tool that calls another server passes that one's errors on.
fn came_before_dispatch(reply: &Reply) -> bool {
    let is_a_check = matches!(reply.code(), Some(code::UNSUPPORTED_VERSION | code::HEADER_MISMATCH))
        && !matches!(reply.status(), Some(401 | 403));
    !reply.accepted() && (is_a_check || !reply.has_own_id())
}

/// Whether to keep a legacy connection after a refusal that is not about its session, if the era is the same. A new
/// handshake would lose the session's state, so we make one only if the old one seems no longer valid.
pub(super) fn keeps_handshake(has_session: bool, reply: &Reply) -> bool {
    match reply.code() {
        Some(code::UNSUPPORTED_VERSION) => reply.accepted(),
        _ => reply.has_own_id() || has_session,
    }
}

/// Whether the request may have run, although this reply is not a result.
pub(super) fn hides_the_outcome(reply: &Reply) -> bool {
    match &reply.answer {
        // A tool that calls another service may pass on its refusal.
        _ if reply.wants_credentials() => reply.has_own_id(),
        // Some proxies give 408 when the server behind them is slow.
        _ if !reply.accepted() => matches!(reply.status(), Some(408 | 500..)),
        // A server that fails after it has sent the head of a stream can no longer send a 500, and sends this instead.
        Answer::Error { error, own_id: false } => error.code.is_none_or(|code| code == code::INTERNAL_ERROR),
        answer => matches!(answer, Answer::Foreign(_)),
    }
}
