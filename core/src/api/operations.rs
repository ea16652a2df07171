//! The operations, each declared once for Rust's `Client` and `Group` and for the other languages.

use serde::Serialize;

#[cfg(feature = "auth")]
use super::{AuthorizationRequest, LoginResult, LogoutResult};
use super::{Call, Client, Group, Subscription};
use crate::api::types::*;
#[cfg(feature = "auth")]
use crate::auth::LoginStep;
use crate::base::declare::describe;
use crate::base::error::Result;
use crate::base::json::{self, JsonObject, MAX_DEPTH};
use crate::ops::{List, Op};

/// Declares operations. Each has its name and parameters in JSON, its traits as in `codegen/README.md`, what it runs,
/// and its Rust method, whose body makes the parameters.
macro_rules! operations {
    ($($(#[cfg($condition:meta)])? impl $owners:tt {$(
        $(#[doc = $doc:literal])*
        $name:literal $params:tt $(is $trait:ident)? => $op:expr;
        fn $method:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block
    )*})*) => {
        $(
            $(#[cfg($condition)])?
            implement! { $owners {$(
                $(#[doc = $doc])*
                pub fn $method(&self, $($argument: $type),*) -> Call<$result> {
                    self.call($op, $body)
                }
            )*}}
        )*

        describe!(|api| {$($(
            describe_operation!(api, [$($doc),*] $name $params $(is $trait)? on $owners -> $result);
        )*)*});

        /// The operation that has this name in JSON.
        pub(crate) fn named_operation(name: &str) -> Option<Op> {
            $(
                $(#[cfg($condition)])?
                match name {
                    $($name => return Some($op),)*
                    _ => {}
                };
            )*
            None
        }
    };
}

macro_rules! implement {
    ([$($owner:ident),*] $methods:tt) => {
        $(impl $owner $methods)*
    };
}

#[cfg(feature = "describe")]
macro_rules! describe_operation {
    ($api:ident, $doc:tt $name:literal $params:tt $(is $trait:ident)? on [$($owner:ident),*] -> $result:ty) => {
        $api.add_operation(
            $name,
            &[$(stringify!($owner)),*],
            super::types::declare::described_members!$params,
            stringify!($result),
            &[$(stringify!($trait))?],
            &$doc,
        )
    };
}

operations! {
    impl [Client, Group] {
        /// Reaches the server and detects its era now. Any other call does so when it has to.
        ///
        /// A group starts every server, and waits until each has answered or failed, or its wait is over.
        "connect" {} => Op::Connect;
        fn connect() -> () { no_params() }

        /// Fails the calls in flight, and ends each server's process or our session with it. Closing twice does no harm.
        "close" {} => Op::Close;
        fn close() -> () { no_params() }

        /// Every page of the tools.
        "listTools" {} is pages => Op::List(List::TOOLS);
        fn list_tools() -> ListToolsResult { no_params() }

        /// Calls a tool, and never twice. A tool that reports its own failure gives a result, not an error.
        "callTool" { "name": String, "arguments": Option<Json>, } is rounds => Op::CallTool;
        fn call_tool(name: &str, arguments: impl Serialize) -> CallToolResult { named(name, arguments) }

        /// Every page of the resources.
        "listResources" {} is pages => Op::List(List::RESOURCES);
        fn list_resources() -> ListResourcesResult { no_params() }

        /// Every page of the resource templates.
        "listResourceTemplates" {} is pages => Op::List(List::TEMPLATES);
        fn list_resource_templates() -> ListResourceTemplatesResult { no_params() }

        /// Reads a resource. A group asks the one server that lists it, or a template for it.
        "readResource" { "uri": String, } is rounds => Op::ReadResource;
        fn read_resource(uri: &str) -> ReadResourceResult { Ok(JsonObject::new().with("uri", uri)) }

        /// Every page of the prompts.
        "listPrompts" {} is pages => Op::List(List::PROMPTS);
        fn list_prompts() -> ListPromptsResult { no_params() }

        /// Fills in a prompt.
        "getPrompt" { "name": String, "arguments": Option<BTreeMap<String, String>>, } is rounds => Op::GetPrompt;
        fn get_prompt(name: &str, arguments: impl Serialize) -> GetPromptResult { named(name, arguments) }

        /// Suggests values for an argument of a prompt or a resource template, from what has been typed of it.
        "complete" { "ref": Json, "argument": Json, "context": Option<Json>, } => Op::Complete;
        fn complete(reference: Reference<'_>, argument: &str, typed: &str) -> CompleteResult {
            let argument = JsonObject::new().with("name", argument).with("value", typed);
            Ok(JsonObject::new().with("ref", reference.to_json()).with("argument", argument))
        }
    }

    impl [Client] {
        /// The server's versions, capabilities and instructions, in both eras.
        "discover" {} => Op::Discover;
        fn discover() -> DiscoverResult { no_params() }

        /// Subscribes to a modern server's changes, and returns once it has acknowledged. A legacy server is
        /// `unsupported`.
        "listen" {} is subscribes => Op::Listen;
        fn listen(filter: &Filter) -> Subscription { Ok(filter.to_json()) }
    }

    #[cfg(feature = "auth")]
    impl [Client] {
        /// Logs in now, even if there is a login already. It needs [`browser`](crate::Auth::browser),
        /// [`on_authorize`](crate::Auth::on_authorize) or client credentials.
        "login" {} => Op::Login(LoginStep::Whole);
        fn login() -> LoginResult { no_params() }

        /// Starts a login, and returns the URL to send the user to. With [`browser`](crate::Auth::browser) it also
        /// tries to open it. Any login so far stays until this one is finished.
        "beginLogin" {} => Op::Login(LoginStep::Begin);
        fn begin_login() -> AuthorizationRequest { no_params() }

        /// Finishes a login with the URL that the browser was redirected to. Any client with the same store can do so.
        "finishLogin" {
            /// Without it, the call waits for the browser on loopback.
            "redirect": Option<String>,
        } => Op::Login(LoginStep::Finish);
        fn finish_login(redirect: &str) -> LoginResult { Ok(JsonObject::new().with("redirect", redirect)) }

        /// Forgets this server's login, in the store too. Its tokens are not revoked.
        "logout" {} => Op::Login(LoginStep::Logout);
        fn logout() -> LogoutResult { no_params() }
    }

    impl [Group] {
        /// How each server is doing now. It starts them if need be.
        "status" {
            /// Waits for a later `revision` than this, for as long as any server is connecting.
            "after": Option<u64>,
        } => Op::Status;
        fn status() -> GroupStatus { no_params() }
    }
}

// These do not fit the form above, so `boundary::request` reads them and their Rust functions are written by hand.
describe!(|api| {
    describe_operation!(api,
        ["Sends an extension's request, and never twice. What 2026-07-28 deprecates or removes is `unsupported`."]
        "request" { "method": String, "params": Option<Json>, } is rounds on [Client] -> Json);
    describe_operation!(api,
        ["Reports which protocol versions a server supports. It takes a client that has not connected."]
        "probe" {} on [] -> ProbeReport);
    describe_operation!(api,
        ["The next event of a subscription, or `{\"done\": true}` after the last."]
        "nextEvent" { "subscription": u64, } on [] -> Notification);
});

fn no_params() -> Result<JsonObject> {
    Ok(JsonObject::new())
}

fn named(name: &str, arguments: impl Serialize) -> Result<JsonObject> {
    let arguments = json::written(arguments, MAX_DEPTH - 1, "the arguments")?;
    let mut params = JsonObject::with_room(name.len() + arguments.len() + 32).with("name", name);
    params.push_raw("arguments", &arguments);
    Ok(params)
}
