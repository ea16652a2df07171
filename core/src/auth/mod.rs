//! Authorization: which token a request carries, and what happens when the server refuses it.
//!
//! It sits inside the HTTP transport, below era detection, which therefore never sees a 401 that a login can cure.
//! `challenge`, `guard` and `consent` decide, as functions over values.

mod assertion;
mod authorizer;
mod calls;
pub(crate) mod challenge;
mod consent;
mod discovery;
mod file;
mod grants;
mod guard;
mod handlers;
mod login;
mod loopback;
mod oauth;
mod refresh;
mod registration;
mod settings;
mod store;
mod web;

pub(crate) use authorizer::{Attempts, Authorizer};
pub use calls::{LoginResult, LogoutResult};
pub use handlers::{AuthorizationRequest, HandlerError, LoginStore, Token, TokenRequest};
pub(crate) use oauth::LoginStep;
pub use settings::Auth;
pub(crate) use settings::Storage;

use crate::error::{Error, ErrorKind};

fn failure(text: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, text)
}
