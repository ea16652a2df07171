//! Values that every layer uses: errors, JSON, secrets, versions, options and targets. No I/O, and no waiting.

#[cfg(feature = "auth")]
pub(crate) mod auth_options;
pub(crate) mod challenge;
pub(crate) mod declare;
pub(crate) mod delivery;
#[cfg(feature = "describe")]
pub(crate) mod description;
#[cfg(unix)]
pub(crate) mod descriptors;
pub(crate) mod error;
pub(crate) mod fields;
pub(crate) mod json;
pub(crate) mod locks;
pub(crate) mod names;
pub(crate) mod options;
pub(crate) mod os;
pub(crate) mod process;
pub(crate) mod reporter;
pub(crate) mod secrets;
pub(crate) mod suggest;
pub(crate) mod target;
mod timeouts;
pub(crate) mod topic;
pub(crate) mod version;
