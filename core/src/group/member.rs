//! One server of a group: its client, how it is doing, and what it has listed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::catalogue::Listing;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::ops::{List, OpenClient};

/// How long a failed server is left alone before a list tries it again, in the background.
const RETRY_INTERVAL: Duration = Duration::from_secs(10);
/// Opening a group fetches each server's tools. For this long, the first list uses those without asking again.
const FIRST_LISTING_LIFE: Duration = Duration::from_secs(1);
const LISTS: [&List; 4] = [List::TOOLS, List::PROMPTS, List::RESOURCES, List::TEMPLATES];

pub(super) struct Member {
    pub name: String,
    pub prefix: String,
    pub transport: Option<&'static str>,
    pub is_disabled: bool,
    /// `None` until its entry has been resolved.
    pub client: Option<Result<Arc<OpenClient>>>,
    /// How the latest listing of its tools ended, and when.
    health: Option<(Result<()>, Instant)>,
    /// How long the first one took.
    elapsed: Option<Duration>,
    lists: [ListState; 4],
    /// Whether we have logged that it is not ready. It is reset once the server is ready.
    is_absence_logged: bool,
}

#[derive(Default)]
pub(super) struct ListState {
    pub listing: Option<Arc<Listing>>,
    /// Why the latest fetch failed. The listing before it still routes calls, and is not shown.
    pub failure: Option<Error>,
    /// When the running fetch began, and until when it is worth waiting for.
    pub fetch: Option<(Instant, Instant)>,
    is_unread: bool,
    /// Whether we have logged that the server, though ready, is missing from this list.
    is_absence_logged: bool,
}

/// What a list of the group does about one server.
#[derive(PartialEq)]
pub(super) enum Plan {
    Skip,
    Fetch,
    FetchUnawaited,
}

impl Member {
    pub fn new(name: &str, prefix: String, transport: Option<&'static str>, is_disabled: bool) -> Self {
        let (client, health, elapsed, lists, is_absence_logged) = Default::default();
        Self { name: name.into(), prefix, transport, is_disabled, client, health, elapsed, lists, is_absence_logged }
    }

    pub fn list_state(&mut self, list: &List) -> &mut ListState {
        &mut self.lists[LISTS.iter().position(|other| *other == list).unwrap_or_default()]
    }

    /// What the catalogue shows of it.
    pub fn shown(&mut self, list: &List) -> Option<Arc<Listing>> {
        let is_ready = self.is_ready();
        let state = self.list_state(list);
        state.is_unread = false;
        state.listing.clone().filter(|_| is_ready && state.failure.is_none())
    }

    /// Why the catalogue shows nothing of it. `None` if it has not answered yet.
    pub fn reason_for_absence(&mut self, list: &List) -> Option<String> {
        let failure = self.list_state(list).failure.clone();
        self.error().or(failure.as_ref()).map(|error| error.message().into())
    }

    /// Notes whether the server is missing from `list`. Returns true if it has only now gone missing, which is worth
    /// logging.
    pub fn note_absence(&mut self, list: &List, is_absent: bool) -> bool {
        let is_ready = self.is_ready();
        let was_logged = std::mem::replace(&mut self.is_absence_logged, !is_ready);
        if !is_ready {
            return !was_logged;
        }
        let was_logged = self.lists.iter().any(|state| state.is_absence_logged);
        self.list_state(list).is_absence_logged = is_absent;
        is_absent && !was_logged
    }

    pub fn plan(&self, list: &List, fresh: bool, now: Instant) -> Plan {
        match (&self.health, list == List::TOOLS) {
            (Some((Ok(()), at)), true) if self.lists[0].is_unread && !fresh && now - *at < FIRST_LISTING_LIFE => {
                Plan::Skip
            }
            (Some((Ok(()), _)), _) => Plan::Fetch,
            // The user may have logged in since it failed.
            (Some((Err(error), _)), true) if error.kind() == ErrorKind::Auth || fresh => Plan::Fetch,
            (Some((Err(_), at)), true) if now - *at > RETRY_INTERVAL => Plan::FetchUnawaited,
            _ => Plan::Skip,
        }
    }

    pub fn record(&mut self, list: &List, outcome: Result<Listing>, now: Instant) {
        let is_first = self.health.is_none();
        let state = self.list_state(list);
        let began = state.fetch.take().map(|(began, _)| began);
        state.is_unread = is_first;
        state.failure = outcome.as_ref().err().cloned();
        let health = outcome.map(|listing| state.listing = Some(listing.into()));
        if list == List::TOOLS {
            self.health = Some((health, now));
            self.elapsed = self.elapsed.or(began.map(|began| now - began));
        }
    }

    /// Whether it is enabled and has never sent `list`.
    pub fn lacks(&mut self, list: &List) -> bool {
        !self.is_disabled && self.list_state(list).listing.is_none()
    }

    /// Like `lacks`, but false once the server or that list has failed.
    pub fn is_yet_to_send(&mut self, list: &List) -> bool {
        self.lacks(list) && self.error().is_none() && self.list_state(list).failure.is_none()
    }

    fn is_ready(&self) -> bool {
        matches!(self.health, Some((Ok(()), _)))
    }

    pub fn is_connecting(&self) -> bool {
        self.state() == "connecting"
    }

    fn error(&self) -> Option<&Error> {
        let unusable = self.client.as_ref().and_then(|client| client.as_ref().err());
        unusable.or_else(|| self.health.as_ref()?.0.as_ref().err()).filter(|_| !self.is_disabled)
    }

    fn state(&self) -> &'static str {
        match (self.error(), &self.health) {
            _ if self.is_disabled => "disabled",
            (Some(_), _) => "failed",
            (None, Some(_)) => "ready",
            (None, None) => "connecting",
        }
    }

    pub fn status(&self) -> JsonObject {
        let spoken = self.client.as_ref().and_then(|client| client.as_ref().ok()?.engine.connector().spoken());
        let tools = self.lists[0].listing.as_ref().filter(|_| self.error().is_none());
        JsonObject::new()
            .with("name", &self.name)
            .with("transport", self.transport)
            .with("state", self.state())
            .with("era", spoken.map(|(era, _)| era.as_str()))
            .with("protocolVersion", spoken.and_then(|(_, version)| version))
            .with("tools", tools.map(|listing| listing.own.len()))
            .with("elapsedMs", self.elapsed.map(|elapsed| elapsed.as_millis()))
            .with("error", self.error().map(Error::to_json))
    }
}
