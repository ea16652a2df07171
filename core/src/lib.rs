//! An MCP client that reaches any server without being told its protocol era.
//!
//! Protocol 2026-07-28 ("modern") has no handshake and no sessions. Earlier revisions ("legacy") need an `initialize`
//! handshake. Give a [`Client`] a URL or a command: it finds out which kind is there, and returns modern types either
//! way. It leaves out what 2026-07-28 deprecates or removes: roots, sampling, logging, GET streams and resumption.
//!
//! # Connect and call
//!
//! Every operation returns a [`Call`]. Use [`wait`](Call::wait) to run it on this thread. The first one connects.
//!
//! ```no_run
//! use mcpdual_core::{Client, Options};
//! use serde_json::json;
//!
//! # fn main() -> mcpdual_core::Result<()> {
//! let client = Client::new("https://example.com/mcp", Options::new())?;
//! // or: Client::new(["npx", "-y", "some-server"], Options::new())?
//! for tool in client.list_tools().wait()?.tools {
//!     println!("{}: {}", tool.name, tool.input_schema);
//! }
//! let result = client.call_tool("echo", json!({"text": "hi"})).wait()?;
//! println!("{:?} said {}", client.era(), result.text());
//! client.close().wait()
//! # }
//! ```
//!
//! Arguments are anything that serializes to an object, or `()` for none.
//! A tool that fails reports [`is_error`](CallToolResult::is_error), which is a result and not an [`Error`]. Each
//! result keeps the JSON that it was read from, unknown fields included, in `json()`.
//!
//! # Or await it
//!
//! The same call can be awaited on any executor, and dropping its future cancels it. Clones of a client share one
//! connection, and any number of threads and tasks can call at once.
//!
//! ```no_run
//! # async fn example(client: mcpdual_core::Client) -> mcpdual_core::Result<()> {
//! let result = client
//!     .call_tool("build", serde_json::json!({"target": "all"}))
//!     .timeout(std::time::Duration::from_secs(30))
//!     .on_progress(|step| println!("{} of {:?}", step.progress, step.total))
//!     .await?;
//! # Ok(()) }
//! ```
//!
//! # When it fails
//!
//! [`Error::kind`] is stable. A tool call is never sent twice: if it may have run, [`Error::outcome_unknown`] says so
//! and the choice is yours. A legacy server that needs a session fails with [`ErrorKind::LegacySessionRequired`] until
//! you turn on [`Options::legacy_sessions`].
//!
//! # Going further
//!
//! - [`Options::on_elicitation`] answers a server's questions, and [`Call::manual_input`] hands them to you instead.
//! - [`Auth`] logs in to a server that asks for it.
//! - [`Client::listen`] follows a modern server's changes.
//! - [`Config`] reads the file in which another MCP host keeps its servers, and [`Group`] offers them as one.
//! - [`probe`] reports which protocol versions a server supports.
//! - Each detection step is logged through the `log` crate, at debug level.
//! - [`boundary`] is what the bindings for other languages stand on.
//!
//! The default feature `legacy` holds everything about the older revisions, `auth` all of authorization, and
//! `validation` the checking of results against their schema.
#![deny(unsafe_code)]
#![warn(missing_docs)]

// From the top layer to the bottom one. A module uses only those below it.
pub mod boundary;

mod api;

mod backend;

mod group;

mod config;

mod ops;

mod memory;
#[cfg(feature = "validation")]
mod validation;

mod era;

mod transport;

#[cfg(feature = "auth")]
mod auth;
mod wire;

mod net;

mod runtime;

mod base;

#[cfg(all(feature = "auth", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod testing;

pub use api::types::*;
#[cfg(feature = "auth")]
pub use api::{AuthorizationRequest, HandlerError, LoginResult, LoginStore, LogoutResult, Token, TokenRequest};
pub use api::{Call, CallFuture, Client, Group, InputRequest, Subscription, probe};
#[cfg(feature = "auth")]
pub use base::auth_options::Auth;
#[cfg(feature = "describe")]
#[doc(hidden)]
pub use base::description::describe_api;
pub use base::error::{Error, ErrorKind, Result};
pub use base::json::{Json, JsonObject};
pub use base::options::Options;
pub use base::secrets::printable;
#[doc(hidden)]
pub use base::suggest::closest_name;
pub use base::target::Target;
pub use base::version::{Era, LEGACY_VERSIONS, MODERN_VERSIONS};
pub use config::Config;
pub use ops::{abandon_refreshes, finish_refreshes, shutdown};
pub use runtime::CancelToken;

/// This release of mcpdual.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
