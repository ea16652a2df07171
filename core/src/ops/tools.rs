//! A tool call over HTTP, where some of its arguments must also be headers.

use std::time::Duration;

use super::{Engine, List, Op, Request};
use crate::base::error::{ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::FIXED_LIMIT;
use crate::base::version::Era;
use crate::era::{CallContext, RpcRequest};
use crate::memory::mirrored_headers;
use crate::wire::code;

/// The limit on a listing that only serves a call, which goes ahead without it.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

impl Engine {
    pub(super) async fn call_with_headers(&self, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let (schemas, name) = (&self.memory.schemas, rpc.params.get_str("name").unwrap_or_default());
        if schemas.get(&name).is_none() && self.connector.connect(rpc.caller).await?.dialect.era == Era::Modern {
            Box::pin(self.look_up(rpc.caller, &name, false)).await?;
        }
        match self.send_mirrored(rpc, &name).await {
            // Refused before dispatch, so it has not run. With another status, the code may be the tool's own.
            Err(error) if error.code() == Some(code::HEADER_MISMATCH) && error.status() == Some(400) => {
                log::debug!("{error}; listing the tools again, in case the schema has changed");
                Box::pin(self.look_up(rpc.caller, &name, true)).await?;
                Box::pin(self.send_mirrored(rpc, &name)).await
            }
            outcome => outcome,
        }
    }

    async fn send_mirrored(&self, rpc: &RpcRequest<'_>, name: &str) -> Result<JsonObject> {
        let mirrors = self.memory.schemas.get(name).and_then(|known| known.mirrors);
        let arguments = rpc.params.get("arguments").unwrap_or("{}");
        let mirrored = mirrors.map(|mirrors| mirrored_headers(&mirrors, arguments, rpc.headers));
        self.send(&RpcRequest { headers: mirrored.as_ref().unwrap_or(rpc.headers), ..*rpc }).await
    }

    /// Lists the tools for the sake of one's schema. If that fails, the tool is taken to need no headers.
    async fn look_up(&self, caller: CallContext<'_>, name: &str, even_if_known: bool) -> Result<()> {
        let schemas = &self.memory.schemas;
        let job = caller.job.within(LISTING_PATIENCE.min(caller.job.remaining() / 2), FIXED_LIMIT);
        let Ok(_listing) = self.questions.serve(&job, schemas.listing.lock()).await else { return Ok(()) };
        if !even_if_known && schemas.get(name).is_some() {
            return Ok(());
        }
        let mut request = Request::new(Op::List(List::TOOLS), JsonObject::new());
        request.options.fresh = true;
        match self.list(caller.aside(&job), List::TOOLS, &request).await {
            // The call would meet the same login, and a person who has declined it would be asked again.
            Err(error) if error.kind() == ErrorKind::Auth && error.status() != Some(403) => return Err(error),
            Err(error) => log::debug!("{error}; calling the tool without its schema"),
            Ok(_) => {}
        }
        if job.stopped().is_none() {
            schemas.assume_plain(name);
        }
        Ok(())
    }
}
