//! A client's link to its server: made once for all callers, and made again when it proves wrong.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use super::Caller;
use super::detect::Step;
use super::handshake::Detection;
use super::verdicts::Known;
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::legacy;
use crate::memory::OPENING_LIFE;
use crate::runtime::{Mutex, Stop, after};
use crate::transport::{Channel, Dialect, Peer, Transport};
use crate::version::{self, Era, Version};
use crate::wire::{meta, method};

/// How long to wait for another client's probe of the same endpoint, which may hang for reasons of its own.
const TURN_PATIENCE: Duration = Duration::from_secs(5);

/// A channel whose era is known.
#[derive(Clone)]
pub(crate) struct Link {
    pub channel: Channel,
    pub dialect: Dialect,
    pub legacy: Option<Arc<legacy::Handshake>>,
}

impl Link {
    pub fn modern(channel: Channel, version: Version) -> Self {
        Self { channel, dialect: Dialect::modern(version), legacy: None }
    }

    fn is_usable(&self) -> bool {
        self.channel.process().is_none_or(|process| process.is_usable())
    }

    fn shares_handshake_with(&self, other: &Link) -> bool {
        self.legacy.as_ref().zip(other.legacy.as_ref()).is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }

    /// Starts to end its session or its process.
    pub fn end(&self) {
        self.legacy.iter().for_each(|handshake| handshake.end_session());
        self.channel.end();
    }
}

/// Why a link is wanted.
#[derive(Clone, Copy)]
pub(super) enum Need<'a> {
    Any,
    /// This one met a refusal that its era does not explain. With `keep`, it stays unless the era has changed.
    Recheck {
        failed: &'a Arc<Link>,
        keep: bool,
    },
    NewSession {
        failed: &'a Arc<Link>,
    },
}

pub(crate) struct Connection {
    pub peer: Arc<Peer>,
    pub transport: Transport,
    pub pinned: Option<(Era, Version)>,
    pub client_info: JsonObject,
    /// Without and with elicitation.
    pub(super) capabilities: [JsonObject; 2],
    pub(super) next_id: AtomicU64,
    state: Mutex<State>,
    /// Held while a link is made. It holds the last failure, and when that was, for those who waited through it.
    pub(super) linking: tokio::sync::Mutex<Option<(Error, Instant)>>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    /// What the last link spoke, which stays readable after `close`.
    spoken: Option<(Era, Option<Version>)>,
    closed: bool,
}

