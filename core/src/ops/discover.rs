//! `discover`: what a server says of itself, in either era.

use super::normalize::normalize;
use super::{Request, Requester};
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::era::{CallContext, RpcRequest};
use crate::wire::method;

/// A legacy server is not asked again, since its answer to `initialize` says the same.
pub(super) async fn fetch(requester: &Requester, call: CallContext<'_>, request: &Request) -> Result<JsonObject> {
    let connection = requester.connector.connect(call).await?;
    let known = connection.legacy.as_ref().map(|handshake| handshake.discovered());
    if let Some(result) = known.or_else(|| requester.take_probe_result(request, method::DISCOVER)) {
        return Ok(normalize(method::DISCOVER, result));
    }
    let outcome = requester.fetch(&RpcRequest::new(call, method::DISCOVER, &request.params)).await;
    // The request may have shown that the server is legacy after all.
    match requester.connector.current().and_then(|connection| connection.legacy.clone()) {
        Some(handshake) => Ok(normalize(method::DISCOVER, handshake.discovered())),
        None => outcome,
    }
}
