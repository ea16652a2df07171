//! Finds out which protocol a server speaks, and keeps a request working when that changes.
//!
//! `detect` and `recovery` decide, as functions over values. The other files do what they decide.

mod ask;
mod connection;
mod detect;
mod handshake;
mod ids;
mod recovery;
mod report;
mod send;
#[cfg(test)]
mod tests;
mod verdicts;

pub(crate) use ask::{Ask, Caller, Listener};
pub(crate) use connection::{Connection, Link};
pub(crate) use detect::Refusal;
#[cfg(feature = "legacy")]
pub(crate) use report::Support;
pub(crate) use report::Versions;
pub(crate) use send::Diagnosis;
pub(crate) use verdicts::Verdicts;
