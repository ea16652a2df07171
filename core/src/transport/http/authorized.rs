//! Puts the client's token on a request, and gets another token if the server refuses it.

use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, Method};

use super::{Credential, Exchange, Http, Post, headers};
use crate::auth::{Attempts, Authorizer, LoginStep, Refusal};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::names::AUTH;
use crate::base::version::Era;
use crate::net::Purpose;
use crate::runtime::Job;
use crate::transport::{Dialect, Head, Outgoing, Sent};
use crate::wire::{Envelope, method};

impl Http {
    /// A call with an `Authorization` header of its own speaks for someone else.
    pub(super) fn authorizer_for(&self, headers: &HeaderMap) -> Option<&Authorizer> {
        self.authorizer.as_ref().filter(|_| !headers.contains_key(AUTHORIZATION))
    }

    pub(in crate::transport) fn can_log_in(&self, headers: &HeaderMap) -> bool {
        self.authorizer_for(headers).is_some_and(Authorizer::can_log_in)
    }

    pub fn may_change_user(&self) -> bool {
        self.authorizer.as_ref().is_some_and(Authorizer::may_change_user)
    }

    /// For a message that is not worth a renewal.
    pub(super) fn credential_as_it_is(&self, headers: &HeaderMap) -> Credential {
        let (header, identity) = self.authorizer_for(headers).map(Authorizer::credential).unwrap_or_default();
        Credential { header, identity }
    }

    pub async fn log_in(&self, job: &Job, step: LoginStep, params: &JsonObject) -> Result<JsonObject> {
        let missing = || Error::config(format!("logging in and out needs {AUTH}, and no Authorization header"));
        self.authorizer.as_ref().ok_or_else(missing)?.run(job, step, params, self.ask_for_challenge(job)).await
    }

    /// Tries once more to save a login whose save has failed.
    pub async fn save_login(&self, job: &Job) -> Result<()> {
        match &self.authorizer {
            Some(authorizer) => authorizer.save_unsaved(job).await,
            None => Ok(()),
        }
    }

    pub fn save_login_in_background(&self) {
        if let Some(authorizer) = &self.authorizer {
            authorizer.save_unsaved_in_background();
        }
    }

    /// Sends a harmless request with no token.
    async fn ask_for_challenge(&self, job: &Job) -> Result<Refusal> {
        let (version, method) = (Era::Modern.newest(), method::LIST_TOOLS);
        let (name, release) = &self.options.client_info;
        let info = JsonObject::new().with("name", name).with("version", release);
        let envelope =
            Envelope { id: 1, method, modern: Some((version, info.as_str(), "{}")), meta: None, wants_progress: false };
        let (dialect, own) = (Dialect::modern(version), HeaderMap::new());
        let body = envelope.encode(&JsonObject::new());
        let message = Outgoing { id: Some(1), method, ..Outgoing::unanswered(body, &dialect, &own) };
        let response = self.send(job, &Post::new(Method::POST, Purpose::Call, message), &Credential::default()).await?;
        Ok(refusal_in(&headers::read_head(response.status, &response.headers)))
    }
}

fn no_token(error: Error) -> Error {
    error.in_slow_step(format_args!("no token was obtained"))
}

fn refusal_in(head: &Head) -> Refusal {
    Refusal { status: head.status, challenge: head.challenge.clone().unwrap_or_default() }
}

impl<'a> Exchange<'a> {
    /// Sends the request with the client's token. If that is refused and replaced, it sends the request again, unless
    /// it has effects and may have run. A refusal that stands is `Ok` too, and is read as the reply.
    pub(super) async fn post_authorized(
        &mut self,
        http: &'a Arc<Http>,
        authorizer: &Authorizer,
        post: &Post<'a>,
    ) -> Sent<()> {
        let (job, mut attempts) = (self.job, Attempts::default());
        loop {
            let (header, identity) = authorizer
                .fresh_credential(job, &mut attempts)
                .await
                .map_err(|error| no_token(error).not_received())?;
            self.begin_reading(http.send(job, post, &Credential { header, identity }).await?);
            if self.head.status != 401 {
                authorizer.note_accepted(&attempts);
            }
            if !self.head.wants_credentials() {
                return Ok(());
            }
            let refusal = refusal_in(&self.head);
            attempts.defers_login = post.message.defers_login && self.head.is_bare_401();
            // Read before a login, which can outlast the connection.
            let shows_a_run = Box::pin(self.read_ahead()).await;
            let may_have_run = post.message.has_effects && shows_a_run;
            match Box::pin(authorizer.recover(job, &refusal, &mut attempts)).await.map_err(no_token) {
                Ok(is_replaced) if may_have_run || !is_replaced => return Ok(()),
                // The next attempt may need this one's connection.
                Ok(_) => self.response = None,
                Err(error) => return Err(if may_have_run { error.maybe_received() } else { error.not_received() }),
            }
        }
    }
}
