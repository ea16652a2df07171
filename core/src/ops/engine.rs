//! One client's state, and the way from a request to its operation.

use std::sync::Arc;
use std::time::Instant;

use super::listen::Subscriptions;
use super::normalize::normalize;
use super::{Op, Request};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::names::{CALL_TOOL, LIST_TOOLS};
use crate::base::options::Options;
use crate::base::process::ProcessMark;
use crate::base::reporter::Reporter;
use crate::base::secrets::Secrets;
use crate::base::target::Target;
use crate::era::{CallContext, Connector, RpcRequest, answer_server_request};
use crate::memory::{Key, Memory};
use crate::runtime::{Cleanups, Job, Questions, Stop, Stopper};
use crate::transport::{Hooks, Transport};
use crate::wire::method;

pub(crate) struct Engine {
    pub connector: Connector,
    pub options: Arc<Options>,
    pub reporter: Arc<Reporter>,
    pub process: ProcessMark,
    pub(super) memory: Arc<Memory>,
    pub(super) questions: Arc<Questions>,
    cleanups: Cleanups,
    pub(super) subscriptions: Subscriptions,
    /// Every running call, for `close` to stop.
    pub(super) closing: Stopper,
}

impl Engine {
    pub(super) fn new(target: Target, options: Options, questions: Arc<Questions>) -> Result<Self> {
        options.check()?;
        let (options, cleanups, mut secrets) = (Arc::new(options), Cleanups::default(), Secrets::default());
        options.secrets.iter().for_each(|secret| secrets.add(secret));
        let reporter = Reporter { label: secrets.mask(&target.to_string()).into_owned(), secrets };
        let memory = Arc::new(Memory::new(options.cache_bytes, options.validate_output));
        let hooks = Hooks {
            observer: memory.clone(),
            respond: answer_server_request,
            cleanups: cleanups.clone(),
            questions: questions.clone(),
        };
        let transport = Transport::new(target, &options, reporter, hooks)?;
        Ok(Self {
            reporter: transport.reporter().clone(),
            connector: Connector::new(transport, options.clone(), cleanups.clone(), questions.clone(), memory.clone())?,
            options,
            process: ProcessMark::current(),
            memory,
            questions,
            cleanups,
            subscriptions: Subscriptions::default(),
            closing: Stopper::default(),
        })
    }

    /// Fails the calls in flight, and leaves the slow part to the background.
    pub fn begin_close(&self) {
        self.closing.fire(Stop::Closed);
        self.connector.close();
        self.memory.forget_results();
    }

    /// Waits for that part. A refresh that is still under way needs `job`'s host to save its login.
    pub async fn finish_close(&self, job: &Job) -> Result<()> {
        self.questions.serve(job, self.cleanups.finished()).await?;
        #[cfg(feature = "auth")]
        if let Ok(http) = self.connector.transport.logins() {
            Box::pin(http.save_login(job)).await?;
        }
        Ok(())
    }

    pub async fn run(self: &Arc<Self>, job: &Job, request: &Request) -> Result<JsonObject> {
        match request.op {
            Op::Close if self.process.is_inherited() => return Ok(JsonObject::new()),
            Op::Close => {
                self.begin_close();
                return Box::pin(self.finish_close(job)).await.map(|()| JsonObject::new());
            }
            _ => self.process.check()?,
        }
        if let Op::NextEvent(subscription) = request.op {
            return Box::pin(self.next_event(job, subscription)).await;
        }
        let _membership = self.closing.join(job);
        job.check()?;
        self.check_not_excluded(request)?;
        let (caller, params) = (request.caller(job), &request.params);
        let outcome = match &request.op {
            #[cfg(feature = "validation")]
            Op::CallTool if self.options.validate_output => Box::pin(self.call_validated(caller, request)).await,
            Op::CallTool => self.with_rounds(caller, method::CALL_TOOL, request).await.map(|(result, _)| result),
            _ => Box::pin(self.run_other(caller, request, params)).await,
        };
        outcome
            .map_err(|error| request.name_own_limits(blame_stop(job, error)).with_entry_keys(&self.options.entry_keys))
    }

