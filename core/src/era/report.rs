//! `probe`: which protocol versions a server supports, and how each is known.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::handshake::Detection;
use super::legacy;
use super::{CallContext, Connection, Connector, RpcRequest};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{self, JsonObject, Members};
use crate::base::names::{CONNECT_TIMEOUT, FIXED_LIMIT, LEGACY_SESSION_ID, PROBE, PROTOCOL_VERSION};
use crate::base::version::{Era, LEGACY_VERSIONS, MODERN_VERSIONS};
use crate::transport::Answer;
use crate::wire::{meta, method};

const SHORTEST_TRIAL: Duration = Duration::from_secs(5);
const MOST_LISTED: usize = 100;

/// Ordered by weight: better evidence replaces worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Support {
    Unknown,
    Unsupported,
    Listed,
    Confirmed,
}

#[derive(Default)]
pub(crate) struct Versions(BTreeMap<String, (Support, String)>);

impl Versions {
    pub fn note(&mut self, version: &str, support: Support, detail: impl Into<String>) {
        if self.0.get(version).is_none_or(|(known, _)| *known < support) {
            self.0.insert(version.into(), (support, detail.into()));
        }
    }

    pub fn note_listed(&mut self, listed: &[String]) {
        listed.iter().take(MOST_LISTED).for_each(|version| self.note(version, Support::Listed, "listed by the server"));
    }

    #[cfg(feature = "legacy")]
    pub fn is_settled(&self, version: &str) -> bool {
        self.0.get(version).is_some_and(|(support, _)| *support > Support::Unknown)
    }

    fn add_to(mut self, report: JsonObject) -> JsonObject {
        for version in MODERN_VERSIONS.iter().chain(LEGACY_VERSIONS) {
            self.note(version, Support::Unknown, "not tried");
        }
        let newest_first = || self.0.iter().rev();
        let supported =
            newest_first().filter(|(_, (support, _))| *support >= Support::Listed).map(|(version, _)| version);
        let rows = newest_first().map(|(version, (support, detail))| {
            let (supported, evidence) = match support {
                Support::Unknown => (None, "unknown"),
                Support::Unsupported => (Some(false), "refused"),
                Support::Listed => (Some(true), "listed"),
                Support::Confirmed => (Some(true), "confirmed"),
            };
            let row = JsonObject::new().with("version", version).with("supported", supported);
            row.with("evidence", evidence).with("detail", detail)
        });
        report.with("supportedVersions", supported.collect::<Vec<_>>()).with("versions", rows.collect::<Vec<_>>())
    }
}

impl Connector {
    /// Always asks the server. If it cannot be reached or its era is unclear, the result is still a report, with the
    /// cause.
    pub async fn probe(&self, call: CallContext<'_>) -> Result<JsonObject> {
        let _turn = self.turns.take(call.job, &self.questions).await?;
        if self.current().is_some() || self.pinned.is_some() || self.options.legacy_session_id.is_some() {
            let reason = "it finds the version and opens sessions by itself";
            return Err(Error::config(format!(
                "{PROBE} takes a new client, without {PROTOCOL_VERSION} or {LEGACY_SESSION_ID}: {reason}"
            )));
        }
        let (mut versions, began) = (Versions::default(), Instant::now());
        let connection = match self.detect_afresh(call, &mut versions).await {
            Ok(connection) => connection,
            Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Closed) => return Err(error),
            Err(error) => {
                // A handshake that failed half-way may have left a session to delete.
                let _ = call.job.wait(self.cleanups.finished()).await;
                return Ok(describe(None, &JsonObject::new(), None, versions).with("error", error.to_json()));
            }
        };

        // A server that was slow to start will be so again.
        let trial = (began.elapsed() * 3).max(SHORTEST_TRIAL);
        let job = call.job.within(trial, FIXED_LIMIT);
        let discovered = self.discover_on(&connection, call.for_own_request(&job)).await;
        let session_required = legacy::needs_its_session(self, call.for_own_request(&job), &connection).await;
        if connection.dialect.era == Era::Modern {
            versions.note_listed(&discovered.get("supportedVersions").map(json::strings).unwrap_or_default());
        }
        legacy::try_each_revision(self, call, &connection, trial, &mut versions).await?;
        connection.end();
        call.job.wait(self.cleanups.finished()).await?;
        Ok(describe(Some(&connection), &discovered, session_required, versions).with("error", ()))
    }

    async fn detect_afresh(&self, call: CallContext<'_>, versions: &mut Versions) -> Result<Connection> {
        let job = call.job.within(self.options.connect_timeout, CONNECT_TIMEOUT);
        let mut detection = Detection::new(self, call.for_own_request(&job), self.transport.open(&job).await?);
        detection.sessions = true;
        let outcome = detection.run(detection.detector.opening()).await;
        versions.note_listed(&detection.listed);
        let connection = match outcome {
            Ok(connection) => connection,
            Err(error) => return Err(detection.abandon(error).await),
        };
        detection.owns_process = false;
        let modern = Era::Modern.newest();
        match (connection.dialect.era, detection.detector.in_doubt) {
            (Era::Modern, _) => {}
            (Era::Legacy, true) => versions.note(modern, Support::Unknown, "a modern request got no clear answer"),
            (Era::Legacy, false) => {
                versions.note(modern, Support::Unsupported, "a modern request got no modern answer")
            }
        }
        Ok(connection)
    }

    /// Empty if the server does not say.
    async fn discover_on(&self, connection: &Connection, call: CallContext<'_>) -> JsonObject {
        if let Some(handshake) = &connection.legacy {
            return handshake.discovered();
        }
        let params = JsonObject::new();
        match self
            .exchange(&connection.channel, &connection.dialect, &RpcRequest::new(call, method::DISCOVER, &params))
            .await
            .map(|reply| reply.answer)
        {
            Ok(Answer::Result(result)) => crate::wire::without_nulls(result),
            _ => JsonObject::new(),
        }
    }
}

fn describe(
    connection: Option<&Connection>,
    discovered: &JsonObject,
    session_required: Option<bool>,
    mut versions: Versions,
) -> JsonObject {
    let (era, version) = connection
        .map_or(("unknown", None), |connection| (connection.dialect.era.as_str(), connection.dialect.version));
    if let Some(version) =
        version.filter(|version| versions.0.get(*version).is_none_or(|known| known.0 < Support::Listed))
    {
        versions.note(version, Support::Confirmed, "confirmed by a request at that version");
    }
    let server_info = discovered.get("_meta").and_then(|all| Members::of(all).get(meta::SERVER_INFO));
    versions
        .add_to(JsonObject::new().with("era", era).with("protocolVersion", version))
        .with("sessionRequired", session_required)
        .with_raw("capabilities", discovered.get("capabilities").unwrap_or("null"))
        .with_raw("serverInfo", server_info.unwrap_or("null"))
        .with("serverInfoSelfReported", true)
        .with_raw("instructions", discovered.get("instructions").unwrap_or("null"))
}
