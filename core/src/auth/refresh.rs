//! Renews a login with no person. A refresh token may be good for one use, so its successor must never be lost.

use std::sync::Arc;

use super::grants::{self, Grant, Granted};
use super::login::Login;
use super::oauth::OAuth;
use super::store::Change;
use super::web::{PATIENCE, Web};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{Job, complete};
use crate::transport::http::Http;

/// The login as it is stored now, and the issuer's refusal if there was one.
pub(super) type Refreshed = (Option<Login>, Option<Error>);

impl OAuth {
    /// Tries to replace the token `stale`. A failure that may pass by itself is an error.
    ///
    /// The work is on another thread, which runs to its end even if the caller is cancelled or the client closes.
    pub fn refresh(self: &Arc<Self>, http: &Arc<Http>, job: &Job, stale: Option<String>) -> Result<Refreshed> {
        let (oauth, http, chore) = (self.clone(), http.clone(), http.peer.chores.begin());
        let under_way = job.shared.refreshes.clone();
        let (sender, receiver) = tokio::sync::oneshot::channel();
        let turn = complete(self.relay.serve(job, self.refreshing.clone().lock_owned()))?;
        job.shared.pool.spawn(move || {
            let job = Job::relayed(http.peer.shared, &oauth.relay, PATIENCE * 3);
            let _ = sender.send(oauth.refresh_now(&http, &job, stale));
            drop((turn, chore, under_way));
        })?;
        complete(self.relay.serve(job, receiver))?
            .map_err(|_| Error::new(ErrorKind::Internal, "refreshing the login failed"))?
    }

    fn refresh_now(&self, http: &Http, job: &Job, stale: Option<String>) -> Result<Refreshed> {
        let _lock = self.store.lock(job)?;
        // However long that took, the store gets its own time.
        job.reset_timeout(PATIENCE * 3);
        // Read under the lock: another process may have just done this.
        let Some(login) = self.stored(http, job)? else { return Ok((None, None)) };
        if !login.is_renewable() || (login.access_token != stale && login.fresh_token().is_some()) {
            return Ok((Some(login), None));
        }
        let room = self.store.reserve(http, job, &login)?;
        // The issuer's answer must not be cut short.
        job.reset_timeout(PATIENCE * 3);
        log::debug!("{}: refreshing the login", http.peer.label);
        let grant = login.refresh_token.as_deref().map_or(Grant::ClientCredentials, Grant::Refresh);
        let (next, refusal) = match grants::request(Web { http, job, reach: login.reach }, &login, grant)? {
            Granted::Tokens(renewed) => (*renewed, None),
            Granted::Refused(error) => return Ok((self.stored(http, job)?, Some(error))),
            // A host's store has no lock, so another process may have spent the token, and saved the next.
            Granted::Ended(error) => match self.stored(http, job)? {
                Some(same) if same == login => {
                    (Login { access_token: None, refresh_token: None, renew_at: None, ..same }, Some(error))
                }
                other => return Ok((other, None)),
            },
        };
        let change = Change { old: Some(login), new: Some(next) };
        Ok((self.store.save_refreshed(http, job, change, room).and_then(|kept| self.fitted(http, kept)), refusal))
    }
}
