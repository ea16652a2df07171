//! Carries out the steps that `detect` decides on.

use std::time::Duration;

use super::detect::{Decision, Detector, Observed, Step, listed_versions};
use super::legacy;
use super::{CallContext, Connection, Connector, RpcRequest};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::names::FIXED_LIMIT;
use crate::base::version::{self, Version};
use crate::runtime::Job;
use crate::transport::http::old_transport;
use crate::transport::{Answer, Channel, Dialect, Reply, Sent};

/// The limit on `server/discover` after a refused `initialize`, since some legacy servers never answer it.
const FINAL_PROBE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Detection<'a> {
    connector: &'a Connector,
    call: CallContext<'a>,
    pub channel: Channel,
    pub detector: Detector,
    /// Whether to keep a session that the server issues.
    pub sessions: bool,
    /// A legacy connection to go on with, instead of a new `initialize`, if the server has not become modern.
    pub keep: Option<&'a Connection>,
    /// The result that proved the server modern, and the method that it answers.
    pub probe_result: Option<(&'static str, JsonObject)>,
    /// The versions that the server has listed.
    pub listed: Vec<String>,
    probe_error: Option<Error>,
    initialize_error: Option<Error>,
    /// Whether only this detection uses the server's process. If so, dropping the detection ends the process.
    pub owns_process: bool,
}

impl Drop for Detection<'_> {
    fn drop(&mut self) {
        if self.owns_process {
            self.channel.abort();
        }
    }
}

impl<'a> Detection<'a> {
    pub fn new(connector: &'a Connector, call: CallContext<'a>, channel: Channel) -> Self {
        Self {
            connector,
            call,
            detector: Detector::new(connector.transport.has_headers()),
            channel,
            sessions: connector.options.keeps_sessions(),
            keep: None,
            probe_result: None,
            listed: Vec::new(),
            probe_error: None,
            initialize_error: None,
            owns_process: true,
        }
    }

    pub async fn run(&mut self, mut step: Step) -> Result<Connection> {
        let (connector, label) = (self.connector, &self.connector.reporter.label);
        loop {
            let (next, why) = match step {
                Step::Probe(method, version) => self.probe(method, version).await?,
                Step::Modern(version) => return Ok(Connection::modern(self.channel.clone(), version)),
                Step::Restart(version) => {
                    self.channel = connector.transport.open(self.call.job).await?;
                    (self.keep, self.owns_process) = (None, true);
                    (Step::Initialize(version), "it is a new process")
                }
                Step::Initialize(version) => {
                    if let Some(connection) =
                        self.keep.cloned().or_else(|| legacy::adopt(connector, &self.channel, None))
                    {
                        return Ok(connection);
                    }
                    match legacy::initialize(connector, self.call, &self.channel, version, self.sessions).await {
                        Ok(connection) => return Ok(connection),
                        Err(refusal) => {
                            log::debug!("{}", refusal.error);
                            let decision = self.detector.after_refusal(version, &refusal);
                            self.listed.extend(refusal.listed);
                            self.initialize_error = Some(refusal.error);
                            decision
                        }
                    }
                }
                Step::NoCommonVersion(listed) => return Err(self.no_common_version(&listed)),
                Step::Fail => return Err(self.failure()),
            };
            log::debug!("{label}: {}, because {why}", describe(&next));
            step = next;
        }
    }

    /// Like `run`, but only a modern server gives a connection: `initialize` has been tried already.
    pub async fn run_unless_legacy(&mut self, step: Step) -> Result<Connection> {
        self.detector.initialize_refused = true;
        self.run(step).await
    }

