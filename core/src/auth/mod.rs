//! Authorization: which token a request carries, and what happens when the server refuses it.
//!
//! The HTTP transport calls it, so era detection never sees a 401 that a login can cure. `recovery`, `guard` and
//! `consent` decide, as functions over values.

mod assertion;
mod authorizer;
mod consent;
mod discovery;
mod file;
mod grants;
mod guard;
mod login;
mod loopback;
mod oauth;
mod recovery;
mod refresh;
mod registration;
mod server;
mod store;
mod web;

pub(crate) use authorizer::Authorizer;
pub(crate) use oauth::LoginStep;
pub(crate) use recovery::Attempts;
pub(crate) use server::{ProtectedServer, Refusal};

use crate::base::error::{Error, ErrorKind};

fn failure(text: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, text)
}
