//! Threads, waiting and cancellation.
//!
//! Every operation is written once, as an `async fn` over a [`Job`]. A blocking job does its waiting inside `poll`,
//! so its future is ready at the first poll and no executor is involved. Otherwise the future is polled by the host.

mod alarms;
mod backlog;
mod cancel;
mod chores;
mod job;
mod locks;
mod mailbox;
mod pool;
mod relay;
mod shared;

pub(crate) use backlog::Backlog;
pub use cancel::CancelToken;
pub(crate) use cancel::{Control, Stop, Stopper};
pub(crate) use chores::Chores;
pub use job::Host;
pub(crate) use job::{Events, Job, after, complete};
pub(crate) use locks::{Condvar, Mutex, RwLock};
pub(crate) use mailbox::Mailbox;
pub use mailbox::{Event, Topic};
pub(crate) use relay::Relay;
pub(crate) use shared::{Closable, Shared, shared};
pub use shared::{finish_refreshes, shutdown};