    async fn probe(&mut self, method: &'static str, version: Version) -> Result<Decision> {
        let reporter = &self.connector.reporter;
        log::debug!("{}: probing with {method} as {version}", reporter.label);
        let is_final_probe = self.initialize_error.is_some();
        let outcome = self.observe(method, version, is_final_probe).await;
        let outcome = outcome.map_err(|unanswered| unanswered.into_error(&reporter.label, method));
        let (observed, error) = match &outcome {
            Ok(Some(reply)) => (Observed::Reply(reply), reply.to_error(reporter, method, self.call.headers)),
            Ok(None) => (
                Observed::Silence,
                Error::new(ErrorKind::Timeout, format!("{} did not answer {method}", reporter.label)),
            ),
            Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Closed) => return Err(error.clone()),
            Err(error) => (Observed::Failure(error), error.clone()),
        };
        log::debug!("{error}");
        let decision = self.detector.after_probe(method, version, observed);
        if error.kind() == ErrorKind::Auth {
            return Err(error);
        }
        if !is_final_probe || self.probe_error.is_none() {
            self.probe_error = Some(error);
        }
        if let Ok(Some(reply)) = outcome {
            self.listed.extend(listed_versions(&reply));
            if let (Answer::Result(result), (Step::Modern(_), _)) = (reply.answer, &decision) {
                self.probe_result = Some((method, result));
            }
        }
        Ok(decision)
    }

    /// Sends a probe. `None` means that a stdio server has read it and stayed silent.
    async fn observe(&self, method: &str, version: Version, is_final_probe: bool) -> Sent<Option<Reply>> {
        let job = self.call.job.within(if is_final_probe { FINAL_PROBE_TIMEOUT } else { Duration::MAX }, FIXED_LIMIT);
        let (dialect, params) = (Dialect::modern(version), JsonObject::new());
        let rpc = RpcRequest::opening(self.call.for_own_request(&job), method, &params);
        let Connector { transport, options, .. } = self.connector;
        if transport.has_headers() && (is_final_probe || self.probe_error.is_some()) {
            return Ok(Some(self.connector.exchange_after_refusal(&self.channel, &dialect, &rpc).await?));
        }
        let exchange = self.connector.start(&self.channel, &dialect, &rpc).await?;
        // An `initialize` that is queued behind an unread probe would pin a dual-era server to legacy.
        if legacy::IS_BUILT_IN && !is_final_probe {
            return exchange.reply_unless_silent(options.probe_delay).await;
        }
        Ok(Some(exchange.reply().await?))
    }

    fn no_common_version(&self, listed: &[String]) -> Error {
        let reporter = &self.connector.reporter;
        let text = format!(
            "{} has no protocol version in common with mcpdual: it supports [{}], and mcpdual supports [{}]. \
             Upgrade the older of the two",
            reporter.label,
            reporter.secrets.quote(&listed.join(", ")),
            version::all()
        );
        // Keeps the code, data and status of the refusal, if it was one.
        let refusal = self.initialize_error.clone().or(self.probe_error.clone());
        refusal.unwrap_or(Error::protocol("")).with_kind(ErrorKind::Version).with_text(text)
    }

    /// The error for a detection that failed. If both the probe and `initialize` failed, in different ways, it gives
    /// both.
    fn failure(&mut self) -> Error {
        let label = &self.connector.reporter.label;
        match (self.initialize_error.take(), self.probe_error.take()) {
            (Some(error), _) if self.is_old_transport(&error) => {
                let mut explained = old_transport(label).adding(error.message());
                explained.0.status = error.status();
                explained
            }
            (Some(error), _) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::LegacySessionRequired) => {
                error
            }
            (Some(error), Some(probe)) if error.message() != probe.message() => {
                let said = probe.message().strip_prefix(label).unwrap_or(probe.message()).trim_start();
                let summary = said.split(". ").next().unwrap_or_default();
                error.adding(&format!("(Tried first as a modern server: {summary})"))
            }
            (first, second) => {
                first.or(second).unwrap_or(Error::new(ErrorKind::Internal, "detection failed unexplained"))
            }
        }
    }

    /// Whether this looks like the HTTP+SSE transport of 2024. Its `/sse` refuses a POST, and its `/messages` accepts
    /// one but sends no answer there.
    fn is_old_transport(&self, error: &Error) -> bool {
        let Some(url) = self.connector.transport.url() else { return false };
        let last_segment = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_refused = matches!(error.kind(), ErrorKind::Http | ErrorKind::Protocol) && error.code().is_none();
        is_refused
            && matches!(
                (last_segment, error.status()),
                ("sse", Some(400 | 404 | 405)) | ("messages" | "message", None | Some(400))
            )
    }

    /// Ends the server's process after a failure to connect, and adds its stderr to the error.
    pub async fn abandon(self, error: Error) -> Error {
        if !self.owns_process {
            return error;
        }
        self.channel.abort();
        let _ = Job::detached(Duration::from_secs(2)).wait(self.channel.ended()).await;
        if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Closed) {
            return error;
        }
        self.channel.with_diagnostics(error)
    }
}

fn describe(step: &Step) -> String {
    match step {
        Step::Probe(method, version) => format!("next is {method} as {version}"),
        Step::Initialize(version) => format!("next is initialize, offering {version}"),
        Step::Restart(_) => "starting the server again".into(),
        Step::Modern(version) => format!("the server is modern, at {version}"),
        Step::NoCommonVersion(_) | Step::Fail => "giving up".into(),
    }
}
