//! Sends a request, and carries out what `recovery` decides when it fails.

use std::sync::Arc;

use super::connector::ConnectReason;
use super::legacy;
use super::recovery::{self, Remedy};
use super::{Connection, Connector, RpcRequest};
use crate::base::delivery::Delivery;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::LISTEN;
use crate::base::version::Era;
use crate::transport::{Answer, Reply};
use crate::wire::method;

/// What a refusal says about the connection's legacy session.
#[cfg_attr(not(feature = "legacy"), expect(dead_code))]
pub(crate) enum Diagnosis {
    Unrelated,
    /// The session that we opened is lost, and we can open another.
    Lost,
    /// The server needs a session that we cannot open. The call fails with this error, unless the server has turned
    /// modern.
    Unobtainable(Error),
}

impl Connector {
    /// Sends `rpc` and returns its result. It may go again once after getting no answer, and once after a refusal
    /// that has the era checked.
    pub async fn send(&self, mut connection: Arc<Connection>, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let (mut resent, mut rechecked) = (false, false);
        loop {
            // A legacy server would ignore a round's state and answers, even a user's "decline", and run the tool
            // again.
            if (rpc.continues || rpc.listener.is_some()) && connection.dialect.era == Era::Legacy {
                let what = if rpc.continues { "continuing an input round" } else { LISTEN };
                let text = format!("{} is a legacy server, and {what} needs protocol 2026-07-28", self.reporter.label);
                return Err(Error::new(ErrorKind::Unsupported, text));
            }
            let rpc = &RpcRequest { defers_login: !rechecked, ..*rpc };
            let reply = match self.exchange(&connection.channel, &connection.dialect, rpc).await {
                Ok(reply) => reply,
                Err(unanswered) => {
                    let remedy = recovery::for_failure(&unanswered, rpc.has_effects);
                    let may_have_run = unanswered.delivery == Delivery::MaybeReceived;
                    let error = unanswered.into_error(&self.reporter.label, rpc.method);
                    if resent || remedy != Remedy::Resend || (rpc.listener.is_some() && may_have_run) {
                        return Err(if rpc.has_effects && may_have_run { error.with_unknown_outcome() } else { error });
                    }
                    log::debug!("{error}; sending {} again", rpc.method);
                    (connection, resent) = (self.connect(rpc.call).await?, true);
                    continue;
                }
            };
            connection.channel.mark_served();
            if let Answer::Result(result) = reply.answer {
                return Ok(result);
            }
            let error = self.explain(&connection, rpc, &reply);
            let (era, is_our_session) = (connection.dialect.era, self.owns_session(&connection.dialect));
            let remedy = recovery::for_reply(era, is_our_session, &reply, rpc.has_effects);
            connection = match remedy {
                Remedy::Recheck { may_resend } if !rechecked => {
                    Box::pin(self.recheck(&connection, rpc, &reply, may_resend, error)).await?
                }
                _ => {
                    return Err(Box::pin(legacy::explain_if_session_is_cause(
                        self,
                        rpc.call,
                        &connection,
                        &reply,
                        error,
                    ))
                    .await);
                }
            };
            rechecked = true;
        }
    }

    fn explain(&self, connection: &Connection, rpc: &RpcRequest, reply: &Reply) -> Error {
        let mut error = reply.to_error(&self.reporter, rpc.method, rpc.call.headers);
        error.0.is_answer = true;
        let error = legacy::modernize_error(connection, rpc.method, reply, error);
        if rpc.has_effects && recovery::hides_the_outcome(reply) { error.with_unknown_outcome() } else { error }
    }

    /// The connection on which to send the request again, or the error to give its caller.
    async fn recheck(
        &self,
        failed: &Arc<Connection>,
        rpc: &RpcRequest<'_>,
        reply: &Reply,
        may_resend: bool,
        error: Error,
    ) -> Result<Arc<Connection>> {
        log::debug!("{error}; checking whether the era, the version or the session has changed");
        let diagnosis = legacy::diagnose(self, rpc.call, failed, reply, &error).await;
        if matches!(diagnosis, Diagnosis::Unrelated) && reply.status() == Some(401) {
            if !failed.channel.can_log_in(rpc.call.headers) {
                return Err(error);
            }
            // The 401 was about credentials, not the session. The next request starts the login that was put off.
            if may_resend {
                return Ok(failed.clone());
            }
            let params = JsonObject::new();
            let harmless = RpcRequest::new(rpc.call.for_own_request(rpc.call.job), method::LIST_TOOLS, &params);
            let _ = self.exchange(&failed.channel, &failed.dialect, &harmless).await;
            return Err(error);
        }
        let is_lost = matches!(diagnosis, Diagnosis::Lost);
        let old_one_holds = !matches!(diagnosis, Diagnosis::Unrelated)
            || recovery::keeps_handshake(failed.dialect.session.is_some(), reply);
        let keep = failed.dialect.era == Era::Legacy && old_one_holds;
        let reason =
            if is_lost { ConnectReason::NewSession { failed } } else { ConnectReason::Recheck { failed, keep } };
        let error = if let Diagnosis::Unobtainable(explained) = diagnosis { explained } else { error };

        let connection = match self.reconnect(rpc.call, reason).await {
            Ok(connection) => connection,
            // The refusal may be the tool's own answer, which matters more to the caller than our failure to reconnect.
            Err(_) if !may_resend => return Err(error),
            Err(cause) if is_lost => return Err(cause),
            Err(cause) => {
                let is_vague = matches!(cause.kind(), ErrorKind::Http | ErrorKind::Protocol | ErrorKind::Connection);
                return Err(if is_vague { error } else { cause });
            }
        };
        let (old, new) = (&failed.dialect, &connection.dialect);
        let has_changed = is_lost || (old.era, old.version, &old.session) != (new.era, new.version, &new.session);
        let was_refused_its_session = is_lost && reply.status() == Some(404);
        if has_changed && (may_resend || was_refused_its_session) { Ok(connection) } else { Err(error) }
    }
}
