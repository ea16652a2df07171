//! The server that a command line names, and a client for it.

mod config;
mod flags;
pub mod group;
pub mod logins;
mod operands;
mod place;

use std::time::Duration;

use mcpdual_core::{
    Call, CallToolResult, Client, CompleteResult, GetPromptResult, Group, JsonObject, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, Reference, Result,
};

pub use self::config::ConfigFlags;
pub use self::flags::{CallFlags, ConnectionFlags, secret};
use self::operands::Operands;
use self::place::Named;
pub use self::place::{Single, defaults};
use crate::args::Request;
use crate::failure::{Outcome, usage};
use crate::terminal::signals;

enum Reach {
    One(Client),
    All(Group),
}

/// A client or a group, with what every one of the command's calls carries. Dropping it ends processes and sessions.
pub struct Server {
    reach: Reach,
    flags: CallFlags,
    meta: Option<JsonObject>,
}

macro_rules! on_either {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> Call<$result> {
            self.prepare(match &self.reach {
                Reach::One(client) => client.$name($($argument),*),
                Reach::All(group) => group.$name($($argument),*),
            })
        }
    )*};
}

impl Server {
    /// Checks the command line. Nothing is started or sent yet.
    pub fn open(request: Request) -> Result<(Self, Operands)> {
        Self::new(request, false)
    }

    /// Like [`open`](Self::open), for a subcommand that also works on all of a config file's servers as one.
    pub fn open_one_or_all(request: Request) -> Result<(Self, Operands)> {
        Self::new(request, true)
    }

    fn new(request: Request, takes_all: bool) -> Result<(Self, Operands)> {
        let (named, operands) = request.place.resolve(None, takes_all)?;
        let reach = match named {
            Named::One(single) => Reach::One(Client::new(single.target, single.options)?),
            Named::All(config, defaults) => Reach::All(Group::with_wait(config, defaults, request.patience.wait)?),
        };
        Ok((Self { reach, meta: request.call.meta()?, flags: request.call }, operands))
    }

    pub fn client(&self) -> Result<&Client> {
        match &self.reach {
            Reach::One(client) => Ok(client),
            Reach::All(_) => Err(usage("this takes one server. Give its name")),
        }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.reach, Reach::All(_))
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
        match &self.reach {
            Reach::One(client) => Ok(self.prepare(client.connect()).wait()?),
            Reach::All(group) => group::wait_for_owner(group, name, wait),
        }
    }

    /// Tells which of a group's servers a list leaves out, and fails if that is all of them.
    pub fn report_left_out(&self, lists: &[&JsonObject]) -> Outcome {
        match &self.reach {
            Reach::One(_) => Ok(()),
            Reach::All(group) => group::report_left_out(group, lists),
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
