//! A tool call over HTTP, where some of its arguments must also be headers.

use std::time::Duration;

use super::{List, Op, Request, Requester, lists};
use crate::base::error::{ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::FIXED_LIMIT;
use crate::base::version::Era;
use crate::era::{CallContext, RpcRequest};
use crate::memory::mirrored_headers;
use crate::wire::code;

/// How long a call waits for the list of tools, which it needs only for its schema. Then it goes ahead without.
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) async fn call_with_headers(requester: &Requester, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
    let (schemas, name) = (&requester.memory.schemas, rpc.params.get_str("name").unwrap_or_default());
    if schemas.get(&name).is_none() && requester.connector.connect(rpc.call).await?.dialect.era == Era::Modern {
        Box::pin(list_for_schema(requester, rpc.call, &name, false)).await?;
    }
    match send_mirrored(requester, rpc, &name).await {
        // With a 400 the server refused the call before running it. With another status, the code may be the tool's own.
        Err(error) if error.code() == Some(code::HEADER_MISMATCH) && error.status() == Some(400) => {
            log::debug!("{error}; listing the tools again, in case the schema has changed");
            Box::pin(list_for_schema(requester, rpc.call, &name, true)).await?;
            Box::pin(send_mirrored(requester, rpc, &name)).await
        }
        outcome => outcome,
    }
}

async fn send_mirrored(requester: &Requester, rpc: &RpcRequest<'_>, name: &str) -> Result<JsonObject> {
    let mirrors = requester.memory.schemas.get(name).and_then(|known| known.mirrors);
    let arguments = rpc.params.get("arguments").unwrap_or("{}");
    let mirrored = mirrors.map(|mirrors| mirrored_headers(&mirrors, arguments, rpc.headers));
    requester.send(&RpcRequest { headers: mirrored.as_ref().unwrap_or(rpc.headers), ..*rpc }).await
}

/// Lists the tools to learn the schema of the tool `name`. If that fails, the tool is taken to need no headers.
async fn list_for_schema(requester: &Requester, call: CallContext<'_>, name: &str, even_if_known: bool) -> Result<()> {
    let schemas = &requester.memory.schemas;
    let job = call.job.within(LISTING_TIMEOUT.min(call.job.remaining() / 2), FIXED_LIMIT);
    job.forbid_stalling();
    let Ok(_listing) = requester.questions.serve(&job, schemas.listing.lock()).await else { return Ok(()) };
    if !even_if_known && schemas.get(name).is_some() {
        return Ok(());
    }
    let mut request = Request::new(Op::List(List::TOOLS), JsonObject::new());
    request.options.fresh = true;
    match Box::pin(lists::fetch(requester, call.for_own_request(&job), List::TOOLS, &request)).await {
        // The call itself would need the same login, and would ask a person who has just declined it.
        Err(error) if error.kind() == ErrorKind::Auth && error.status() != Some(403) => return Err(error),
        Err(error) => log::debug!("{error}; calling the tool without its schema"),
        Ok(_) => {}
    }
    if job.stopped().is_none() {
        schemas.assume_plain(name);
    }
    Ok(())
}
