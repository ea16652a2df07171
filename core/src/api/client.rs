//! The client. Most of its methods, such as `call_tool`, are declared in `operations.rs`.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::Call;
use crate::api::types::*;
use crate::backend::{Backend, Kind};
use crate::base::error::Result;
use crate::base::json::{JsonObject, MAX_DEPTH};
use crate::base::options::Options;
use crate::base::target::Target;
use crate::base::version::Era;
use crate::ops::{Op, OpenClient};

/// A connection to one server, in whichever era it speaks.
///
/// Clones share the connection. When the last one is dropped, the server's process or session ends in the background;
/// [`close`](Self::close) does the same and waits for it.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<OpenClient>);

impl Client {
    /// Checks the target and the options. Nothing is started or sent until the first call.
    pub fn new(target: impl Into<Target>, options: Options) -> Result<Self> {
        Ok(Self(Arc::new(OpenClient::new(target.into(), options)?)))
    }

    /// The server's era, once connected.
    pub fn era(&self) -> Option<Era> {
        self.0.engine.connector().spoken().map(|(era, _)| era)
    }

    /// The version in use, once connected. It is unknown on a session that the caller supplied, unless it is pinned.
    pub fn protocol_version(&self) -> Option<&'static str> {
        self.0.engine.connector().spoken()?.1
    }

    /// The id of the legacy session in use, which is a secret. See [`Options::legacy_sessions`].
    ///
    /// Protocol 2026-07-28 removed sessions, so modern servers have none, and this will go away with the legacy edge.
    /// Servers that need a GET stream, resumption or server-to-client requests will not work even with a session.
    pub fn legacy_session_id(&self) -> Option<String> {
        let connector = self.0.engine.connector();
        match (connector.current(), connector.spoken()) {
            (Some(connection), _) => {
                connection.dialect.session.as_ref().map(|id| String::from_utf8_lossy(id.as_bytes()).into())
            }
            (None, None) => self.0.engine.options.legacy_session_id.clone(),
            (None, Some(_)) => None,
        }
    }

    /// Sends an extension's request. Like a tool call, it is never sent twice. Methods that 2026-07-28 deprecates or
    /// removes are `unsupported`.
    pub fn request(&self, method: &str, params: impl Serialize) -> Call<JsonObject> {
        self.call(Op::Raw(method.into()), JsonObject::from_value(params, MAX_DEPTH, "params"))
    }

    pub(crate) fn call<T>(&self, op: Op, params: Result<JsonObject>) -> Call<T> {
        Call::new(params.map(|params| (Backend(Kind::Client(self.0.clone())), params)), op)
    }
}

/// Reports which protocol versions a server supports, and how each is known.
///
/// It offers each legacy revision in turn, one process or session at a time, and leaves none behind. A server that
/// cannot be reached or judged gives a report too, with the cause in [`error`](ProbeReport::error).
pub fn probe(target: impl Into<Target>, options: Options) -> Call<ProbeReport> {
    Call::new(
        Client::new(target, options).map(|client| (Backend(Kind::Client(client.0)), JsonObject::new())),
        Op::Probe,
    )
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("target", &self.0.engine.reporter.label)
            .field("protocol_version", &self.protocol_version())
            .finish()
    }
}
