//! A login as it is stored. This is format version 1: a field may be added, with a default, and never changed.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::guard::Reach;
use crate::base::secrets::Secrets;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Login {
    /// Stays the same through refreshes, and so tells them from a new login.
    pub id: String,
    pub issuer: String,
    pub resource: String,
    pub token_endpoint: String,
    /// How far away the server was when it named `token_endpoint`. Later requests to that are checked against it.
    pub reach: Reach,
    pub client: Registration,
    #[serde(default)]
    pub uses_client_credentials: bool,
    /// The scopes that this login asked for.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// The scopes that the server has demanded since, which the next login will ask for.
    #[serde(default)]
    pub wanted_scopes: Vec<String>,
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    /// When to stop using the access token, in seconds since 1970.
    pub renew_at: Option<u64>,
    /// Set while the user is away at the authorization server.
    pub pending: Option<Pending>,
}

/// The OAuth client that we log in as, at one issuer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Registration {
    pub id: String,
    pub secret: Option<String>,
    pub key_file: Option<PathBuf>,
    /// Whether the secret goes in the form, as opposed to basic authentication.
    #[serde(default)]
    pub posts_secret: bool,
    /// The redirect URI that a dynamic registration was made with.
    pub redirect_uri: Option<String>,
    /// The scopes that a dynamic registration covers.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// For a client that is not dynamic, the option `redirect_uri` that was given with it.
    pub given_redirect_uri: Option<String>,
}

impl Registration {
    pub fn is_dynamic(&self) -> bool {
        self.redirect_uri.is_some()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pending {
    pub state: String,
    pub verifier: String,
    pub redirect_uri: String,
    pub requires_iss: bool,
}

impl Login {
    pub fn renewal_time(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.renew_at?))
    }

    /// The access token, unless it is due for renewal.
    pub fn fresh_token(&self) -> Option<&str> {
        self.access_token.as_deref().filter(|_| self.renewal_time().is_none_or(|time| SystemTime::now() < time))
    }

    /// Whether it can get a new token with no person.
    pub fn is_renewable(&self) -> bool {
        self.refresh_token.is_some() || self.uses_client_credentials
    }

    /// Adds this login's secrets to those that are masked.
    pub fn teach(&self, secrets: &Secrets) {
        let verifier = self.pending.as_ref().map(|pending| &pending.verifier);
        let all = [&self.access_token, &self.refresh_token, &self.client.secret].map(Option::as_ref);
        all.into_iter().chain([verifier]).flatten().for_each(|secret| secrets.learn(secret));
    }
}

/// A token is renewed a little early, so that it does not expire on its way.
pub(super) fn renewal_time(now: SystemTime, lifetime: Duration) -> Option<SystemTime> {
    now.checked_add(lifetime - (lifetime / 10).min(Duration::from_secs(30)))
}

pub(super) fn seconds_since_1970(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
