//! What a request runs on, one server or a group of them, and the two ways to run it. The Rust API and the boundary
//! both stand on this.

mod operation;

use std::sync::Arc;
use std::time::Duration;

pub use operation::Host;
pub(crate) use operation::{Operation, run_blocking};

use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::process::ProcessMark;
use crate::base::secrets::printable;
use crate::group::{OpenGroup, Servers};
use crate::ops::{Engine, OpenClient, Request};
use crate::runtime::{Asking, CancelToken, Job};

/// Keeps its client or group open.
#[derive(Clone)]
pub struct Backend(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Client(Arc<OpenClient>),
    Group(Arc<OpenGroup>),
}

impl Backend {
    pub(crate) fn options(&self) -> &Options {
        match &self.0 {
            Kind::Client(client) => &client.engine.options,
            Kind::Group(group) => &group.servers.defaults,
        }
    }

    fn process(&self) -> ProcessMark {
        match &self.0 {
            Kind::Client(client) => client.engine.process,
            Kind::Group(group) => group.servers.process,
        }
    }

    fn job(&self, request: &Request, asking: Asking) -> Job {
        let (timeout, max_timeout) = match &self.0 {
            Kind::Client(client) => request.time_limits(&client.engine.options),
            // Any other limits are those of the server that it turns out to be for.
            Kind::Group(_) => {
                let options = &request.options;
                (options.timeout.unwrap_or(Duration::MAX), options.max_timeout.unwrap_or(Duration::MAX))
            }
        };
        Job::new(asking, timeout, max_timeout)
    }

    /// The future keeps nothing open, so that a call which has been given up never delays a close.
    fn run(
        &self,
        job: Job,
        request: Request,
        token: Option<CancelToken>,
    ) -> impl Future<Output = Result<JsonObject>> + use<> {
        enum Target {
            Client(Arc<Engine>),
            Group(Arc<Servers>),
        }
        let target = match &self.0 {
            Kind::Client(client) => Target::Client(client.engine.clone()),
            Kind::Group(group) => Target::Group(group.servers.clone()),
        };
        async move {
            let _membership = token.as_ref().map(|token| token.0.join(&job));
            match &target {
                Target::Client(engine) => engine.run(&job, &request).await,
                Target::Group(servers) => Box::pin(servers.run(&job, request)).await,
            }
        }
    }

    pub(crate) fn unlisten(&self, subscription: u64) {
        if let Kind::Client(client) = &self.0 {
            client.engine.unlisten(subscription);
        }
    }
}

impl std::fmt::Debug for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Kind::Client(client) => f.write_str(&client.engine.reporter.label),
            Kind::Group(group) => write!(f, "a group of [{}]", printable(&group.servers.names().join(", "))),
        }
    }
}
