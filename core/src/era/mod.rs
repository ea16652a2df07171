//! Finds out which protocol a server speaks, and keeps a request working when that changes.
//!
//! `detect` and `recovery` decide, as functions over values. The other files do what they decide.

mod connector;
mod detect;
mod handshake;
mod ids;
#[cfg_attr(not(feature = "legacy"), path = "no_legacy.rs")]
mod legacy;
mod recovery;
mod report;
mod request;
mod send;
#[cfg(test)]
mod tests;
mod verdicts;

pub(crate) use connector::{ConnectObserver, Connection, Connector};
use detect::Refusal;
pub(crate) use legacy::answer_server_request;
#[cfg(feature = "legacy")]
use report::Support;
use report::Versions;
pub(crate) use request::{CallContext, Listener, RpcRequest};
use send::Diagnosis;
