//! The handshake.

use super::convert;
use super::session::{self, Session};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::PROTOCOL_VERSION;
use crate::base::version::{self, Era, Version};
use crate::era::{CallContext, Connection, Connector, Refusal, RpcRequest};
use crate::transport::{Answer, Channel, Dialect, Outgoing, Reply};
use crate::wire::{self, RpcError, code};

const INITIALIZE: &str = "initialize";
const INITIALIZED: &str = "notifications/initialized";

/// What a legacy connection has that a modern one does not.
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
    connector: &Connector,
    call: CallContext<'_>,
    channel: &Channel,
    offered: Version,
    sessions: bool,
) -> std::result::Result<Connection, Refusal> {
    let reporter = &connector.reporter;
    let params = JsonObject::new().with("protocolVersion", offered).with_raw("capabilities", "{}");
    let params = params.with("clientInfo", &connector.client_info);
    let mut dialect = Dialect { era: Era::Legacy, version: None, session: None };
    let reply = connector
        .exchange_after_refusal(channel, &dialect, &RpcRequest::opening(call, INITIALIZE, &params))
        .await
        .map_err(|unanswered| unanswered.into_error(&reporter.label, INITIALIZE))?;

    let answered = match &reply.answer {
        Answer::Result(result) if reply.accepted() => {
            result.get_str("protocolVersion").map(|version| (version, result))
        }
        _ => None,
    };
    let Some((answered, result)) = answered else {
        let listed = reply.rpc_error().map(RpcError::supported_versions).unwrap_or_default();
        let error = reply.to_error(reporter, INITIALIZE, call.headers);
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
    let session = Session::issued(channel, &dialect, issued.is_some(), call.headers);

    if dialect.version.is_none() {
        let (label, named) = (&reporter.label, reporter.secrets.quote(&answered));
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
    log::debug!("{}: initialize succeeded at {answered}, so the server is legacy", reporter.label);

    let announcement = Outgoing::unanswered(wire::notification(INITIALIZED, None), &dialect, call.headers);
    let announcing = async { channel.start(call.job, announcement).await?.reply().await };
    let receipt = announcing.await.map_err(|unanswered| unanswered.into_error(&reporter.label, INITIALIZED))?;
    // A server that does not know the notification is not waiting for it.
    if !receipt.accepted() && receipt.code() != Some(code::METHOD_NOT_FOUND) {
        let error = receipt.to_error(reporter, INITIALIZED, call.headers);
        let error =
            if matches!(session, Session::Withheld) && is_refusal(&receipt) { session::required(error) } else { error };
        return Err(Refusal { error, listed: Vec::new(), is_final: true });
    }
    let handshake =
        Handshake { discovered: convert::discovered(result, dialect.version), offered: Some(offered), session };
    Ok(Connection { channel: channel.clone(), dialect, legacy: Some(handshake.into()) })
}

/// A 401 counts unless it has a challenge: some servers use it for a missing session.
fn is_refusal(reply: &Reply) -> bool {
    let Some(head) = &reply.head else { return false };
    (400..500).contains(&head.status) && !matches!(head.status, 408 | 429) && head.challenge.is_none()
}

/// A pin allows no other version, and no second try.
pub(crate) async fn initialize_pinned(
    connector: &Connector,
    call: CallContext<'_>,
    channel: &Channel,
    pinned: Version,
) -> Result<Connection> {
    if let Some(connection) = session::adopt(connector, channel, Some(pinned)) {
        return Ok(connection);
    }
    let advice = format!("{PROTOCOL_VERSION} is pinned to {pinned}: leave it at auto to have the version detected");
    let sessions = connector.options.keeps_sessions();
    let connection = initialize(connector, call, channel, pinned, sessions).await.map_err(|refusal| match refusal {
        Refusal { error, listed, .. } if !listed.is_empty() => error.with_kind(ErrorKind::Version).adding(&advice),
        Refusal { error, .. } => error,
    })?;
    match connection.dialect.version.filter(|answered| *answered != pinned) {
        None => Ok(connection),
        Some(answered) => {
            let text = format!("{} answered initialize with protocol version {answered}", connector.reporter.label);
            Err(Error::new(ErrorKind::Version, text).adding(&advice))
        }
    }
}
