//! Servers and options that are given as data: by a binding, or in the config file of another MCP host.

#[cfg(feature = "auth")]
mod auth;
mod document;
mod entry;
pub(crate) mod env_file;
mod expand;
mod fields;
mod file;
mod options;
#[cfg(test)]
mod tests;

pub(crate) use fields::{Field, each_field};
pub use file::Config;
pub(crate) use options::set_option;
