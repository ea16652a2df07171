//! One client: it admits each request, hands it to its operation, and stops them all on closing.

use std::sync::Arc;

use super::listen::Subscriptions;
use super::{Op, Request, Requester, discover, lists, rounds};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::options::Options;
use crate::base::process::ProcessMark;
use crate::base::reporter::Reporter;
use crate::base::secrets::Secrets;
use crate::base::target::Target;
use crate::era::{CallContext, Connector, RpcRequest, answer_server_request};
use crate::memory::Memory;
use crate::runtime::{Cleanups, Job, Questions, Stop, Stopper};
use crate::transport::{Hooks, Transport};
use crate::wire::method;

pub(crate) struct Engine {
    pub options: Arc<Options>,
    pub reporter: Arc<Reporter>,
    pub process: ProcessMark,
    pub(super) requester: Arc<Requester>,
    subscriptions: Subscriptions,
    cleanups: Cleanups,
    /// Every running call, for `close` to stop.
    running_calls: Stopper,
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
        let reporter = transport.reporter().clone();
        let connector =
            Connector::new(transport, options.clone(), cleanups.clone(), questions.clone(), memory.clone())?;
        let requester =
            Arc::new(Requester { connector, memory, options: options.clone(), reporter: reporter.clone(), questions });
        Ok(Self {
            options,
            reporter,
            process: ProcessMark::current(),
            subscriptions: Subscriptions::new(requester.clone()),
            requester,
            cleanups,
            running_calls: Stopper::default(),
        })
    }

    pub fn connector(&self) -> &Connector {
        &self.requester.connector
    }

    /// Fails the calls in flight, and starts to end the server's process or session in the background.
    pub fn begin_close(&self) {
        self.running_calls.fire(Stop::Closed);
        self.subscriptions.close();
        self.connector().close();
        self.requester.memory.forget_results();
    }

    /// Like `begin_close`, when no `finish_close` will follow.
    pub fn close_unawaited(&self) {
        self.begin_close();
        #[cfg(feature = "auth")]
        if let Ok(http) = self.connector().transport.logins() {
            http.save_login_in_background();
        }
    }

    /// Waits for what `begin_close` started. A refresh that is still under way may ask `job`'s host to save its login.
    pub async fn finish_close(&self, job: &Job) -> Result<()> {
        self.requester.questions.serve(job, self.cleanups.finished()).await?;
        #[cfg(feature = "auth")]
        if let Ok(http) = self.connector().transport.logins() {
            Box::pin(http.save_login(job)).await?;
        }
        Ok(())
    }

    pub fn unlisten(&self, subscription: u64) {
        // In a forked child this would shut down the parent's stream.
        if !self.process.is_inherited() {
            self.subscriptions.end(subscription);
        }
    }

    pub async fn run(&self, job: &Job, request: &Request) -> Result<JsonObject> {
        match request.op {
            Op::Close if self.process.is_inherited() => return Ok(JsonObject::new()),
            Op::Close => {
                self.begin_close();
                return Box::pin(self.finish_close(job)).await.map(|()| JsonObject::new());
            }
            _ => self.process.check()?,
        }
        if let Op::NextEvent(subscription) = request.op {
            let event = Box::pin(self.subscriptions.next_event(job, subscription)).await;
            return event.map_err(|error| request.name_own_limits(error));
        }
        let _membership = self.running_calls.join(job);
        job.check()?;
        request.check_not_excluded(&self.options)?;
        let (call, params) = (request.context(job), &request.params);
        let outcome = match &request.op {
            #[cfg(feature = "validation")]
            Op::CallTool if self.options.validate_output => {
                Box::pin(super::output::call_validated(&self.requester, call, request)).await
            }
            Op::CallTool => {
                rounds::run(&self.requester, call, method::CALL_TOOL, request).await.map(|(result, _)| result)
            }
            _ => Box::pin(self.run_other(call, request, params)).await,
        };
        outcome.map_err(|error| {
            request.name_own_limits(prefer_stop_error(job, error)).with_entry_keys(&self.options.entry_keys)
        })
    }

    /// Every operation but a tool call. `run` boxes this future, so that a tool call's own future stays small.
    async fn run_other(&self, call: CallContext<'_>, request: &Request, params: &JsonObject) -> Result<JsonObject> {
        let with_rounds =
            |method| async move { rounds::run(&self.requester, call, method, request).await.map(|(result, _)| result) };
        match &request.op {
            Op::Connect => self.connector().connect(call).await.map(|_| JsonObject::new()),
            Op::Probe => self.connector().probe(call).await,
            Op::Discover => {
                let discover = async { Ok((discover::fetch(&self.requester, call, request).await?, true)) };
                self.requester.cached(call, request, method::DISCOVER, None, discover).await
            }
            Op::List(list) => {
                let cursor = request.options.single_page.then(|| params.get("cursor").unwrap_or_default().to_owned());
                let fetch = async { Ok((lists::fetch(&self.requester, call, list, request).await?, true)) };
                self.requester.cached(call, request, list.method, cursor, fetch).await
            }
            Op::ReadResource => {
                let uri = params.get_str("uri").map(String::from);
                let read = rounds::run(&self.requester, call, method::READ_RESOURCE, request);
                self.requester.cached(call, request, method::READ_RESOURCE, uri, read).await
            }
            Op::GetPrompt => with_rounds(method::GET_PROMPT).await,
            Op::Complete => self.requester.fetch(&RpcRequest::new(call, method::COMPLETE, params)).await,
            Op::Raw(method) => with_rounds(method).await,
            Op::Status => Err(Error::config("only a group has a status")),
            Op::Listen => self.subscriptions.listen(call.job, request).await,
            #[cfg(feature = "auth")]
            Op::Login(step) => Box::pin(self.connector().transport.logins()?.log_in(call.job, *step, params)).await,
            Op::CallTool | Op::Close | Op::NextEvent(_) => unreachable!("handled in run"),
        }
    }
}

/// Closing or cancelling breaks the transport, and the call may notice the break first. This reports the real cause.
fn prefer_stop_error(job: &Job, error: Error) -> Error {
    match job.stopped().filter(|_| error.fault().is_some()) {
        Some(stop) if error.outcome_unknown() => Error::from(stop).with_unknown_outcome(),
        Some(stop) => stop.into(),
        None => error,
    }
}
