//! A group of servers, and its operations.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Call, Client};
use crate::api::types::*;
use crate::backend::{Backend, Kind};
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::config::Config;
use crate::group::OpenGroup;
use crate::ops::Op;

/// All the servers of a [`Config`] as one catalogue. One that is slow, dead or wants a login never hides the rest.
///
/// Tools and prompts are named `server__name`. Each item's `_meta` has its server under `mcpdual/server`, and a tool's
/// or prompt's own name under `mcpdual/name`. A list has the items of every server that is up, and names the others in
/// its `left_out`.
///
/// ```no_run
/// use mcpdual_core::{Config, Group, Options};
///
/// # fn main() -> mcpdual_core::Result<()> {
/// let group = Group::new(Config::load(".mcp.json")?, Options::new())?;
/// for tool in group.list_tools().wait()?.tools {
///     println!("{}", tool.name);
/// }
/// group.call_tool("notes__search", serde_json::json!({"query": "milk"})).wait()?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Group(pub(crate) Arc<OpenGroup>);

impl Group {
    /// How long opening or listing waits for a server, unless [`with_wait`](Self::with_wait) says otherwise.
    pub const WAIT: Duration = Duration::from_secs(5);
    /// How long after a server's start a list waits for its first answer, unless `with_wait` says otherwise.
    pub const STARTUP_WAIT: Duration = Duration::from_secs(30);

    /// `defaults` are each server's options, bar those that its entry sets. Nothing starts until the first call.
    pub fn new(config: Config, defaults: Options) -> Result<Self> {
        Ok(Self(Arc::new(OpenGroup::new(config, defaults, Self::WAIT, Self::STARTUP_WAIT)?)))
    }

    /// Like [`new`](Self::new), with `wait` for both waits. A slower server joins the catalogue when it answers.
    pub fn with_wait(config: Config, defaults: Options, wait: Duration) -> Result<Self> {
        Ok(Self(Arc::new(OpenGroup::new(config, defaults, wait, wait)?)))
    }

    /// The status once it has changed from `seen`, or at once if no server is still connecting.
    pub fn status_after(&self, seen: &GroupStatus) -> Call<GroupStatus> {
        self.call(Op::Status, Ok(JsonObject::new().with("after", seen.revision)))
    }

    /// One server's own client, as for logging in or listening. It closes with the group.
    pub fn client(&self, name: &str) -> Result<Client> {
        self.0.servers.client(name).map(Client)
    }

    pub(super) fn call<T>(&self, op: Op, params: Result<JsonObject>) -> Call<T> {
        Call::new(params.map(|params| (Backend(Kind::Group(self.0.clone())), params)), op)
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.0.servers.names()).finish()
    }
}
