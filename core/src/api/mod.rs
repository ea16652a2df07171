//! The Rust API: typed calls over the operations in `ops`.

mod call;
mod client;
mod future;
mod group;
mod handlers;
mod options;
mod subscription;
mod target;

pub use call::Call;
pub(crate) use call::Outcome;
pub use client::{Client, probe};
pub use future::CallFuture;
pub use group::Group;
pub(crate) use handlers::Answerer;
pub use options::Options;
pub use subscription::Subscription;
pub use target::Target;
pub(crate) use target::{assigned_name, parse_url, shown};
