//! Renews a login without the user. A refresh token may be good for only one use, so the new one must never be lost.

use std::sync::Arc;

use super::grants::{self, Grant, Granted};
use super::login::Login;
use super::oauth::OAuth;
use super::store::Change;
use super::web::{PATIENCE, Web};
use crate::base::error::{Error, ErrorKind, Result};
use crate::runtime::{Job, spawn};

/// The login as it is stored now, and the issuer's refusal if there was one.
pub(super) type Refreshed = (Option<Login>, Option<Error>);

impl OAuth {
    /// Tries to replace the token `stale`. A temporary failure is an error, and the issuer's refusal is part of the
    /// result.
    ///
    /// The work is a task of its own, which runs to its end even if the caller is cancelled or the client closes.
    pub async fn refresh(self: &Arc<Self>, job: &Job, stale: Option<String>) -> Result<Refreshed> {
        let (oauth, server) = (self.clone(), &self.server);
        let turn = server.questions.serve(job, self.refreshing.clone().lock_owned()).await?;
        // Exit waits for a refresh only if it can still be saved then: in a file, or in a Rust host's store.
        let outlives_process = self.store.is_file() || (self.store.is_hosts() && !server.options.answerers.is_empty());
        let cleanup = if outlives_process { server.cleanups.begin_refresh() } else { server.cleanups.begin() };
        let (sender, receiver) = tokio::sync::oneshot::channel();
        spawn(async move {
            let job = Job::background(&oauth.server.questions, PATIENCE * 3);
            let _ = sender.send(oauth.refresh_now(&job, stale).await);
            drop((turn, cleanup));
        })?;
        let refreshed = server.questions.serve(job, receiver).await?;
        refreshed.map_err(|_| Error::new(ErrorKind::Internal, "refreshing the login failed"))?
    }

    async fn refresh_now(&self, job: &Job, stale: Option<String>) -> Result<Refreshed> {
        let _lock = self.store.lock(job).await?;
        // Waiting for the lock must not use up the time for reading the store.
        job.reset_timeout(PATIENCE * 3);
        // Read under the lock, since another process may have just refreshed the login.
        let Some(login) = self.stored(job).await? else { return Ok((None, None)) };
        if !login.is_renewable() || (login.access_token != stale && login.fresh_token().is_some()) {
            return Ok((Some(login), None));
        }
        let room = self.store.reserve(job, &login).await?;
        // The request gets the full time, since a timeout could lose the new refresh token.
        job.reset_timeout(PATIENCE * 3);
        log::debug!("{}: refreshing the login", self.server.reporter.label);
        let grant = login.refresh_token.as_deref().map_or(Grant::ClientCredentials, Grant::Refresh);
        let (next, refusal) =
            match grants::request(Web { server: &self.server, job, reach: login.reach }, &login, grant).await? {
                Granted::Tokens(renewed) => (*renewed, None),
                Granted::Refused(error) => return Ok((self.stored(job).await?, Some(error))),
                // A host's store has no lock, so another process may have spent the token, and saved the next.
                Granted::Ended(error) => match self.stored(job).await? {
                    Some(same) if same == login => {
                        (Login { access_token: None, refresh_token: None, renew_at: None, ..same }, Some(error))
                    }
                    other => return Ok((other, None)),
                },
            };
        let change = Change { old: Some(login), new: Some(next) };
        Ok((self.store.save_refreshed(job, change, room).await.and_then(|kept| self.fitted(kept)), refusal))
    }
}
