//! One client's state and lifetime, and the way from a request to its operation.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::listen::Subscriptions;
use super::normalize::normalize;
use super::{Op, Request};
use crate::api::{Options, Target};
use crate::era::{Ask, Caller, Connection};
use crate::error::{Error, Result};
use crate::json::JsonObject;
use crate::memory::{Key, Memory};
use crate::runtime::{Chores, Closable, Events, Job, Stop, Stopper, shared};
use crate::secrets::Secrets;
use crate::transport::{Peer, Transport};
use crate::wire::method;

pub(crate) struct Engine {
    pub connection: Connection,
    pub peer: Arc<Peer>,
    pub subscriptions: Subscriptions,
    /// Every running call, for `close` to stop.
    pub closing: Stopper,
}

/// The user's hold on an engine. When the last one goes, the client closes.
pub(crate) struct Owner {
    pub engine: Arc<Engine>,
    registration: usize,
}

impl Owner {
    pub fn new(target: Target, options: Options) -> Result<Self> {
        options.check()?;
        let shared = shared();
        let (memory, chores) = (Memory::new(options.cache_bytes), Chores::new(shared));
        let mut secrets = Secrets::default();
        options.secrets.iter().for_each(|secret| secrets.add(secret));
        let label = secrets.mask(&target.to_string()).into_owned();
        let peer = Peer { shared, options, label, secrets, chores, memory, relay: Arc::default() };
        let (transport, peer) = Transport::new(target, peer)?;
        let connection = Connection::new(transport, peer.clone())?;
        let engine =
            Arc::new(Engine { connection, peer, subscriptions: Subscriptions::default(), closing: Stopper::default() });
        let registration = shared.clients.lock().insert(Arc::downgrade(&engine) as Weak<dyn Closable>);
        Ok(Self { engine, registration })
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let shared = self.engine.peer.shared;
        if shared.is_inherited() {
            // Any clean-up would end the parent's server, session or connections.
            return std::mem::forget(self.engine.clone());
        }
        self.engine.begin_close();
        shared.clients.lock().remove(self.registration);
    }
}

impl Closable for Engine {
    fn begin_close(&self) {
        self.closing.fire(Stop::Closed);
        self.connection.close();
    }
}

impl Engine {
    pub fn job(&self, request: &Request, blocking: bool, events: Events) -> Job {
        let options = &self.peer.options;
        let limit = match (request.options.timeout, &request.op) {
            (Some(limit), _) => limit,
            // These keep their own time, or wait for as long as it takes.
            (None, Op::Connect | Op::Close | Op::Probe | Op::NextEvent(_)) => Duration::MAX,
            (None, _) => options.timeout,
        };
        Job::new(self.peer.shared, blocking, events, limit, options.max_timeout.max(limit))
    }

    pub async fn run(self: &Arc<Self>, job: &Job, request: Request) -> Result<JsonObject> {
        match request.op {
            Op::Close if self.peer.shared.is_inherited() => return Ok(JsonObject::new()),
            Op::Close => {
                self.begin_close();
                return job.wait(self.peer.chores.finished()).await.map(|()| JsonObject::new());
            }
            _ => self.peer.shared.check_not_inherited()?,
        }
        if let Op::NextEvent(subscription) = request.op {
            return self.subscriptions.next(job, subscription).await;
        }
        let _membership = self.closing.join(&job.control);
        job.check()?;
        self.check_not_excluded(&request)?;
        let (caller, params) = (request.caller(job), &request.params);
        let outcome = match &request.op {
            #[cfg(feature = "validation")]
            Op::CallTool if self.peer.options.validate_output => Box::pin(self.call_validated(caller, &request)).await,
            Op::CallTool => self.with_rounds(caller, method::CALL_TOOL, &request).await.map(|(result, _)| result),
            _ => Box::pin(self.run_other(caller, &request, params)).await,
        };
        outcome.map_err(|error| blame_stop(job, error))
    }

    /// A raw request is no way round `allowed_tools` and `denied_tools`.
    fn check_not_excluded(&self, request: &Request) -> Result<()> {
        let options = &self.peer.options;
        if options.allowed_tools.is_none() && options.denied_tools.is_empty() {
            return Ok(());
        }
        let names =
            request.params.iter().filter(|(key, _)| key == "name").filter_map(|(_, name)| crate::json::unquoted(name));
        match (&request.op, names.into_iter().find(|name| options.excludes_tool(name))) {
            (Op::Raw(raw), _) if raw.starts_with("tools/") => {
                Err(Error::config("some tools are excluded, so use list_tools and call_tool"))
            }
            (Op::CallTool, Some(name)) => Err(Error::config(format!(
                "the tool \"{}\" is excluded by the lists of allowed and denied tools",
                crate::printable(&name)
            ))),
            _ => Ok(()),
        }
    }

