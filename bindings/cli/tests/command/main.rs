//! The real binary, against the fixture servers.
#![cfg(unix)]

mod arguments;
mod config;
mod failures;
mod flags;
mod login;
mod options;
mod output;
mod subcommands;
mod support;
mod terminal;
