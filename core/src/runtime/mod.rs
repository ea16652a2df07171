//! Waiting, deadlines, cancelling, and questions to the host.
//!
//! Every operation is one `async fn` over a [`Job`], and all I/O is non-blocking. Whoever waits for an operation also
//! does its I/O, by turning an [`EventLoop`]: handing an answer from one thread to another costs more than the call.
//! [`driver`] says which loop that is for the code that is running.

mod backlog;
mod blocking;
mod cancel;
mod cleanup;
mod deadlines;
pub(crate) mod driver;
mod event_loop;
mod job;
mod mailbox;
mod pool;
mod questions;
mod shared_thread;
mod task;
mod timer;
#[cfg(unix)]
mod tokio_host;
mod turns;
mod watched;

pub(crate) use backlog::Backlog;
pub(crate) use blocking::Sleeper;
pub use cancel::CancelToken;
pub(crate) use cancel::{Stop, Stopper};
pub(crate) use cleanup::Cleanups;
pub(crate) use event_loop::EventLoop;
pub(crate) use job::{Asking, Job};
pub use mailbox::Event;
pub(crate) use questions::{Questions, QuestionsOwner};
pub(crate) use shared_thread::start as start_shared_thread;
pub(crate) use task::{Task, TaskWaiter, spawn, yield_now};
pub(crate) use timer::{after, sleep, timeout};
pub(crate) use turns::Turns;
pub(crate) use watched::{Direction, Watched};

pub(crate) use pool::run as run_on_pool;
