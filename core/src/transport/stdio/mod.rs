//! A server that runs as a child process, with one message per line on its stdin and stdout.

mod calls;
mod exchange;
mod launcher;
#[cfg(unix)]
mod lifeline;
pub(crate) mod lines;
mod outbox;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod process;
mod program;
#[cfg(unix)]
mod spawn;
mod stderr;
mod supervisor;

pub(crate) use exchange::Exchange;
pub(crate) use launcher::Launcher;
pub(crate) use process::{Ending, Process};