    /// A raw request is no way round `allowed_tools` and `denied_tools`.
    fn check_not_excluded(&self, request: &Request) -> Result<()> {
        let options = &self.options;
        if options.allowed_tools.is_none() && options.denied_tools.is_empty() {
            return Ok(());
        }
        let names = request
            .params
            .iter()
            .filter(|(key, _)| key == "name")
            .filter_map(|(_, name)| crate::base::json::unquoted(name));
        match (&request.op, names.into_iter().find(|name| options.excludes_tool(name))) {
            (Op::Raw(raw), _) if raw.starts_with("tools/") => {
                Err(Error::config(format!("some tools are excluded, so use {LIST_TOOLS} and {CALL_TOOL}")))
            }
            (Op::CallTool, Some(name)) => Err(Error::config(format!(
                "the tool \"{}\" is excluded by the lists of allowed and denied tools",
                crate::base::secrets::printable(&name)
            ))),
            _ => Ok(()),
        }
    }

    /// Apart from `run`, so that a tool call's future does not pay for the size of all the others.
    async fn run_other(
        self: &Arc<Self>,
        caller: CallContext<'_>,
        request: &Request,
        params: &JsonObject,
    ) -> Result<JsonObject> {
        let with_rounds =
            |method| async move { self.with_rounds(caller, method, request).await.map(|(result, _)| result) };
        match &request.op {
            Op::Connect => self.connector.connect(caller).await.map(|_| JsonObject::new()),
            Op::Probe => self.connector.probe(caller).await,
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
            Op::Complete => self.fetch(&RpcRequest::new(caller, method::COMPLETE, params)).await,
            Op::Raw(method) => with_rounds(method).await,
            Op::Status => Err(Error::config("only a group has a status")),
            Op::Listen => self.listen(caller.job, request).await,
            #[cfg(feature = "auth")]
            Op::Login(step) => Box::pin(self.connector.transport.logins()?.log_in(caller.job, *step, params)).await,
            Op::CallTool | Op::Close | Op::NextEvent(_) => unreachable!("handled in run"),
        }
    }

    pub(super) async fn send(&self, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let connection = self.connector.connect(rpc.caller).await?;
        if rpc.has_effects || rpc.method == method::LIST_TOOLS {
            // The probe's page may now be older than what the caller has done or seen.
            self.memory.take_opening(method::LIST_TOOLS);
        }
        self.connector.send(connection, rpc).await
    }

    /// One request whose result must be complete.
    pub(super) async fn fetch(&self, rpc: &RpcRequest<'_>) -> Result<JsonObject> {
        let result = self.send(rpc).await?;
        self.check_complete(rpc.method, &result)?;
        Ok(normalize(rpc.method, result))
    }

    async fn discover(&self, caller: CallContext<'_>, request: &Request) -> Result<JsonObject> {
        let connection = self.connector.connect(caller).await?;
        let known = connection.legacy.as_ref().map(|handshake| handshake.discovered());
        if let Some(result) = known.or_else(|| self.take_opening(request, method::DISCOVER)) {
            return Ok(normalize(method::DISCOVER, result));
        }
        let outcome = self.fetch(&RpcRequest::new(caller, method::DISCOVER, &request.params)).await;
        // The request may have shown that the server is legacy after all.
        match self.connector.current().and_then(|connection| connection.legacy.clone()) {
            Some(handshake) => Ok(normalize(method::DISCOVER, handshake.discovered())),
            None => outcome,
        }
    }

    /// The answer to the probe, if it is the answer to this request too.
    pub(super) fn take_opening(&self, request: &Request, method: &str) -> Option<JsonObject> {
        let is_the_same = !request.is_personal && !request.options.fresh && request.params.len() == 0;
        is_the_same.then(|| self.memory.take_opening(method)).flatten()
    }

    /// `fetch` gives the result, and whether it may be kept.
    async fn cached(
        &self,
        caller: CallContext<'_>,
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
        self.connector.connect(caller).await?;
        let (cache, key) = (&self.memory.fresh, Key { method, subject, elicits: caller.elicits });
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
    match job.stopped().filter(|_| error.fault().is_some()) {
        Some(stop) if error.outcome_unknown() => Error::from(stop).with_unknown_outcome(),
        Some(stop) => stop.into(),
        None => error,
    }
}

impl Request {
    pub(super) fn caller<'a>(&'a self, job: &'a Job) -> CallContext<'a> {
        let options = &self.options;
        let elicits = options.elicitation || options.manual_input;
        CallContext {
            job,
            headers: &options.headers,
            meta: Some(&options.meta),
            wants_progress: options.progress,
            elicits,
        }
    }
}
