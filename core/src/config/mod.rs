//! Servers and options that are given as data: by a binding, or in the config file of another MCP host.

#[cfg(feature = "auth")]
mod auth;
mod document;
mod entry;
pub(crate) mod env_file;
mod expand;
mod file;
#[cfg(test)]
mod tests;

pub use file::Config;
