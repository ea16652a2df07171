//! Streamable HTTP. All of its I/O blocks the thread of the job that asked for it.

mod agent;
#[cfg(feature = "auth")]
mod authorized;
pub(crate) mod body;
mod buffers;
mod cookies;
mod dial;
mod endpoint;
mod exchange;
#[cfg(feature = "auth")]
mod fetch;
pub(crate) mod headers;
mod lanes;
mod proxy;
mod socket;
mod tls;
mod trust;

use std::sync::Arc;
use std::time::Duration;

use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderValue, Method, Request, Response};
use url::Url;

pub(crate) use endpoint::Endpoint;
pub(crate) use exchange::{Exchange, old_transport};
#[cfg(feature = "auth")]
pub(crate) use fetch::Fetched;
#[cfg(feature = "auth")]
pub(crate) use tls::read_pem;

use self::lanes::{Lane, Lanes};
use super::{Dialect, Outgoing, Peer};
use crate::api::shown;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Job;

/// The limit on a message that nobody waits for: a cancellation, a DELETE.
const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Http {
    pub endpoint: Endpoint,
    pub peer: Arc<Peer>,
    lanes: Arc<Lanes>,
    cookies: cookies::Jar,
}

impl Http {
    pub fn new(endpoint: Endpoint, peer: Arc<Peer>) -> Arc<Self> {
        let lanes = Lanes::new(endpoint.route.clone(), peer.clone());
        Arc::new(Self { endpoint, peer, lanes, cookies: cookies::Jar::default() })
    }

    pub fn close(&self) {
        self.lanes.close();
        #[cfg(feature = "auth")]
        self.endpoint.authorizer.as_ref().inspect(|authorizer| authorizer.close());
    }

    /// Sends a message in the background, and ignores the outcome. Closing the client waits for it.
    pub fn send_later(self: &Arc<Self>, verb: Method, body: String, dialect: Dialect, own_headers: HeaderMap) {
        let (http, chore) = (self.clone(), self.peer.chores.begin());
        let sent = self.peer.shared.pool.spawn(move || {
            let job = Job::detached(http.peer.shared, true, COURTESY_TIMEOUT);
            http.send_and_forget(&job, verb, &Outgoing::unanswered(body, &dialect, &own_headers));
            drop(chore);
        });
        if let Err(error) = sent {
            log::debug!("{}: {error}", self.peer.label);
        }
    }

    fn send_and_forget(&self, job: &Job, verb: Method, message: &Outgoing) {
        #[cfg(feature = "auth")]
        let token = self.authorizer_for(message.headers).and_then(|authorizer| authorizer.header());
        #[cfg(not(feature = "auth"))]
        let token = None;
        match self.send_once(job, verb, message, token) {
            Ok((lane, response)) => self.lanes.give_back(lane, Some(response.into_body().into_reader())),
            Err(error) => log::debug!("{error}"),
        }
    }

    /// Returns once the head of the response is there.
    fn post(self: &Arc<Self>, job: &Job, message: &Outgoing) -> Result<(Lane, Response<ureq::Body>)> {
        #[cfg(feature = "auth")]
        if let Some(authorizer) = self.authorizer_for(message.headers) {
            return self.post_authorized(authorizer, job, message);
        }
        self.send_once(job, Method::POST, message, None)
    }

    /// Sends `message`, following redirects.
    fn send_once(
        &self,
        job: &Job,
        verb: Method,
        message: &Outgoing,
        token: Option<HeaderValue>,
    ) -> Result<(Lane, Response<ureq::Body>)> {
        let uses_jar = !headers::has_credentials(message.headers);
        let mut moved: Option<(Url, ureq::http::Uri)> = None;
        for _ in 0..=self.peer.options.max_redirects {
            let (url, uri) = moved.as_ref().map_or((&self.endpoint.url, &self.endpoint.uri), |(url, uri)| (url, uri));
            let mut request = Request::new(message.body.as_bytes());
            (*request.method_mut(), *request.uri_mut()) = (verb.clone(), uri.clone());
            *request.headers_mut() = headers::for_message(&self.endpoint.headers, message);
            if let Some(token) = &token {
                request.headers_mut().insert(AUTHORIZATION, token.clone());
            }
            if uses_jar {
                self.cookies.add_to(request.headers_mut(), url);
            }

            let lane = self.lanes.take();
            let response = lane.run(job, request)?;
            if uses_jar {
                self.cookies.keep_from(response.headers(), url, &self.peer.secrets);
            }
            if !response.status().is_redirection() {
                return Ok((lane, response));
            }
            let next = self.redirect_target(url, &response, message.headers)?;
            self.lanes.give_back(lane, Some(response.into_body().into_reader()));
            moved = Some(endpoint::split(next)?);
        }
        let (label, limit) = (&self.peer.label, self.peer.options.max_redirects);
        Err(Error::new(
            ErrorKind::Limit,
            format!("{label} redirected more than {limit} times. Check the URL for a loop"),
        ))
    }

    /// Only 307 and 308 keep the method and the body, and only the same origin may see the headers.
    fn redirect_target(&self, from: &Url, response: &Response<ureq::Body>, own_headers: &HeaderMap) -> Result<Url> {
        let status = response.status().as_u16();
        let location = response.headers().get("location").map(|value| String::from_utf8_lossy(value.as_bytes()));
        let target = location.and_then(|location| from.join(&location).ok());
        let label = &self.peer.label;
        let text = match target {
            Some(target) if matches!(status, 307 | 308) && has_same_origin(&target, from) => return Ok(target),
            Some(target) => format!(
                "{label} redirected with HTTP {status} to {}, and nothing was sent there: only 307 and 308 within the \
                 same origin are followed. If you trust that address, use it as the URL",
                self.peer.secrets.and_headers(own_headers).quote(&shown(&target))
            ),
            None => format!("{label} answered with HTTP {status} and no valid Location. Check the URL"),
        };
        let mut error = Error::new(ErrorKind::Http, text);
        error.0.status = Some(status);
        // After a POST these mean "done, now look over there".
        Err(error.with_delivered(matches!(status, 302 | 303)))
    }
}

/// The scheme is compared too, because a `blob:` URL has the origin of the URL inside it.
fn has_same_origin(a: &Url, b: &Url) -> bool {
    a.scheme() == b.scheme() && a.origin() == b.origin()
}
