//! What the bindings stand on: JSON goes in, and results, errors and events come out.
//!
//! Make a [`client`] from its options, describe an operation with [`Request::parse`], and then either [`run`] it on
//! this thread or start it on a [`Queue`]. Nothing here panics, and the host's code never runs on a thread of ours.

mod config;
pub mod json;
pub mod logs;
mod queue;
mod ready;
mod request;

use std::sync::Arc;

pub use queue::Queue;

use crate::api::Client;
pub use crate::backend::Host;
use crate::backend::{Backend, Kind};
pub use crate::base::error::guarded;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
pub use crate::base::names::{Language, set_language};
pub use crate::base::topic::Topic;
pub use crate::ops::Request;
use crate::runtime::CancelToken;
pub use crate::runtime::Event;

/// What requests run on. Clones share it, and when the last one goes it closes in the background.
#[derive(Clone, Debug)]
pub struct Handle(Backend);

/// A client for `{"url"}`, `{"command", "args"?}`, or one server of a config file: `{"config", "server"}`, with the
/// `configText`, `workspaceFolder` and `inputs` of [`group`]. Any of the [`Options`](crate::Options) go beside it.
///
/// Names are in camelCase and durations in milliseconds. `headers`, `env` and `extensions` are objects, and
/// `clientInfo` is `{"name", "version"}`. Null means unset, and an unknown name is an error.
///
/// `auth` is an object with the options of `Auth`, and `{}` is plain OAuth. `grant` is `authorization_code` or
/// `client_credentials`. Where Rust takes code, it takes `true`, and the host answers a [`Topic`]: `tokenCallback`,
/// `onAuthorize` and `store`. Any call can ask these, so each must be able to answer.
pub fn client(config: &str) -> Result<Handle> {
    guarded(|| config::client(&JsonObject::from_text(config, "the client's options")?).map(Handle::from))
}

/// A [`Group`](crate::Group) for `{"config"}`, the path of a config file, or `{"configText"}`.
///
/// Beside it go `wait` in milliseconds, `workspaceFolder`, `inputs` as an object, `onInput: true` if the host answers
/// [`Topic::Input`], and any of a client's options, as defaults.
///
/// It runs `connect`, `close`, `status`, the lists, `callTool`, `getPrompt`, `readResource` and `complete`. The last two
/// take a `server` among their parameters, for a URI that several servers have or none lists.
pub fn group(config: &str) -> Result<Handle> {
    guarded(|| {
        Ok(Handle(Backend(Kind::Group(config::group(&JsonObject::from_text(config, "the group's options")?)?.0))))
    })
}

/// The client of one of a group's servers, which closes with the group. It does not wait.
pub fn member(Handle(group): &Handle, name: &str) -> Result<Handle> {
    match &group.0 {
        Kind::Group(open) => guarded(|| open.servers.client(name).map(Client).map(Handle::from)),
        Kind::Client(_) => Err(Error::config("only a group has servers")),
    }
}

impl From<Client> for Handle {
    fn from(client: Client) -> Self {
        Self(Backend(Kind::Client(client.0)))
    }
}

/// `{"target", "era", "protocolVersion", "legacySessionId"}`, with null for what is not known. `target` names the
/// server without its secrets. A group has `{"target", "servers"}`, the latter their names.
pub fn describe(Handle(backend): &Handle) -> JsonObject {
    let description = JsonObject::new().with("target", format!("{backend:?}"));
    match &backend.0 {
        Kind::Group(open) => description.with("servers", open.servers.names()),
        Kind::Client(open) => {
            let client = Client(open.clone());
            description
                .with("era", client.era().map(|era| era.as_str()))
                .with("protocolVersion", client.protocol_version())
                .with("legacySessionId", client.legacy_session_id())
        }
    }
}

/// Runs a request on this thread. `host` takes its events, and `token` lets another thread cancel it.
pub fn run(
    Handle(backend): &Handle,
    request: Request,
    host: Option<Arc<dyn Host>>,
    token: Option<&CancelToken>,
) -> Result<JsonObject> {
    guarded(|| crate::backend::run_blocking(backend, request, host.as_deref(), token))
}

/// Ends a subscription without waiting, so that a finalizer can call it. Any `nextEvent` on it then gives `done`.
pub fn unlisten(Handle(backend): &Handle, subscription: u64) {
    backend.unlisten(subscription);
}
