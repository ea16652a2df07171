//! The operations, each written once over JSON: what the Rust API and every binding call.

mod backend;
mod elicit;
mod engine;
mod listen;
mod lists;
mod normalize;
mod operation;
#[cfg(feature = "validation")]
mod output;
mod pages;
mod request;
mod rounds;
mod tools;

pub use backend::Backend;
pub(crate) use backend::Held;
pub(crate) use elicit::question as elicitation_in;
pub(crate) use engine::{Engine, Owner};
pub(crate) use normalize::without_nulls;
pub use operation::guarded;
pub(crate) use operation::{Operation, run_blocking};
pub(crate) use pages::List;
pub use request::Request;
pub(crate) use request::{CallOptions, Op};
