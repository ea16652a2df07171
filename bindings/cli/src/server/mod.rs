//! The server that a command line names, and a client for it.

mod config;
mod flags;
pub mod group;
pub mod logins;
mod operands;
mod selection;

use std::time::Duration;

use clap::Args;
use mcpdual_core::{
    Call, CallToolResult, Client, CompleteResult, GetPromptResult, Group, JsonObject, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, Reference, Result,
};

pub use self::config::ConfigFlags;
pub use self::flags::{CallFlags, ConnectionFlags, secret};
use self::group::WaitFlag;
use self::operands::Operands;
use self::selection::Selected;
pub use self::selection::{SelectedServer, ServerArgs, defaults};
use crate::failure::{Outcome, usage};
use crate::terminal::signals;

// The flags of every subcommand that sends requests.
#[derive(Args)]
pub struct RequestFlags {
    #[command(flatten)]
    pub selection: ServerArgs,
    #[command(flatten)]
    pub group: WaitFlag,
    #[command(flatten)]
    pub call: CallFlags,
}

enum ClientOrGroup {
    One(Client),
    All(Group),
}

/// A client or a group, with the flags that apply to each call. Dropping it ends the servers' processes and sessions.
pub struct Server {
    connected_to: ClientOrGroup,
    flags: CallFlags,
    meta: Option<JsonObject>,
}

macro_rules! on_either {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> Call<$result> {
            self.prepare(match &self.connected_to {
                ClientOrGroup::One(client) => client.$name($($argument),*),
                ClientOrGroup::All(group) => group.$name($($argument),*),
            })
        }
    )*};
}

impl Server {
    /// Checks the command line. Nothing is started or sent yet.
    pub fn open(request: RequestFlags) -> Result<(Self, Operands)> {
        Self::new(request, false)
    }

    /// Like [`open`](Self::open), for a subcommand that also works on all of a config file's servers as one.
    pub fn open_one_or_all(request: RequestFlags) -> Result<(Self, Operands)> {
        Self::new(request, true)
    }

    fn new(request: RequestFlags, accepts_group: bool) -> Result<(Self, Operands)> {
        let (selected, operands) = request.selection.resolve(None, accepts_group)?;
        let connected_to = match selected {
            Selected::One(single) => ClientOrGroup::One(Client::new(single.target, single.options)?),
            Selected::All(config, defaults) => {
                ClientOrGroup::All(Group::with_wait(config, defaults, request.group.wait)?)
            }
        };
        Ok((Self { connected_to, meta: request.call.meta()?, flags: request.call }, operands))
    }

    pub fn client(&self) -> Result<&Client> {
        match &self.connected_to {
            ClientOrGroup::One(client) => Ok(client),
            ClientOrGroup::All(_) => Err(usage("this takes one server. Give its name")),
        }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.connected_to, ClientOrGroup::All(_))
    }

    on_either! {
        list_tools() -> ListToolsResult;
        list_prompts() -> ListPromptsResult;
        list_resources() -> ListResourcesResult;
        list_resource_templates() -> ListResourceTemplatesResult;
        call_tool(name: &str, arguments: &JsonObject) -> CallToolResult;
        get_prompt(name: &str, arguments: &JsonObject) -> GetPromptResult;
        complete(reference: Reference<'_>, argument: &str, typed: &str) -> CompleteResult;
    }

    /// Connects to the server that has the tool `name`. In a group, the others are not waited for.
    pub fn connect_for(&self, name: &str, wait: Duration) -> Outcome {
        match &self.connected_to {
            ClientOrGroup::One(client) => Ok(self.prepare(client.connect()).wait()?),
            ClientOrGroup::All(group) => group::wait_for_server_of(group, name, wait),
        }
    }

    /// Warns of each server of the group that is missing from `lists`. It fails if all of them are.
    pub fn report_left_out(&self, lists: &[&JsonObject]) -> Outcome {
        match &self.connected_to {
            ClientOrGroup::One(_) => Ok(()),
            ClientOrGroup::All(group) => group::report_left_out(group, lists),
        }
    }

    pub fn prepare<T>(&self, mut call: Call<T>) -> Call<T> {
        if let Some(meta) = &self.meta {
            call = call.meta(meta);
        }
        if let Some(context) = self.flags.trace_context() {
            call = call.trace_context(context);
        }
        if self.flags.fresh {
            call = call.fresh();
        }
        call.cancel_on(signals::token())
    }
}
