//! The handshake.

use super::convert;
use super::session::{self, Session};
use crate::era::{Ask, Caller, Connection, Link, Refusal};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::transport::{Answer, Channel, Dialect, Outgoing, Reply};
use crate::version::{self, Era, Version};
use crate::wire::{self, RpcError, code};

const INITIALIZE: &str = "initialize";
const INITIALIZED: &str = "notifications/initialized";

/// What a legacy link has that a modern one does not.
pub(crate) struct Handshake {
    pub(super) discovered: JsonObject,
    pub(super) offered: Option<Version>,
    pub(super) session: Session,
}

impl Handshake {
    pub fn discovered(&self) -> JsonObject {
        self.discovered.clone()
    }

    pub fn end_session(&self) {
        if let Session::Owned(session) = &self.session {
            session.delete();
        }
    }
}

/// With `sessions`, an id that the server issues is kept.
pub(crate) async fn initialize(
    connection: &Connection,
    caller: Caller<'_>,
    channel: &Channel,
    offered: Version,
    sessions: bool,
) -> std::result::Result<Link, Refusal> {
    let peer = &connection.peer;
    let params = JsonObject::new().with("protocolVersion", offered).with_raw("capabilities", "{}");
    let params = params.with("clientInfo", &connection.client_info);
    let mut dialect = Dialect { era: Era::Legacy, version: None, session: None };
    let reply = connection.ask_after_refusal(channel, &dialect, &Ask::opening(caller, INITIALIZE, &params)).await?;

    let answered = match &reply.answer {
        Answer::Result(result) if reply.accepted() => {
            result.get_str("protocolVersion").map(|version| (version, result))
        }
        _ => None,
    };
    let Some((answered, result)) = answered else {
        let listed = reply.rpc_error().map(RpcError::supported_versions).unwrap_or_default();
        let error = reply.to_error(peer, INITIALIZE, caller.headers);
        let error = if reply.has_own_id() && reply.rpc_error().is_none() {
            error.adding("It has no protocolVersion")
        } else {
            error
        };
        return Err(Refusal { error, listed, is_final: reply.wants_credentials() });
    };
    dialect.version = Era::Legacy.newest_of(&[&answered]);
    let issued = reply.head.as_ref().and_then(|head| head.session.clone());
    dialect.session = issued.clone().filter(|_| sessions);
    // Made before anything else can fail, so that dropping it deletes the session.
    let session = Session::issued(channel, &dialect, issued.is_some(), caller.headers);

    if dialect.version.is_none() {
        let (label, named) = (&peer.label, peer.secrets.quote(&answered));
        let text = format!(
            "{label} answered initialize with protocol version {named}, and mcpdual supports [{}]. Upgrade the older of the two",
            version::all()
        );
        let is_modern = Era::Modern.newest_of(&[&answered]).is_some();
        return Err(Refusal {
            error: Error::new(ErrorKind::Version, text),
            listed: vec![answered.into()],
            is_final: !is_modern,
        });
    }
    log::debug!("{}: initialize succeeded at {answered}, so the server is legacy", peer.label);

    let announcement = Outgoing::unanswered(wire::notification(INITIALIZED, None), &dialect, caller.headers);
    let receipt = channel.start(caller.job, announcement)?.reply().await?;
    // A server that does not know the notification is not waiting for it.
    if !receipt.accepted() && receipt.code() != Some(code::METHOD_NOT_FOUND) {
        let error = receipt.to_error(peer, INITIALIZED, caller.headers);
        let error =
            if matches!(session, Session::Withheld) && is_refusal(&receipt) { session::required(error) } else { error };
        return Err(Refusal { error, listed: Vec::new(), is_final: true });
    }
    let handshake =
        Handshake { discovered: convert::discovered(result, dialect.version), offered: Some(offered), session };
    Ok(Link { channel: channel.clone(), dialect, legacy: Some(handshake.into()) })
}

/// A 401 counts unless it has a challenge: some servers use it for a missing session.
fn is_refusal(reply: &Reply) -> bool {
    let Some(head) = &reply.head else { return false };
    (400..500).contains(&head.status) && !matches!(head.status, 408 | 429) && head.challenge.is_none()
}

/// A pin allows no other version, and no second try.
pub(crate) async fn initialize_pinned(
    connection: &Connection,
    caller: Caller<'_>,
    channel: &Channel,
    pinned: Version,
) -> Result<Link> {
    if let Some(link) = session::adopt(connection, channel, Some(pinned)) {
        return Ok(link);
    }
    let advice = format!("protocol_version is pinned to {pinned}: leave it at auto to have the version detected");
    let sessions = connection.peer.options.keeps_sessions();
    let link = initialize(connection, caller, channel, pinned, sessions).await.map_err(|refusal| match refusal {
        Refusal { error, listed, .. } if !listed.is_empty() => error.with_kind(ErrorKind::Version).adding(&advice),
        Refusal { error, .. } => error,
    })?;
    match link.dialect.version.filter(|answered| *answered != pinned) {
        None => Ok(link),
        Some(answered) => {
            let text = format!("{} answered initialize with protocol version {answered}", connection.peer.label);
            Err(Error::new(ErrorKind::Version, text).adding(&advice))
        }
    }
}
