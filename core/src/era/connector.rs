//! A client's connection to its server. All calls share it, and it is made again if the server turns out to have
//! changed.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use super::CallContext;
use super::detect::Step;
use super::handshake::Detection;
use super::legacy;
use super::verdicts::{Known, Verdicts};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::names::{CONNECT_TIMEOUT, PROTOCOL_VERSION};
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::version::{self, Era, Version};
use crate::runtime::{Cleanups, Questions, Stop, Turns, after};
use crate::transport::{Channel, Dialect, Transport};

/// How long to wait for another client's probe of the same endpoint, which may hang for reasons of its own.
const OTHER_PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// A channel whose era is known.
#[derive(Clone)]
pub(crate) struct Connection {
    pub channel: Channel,
    pub dialect: Dialect,
    pub legacy: Option<Arc<legacy::Handshake>>,
}

impl Connection {
    pub fn modern(channel: Channel, version: Version) -> Self {
        Self { channel, dialect: Dialect::modern(version), legacy: None }
    }

    fn is_usable(&self) -> bool {
        self.channel.is_usable()
    }

    fn shares_handshake_with(&self, other: &Connection) -> bool {
        self.legacy.as_ref().zip(other.legacy.as_ref()).is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }

    /// Starts to end its session or its process.
    pub fn end(&self) {
        self.legacy.iter().for_each(|handshake| handshake.end_session());
        self.channel.end();
    }
}

/// Why a connection is wanted.
#[derive(Clone, Copy)]
pub(super) enum ConnectReason<'a> {
    Any,
    /// `failed` got a refusal that its era does not explain. With `keep`, it stays in use unless the era has changed.
    Recheck {
        failed: &'a Arc<Connection>,
        keep: bool,
    },
    NewSession {
        failed: &'a Arc<Connection>,
    },
}

