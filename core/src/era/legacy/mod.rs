//! The legacy edge: the `initialize` handshake, sessions, conversion to modern shapes, and refusing server requests.
//!
//! `no_legacy.rs` is all that the rest of the crate needs in its place.

mod convert;
mod diagnosis;
mod initialize;
mod revisions;
mod session;

pub(crate) use convert::{answer_server_request, modernize_error};
pub(crate) use initialize::{Handshake, initialize, initialize_pinned};
pub(crate) use revisions::try_each_revision;
pub(crate) use session::{adopt, check_options, diagnose, explain_if_session_is_cause, needs_its_session};

pub(crate) const IS_BUILT_IN: bool = true;