impl Connection {
    pub fn new(transport: Transport, peer: Arc<Peer>) -> Result<Self> {
        let options = &peer.options;
        let pinned = match options.protocol_version.trim() {
            "auto" => None,
            date => Some(version::find(date).ok_or_else(|| {
                let date = peer.secrets.quote(date);
                Error::config(format!("protocol_version is \"{date}\", and must be auto or one of {}", version::all()))
            })?),
        };
        legacy::check_options(&peer)?;
        if let Some(id) = options.extensions.keys().find(|id| !meta::is_extension_id(id)) {
            let id = peer.secrets.quote(id);
            return Err(Error::config(format!("the extension \"{id}\" needs a name such as com.example/feature")));
        }
        let plain = JsonObject::new().with_some("extensions", Some(&options.extensions).filter(|all| !all.is_empty()));
        Ok(Self {
            client_info: JsonObject::new().with("name", &options.client_info.0).with("version", &options.client_info.1),
            capabilities: [plain.clone(), plain.with_raw("elicitation", r#"{"form":{},"url":{}}"#)],
            peer,
            transport,
            pinned,
            next_id: AtomicU64::new(1),
            state: Mutex::default(),
            linking: tokio::sync::Mutex::default(),
        })
    }

    pub fn current(&self) -> Option<Arc<Link>> {
        self.state.lock().link.clone()
    }

    pub fn spoken(&self) -> Option<(Era, Option<Version>)> {
        self.state.lock().spoken
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        let link = state.link.take();
        drop(state);
        link.inspect(|link| link.end());
        self.transport.close();
        self.peer.memory.forget_results();
    }

    /// The link in use. Connects first if there is none, or if its process has died.
    pub async fn link(&self, caller: Caller<'_>) -> Result<Arc<Link>> {
        match self.current().filter(|link| link.is_usable()) {
            Some(link) => Ok(link),
            None => Box::pin(self.relink(caller, Need::Any)).await,
        }
    }

    pub(super) async fn relink(&self, caller: Caller<'_>, need: Need<'_>) -> Result<Arc<Link>> {
        let job = caller.job.within(self.peer.options.connect_timeout, "connect_timeout");
        let caller = caller.aside(&job);
        let waiting_since = Instant::now();
        let mut last_failure = self.peer.relay.serve(&job, self.linking.lock()).await?;

        let current = self.current();
        let usable = current.clone().filter(|link| link.is_usable());
        let need = match (need, usable) {
            (_, None) => Need::Any,
            (Need::Recheck { failed, .. }, Some(link)) if Arc::ptr_eq(failed, &link) && self.pinned.is_none() => need,
            (Need::NewSession { failed }, Some(link)) if failed.shares_handshake_with(&link) => need,
            (_, Some(link)) => return Ok(link),
        };
        if let Some((error, _)) = last_failure.as_ref().filter(|(_, at)| *at > waiting_since && !caller.is_personal()) {
            return Err(error.clone());
        }
        if let (Need::Any, Some(_), Transport::Stdio(launcher)) = (need, &current, &self.transport) {
            launcher.admit_restart()?;
        }

        let outcome = self.establish(caller, need).await.map_err(|error| error.with_delivered(false));
        // A caller's own deadline, cancellation or credentials say nothing of what the next caller would get.
        let is_common = |error: &&Error| !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Timeout);
        let common = outcome.as_ref().err().filter(is_common).filter(|_| !caller.is_personal());
        *last_failure = common.map(|error| (error.clone(), Instant::now()));
        outcome
    }

    async fn establish(&self, caller: Caller<'_>, need: Need<'_>) -> Result<Arc<Link>> {
        let channel = match need {
            Need::Any => self.transport.open(caller.job).await?,
            Need::Recheck { failed, .. } | Need::NewSession { failed } => failed.channel.clone(),
        };
        let mut detection = Detection::new(self, caller, channel);
        detection.owns_process = matches!(need, Need::Any);
        if let Need::Recheck { failed, keep: true } = need {
            detection.keep = Some(failed);
        }
        let outcome = match self.pinned {
            Some((Era::Modern, version)) => Ok(Link::modern(detection.channel.clone(), version)),
            Some((Era::Legacy, version)) => legacy::initialize_pinned(self, caller, &detection.channel, version).await,
            None => self.detect(&mut detection, caller, need).await,
        };
        detection.owns_process &= outcome.is_err();
        match outcome {
            Ok(link) => self.install(link, detection.opening.take(), caller),
            Err(error) => Err(detection.abandon(error).await),
        }
    }

    /// Detects, starting from what other clients know of this endpoint, and tells them what it found.
    async fn detect(&self, detection: &mut Detection<'_>, caller: Caller<'_>, need: Need<'_>) -> Result<Link> {
        let opening = detection.detector.opening();
        let Transport::Http(http) = &self.transport else { return detection.run(opening).await };
        let (url, verdicts) = (&http.endpoint.url, &self.peer.shared.verdicts);
        let recall = || match verdicts.get(url, Instant::now()) {
            _ if self.peer.options.always_probes => None,
            Known::Endpoint(Era::Modern, version) => Some(Step::Modern(version)),
            Known::Endpoint(Era::Legacy, version) => Some(Step::Initialize(version)),
            Known::LegacyOrigin if self.peer.options.legacy_session_id.is_none() => {
                Some(Step::Initialize(Era::Legacy.newest()))
            }
            _ => None,
        };

        let mut _turn = None;
        let remembered = match need {
            Need::NewSession { failed } => {
                Some(Step::Initialize(failed.dialect.version.unwrap_or(Era::Legacy.newest())))
            }
            Need::Recheck { .. } => None,
            Need::Any if self.peer.options.always_probes || recall().is_some() => recall(),
            Need::Any => {
                match verdicts.take_turn(url) {
                    Ok(turn) => _turn = Some(turn),
                    Err(finished) => drop(caller.job.wait_until(Some(after(TURN_PATIENCE)), finished.wait()).await?),
                }
                recall()
            }
        };
        if remembered.is_some() {
            log::debug!("{}: not probing, because its era is remembered", self.peer.label);
        }
        let mut outcome = detection.run(remembered.clone().unwrap_or(opening.clone())).await;
        // What was remembered may be of another endpoint or an earlier server. This one may be modern too.
        if remembered.is_some() && outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::LegacySessionRequired)
        {
            outcome = detection.run_unless_legacy(opening).await.or(outcome);
        }

        let was_kept = |link: &Link| detection.keep.is_some_and(|kept| kept.shares_handshake_with(link));
        match outcome.as_ref().map(|link| (link, link.dialect.era, link.dialect.version)) {
            Ok((_, Era::Modern, Some(version))) => verdicts.record(url, Era::Modern, version, Instant::now()),
            // Recording a verdict that was not put to the test would keep it alive for ever.
            Ok((link, ..)) if remembered.is_some() || was_kept(link) => {}
            Ok((_, era, Some(version))) if !detection.detector.in_doubt => {
                verdicts.record(url, era, version, Instant::now())
            }
            _ if matches!(need, Need::Recheck { .. }) => verdicts.forget(url),
            _ => {}
        }
        outcome
    }

