//! Sends single requests for a client. The operations that take several requests are functions over this.

use std::sync::Arc;
use std::time::Instant;

use super::Request;
use super::normalize::normalize;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::era::{CallContext, Connector, RpcRequest};
use crate::memory::{CacheKey, Memory};
use crate::runtime::Questions;
use crate::wire::method;

/// Gets the result of one request: from the client's memory if that has it, and otherwise from the server.
pub(super) struct Requester {
    pub connector: Connector,
    pub memory: Arc<Memory>,
    pub options: Arc<Options>,
    pub reporter: Arc<Reporter>,
    /// What background work, such as a refresh, wants to ask the host. A call that waits for that work passes it on.
    pub questions: Arc<Questions>,
}

impl Requester {
    /// Connects if need be, and returns the result as the server sent it.
    pub async fn send(&self, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let connection = self.connector.connect(rpc.call).await?;
        if rpc.has_effects || rpc.method == method::LIST_TOOLS {
            // The list that detection fetched could now be older than what the caller has done or seen, so drop it.
            self.memory.take_probe_result(method::LIST_TOOLS);
        }
        self.connector.send(connection, rpc).await
    }

    /// Like `send`, for a request that takes no input rounds. The result is in its modern shape.
    pub async fn fetch(&self, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let result = self.send(rpc).await?;
        self.check_complete(rpc.method, &result)?;
        Ok(normalize(rpc.method, result))
    }

    pub fn check_complete(&self, method: &str, result: &JsonObject) -> Result<()> {
        let Some(kind) =
            result.get("resultType").filter(|_| result.get_str("resultType").as_deref() != Some("complete"))
        else {
            return Ok(());
        };
        let (label, kind) = (&self.reporter.label, self.reporter.secrets.quote(kind));
        Err(Error::protocol(format!(
            "{label} answered {method} with the resultType {kind}, which mcpdual does not know there"
        )))
    }

    /// Whether an earlier result may answer `request`. Not while the token is due, as the next may be another user's.
    fn may_reuse(&self, request: &Request) -> bool {
        #[cfg(feature = "auth")]
        if self.connector.transport.may_change_user() {
            return false;
        }
        !request.options.fresh
    }

    /// The result of detection's probe, if `request` would only ask the same again. It is given out once.
    pub fn take_probe_result(&self, request: &Request, method: &str) -> Option<JsonObject> {
        let is_the_same = !request.has_own_context && self.may_reuse(request) && request.params.len() == 0;
        is_the_same.then(|| self.memory.take_probe_result(method)).flatten()
    }

    /// The cached result, or else that of `fetch`, which also says whether its result may be cached. `subject` is the
    /// URI or the cursor. A request with any other parameter bypasses the cache.
    pub async fn cached(
        &self,
        call: CallContext<'_>,
        request: &Request,
        method: &'static str,
        subject: Option<String>,
        fetch: impl Future<Output = Result<(JsonObject, bool)>>,
    ) -> Result<JsonObject> {
        let keyed_params = usize::from(subject.as_ref().is_some_and(|subject| !subject.is_empty()));
        if request.has_own_context || request.params.len() != keyed_params {
            return fetch.await.map(|(result, _)| result);
        }
        // Connecting empties the cache, so it comes before the epoch is read.
        self.connector.connect(call).await?;
        let (cache, key) = (&self.memory.cache, CacheKey { method, subject, elicits: call.elicits });
        let (asked_at, epoch) = (Instant::now(), cache.epoch());
        if self.may_reuse(request)
            && let Some(result) = cache.get(&key, asked_at)
        {
            return Ok(result);
        }
        let outcome = fetch.await;
        let keepable = outcome.as_ref().ok().filter(|(_, may_keep)| *may_keep).map(|(result, _)| result);
        cache.put(key, keepable, asked_at, epoch);
        outcome.map(|(result, _)| result)
    }
}
