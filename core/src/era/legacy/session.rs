//! `Mcp-Session-Id`: who owns it, and what a refusal says about it.

use http::HeaderMap;

use super::diagnosis::{Checks, Finding, SessionOpener, judge};
use super::{Handshake, convert};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::names::{LEGACY_SESSION_ID, LEGACY_SESSIONS};
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::version::{Era, Version};
use crate::era::{CallContext, Connection, Connector, Diagnosis, RpcRequest};
use crate::net::header_value;
use crate::transport::{Answer, Channel, Dialect, Reply, Sent};
use crate::wire::{code, method};

pub(super) enum Session {
    None,
    /// The server issued one, and sessions are off.
    Withheld,
    Owned(Owned),
    /// The caller's: sent, but never deleted or replaced.
    Supplied,
}

/// Deleted when it is dropped, at the latest.
pub(super) struct Owned {
    /// `None` once there is nothing to delete.
    live: Mutex<Option<(Channel, Dialect)>>,
    /// The headers of the call that opened it, which may be the only credentials that it is good for.
    opener: HeaderMap,
}

impl Session {
    pub fn issued(channel: &Channel, dialect: &Dialect, was_issued: bool, headers: &HeaderMap) -> Self {
        match dialect.session {
            Some(_) => Self::Owned(Owned {
                live: Mutex::new(Some((channel.clone(), dialect.clone()))),
                opener: headers.clone(),
            }),
            _ if was_issued => Self::Withheld,
            _ => Self::None,
        }
    }
}