    fn install(
        &self,
        link: Link,
        opening: Option<(&'static str, JsonObject)>,
        caller: Caller<'_>,
    ) -> Result<Arc<Link>> {
        let Dialect { era, version, .. } = link.dialect;
        log::debug!("{}: connected in the {era} era, at {}", self.peer.label, version.unwrap_or("an unknown version"));
        self.peer.memory.forget_results();
        if let Some((method, result)) = opening {
            self.remember_opening(method, result, caller);
        }
        let link = Arc::new(link);
        let mut state = self.state.lock();
        if state.closed {
            return Err(Stop::Closed.into());
        }
        state.spoken = Some((era, version));
        let replaced = state.link.replace(link.clone());
        drop(state);
        if let Some(replaced) = replaced {
            self.warn_of_lost_state(&replaced, &link);
        }
        Ok(link)
    }

    /// Calls go on working on a new process or session, so nothing else tells the user that its state is gone.
    fn warn_of_lost_state(&self, old: &Link, new: &Link) {
        let label = &self.peer.label;
        if old.channel.process().map(Arc::as_ptr) != new.channel.process().map(Arc::as_ptr) {
            log::warn!("{label}: the server was restarted, and has lost any state that it held");
        } else if self.owns_session(&old.dialect) && !old.shares_handshake_with(new) {
            let fate = if new.dialect.session.is_some() { "was renewed" } else { "has ended" };
            log::warn!("{label}: the legacy session {fate}, and any state that it held is lost");
        }
    }

    fn remember_opening(&self, asked: &'static str, result: JsonObject, caller: Caller<'_>) {
        if result.get_str("resultType").is_some_and(|kind| kind != "complete") {
            return;
        }
        for tool in crate::json::objects(result.get("tools").filter(|_| asked == method::LIST_TOOLS).unwrap_or("[]")) {
            let _ = tool
                .str("name")
                .map(|name| self.peer.memory.schemas.learn(&name, &tool, self.peer.options.validate_output));
        }
        if caller.is_personal() {
            return;
        }
        self.peer.memory.keep_opening(asked, result);
        // An idle client should not hold a large page that nobody asked for.
        let peer = Arc::downgrade(&self.peer);
        let _ = self.peer.shared.reactor().map(|reactor| {
            reactor.spawn(async move {
                tokio::time::sleep(OPENING_LIFE).await;
                peer.upgrade().and_then(|peer| peer.memory.take_opening(asked))
            })
        });
    }
}
