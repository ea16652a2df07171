//! The Rust API: typed calls over the operations in `ops`.

#[cfg(feature = "auth")]
mod auth_handlers;
mod call;
mod client;
mod config;
mod future;
mod group;
mod handlers;
#[cfg(feature = "auth")]
mod login;
mod operations;
mod subscription;
pub(crate) mod types;

#[cfg(feature = "auth")]
pub use auth_handlers::{AuthorizationRequest, HandlerError, LoginStore, Token, TokenRequest};
pub use call::Call;
pub(crate) use call::Outcome;
pub use client::{Client, probe};
pub use config::InputRequest;
pub use future::CallFuture;
pub use group::Group;
#[cfg(feature = "auth")]
pub use login::{LoginResult, LogoutResult};
pub(crate) use operations::named_operation;
pub use subscription::Subscription;
