//! What to do when the server refuses an OAuth token, with no I/O and no clock.
//!
//! It tries the least disruptive remedy first: another process's token, then a refresh, then a new login.

/// How often one request may lead to a login, step-ups included.
pub(super) const MOST_LOGINS: u8 = 3;

/// What one request has tried so far.
#[derive(Default)]
pub(crate) struct Attempts {
    /// The serial of the token that it last carried.
    pub(super) serial: u64,
    pub(super) renewals: u8,
    pub(super) logins: u8,
    pub(super) refusals: u8,
    /// Whether a refresh is allowed but a new login, which needs the user, is not.
    pub defers_login: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Situation {
    /// The store has a token other than the refused one.
    pub has_other_token: bool,
    pub is_renewable: bool,
    /// The token is valid, but lacks a scope that this request needs.
    pub lacks_scope: bool,
    /// The login has already asked for every scope that the server names.
    pub has_asked_for_scopes: bool,
    /// The token came from a login a moment ago, and the server has never accepted it.
    pub is_brand_new: bool,
    /// A login needs no `begin_login` and `finish_login`.
    pub can_log_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    UseStoredToken,
    Refresh,
    LogIn,
    /// Fail with an error that says how to log in.
    AskForLogin,
    /// Give the server's refusal to the caller.
    None,
}

pub(super) fn remedy(situation: Situation, attempts: &Attempts) -> Remedy {
    match situation {
        Situation { has_other_token: true, .. } => Remedy::UseStoredToken,
        Situation { lacks_scope: false, is_renewable: true, .. } if attempts.renewals == 0 => Remedy::Refresh,
        _ if attempts.defers_login || attempts.logins == MOST_LOGINS => Remedy::None,
        // Another login would ask for the same, or be refused in the same way.
        Situation { lacks_scope: true, has_asked_for_scopes: true, .. } => Remedy::None,
        Situation { lacks_scope: false, is_brand_new, .. } if is_brand_new || attempts.logins > 0 => Remedy::None,
        Situation { can_log_in: true, .. } => Remedy::LogIn,
        Situation { can_log_in: false, .. } => Remedy::AskForLogin,
    }
}

#[test]
fn a_person_is_troubled_last_and_never_in_vain() {
    let expired = Situation { is_renewable: true, can_log_in: true, ..Situation::default() };
    let step_up = Situation { lacks_scope: true, ..expired };
    let tried = |renewals, logins| Attempts { renewals, logins, ..Attempts::default() };
    for (situation, attempts, expected) in [
        (Situation { has_other_token: true, ..expired }, tried(0, 0), Remedy::UseStoredToken),
        (expired, tried(0, 0), Remedy::Refresh),
        (expired, tried(1, 0), Remedy::LogIn),
        (expired, tried(1, 1), Remedy::None),
        (expired, Attempts { defers_login: true, ..tried(1, 0) }, Remedy::None),
        (Situation { is_brand_new: true, ..expired }, tried(1, 0), Remedy::None),
        (Situation { can_log_in: false, ..expired }, tried(1, 0), Remedy::AskForLogin),
        (step_up, tried(0, 1), Remedy::LogIn),
        (step_up, tried(0, MOST_LOGINS), Remedy::None),
        (Situation { has_asked_for_scopes: true, ..step_up }, tried(0, 0), Remedy::None),
    ] {
        assert_eq!(remedy(situation, &attempts), expected);
    }
}
