//! Sends a request, and carries out what `recovery` decides when it fails.

use std::sync::Arc;

use super::connection::Need;
use super::recovery::{self, Remedy};
use super::{Ask, Connection, Link};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::legacy;
use crate::transport::{Answer, Head, Reply};
use crate::version::Era;
use crate::wire::{code, method};

/// What a refusal says about the link's legacy session.
#[cfg_attr(not(feature = "legacy"), expect(dead_code))]
pub(crate) enum Diagnosis {
    Unrelated,
    /// Ours is lost, and can be replaced.
    Lost,
    /// One is needed that we cannot have. This is the error, unless the server has turned modern.
    Unobtainable(Error),
}

impl Connection {
    /// Each remedy is tried once at most.
    pub async fn send(&self, ask: &Ask<'_>) -> Result<JsonObject> {
        let mut link = self.link(ask.caller).await?;
        if ask.has_effects || ask.method == method::LIST_TOOLS {
            // The probe's page may now be older than what the caller has done or seen.
            self.peer.memory.take_opening(method::LIST_TOOLS);
        }
        let (mut resent, mut rechecked) = (false, false);
        loop {
            // A legacy server would pass over a round's state and answers, a refusal too, and run the tool afresh.
            if (ask.continues || ask.listener.is_some()) && link.dialect.era == Era::Legacy {
                let what = if ask.continues { "continuing an input round" } else { "listen" };
                let text = format!("{} is a legacy server, and {what} needs protocol 2026-07-28", self.peer.label);
                return Err(Error::new(ErrorKind::Unsupported, text));
            }
            let ask = &Ask { defers_login: !rechecked, ..*ask };
            let reply = match self.ask(&link.channel, &link.dialect, ask).await {
                Ok(reply) => reply,
                Err(error) => {
                    let may_resend = ask.listener.is_none() || !error.delivered();
                    if resent || !may_resend || recovery::for_failure(&error, ask.has_effects) != Remedy::Resend {
                        let is_open = ask.has_effects && error.delivered();
                        return Err(if is_open { error.with_unknown_outcome() } else { error });
                    }
                    log::debug!("{error}; sending {} again", ask.method);
                    (link, resent) = (self.link(ask.caller).await?, true);
                    continue;
                }
            };
            link.channel.process().inspect(|process| process.mark_served());
            if let Answer::Result(result) = reply.answer {
                return Ok(result);
            }
            let error = self.explain(&link, ask, &reply);
            let remedy = match self.owns_session(&link.dialect) && reply.head.as_ref().is_some_and(Head::is_bare_401) {
                true => Remedy::Recheck { may_resend: true },
                false => recovery::for_reply(link.dialect.era, &reply, ask.has_effects),
            };
            link = match remedy {
                Remedy::Recheck { may_resend } if !rechecked => {
                    Box::pin(self.recheck(&link, ask, &reply, may_resend, error)).await?
                }
                _ => return Err(Box::pin(legacy::blame_session(self, ask.caller, &link, &reply, error)).await),
            };
            rechecked = true;
        }
    }

    fn explain(&self, link: &Link, ask: &Ask, reply: &Reply) -> Error {
        let error = reply.to_error(&self.peer, ask.method, ask.caller.headers);
        let error = legacy::modernize_error(link, ask.method, reply, error);
        if ask.has_effects && recovery::hides_the_outcome(reply) { error.with_unknown_outcome() } else { error }
    }

    /// The link on which to send the request again, or the error to give its caller.
    async fn recheck(
        &self,
        failed: &Arc<Link>,
        ask: &Ask<'_>,
        reply: &Reply,
        may_resend: bool,
        error: Error,
    ) -> Result<Arc<Link>> {
        log::debug!("{error}; checking whether the era, the version or the session has changed");
        let diagnosis = legacy::diagnose(self, ask.caller, failed, reply, &error).await;
        if matches!(diagnosis, Diagnosis::Unrelated) && reply.status() == Some(401) {
            // It is about credentials after all, so the login that was deferred is due.
            return if failed.channel.can_log_in(ask.caller.headers) { Ok(failed.clone()) } else { Err(error) };
        }
        let is_lost = matches!(diagnosis, Diagnosis::Lost);
        // A new handshake would throw away a session's state, so it needs a sign that the old one no longer holds.
        let old_one_holds = match diagnosis {
            Diagnosis::Unrelated if reply.code() == Some(code::UNSUPPORTED_VERSION) => reply.accepted(),
            Diagnosis::Unrelated => reply.has_own_id() || failed.dialect.session.is_some(),
            _ => true,
        };
        let keep = failed.dialect.era == Era::Legacy && old_one_holds;
        let need = if is_lost { Need::NewSession { failed } } else { Need::Recheck { failed, keep } };
        let error = if let Diagnosis::Unobtainable(explained) = diagnosis { explained } else { error };

        let link = match self.relink(ask.caller, need).await {
            Ok(link) => link,
            // The request may have been answered in earnest, and that answer matters more than our trouble.
            Err(_) if !may_resend => return Err(error),
            Err(cause) if is_lost => return Err(cause),
            Err(cause) => {
                let is_vague = matches!(cause.kind(), ErrorKind::Http | ErrorKind::Protocol | ErrorKind::Connection);
                return Err(if is_vague { error } else { cause });
            }
        };
        let (old, new) = (&failed.dialect, &link.dialect);
        let has_changed = is_lost || (old.era, old.version, &old.session) != (new.era, new.version, &new.session);
        let was_refused_its_session = is_lost && reply.status() == Some(404);
        if has_changed && (may_resend || was_refused_its_session) { Ok(link) } else { Err(error) }
    }
}
