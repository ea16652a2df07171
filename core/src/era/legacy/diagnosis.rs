//! What a refusal says about a legacy session, with no I/O and no clock.

use crate::transport::{Head, Reply};
use crate::wire::code;

/// Whose session a refused request was on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionOpener {
    Nobody,
    /// The server issued one, and sessions are off.
    Withheld,
    /// The caller supplied it.
    Caller,
    /// This client opened it, with the same headers as this request has.
    Us,
    /// Ours, but a call with other headers opened it. `has_own_headers` says that this request has headers of its own.
    AnotherCall {
        has_own_headers: bool,
    },
}

/// What harmless requests have shown so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Checks {
    /// A harmless request with the same headers was refused in just the same way.
    pub is_refused_again: Option<bool>,
    /// A harmless request with the headers that opened the session was refused too.
    pub is_gone_for_opener: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    CheckAgain,
    CheckAsOpener,
    Unrelated,
    Required,
    Expired,
    /// Some servers tell everyone but its opener that a session is unknown.
    AnotherUsers,
    /// We need a new session. Unless `is_gone`, the server may still hold the old one, so we must delete it.
    Lost {
        is_gone: bool,
    },
}

pub(super) fn judge(opened_by: SessionOpener, reply: &Reply, checks: Checks) -> Finding {
    let is_ours = matches!(opened_by, SessionOpener::Us | SessionOpener::AnotherCall { .. });
    let is_bare_401 = is_ours && reply.head.as_ref().is_some_and(Head::is_bare_401);
    let is_404 = reply.status() == Some(404);
    // With the request's own id it may be the tool's outcome, and a bare 401 may be about credentials.
    let is_doubtful = reply.has_own_id() || is_bare_401;
    match (opened_by, checks.is_refused_again, checks.is_gone_for_opener) {
        (SessionOpener::Nobody, ..) => Finding::Unrelated,
        _ if !is_bare_401 && !may_refuse_the_session(reply) => Finding::Unrelated,
        (_, None, _) if is_doubtful => Finding::CheckAgain,
        (_, Some(false), _) if is_doubtful => Finding::Unrelated,
        (SessionOpener::Withheld, ..) => Finding::Required,
        (SessionOpener::Caller, ..) => Finding::Expired,
        (SessionOpener::AnotherCall { has_own_headers: true }, _, None) => Finding::CheckAsOpener,
        (SessionOpener::AnotherCall { has_own_headers: true }, _, Some(false)) if is_404 => Finding::AnotherUsers,
        (SessionOpener::AnotherCall { has_own_headers: true }, _, Some(false)) => Finding::Unrelated,
        (SessionOpener::AnotherCall { .. }, ..) => Finding::Lost { is_gone: false },
        (SessionOpener::Us, ..) if is_bare_401 || is_404 => Finding::Lost { is_gone: is_404 },
        // A bare 400 can have other causes.
        (SessionOpener::Us, None, _) => Finding::CheckAgain,
        (SessionOpener::Us, Some(is_gone), _) => Finding::Lost { is_gone },
    }
}

fn may_refuse_the_session(reply: &Reply) -> bool {
    let names_another_cause = matches!(reply.code(), Some(code::UNSUPPORTED_VERSION | code::HEADER_MISMATCH))
        || (reply.has_own_id() && reply.code() == Some(code::METHOD_NOT_FOUND));
    matches!(reply.status(), Some(400 | 404)) && !names_another_cause
}

#[test]
fn a_session_is_given_up_only_on_evidence() {
    use crate::transport::Answer;
    use crate::wire::RpcError;

    let reply = |status, own_id| {
        let error = RpcError { code: Some(-32000), message: String::new(), data: None };
        Reply { head: Some(Head { status, ..Head::default() }), answer: Answer::Error { error, own_id } }
    };
    let other = SessionOpener::AnotherCall { has_own_headers: true };
    for (opened_by, status, own_id, is_refused_again, is_gone_for_opener, expected) in [
        (SessionOpener::Us, 404, false, None, None, Finding::Lost { is_gone: true }),
        (SessionOpener::Us, 404, true, None, None, Finding::CheckAgain),
        (SessionOpener::Us, 404, true, Some(false), None, Finding::Unrelated),
        (SessionOpener::Us, 400, false, Some(false), None, Finding::Lost { is_gone: false }),
        (SessionOpener::Us, 401, false, Some(true), None, Finding::Lost { is_gone: false }),
        (SessionOpener::Us, 500, false, None, None, Finding::Unrelated),
        (SessionOpener::Caller, 404, false, None, None, Finding::Expired),
        (SessionOpener::Caller, 401, false, None, None, Finding::Unrelated),
        (SessionOpener::Withheld, 400, false, None, None, Finding::Required),
        (other, 404, false, None, None, Finding::CheckAsOpener),
        (other, 404, false, None, Some(false), Finding::AnotherUsers),
        (other, 404, false, None, Some(true), Finding::Lost { is_gone: false }),
    ] {
        assert_eq!(judge(opened_by, &reply(status, own_id), Checks { is_refused_again, is_gone_for_opener }), expected);
    }
}