/// Is told of each new connection, since the server may have changed.
pub(crate) trait ConnectObserver: Send + Sync {
    /// `probe_result` is the result that proved the server modern, and the method that it answers.
    fn connected(self: Arc<Self>, probe_result: Option<(&'static str, JsonObject)>, has_own_headers: bool);
}

pub(crate) struct Connector {
    pub(super) reporter: Arc<Reporter>,
    pub(super) options: Arc<Options>,
    pub(super) cleanups: Cleanups,
    pub(super) questions: Arc<Questions>,
    observer: Arc<dyn ConnectObserver>,
    pub transport: Transport,
    pub pinned: Option<(Era, Version)>,
    pub client_info: JsonObject,
    /// What we declare to the server: first without elicitation, then with it.
    pub(super) capabilities: [JsonObject; 2],
    pub(super) next_id: AtomicU64,
    state: Mutex<State>,
    /// Lets one call connect at a time.
    pub(super) turns: Turns,
}

#[derive(Default)]
struct State {
    connection: Option<Arc<Connection>>,
    /// What the last connection spoke, which stays readable after `close`.
    spoken: Option<(Era, Option<Version>)>,
    closed: bool,
}

impl Connector {
    pub fn new(
        transport: Transport,
        options: Arc<Options>,
        cleanups: Cleanups,
        questions: Arc<Questions>,
        observer: Arc<dyn ConnectObserver>,
    ) -> Result<Self> {
        let reporter = transport.reporter().clone();
        let pinned = match options.protocol_version.trim() {
            "auto" => None,
            date => Some(version::find(date).ok_or_else(|| {
                let date = reporter.secrets.quote(date);
                Error::config(format!(
                    "{PROTOCOL_VERSION} is \"{date}\", and must be auto or one of {}",
                    version::all()
                ))
            })?),
        };
        legacy::check_options(&options, &reporter)?;
        let plain = JsonObject::new().with_some("extensions", Some(&options.extensions).filter(|all| !all.is_empty()));
        Ok(Self {
            client_info: JsonObject::new().with("name", &options.client_info.0).with("version", &options.client_info.1),
            capabilities: [plain.clone(), plain.with_raw("elicitation", r#"{"form":{},"url":{}}"#)],
            reporter,
            options,
            cleanups,
            questions,
            observer,
            transport,
            pinned,
            next_id: AtomicU64::new(1),
            state: Mutex::default(),
            turns: Turns::default(),
        })
    }

    pub fn current(&self) -> Option<Arc<Connection>> {
        self.state.lock().connection.clone()
    }

    pub fn spoken(&self) -> Option<(Era, Option<Version>)> {
        self.state.lock().spoken
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        let connection = state.connection.take();
        drop(state);
        if let Some(connection) = connection {
            connection.end();
        }
        self.transport.close();
    }

    /// The connection in use. Connects first if there is none, or if its process has died.
    pub async fn connect(&self, call: CallContext<'_>) -> Result<Arc<Connection>> {
        match self.current().filter(|connection| connection.is_usable()) {
            Some(connection) => Ok(connection),
            None => Box::pin(self.reconnect(call, ConnectReason::Any)).await,
        }
    }

    pub(super) async fn reconnect(&self, call: CallContext<'_>, reason: ConnectReason<'_>) -> Result<Arc<Connection>> {
        let job = call.job.within(self.options.connect_timeout, CONNECT_TIMEOUT);
        let call = call.for_own_request(&job);
        let turn = self.turns.take(&job, &self.questions).await.map_err(|error| {
            error.in_slow_step(format_args!("another call did not finish connecting to {}", self.reporter.label))
        })?;

        let current = self.current();
        let usable = current.clone().filter(|connection| connection.is_usable());
        let reason = match (reason, usable) {
            (_, None) => ConnectReason::Any,
            (ConnectReason::Recheck { failed, .. }, Some(connection))
                if Arc::ptr_eq(failed, &connection) && self.pinned.is_none() =>
            {
                reason
            }
            (ConnectReason::NewSession { failed }, Some(connection)) if failed.shares_handshake_with(&connection) => {
                reason
            }
            (_, Some(connection)) => return Ok(connection),
        };
        if !call.has_own_headers() {
            turn.check_failure_meanwhile()?;
        }
        if matches!(reason, ConnectReason::Any) && current.is_some() {
            self.transport.admit_reopening()?;
        }

        // Boxed, so that the thousands of calls that may wait for their turn stay small.
        let outcome = Box::pin(self.establish(call, reason)).await;
        // The calls that are waiting get this failure too, unless it may come from this call's own deadline,
        // cancellation or credentials.
        let is_common = |error: &&Error| !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Timeout);
        turn.end(outcome.as_ref().err().filter(is_common).filter(|_| !call.has_own_headers()));
        outcome
    }

    async fn establish(&self, call: CallContext<'_>, reason: ConnectReason<'_>) -> Result<Arc<Connection>> {
        let channel = match reason {
            ConnectReason::Any => self.transport.open(call.job).await?,
            ConnectReason::Recheck { failed, .. } | ConnectReason::NewSession { failed } => failed.channel.clone(),
        };
        let mut detection = Detection::new(self, call, channel);
        detection.owns_process = matches!(reason, ConnectReason::Any);
        if let ConnectReason::Recheck { failed, keep: true } = reason {
            detection.keep = Some(failed);
        }
        let outcome = match self.pinned {
            Some((Era::Modern, version)) => Ok(Connection::modern(detection.channel.clone(), version)),
            Some((Era::Legacy, version)) => legacy::initialize_pinned(self, call, &detection.channel, version).await,
            None => self.detect(&mut detection, call, reason).await,
        };
        detection.owns_process &= outcome.is_err();
        match outcome {
            Ok(connection) => self.start_using(connection, detection.probe_result.take(), call),
            Err(error) => Err(detection.abandon(error).await),
        }
    }

    /// Detects the era. It starts from what other clients have found for this endpoint, and records what it finds.
    async fn detect(
        &self,
        detection: &mut Detection<'_>,
        call: CallContext<'_>,
        reason: ConnectReason<'_>,
    ) -> Result<Connection> {
        let first_probe = detection.detector.opening();
        let Some(url) = self.transport.url() else { return detection.run(first_probe).await };
        let verdicts = Verdicts::of_process();
        let recall = || match verdicts.get(url, Instant::now()) {
            _ if self.options.always_probes => None,
            Known::Endpoint(Era::Modern, version) => Some(Step::Modern(version)),
            Known::Endpoint(Era::Legacy, version) => Some(Step::Initialize(version)),
            Known::LegacyOrigin if self.options.legacy_session_id.is_none() => {
                Some(Step::Initialize(Era::Legacy.newest()))
            }
            _ => None,
        };

        let mut _probing = None;
        let remembered = match reason {
            ConnectReason::NewSession { failed } => {
                Some(Step::Initialize(failed.dialect.version.unwrap_or(Era::Legacy.newest())))
            }
            ConnectReason::Recheck { .. } => None,
            ConnectReason::Any if self.options.always_probes || recall().is_some() => recall(),
            ConnectReason::Any => {
                match verdicts.begin_probe(url) {
                    Ok(turn) => _probing = Some(turn),
                    Err(finished) => {
                        call.job.wait_until(Some(after(OTHER_PROBE_TIMEOUT)), finished.wait()).await?;
                    }
                }
                recall()
            }
        };
        if remembered.is_some() {
            log::debug!("{}: not probing, because its era is remembered", self.reporter.label);
        }
        let mut outcome = detection.run(remembered.clone().unwrap_or(first_probe.clone())).await;
        // The remembered era may be that of another endpoint or an earlier server. If this one also speaks the modern
        // protocol, it needs no session.
        if remembered.is_some() && outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::LegacySessionRequired)
        {
            outcome = detection.run_unless_legacy(first_probe).await.or(outcome);
        }

        let was_kept =
            |connection: &Connection| detection.keep.is_some_and(|kept| kept.shares_handshake_with(connection));
        match outcome.as_ref().map(|connection| (connection, connection.dialect.era, connection.dialect.version)) {
            Ok((_, Era::Modern, Some(version))) => verdicts.record(url, Era::Modern, version, Instant::now()),
            // The era was not probed this time. Recording it again would keep it from ever expiring.
            Ok((connection, ..)) if remembered.is_some() || was_kept(connection) => {}
            Ok((_, era, Some(version))) if !detection.detector.in_doubt => {
                verdicts.record(url, era, version, Instant::now())
            }
            _ if matches!(reason, ConnectReason::Recheck { .. }) => verdicts.forget(url),
            _ => {}
        }
        outcome
    }

    fn start_using(
        &self,
        connection: Connection,
        probe_result: Option<(&'static str, JsonObject)>,
        call: CallContext<'_>,
    ) -> Result<Arc<Connection>> {
        let Dialect { era, version, .. } = connection.dialect;
        log::debug!(
            "{}: connected in the {era} era, at {}",
            self.reporter.label,
            version.unwrap_or("an unknown version")
        );
        self.observer.clone().connected(probe_result, call.has_own_headers());
        let connection = Arc::new(connection);
        let mut state = self.state.lock();
        if state.closed {
            return Err(Stop::Closed.into());
        }
        state.spoken = Some((era, version));
        let replaced = state.connection.replace(connection.clone());
        drop(state);
        if let Some(replaced) = replaced {
            self.warn_of_lost_state(&replaced, &connection);
        }
        Ok(connection)
    }

    /// Calls go on working on a new process or session, so nothing else tells the user that its state is gone.
    fn warn_of_lost_state(&self, old: &Connection, new: &Connection) {
        let label = &self.reporter.label;
        if !old.channel.has_same_server_as(&new.channel) {
            log::warn!("{label}: the server was restarted, and has lost any state that it held");
        } else if self.owns_session(&old.dialect) && !old.shares_handshake_with(new) {
            let fate = if new.dialect.session.is_some() { "was renewed" } else { "has ended" };
            log::warn!("{label}: the legacy session {fate}, and any state that it held is lost");
        }
    }
}
