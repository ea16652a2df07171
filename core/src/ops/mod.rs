//! The operations, each written once over JSON: what the Rust API and every binding call.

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
mod rounds;
mod tools;

pub(crate) use elicit::question as elicitation_in;
pub(crate) use engine::Engine;
pub(crate) use lifetime::OpenClient;
pub use lifetime::{abandon_refreshes, finish_refreshes, shutdown};
pub(crate) use pages::List;
pub use request::Request;
pub(crate) use request::{CallOptions, Op};