    /// Apart from `run`, so that a tool call's future does not pay for the size of all the others.
    async fn run_other(
        self: &Arc<Self>,
        caller: Caller<'_>,
        request: &Request,
        params: &JsonObject,
    ) -> Result<JsonObject> {
        let with_rounds =
            |method| async move { self.with_rounds(caller, method, request).await.map(|(result, _)| result) };
        match &request.op {
            Op::Connect => self.connection.link(caller).await.map(|_| JsonObject::new()),
            Op::Probe => self.connection.probe(caller).await,
            Op::Discover => {
                let discover = async { Ok((self.discover(caller, request).await?, true)) };
                self.cached(caller, request, method::DISCOVER, None, discover).await
            }
            Op::List(list) => {
                let cursor = request.options.single_page.then(|| params.get("cursor").unwrap_or_default().to_owned());
                let fetch = async { Ok((self.list(caller, list, request).await?, true)) };
                self.cached(caller, request, list.method, cursor, fetch).await
            }
            Op::ReadResource => {
                let uri = params.get_str("uri").map(String::from);
                let read = self.with_rounds(caller, method::READ_RESOURCE, request);
                self.cached(caller, request, method::READ_RESOURCE, uri, read).await
            }
            Op::GetPrompt => with_rounds(method::GET_PROMPT).await,
            Op::Complete => self.fetch(&Ask::new(caller, method::COMPLETE, params)).await,
            Op::Raw(method) => with_rounds(method).await,
            Op::Status => Err(Error::config("only a group has a status")),
            Op::Listen => self.listen(caller.job, request).await,
            #[cfg(feature = "auth")]
            Op::Login(step) => match &self.connection.transport {
                Transport::Http(http) => http.log_in(caller.job, *step, params),
                Transport::Stdio(_) => {
                    Err(Error::config("a stdio server has no login: it takes its credentials from env"))
                }
            },
            Op::CallTool | Op::Close | Op::NextEvent(_) => unreachable!("handled in run"),
        }
    }

    /// One request whose result must be complete.
    pub(super) async fn fetch(&self, ask: &Ask<'_>) -> Result<JsonObject> {
        let result = self.connection.send(ask).await?;
        self.check_complete(ask.method, &result)?;
        Ok(normalize(ask.method, result))
    }

    async fn discover(&self, caller: Caller<'_>, request: &Request) -> Result<JsonObject> {
        let link = self.connection.link(caller).await?;
        let known = link.legacy.as_ref().map(|handshake| handshake.discovered());
        if let Some(result) = known.or_else(|| self.take_opening(request, method::DISCOVER)) {
            return Ok(normalize(method::DISCOVER, result));
        }
        let outcome = self.fetch(&Ask::new(caller, method::DISCOVER, &request.params)).await;
        // The request may have shown that the server is legacy after all.
        match self.connection.current().and_then(|link| link.legacy.clone()) {
            Some(handshake) => Ok(normalize(method::DISCOVER, handshake.discovered())),
            None => outcome,
        }
    }

    /// The answer to the probe, if it is the answer to this request too.
    pub(super) fn take_opening(&self, request: &Request, method: &str) -> Option<JsonObject> {
        let is_the_same = !request.is_personal && !request.options.fresh && request.params.len() == 0;
        is_the_same.then(|| self.peer.memory.take_opening(method)).flatten()
    }

    /// `fetch` gives the result, and whether it may be kept.
    async fn cached(
        &self,
        caller: Caller<'_>,
        request: &Request,
        method: &'static str,
        subject: Option<String>,
        fetch: impl Future<Output = Result<(JsonObject, bool)>>,
    ) -> Result<JsonObject> {
        let keyed_params = usize::from(subject.as_ref().is_some_and(|subject| !subject.is_empty()));
        if request.is_personal || request.params.len() != keyed_params {
            return fetch.await.map(|(result, _)| result);
        }
        // Connecting empties the cache, so it comes before the epoch is read.
        self.connection.link(caller).await?;
        let (cache, key) = (&self.peer.memory.fresh, Key { method, subject, elicits: caller.elicits });
        let (asked_at, epoch) = (Instant::now(), cache.epoch());
        if !request.options.fresh
            && let Some(result) = cache.get(&key, asked_at)
        {
            return Ok(result);
        }
        let outcome = fetch.await;
        let keepable = outcome.as_ref().ok().filter(|(_, may_keep)| *may_keep).map(|(result, _)| result);
        cache.put(key, keepable, asked_at, epoch);
        outcome.map(|(result, _)| result)
    }
}

/// Closing or cancelling breaks the transport, and the call may notice that first.
fn blame_stop(job: &Job, error: Error) -> Error {
    match job.control.stopped().filter(|_| error.fault().is_some()) {
        Some(stop) if error.outcome_unknown() => Error::from(stop).with_unknown_outcome(),
        Some(stop) => stop.into(),
        None => error,
    }
}

impl Request {
    pub(super) fn caller<'a>(&'a self, job: &'a Job) -> Caller<'a> {
        let options = &self.options;
        let elicits = options.elicitation || options.manual_input;
        Caller { job, headers: &options.headers, meta: Some(&options.meta), wants_progress: options.progress, elicits }
    }
}