impl Owned {
    pub fn delete(&self) {
        if let Some((channel, dialect)) = self.live.lock().take() {
            log::debug!("deleting the legacy session");
            channel.delete_session(dialect, self.opener.clone());
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.delete();
    }
}

pub(crate) fn check_options(options: &Options, reporter: &Reporter) -> Result<()> {
    let Some(id) = &options.legacy_session_id else { return Ok(()) };
    reporter.secrets.learn(id);
    let invalid = |_| Error::config(format!("{LEGACY_SESSION_ID} holds a line break or another control character"));
    if header_value("Mcp-Session-Id", id).map_err(invalid)?.is_empty() {
        return Err(Error::config(format!("{LEGACY_SESSION_ID} is empty. Leave it unset to have a session opened")));
    }
    Ok(())
}

/// A connection on the session that the caller supplied, if there is one. Its version is unknown unless it is pinned.
pub(crate) fn adopt(connector: &Connector, channel: &Channel, version: Option<Version>) -> Option<Connection> {
    let id = connector.options.legacy_session_id.as_ref().filter(|_| connector.transport.has_headers())?;
    let dialect = Dialect { era: Era::Legacy, version, session: header_value("Mcp-Session-Id", id).ok() };
    let discovered = convert::discovered(&JsonObject::new(), version);
    let handshake = Handshake { discovered, offered: None, session: Session::Supplied };
    Some(Connection { channel: channel.clone(), dialect, legacy: Some(handshake.into()) })
}

pub(super) fn session_of(connection: &Connection) -> &Session {
    connection.legacy.as_ref().map_or(&Session::None, |handshake| &handshake.session)
}

pub(super) fn required(error: Error) -> Error {
    let advice = format!("This legacy server needs a session, and sessions are off: turn on {LEGACY_SESSIONS}");
    error.with_kind(ErrorKind::LegacySessionRequired).adding(&advice)
}

pub(crate) async fn diagnose(
    connector: &Connector,
    call: CallContext<'_>,
    connection: &Connection,
    reply: &Reply,
    error: &Error,
) -> Diagnosis {
    let (opened_by, owned) = match session_of(connection) {
        Session::None => (SessionOpener::Nobody, None),
        Session::Withheld => (SessionOpener::Withheld, None),
        Session::Supplied => (SessionOpener::Caller, None),
        Session::Owned(owned) if *call.headers == owned.opener => (SessionOpener::Us, Some(owned)),
        Session::Owned(owned) => (SessionOpener::AnotherCall { has_own_headers: call.has_own_headers() }, Some(owned)),
    };
    let (Connection { channel, dialect, .. }, mut checks) = (connection, Checks::default());
    loop {
        let (kind, advice) = match judge(opened_by, reply, checks) {
            Finding::CheckAgain => {
                // The two refusals must match exactly. If they differ, the tool may have run and the session been lost
                // later.
                let form = |reply: &Reply| (reply.status(), reply.code(), reply.has_own_id());
                let second = send_harmless_request(connector, call, channel, dialect).await;
                checks.is_refused_again = Some(second.is_ok_and(|second| form(&second) == form(reply)));
                continue;
            }
            Finding::CheckAsOpener => {
                let opener = CallContext { headers: owned.map_or(call.headers, |owned| &owned.opener), ..call };
                let second = send_harmless_request(connector, opener, channel, dialect).await;
                checks.is_gone_for_opener =
                    Some(second.is_ok_and(|reply| matches!(reply.status(), Some(400 | 401 | 403 | 404))));
                continue;
            }
            Finding::Unrelated => return Diagnosis::Unrelated,
            Finding::Lost { is_gone } => {
                if let Some(owned) = owned.filter(|_| is_gone) {
                    owned.live.lock().take();
                }
                return Diagnosis::Lost;
            }
            Finding::Required => return Diagnosis::Unobtainable(required(error.clone())),
            Finding::Expired => (
                ErrorKind::LegacySessionExpired,
                format!(
                    "The server no longer knows the session in {LEGACY_SESSION_ID}: open a new one, or leave it unset"
                ),
            ),
            Finding::AnotherUsers => (
                error.kind(),
                "The legacy session may be good only for the credentials that opened it: use a client for each user"
                    .into(),
            ),
        };
        return Diagnosis::Unobtainable(error.clone().with_kind(kind).adding(&advice));
    }
}

/// Explains an error that will not be recovered from, if a session that we cannot have is its cause.
pub(crate) async fn explain_if_session_is_cause(
    connector: &Connector,
    call: CallContext<'_>,
    connection: &Connection,
    reply: &Reply,
    error: Error,
) -> Error {
    let session = session_of(connection);
    if matches!(session, Session::Withheld | Session::Supplied)
        && let Diagnosis::Unobtainable(explained) = diagnose(connector, call, connection, reply, &error).await
    {
        return explained;
    }
    // Some servers take a request without its session for one that comes before `initialize`, and call it invalid
    // under its own id. If a harmless request fares the same, the fault is not in this one.
    let is_called_invalid =
        |reply: &Reply| reply.accepted() && reply.has_own_id() && reply.code() == Some(code::INVALID_REQUEST);
    if !matches!(session, Session::Withheld) || !is_called_invalid(reply) {
        return error;
    }
    match send_harmless_request(connector, call, &connection.channel, &connection.dialect).await {
        Ok(second) if is_called_invalid(&second) => required(error),
        _ => error,
    }
}

pub(super) async fn send_harmless_request(
    connector: &Connector,
    call: CallContext<'_>,
    channel: &Channel,
    dialect: &Dialect,
) -> Sent<Reply> {
    let params = JsonObject::new();
    let rpc = RpcRequest {
        defers_login: true,
        ..RpcRequest::new(call.for_own_request(call.job), method::LIST_TOOLS, &params)
    };
    connector.exchange(channel, dialect, &rpc).await
}

/// Whether the server refuses a request without the session that it issued. `None` if that cannot be told.
pub(crate) async fn needs_its_session(
    connector: &Connector,
    call: CallContext<'_>,
    connection: &Connection,
) -> Option<bool> {
    if connection.dialect.session.is_none() {
        return Some(false);
    }
    let bare = Dialect { session: None, ..connection.dialect.clone() };
    let reply = send_harmless_request(connector, call, &connection.channel, &bare).await.ok()?;
    let was_served = matches!(reply.answer, Answer::Result(_)) || reply.code() == Some(code::METHOD_NOT_FOUND);
    (!matches!(reply.status(), Some(408 | 429 | 500..))).then_some(!was_served)
}
