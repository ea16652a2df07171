//! `Mcp-Session-Id`: who owns it, and what a refusal says about it.

use std::sync::Arc;

use ureq::http::{HeaderMap, Method};

use super::{Handshake, convert};
use crate::era::{Ask, Caller, Connection, Diagnosis, Link};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::Mutex;
use crate::transport::http::{Http, headers};
use crate::transport::{Answer, Channel, Dialect, Head, Peer, Reply};
use crate::version::{Era, Version};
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
    live: Mutex<Option<(Arc<Http>, Dialect)>>,
    /// The headers of the call that opened it, which may be the only credentials that it is good for.
    opener: HeaderMap,
}

impl Session {
    pub fn issued(channel: &Channel, dialect: &Dialect, was_issued: bool, headers: &HeaderMap) -> Self {
        match (channel, &dialect.session) {
            (Channel::Http(http), Some(_)) => {
                Self::Owned(Owned { live: Mutex::new(Some((http.clone(), dialect.clone()))), opener: headers.clone() })
            }
            _ if was_issued => Self::Withheld,
            _ => Self::None,
        }
    }
}

impl Owned {
    pub fn delete(&self) {
        if let Some((http, dialect)) = self.live.lock().take() {
            log::debug!("deleting the legacy session");
            http.send_later(Method::DELETE, String::new(), dialect, self.opener.clone());
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.delete();
    }
}

pub(crate) fn check_options(peer: &Peer) -> Result<()> {
    let Some(id) = &peer.options.legacy_session_id else { return Ok(()) };
    peer.secrets.learn(id);
    match headers::value("legacy_session_id", id)?.is_empty() {
        true => Err(Error::config("legacy_session_id is empty. Leave it unset to have a session opened")),
        false => Ok(()),
    }
}

/// A link on the session that the caller supplied, if there is one. Its version is unknown unless it is pinned.
pub(crate) fn adopt(connection: &Connection, channel: &Channel, version: Option<Version>) -> Option<Link> {
    let id = connection.peer.options.legacy_session_id.as_ref().filter(|_| channel.is_http())?;
    let dialect = Dialect { era: Era::Legacy, version, session: headers::value("legacy_session_id", id).ok() };
    let discovered = convert::discovered(&JsonObject::new(), version);
    let handshake = Handshake { discovered, offered: None, session: Session::Supplied };
    Some(Link { channel: channel.clone(), dialect, legacy: Some(handshake.into()) })
}

pub(super) fn session_of(link: &Link) -> &Session {
    link.legacy.as_ref().map_or(&Session::None, |handshake| &handshake.session)
}

pub(super) fn required(error: Error) -> Error {
    let advice = "This legacy server needs a session, and sessions are off: turn on the legacy_sessions option";
    error.with_kind(ErrorKind::LegacySessionRequired).adding(advice)
}

pub(crate) async fn diagnose(
    connection: &Connection,
    caller: Caller<'_>,
    link: &Link,
    reply: &Reply,
    error: &Error,
) -> Diagnosis {
    let session = session_of(link);
    let is_bare_401 = matches!(session, Session::Owned(_)) && reply.head.as_ref().is_some_and(Head::is_bare_401);
    if matches!(session, Session::None) || !(is_bare_401 || may_refuse_the_session(reply)) {
        return Diagnosis::Unrelated;
    }
    // With the request's own id it may be the tool's outcome. A harmless request tells the two apart: it must be
    // refused in just the same way, since the session may also have been lost after the tool ran.
    let form = |reply: &Reply| (reply.status(), reply.code(), reply.has_own_id());
    let is_confirmed = async || {
        let second = ask_harmlessly(connection, caller, &link.channel, &link.dialect).await;
        second.is_ok_and(|second| form(&second) == form(reply))
    };
    if (reply.has_own_id() || is_bare_401) && !is_confirmed().await {
        return Diagnosis::Unrelated;
    }
    match session {
        Session::None => Diagnosis::Unrelated,
        Session::Withheld => Diagnosis::Unobtainable(required(error.clone())),
        Session::Supplied => {
            let advice = "The server no longer knows the session in legacy_session_id: open a new one, or leave the option unset";
            Diagnosis::Unobtainable(error.clone().with_kind(ErrorKind::LegacySessionExpired).adding(advice))
        }
        // Some servers tell everyone but its opener that a session is unknown.
        Session::Owned(owned) if *caller.headers != owned.opener => {
            let opener = Caller { headers: &owned.opener, ..caller };
            let is_gone = |reply: Reply| matches!(reply.status(), Some(400 | 401 | 403 | 404));
            if !caller.is_personal()
                || ask_harmlessly(connection, opener, &link.channel, &link.dialect).await.is_ok_and(is_gone)
            {
                return Diagnosis::Lost;
            }
            let advice =
                "The legacy session may be good only for the credentials that opened it: use a client for each user";
            match reply.status() {
                Some(404) => Diagnosis::Unobtainable(error.clone().adding(advice)),
                _ => Diagnosis::Unrelated,
            }
        }
        Session::Owned(owned) => {
            // A bare 400 or a 401 can have other causes, and a session that lives on must still be deleted.
            if !is_bare_401 && (reply.status() == Some(404) || reply.has_own_id() || is_confirmed().await) {
                owned.live.lock().take();
            }
            Diagnosis::Lost
        }
    }
}

/// Explains an error that will not be recovered from, if a session that we cannot have is its cause.
pub(crate) async fn blame_session(
    connection: &Connection,
    caller: Caller<'_>,
    link: &Link,
    reply: &Reply,
    error: Error,
) -> Error {
    let session = session_of(link);
    if matches!(session, Session::Withheld | Session::Supplied)
        && let Diagnosis::Unobtainable(explained) = diagnose(connection, caller, link, reply, &error).await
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
    match ask_harmlessly(connection, caller, &link.channel, &link.dialect).await {
        Ok(second) if is_called_invalid(&second) => required(error),
        _ => error,
    }
}

fn may_refuse_the_session(reply: &Reply) -> bool {
    let names_another_cause = matches!(reply.code(), Some(code::UNSUPPORTED_VERSION | code::HEADER_MISMATCH))
        || (reply.has_own_id() && reply.code() == Some(code::METHOD_NOT_FOUND));
    matches!(reply.status(), Some(400 | 404)) && !names_another_cause
}

pub(super) async fn ask_harmlessly(
    connection: &Connection,
    caller: Caller<'_>,
    channel: &Channel,
    dialect: &Dialect,
) -> Result<Reply> {
    let params = JsonObject::new();
    let ask = Ask { defers_login: true, ..Ask::new(caller.aside(caller.job), method::LIST_TOOLS, &params) };
    connection.ask(channel, dialect, &ask).await
}

/// Whether the server refuses a request without the session that it issued. `None` if that cannot be told.
pub(crate) async fn needs_its_session(connection: &Connection, caller: Caller<'_>, link: &Link) -> Option<bool> {
    if link.dialect.session.is_none() {
        return Some(false);
    }
    let bare = Dialect { session: None, ..link.dialect.clone() };
    let reply = ask_harmlessly(connection, caller, &link.channel, &bare).await.ok()?;
    let was_served = matches!(reply.answer, Answer::Result(_)) || reply.code() == Some(code::METHOD_NOT_FOUND);
    (!matches!(reply.status(), Some(408 | 429 | 500..))).then_some(!was_served)
}
