//! Puts the client's token on a request, and sends the request again once a refused token has been replaced.

use std::sync::Arc;

use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, Method, Response};

use super::lanes::Lane;
use super::{Http, headers};
use crate::auth::{Attempts, Authorizer, LoginStep};
use crate::error::{Error, Result};
use crate::json::JsonObject;
use crate::runtime::Job;
use crate::transport::Outgoing;

impl Http {
    /// A call with an `Authorization` header of its own speaks for someone else.
    pub fn authorizer_for(&self, headers: &HeaderMap) -> Option<&Authorizer> {
        self.endpoint.authorizer.as_ref().filter(|_| !headers.contains_key(AUTHORIZATION))
    }

    pub(super) fn post_authorized(
        self: &Arc<Self>,
        authorizer: &Authorizer,
        job: &Job,
        message: &Outgoing,
    ) -> Result<(Lane, Response<ureq::Body>)> {
        let mut attempts = Attempts::default();
        loop {
            let token = authorizer.fresh_header(self, job, &mut attempts)?;
            let (lane, response) = self.send_once(job, Method::POST, message, token)?;
            if response.status() != 401 {
                authorizer.note_accepted(&attempts);
            }
            if !matches!(response.status().as_u16(), 401 | 403) {
                return Ok((lane, response));
            }
            let (parts, body) = response.into_parts();
            let head = headers::read_head(&parts);
            attempts.defers_login = message.defers_login && head.is_bare_401();
            if !authorizer.recover(self, job, &head, &mut attempts)? {
                return Ok((lane, Response::from_parts(parts, body)));
            }
            // A login can outlast the time for which the server keeps the connection, so it is not used again.
        }
    }

    pub fn log_in(&self, job: &Job, step: LoginStep, params: &JsonObject) -> Result<JsonObject> {
        let authorizer = self.endpoint.authorizer.as_ref();
        authorizer
            .ok_or_else(|| Error::config("logging in and out needs the option auth, and no Authorization header"))?
            .run(self, job, step, params)
    }
}
