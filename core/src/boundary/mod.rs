//! What the bindings stand on: JSON goes in, and results, errors and events come out.
//!
//! Make a [`client`] from its options, describe an operation with [`Request::parse`], and then either [`run`] it on
//! this thread or start it on a [`Queue`]. Nothing here panics, and the host's code never runs on a thread of ours.

#[cfg(feature = "auth")]
mod auth;
mod config;
mod fields;
pub mod logs;
mod queue;
mod request;

use std::sync::Arc;

pub use queue::Queue;

use crate::api::Client;
use crate::error::Result;
use crate::json::JsonObject;
pub use crate::ops::{Request, guarded};
use crate::runtime::CancelToken;
pub use crate::runtime::{Event, Host, Topic};

/// What requests run on. Clones share it, and when the last one goes it closes in the background.
#[derive(Clone, Debug)]
pub struct Handle(Client);

/// A client for `{"url"}` or `{"command", "args"?}`, with any of the [`Options`](crate::Options) beside it.
///
/// Names are in camelCase and durations in milliseconds. `headers`, `env` and `extensions` are objects, and
/// `clientInfo` is `{"name", "version"}`. Null means unset, and an unknown name is an error.
///
/// `auth` is an object with the options of `Auth`, and `{}` is plain OAuth. `grant` is `authorization_code` or
/// `client_credentials`. Where Rust takes code, it takes `true`, and the host answers a [`Topic`]: `tokenCallback`,
/// `onAuthorize` and `store`. Any call can ask these, so each must be able to answer.
pub fn client(config: &str) -> Result<Handle> {
    guarded(|| {
        let (target, options) = config::parse(config)?;
        Client::new(target, options).map(Handle)
    })
}

/// `{"target", "era", "protocolVersion", "legacySessionId"}`, with null for what is not known. `target` names the
/// server without its secrets.
pub fn describe(Handle(client): &Handle) -> JsonObject {
    JsonObject::new()
        .with("target", &client.0.engine.peer.label)
        .with("era", client.era().map(|era| era.as_str()))
        .with("protocolVersion", client.protocol_version())
        .with("legacySessionId", client.legacy_session_id())
}

/// Runs a request on this thread. `host` takes its events, and `token` lets another thread cancel it.
pub fn run(
    Handle(client): &Handle,
    request: Request,
    host: Option<Arc<dyn Host>>,
    token: Option<&CancelToken>,
) -> Result<JsonObject> {
    guarded(|| crate::ops::run_blocking(&client.0.engine, request, host, token))
}

/// Ends a subscription without waiting, so that a finalizer can call it. Any `nextEvent` on it then gives `done`.
pub fn unlisten(Handle(client): &Handle, subscription: u64) {
    client.0.engine.unlisten(subscription);
}
