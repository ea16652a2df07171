//! A server that runs as a child process, with one message per line on its stdin and stdout.

mod calls;
mod exchange;
mod launcher;
pub(crate) mod lines;
mod outbox;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod process;
mod program;
mod stderr;
mod supervisor;

pub(crate) use exchange::Exchange;
pub(crate) use launcher::Launcher;
pub(crate) use process::Process;
pub(crate) use program::Program;
pub(crate) use supervisor::Ending;

/// What one read from a pipe found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    More,
    Drained,
    Ended,
}
