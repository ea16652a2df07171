//! The operations, each written once over JSON: what the Rust API and every binding call.
//!
//! [`Engine`] admits a [`Request`] and picks its operation. An operation is a function in a file of its own, such as
//! `rounds::run` for a tool call, and sends each of its requests through the client's `Requester`.

mod call_options;
mod discover;
mod elicit;
mod engine;
mod lifetime;
mod listen;
mod lists;
mod normalize;
#[cfg(feature = "validation")]
mod output;
mod pages;
mod request;
mod requester;
mod rounds;
mod tools;

pub(crate) use call_options::CallOptions;
pub(crate) use elicit::question as elicitation_in;
pub(crate) use engine::Engine;
pub(crate) use lifetime::OpenClient;
pub use lifetime::{abandon_refreshes, finish_refreshes, shutdown};
pub(crate) use pages::List;
pub(crate) use request::Op;
pub use request::Request;
use requester::Requester;
