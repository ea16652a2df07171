//! A tool call over HTTP, where some of its arguments must also be headers.

use std::time::Duration;

use super::{Engine, List, Op, Request};
use crate::era::{Ask, Caller};
use crate::error::{ErrorKind, Result};
use crate::json::JsonObject;
use crate::memory::mirrored_headers;
use crate::version::Era;
use crate::wire::code;

/// The limit on a listing that only serves a call, which goes ahead without it.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

impl Engine {
    pub(super) async fn call_with_headers(&self, ask: &Ask<'_>) -> Result<JsonObject> {
        let (schemas, name) = (&self.peer.memory.schemas, ask.params.get_str("name").unwrap_or_default());
        if schemas.get(&name).is_none() && self.connection.link(ask.caller).await?.dialect.era == Era::Modern {
            Box::pin(self.look_up(ask.caller, &name, false)).await?;
        }
        match self.send_mirrored(ask, &name).await {
            // Refused before dispatch, so it has not run. With another status, the code may be the tool's own.
            Err(error) if error.code() == Some(code::HEADER_MISMATCH) && error.status() == Some(400) => {
                log::debug!("{error}; listing the tools again, in case the schema has changed");
                Box::pin(self.look_up(ask.caller, &name, true)).await?;
                Box::pin(self.send_mirrored(ask, &name)).await
            }
            outcome => outcome,
        }
    }

    async fn send_mirrored(&self, ask: &Ask<'_>, name: &str) -> Result<JsonObject> {
        let mirrors = self.peer.memory.schemas.get(name).and_then(|known| known.mirrors);
        let arguments = ask.params.get("arguments").unwrap_or("{}");
        let mirrored = mirrors.map(|mirrors| mirrored_headers(&mirrors, arguments, ask.headers));
        self.connection.send(&Ask { headers: mirrored.as_ref().unwrap_or(ask.headers), ..*ask }).await
    }

    /// Lists the tools for the sake of one's schema. If that fails, the tool is taken to need no headers.
    async fn look_up(&self, caller: Caller<'_>, name: &str, even_if_known: bool) -> Result<()> {
        let schemas = &self.peer.memory.schemas;
        let job = caller.job.within(LISTING_PATIENCE.min(caller.job.remaining() / 2), "timeout");
        let Ok(_listing) = job.wait(schemas.listing.lock()).await else { return Ok(()) };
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
        if job.control.stopped().is_none() {
            schemas.assume_plain(name);
        }
        Ok(())
    }
}
