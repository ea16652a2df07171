//! What a request runs on: one server, or a group of them.

use std::sync::Arc;
use std::time::Duration;

use super::{Op, Owner, Request};
use crate::api::Options;
use crate::error::Result;
use crate::group::{GroupOwner, Servers};
use crate::json::JsonObject;
use crate::runtime::{Events, Job, Shared};

/// Keeps its client or group open.
#[derive(Clone)]
pub struct Backend(pub(crate) Held);

#[derive(Clone)]
pub(crate) enum Held {
    Server(Arc<Owner>),
    Group(Arc<GroupOwner>),
}

/// Runs requests without keeping anything open, so that a call which has been given up never delays a close.
pub(super) enum Runner {
    Server(Arc<super::Engine>),
    Group(Arc<Servers>),
}

impl Backend {
    pub(crate) fn options(&self) -> &Options {
        match &self.0 {
            Held::Server(owner) => &owner.engine.peer.options,
            Held::Group(owner) => &owner.0.defaults,
        }
    }

    pub(super) fn shared(&self) -> &'static Shared {
        match &self.0 {
            Held::Server(owner) => owner.engine.peer.shared,
            Held::Group(owner) => owner.0.shared,
        }
    }

    /// Whether the request may block, so that an asynchronous caller must give it a thread.
    pub(super) fn needs_thread(&self, request: &Request) -> bool {
        let only_waits = matches!(request.op, Op::Close | Op::Listen | Op::NextEvent(_));
        match &self.0 {
            _ if self.shared().is_inherited() => false,
            Held::Server(owner) => owner.engine.connection.transport.is_http() && !only_waits,
            Held::Group(_) => true,
        }
    }

    pub(super) fn job(&self, request: &Request, blocking: bool, events: Events) -> Job {
        match &self.0 {
            Held::Server(owner) => owner.engine.job(request, blocking, events),
            // The limits are those of the server that it turns out to be for.
            Held::Group(_) => Job::new(
                self.shared(),
                blocking,
                events,
                request.options.timeout.unwrap_or(Duration::MAX),
                Duration::MAX,
            ),
        }
    }

    pub(super) fn runner(&self) -> Runner {
        match &self.0 {
            Held::Server(owner) => Runner::Server(owner.engine.clone()),
            Held::Group(owner) => Runner::Group(owner.0.clone()),
        }
    }

    pub(crate) fn unlisten(&self, subscription: u64) {
        if let Held::Server(owner) = &self.0 {
            owner.engine.unlisten(subscription);
        }
    }
}

impl Runner {
    pub async fn run(&self, job: &Job, request: Request) -> Result<JsonObject> {
        match self {
            Self::Server(engine) => engine.run(job, request).await,
            Self::Group(servers) => servers.run(job, request),
        }
    }
}

impl std::fmt::Debug for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Held::Server(owner) => f.write_str(&owner.engine.peer.label),
            Held::Group(owner) => write!(f, "a group of [{}]", crate::printable(&owner.0.names().join(", "))),
        }
    }
}
