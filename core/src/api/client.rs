//! The client and its operations.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{Call, Subscription};
use crate::api::types::*;
use crate::backend::{Backend, Kind};
use crate::base::error::Result;
use crate::base::json::{self, JsonObject, MAX_DEPTH};
use crate::base::options::Options;
use crate::base::target::Target;
use crate::base::version::Era;
use crate::ops::{List, Op, OpenClient};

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

    /// Reaches the server and detects its era now. Any other call does so when it has to.
    pub fn connect(&self) -> Call<()> {
        self.call(Op::Connect, Ok(JsonObject::new()))
    }

    /// Fails the calls in flight, and ends the server's process or our session. Closing twice does no harm.
    pub fn close(&self) -> Call<()> {
        self.call(Op::Close, Ok(JsonObject::new()))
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

    /// The server's versions, capabilities and instructions, in both eras.
    pub fn discover(&self) -> Call<DiscoverResult> {
        self.call(Op::Discover, Ok(JsonObject::new()))
    }

    /// Every page of the server's tools.
    pub fn list_tools(&self) -> Call<ListToolsResult> {
        self.call(Op::List(List::TOOLS), Ok(JsonObject::new()))
    }

    /// Calls a tool. `arguments` serializes to an object, or is `()` for none.
    pub fn call_tool(&self, name: &str, arguments: impl Serialize) -> Call<CallToolResult> {
        self.call(Op::CallTool, named(name, arguments))
    }

    /// Every page of the server's resources.
    pub fn list_resources(&self) -> Call<ListResourcesResult> {
        self.call(Op::List(List::RESOURCES), Ok(JsonObject::new()))
    }

    /// Every page of the server's resource templates.
    pub fn list_resource_templates(&self) -> Call<ListResourceTemplatesResult> {
        self.call(Op::List(List::TEMPLATES), Ok(JsonObject::new()))
    }

    /// Reads a resource.
    pub fn read_resource(&self, uri: &str) -> Call<ReadResourceResult> {
        self.call(Op::ReadResource, Ok(JsonObject::new().with("uri", uri)))
    }

    /// Every page of the server's prompts.
    pub fn list_prompts(&self) -> Call<ListPromptsResult> {
        self.call(Op::List(List::PROMPTS), Ok(JsonObject::new()))
    }

    /// Fills in a prompt. `arguments` serializes to an object of strings, or is `()` for none.
    pub fn get_prompt(&self, name: &str, arguments: impl Serialize) -> Call<GetPromptResult> {
        self.call(Op::GetPrompt, named(name, arguments))
    }

    /// Suggests values for an argument of a prompt or a resource template, of which `typed` is the start.
    pub fn complete(&self, reference: Reference<'_>, argument: &str, typed: &str) -> Call<CompleteResult> {
        self.call(Op::Complete, Ok(completion(reference, argument, typed)))
    }

    /// Subscribes to a modern server's changes, and returns once it has acknowledged. A legacy server is `unsupported`.
    pub fn listen(&self, filter: &Filter) -> Call<Subscription> {
        self.call(Op::Listen, Ok(filter.to_json()))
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

pub(super) fn completion(reference: Reference<'_>, argument: &str, typed: &str) -> JsonObject {
    let argument = JsonObject::new().with("name", argument).with("value", typed);
    JsonObject::new().with("ref", reference.to_json()).with("argument", argument)
}

pub(super) fn named(name: &str, arguments: impl Serialize) -> Result<JsonObject> {
    let arguments = json::written(arguments, MAX_DEPTH - 1, "the arguments")?;
    let mut params = JsonObject::with_room(name.len() + arguments.len() + 32).with("name", name);
    params.push_raw("arguments", &arguments);
    Ok(params)
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("target", &self.0.engine.reporter.label)
            .field("protocol_version", &self.protocol_version())
            .finish()
    }
}
