//! Sends one request and reads its reply, in a given era and version. `send` deals with a refusal.

use std::sync::atomic::Ordering;

use http::HeaderMap;

use super::{Connector, ids};
use crate::base::delivery::Unanswered;
use crate::base::error::{Error, Fault, Result};
use crate::base::json::JsonObject;
use crate::base::version::Era;
use crate::runtime::Job;
use crate::transport::{Channel, Dialect, Exchange, Incoming, Outgoing, Reply, Sent};
use crate::wire::{Envelope, Notification, meta, method};

/// What one call adds to each of its requests.
#[derive(Clone, Copy)]
pub(crate) struct CallContext<'a> {
    pub job: &'a Job,
    pub headers: &'a HeaderMap,
    pub meta: Option<&'a JsonObject>,
    pub wants_progress: bool,
    /// Whether it can put a server's questions to its user.
    pub elicits: bool,
}

impl<'a> CallContext<'a> {
    /// The context for a request that we make on the call's behalf, such as a probe. It has the call's headers, which
    /// may be its credentials, but not its `_meta` or progress.
    pub fn for_own_request(self, job: &'a Job) -> Self {
        Self { job, meta: None, wants_progress: false, ..self }
    }

    /// Such a call shares no answer with others, since any header can be a credential, as `X-Api-Key` is.
    pub fn has_own_headers(&self) -> bool {
        !self.headers.is_empty()
    }
}

/// Takes the notifications of a subscription. An error ends the request.
pub(crate) trait Listener: Sync {
    fn accept(&self, notification: Notification) -> Result<()>;
    fn overflowed(&self);
}

#[derive(Clone, Copy)]
pub(crate) struct RpcRequest<'a> {
    pub call: CallContext<'a>,
    pub method: &'a str,
    pub params: &'a JsonObject,
    /// The caller's headers and any that mirror its arguments.
    pub headers: &'a HeaderMap,
    pub has_effects: bool,
    /// Whether it carries the state or the answers of an input round.
    pub continues: bool,
    /// Whether this sets up the connection.
    pub is_opening: bool,
    /// Whether a 401 with no challenge, on a session that we opened, is returned instead of starting a login. It may
    /// only mean that the session is lost.
    pub defers_login: bool,
    pub listener: Option<&'a dyn Listener>,
}

impl<'a> RpcRequest<'a> {
    pub fn new(call: CallContext<'a>, method: &'a str, params: &'a JsonObject) -> Self {
        Self {
            call,
            method,
            params,
            headers: call.headers,
            has_effects: false,
            continues: false,
            is_opening: false,
            defers_login: false,
            listener: None,
        }
    }

    pub fn opening(call: CallContext<'a>, method: &'a str, params: &'a JsonObject) -> Self {
        Self { is_opening: true, ..Self::new(call, method, params) }
    }
}

impl Connector {
    pub(super) async fn start<'a>(
        &self,
        channel: &'a Channel,
        dialect: &'a Dialect,
        rpc: &RpcRequest<'a>,
    ) -> Sent<Exchange<'a>> {
        self.start_as(self.new_id(dialect), channel, dialect, rpc).await
    }

    /// Without a session, ids only ever grow, which stdio relies on.
    fn new_id(&self, dialect: &Dialect) -> u64 {
        let nth = self.next_id.fetch_add(1, Ordering::Relaxed);
        match dialect.session {
            None => nth,
            Some(_) if self.owns_session(dialect) => ids::for_owner(nth),
            Some(_) => ids::for_guest(),
        }
    }

    async fn start_as<'a>(
        &self,
        id: u64,
        channel: &'a Channel,
        dialect: &'a Dialect,
        rpc: &RpcRequest<'a>,
    ) -> Sent<Exchange<'a>> {
        let RpcRequest { call, method, params, headers, .. } = *rpc;
        let capabilities = self.capabilities[usize::from(call.elicits)].as_str();
        let version = dialect.version.filter(|_| dialect.era == Era::Modern);
        let modern = version.map(|version| (version, self.client_info.as_str(), capabilities));
        let body = Envelope { id, method, modern, meta: call.meta, wants_progress: call.wants_progress }.encode(params);
        let name = match method {
            _ if !self.transport.has_headers() => None,
            method::CALL_TOOL | method::GET_PROMPT => params.get_str("name"),
            method::READ_RESOURCE => params.get_str("uri"),
            // The tasks extension routes by it, to the replica that has the task.
            "tasks/get" | "tasks/update" | "tasks/cancel" => params.get_str("taskId"),
            _ => None,
        };
        let (cancellable, has_effects) = (!rpc.is_opening, rpc.has_effects);
        let defers_login = rpc.defers_login && self.owns_session(dialect);
        channel
            .start(
                call.job,
                Outgoing { id: Some(id), method, name, body, dialect, headers, cancellable, has_effects, defers_login },
            )
            .await
    }

    pub(super) fn owns_session(&self, dialect: &Dialect) -> bool {
        dialect.session.is_some() && self.options.legacy_session_id.is_none()
    }

    /// Some servers close the connection after a refusal without saying so, which breaks the next request. So this
    /// sends `rpc` once more if its connection is lost. `rpc` must have no effects.
    pub async fn exchange_after_refusal(
        &self,
        channel: &Channel,
        dialect: &Dialect,
        rpc: &RpcRequest<'_>,
    ) -> Sent<Reply> {
        match self.exchange(channel, dialect, rpc).await {
            Err(Unanswered { error, .. }) if error.fault() == Some(Fault::Dropped) => {
                log::debug!("{error}; sending {} again", rpc.method);
                self.exchange(channel, dialect, rpc).await
            }
            outcome => outcome,
        }
    }

    pub async fn exchange(&self, channel: &Channel, dialect: &Dialect, rpc: &RpcRequest<'_>) -> Sent<Reply> {
        let id = self.new_id(dialect);
        let mut exchange = self.start_as(id, channel, dialect, rpc).await?;
        loop {
            let mut notification = match exchange.next().await? {
                Incoming::Reply(reply) => return Ok(reply),
                Incoming::Notification(notification) => notification,
            };
            let handled = if let Some(listener) = rpc.listener {
                if exchange.take_overflow() {
                    listener.overflowed();
                }
                listener.accept(notification)
            } else if rpc.call.wants_progress && is_progress_of(id, &notification) {
                notification.params.remove(meta::PROGRESS_TOKEN);
                rpc.call.job.progress(crate::wire::without_nulls(notification.params)).await
            } else {
                Ok(())
            };
            handled.map_err(Error::maybe_received)?;
        }
    }
}

fn is_progress_of(id: u64, notification: &Notification) -> bool {
    let amount = notification.params.get("progress");
    notification.method == method::PROGRESS
        && notification.request_id().is_none_or(|owner| owner == id)
        && amount.is_some_and(|amount| amount.parse::<f64>().is_ok())
}
