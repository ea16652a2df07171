//! Requests to the addresses that a server's metadata names, each checked by the guard first.

use std::future::poll_fn;
use std::net::IpAddr;
use std::time::Duration;

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use super::guard::Reach;
use super::{ProtectedServer, failure};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{self, JsonObject};
use crate::base::names::FIXED_LIMIT;
use crate::base::target::shown;
use crate::net::{self, Location, Request};
use crate::runtime::Job;

/// The limit on one request to an authorization server.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
const MOST_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy)]
pub(super) struct Web<'a> {
    pub server: &'a ProtectedServer,
    pub job: &'a Job,
    pub reach: Reach,
}

struct Fetched {
    status: u16,
    /// The `Location` header, if this is a redirect.
    location: Option<String>,
    body: Vec<u8>,
}

pub(super) struct Document {
    pub url: Url,
    pub status: u16,
    /// Empty if the body is not a JSON object.
    pub json: JsonObject,
}

impl Web<'_> {
    /// Parses an address from metadata, and checks it as far as its text shows.
    pub fn url(&self, text: &str, what: &str) -> Result<Url> {
        let url = Url::parse(text)
            .map_err(|cause| failure(format!("the {what} of {} is not a URL: {cause}", self.label())))?;
        self.reach.check_url(&url).map_err(|why| self.refusal(&url, why))?;
        Ok(url)
    }

    /// For an address that the browser will visit instead of us.
    pub async fn check_host(&self, url: &Url) -> Result<()> {
        net::look_up(self.job, url).await?.into_iter().try_for_each(|address| self.admit(url, address))
    }

    fn admit(&self, url: &Url, address: IpAddr) -> Result<()> {
        self.reach.check_resolved(&self.server.url, url, address).map_err(|why| self.refusal(url, why))
    }

    pub fn label(&self) -> &str {
        &self.server.reporter.label
    }

    pub fn quote(&self, text: &str) -> String {
        self.server.reporter.secrets.quote(text)
    }

    fn refusal(&self, url: &Url, why: &str) -> Error {
        failure(format!(
            "logging in to {} leads to {}, and nothing was sent there: {why}",
            self.label(),
            self.quote(&shown(url))
        ))
    }

    pub async fn get(&self, mut url: Url) -> Result<Document> {
        for _ in 0..=self.server.options.max_redirects {
            let fetched = self.send(Method::GET, &url, HeaderMap::new(), "").await?;
            match fetched.location.as_ref().and_then(|location| url.join(location).ok()) {
                Some(next) => url = next,
                None => return Ok(Document::new(url, fetched)),
            }
        }
        Err(failure(format!("{} redirects too often", self.quote(&shown(&url)))))
    }

    /// A redirect is never followed, since the body holds secrets.
    pub async fn post(
        &self,
        url: Url,
        media_type: &'static str,
        body: &str,
        basic: Option<HeaderValue>,
    ) -> Result<Document> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(media_type))]);
        headers.extend(basic.map(|value| (AUTHORIZATION, value)));
        let fetched = self.send(Method::POST, &url, headers, body).await?;
        Ok(Document::new(url, fetched))
    }

    async fn send(&self, verb: Method, url: &Url, mut headers: HeaderMap, body: &str) -> Result<Fetched> {
        self.reach.check_url(url).map_err(|why| self.refusal(url, why))?;
        log::debug!("{}: authorization: {verb} {}", self.label(), self.quote(&shown(url)));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        let job = self.job.within(PATIENCE, FIXED_LIMIT);
        self.fetch(&job, verb, url, headers, body).await.map_err(|error| {
            if error.kind() == ErrorKind::Timeout && job.remaining().is_zero() && self.job.check().is_ok() {
                let text =
                    format!("logging in needs {}, which did not answer within {PATIENCE:?}", self.quote(&shown(url)));
                return Error::new(ErrorKind::Timeout, text);
            }
            let error = error.in_slow_step(format_args!("no answer came"));
            // A new error, so that this failure is not taken for one of the MCP request, which might then be sent
            // again.
            let kind = match error.kind() {
                ErrorKind::Auth | ErrorKind::Cancelled | ErrorKind::Closed => return error,
                kind @ (ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Internal) => kind,
                _ => ErrorKind::Auth,
            };
            Error::new(kind, format!("logging in needs {}, which failed: {error}", self.quote(&shown(url))))
        })
    }

    async fn fetch(&self, job: &Job, verb: Method, url: &Url, own: HeaderMap, body: &str) -> Result<Fetched> {
        let ProtectedServer { options, reporter, .. } = self.server;
        let mut headers = HeaderMap::from_iter([(http::header::USER_AGENT, net::USER_AGENT)]);
        // No other origin gets the client's headers.
        if url.origin() == self.server.url.origin() {
            headers = self.server.headers.clone();
            [ACCEPT, AUTHORIZATION, CONTENT_TYPE].iter().for_each(|name| _ = headers.remove(name));
        }
        headers.extend(own);
        let (location, body) = (Location::new(url.clone())?, body.to_owned().into());
        let request = Request { method: &verb, location: &location, headers: headers.iter().collect(), body: &body };
        let mut response =
            Box::pin(net::send_once(job, &request, options, |address| self.admit(url, address), reporter)).await?;

        let mut body = Vec::new();
        loop {
            let reading = poll_fn(|cx| response.body.poll_read(cx, &mut |bytes| body.extend_from_slice(bytes)));
            let has_more = job.wait(reading).await?.map_err(|failure| failure.explain(reporter))?;
            if body.len() > MOST_BYTES {
                return Err(Error::new(ErrorKind::Limit, format!("the answer has more than {MOST_BYTES} bytes")));
            }
            if !has_more {
                let location = response.headers.get(LOCATION).filter(|_| (300..400).contains(&response.status));
                let location = location.map(|value| String::from_utf8_lossy(value.as_bytes()).into());
                return Ok(Fetched { status: response.status, location, body });
            }
        }
    }

    /// An OAuth endpoint's answer that is not a success.
    pub fn refused(&self, what: &str, document: &Document) -> Error {
        let said = ["error", "error_description"]
            .map(|key| document.json.get_str(key).map(|text| self.server.reporter.secrets.quote_briefly(&text)));
        let said = said.into_iter().flatten().collect::<Vec<_>>().join(": ");
        let (place, status) = (self.quote(&shown(&document.url)), document.status);
        let mut error = failure(format!("{place} answered {what} with HTTP {status}"));
        if !said.is_empty() {
            error = error.quoting(&said);
        }
        error.0.status = Some(status).filter(|_| !document.is_success());
        if document.is_passing_fault() { error.adding("Try again later") } else { error }
    }
}

impl Document {
    fn new(url: Url, fetched: Fetched) -> Self {
        Self {
            url,
            status: fetched.status,
            json: JsonObject::from_text(json::text_from(fetched.body), "").unwrap_or_default(),
        }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_passing_fault(&self) -> bool {
        matches!(self.status, 408 | 429 | 500..)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.json.get_str(key).map(String::from).filter(|text| !text.is_empty())
    }

    pub fn texts(&self, key: &str) -> Vec<String> {
        self.json.get(key).map(json::strings).unwrap_or_default()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.json.get(key) == Some("true")
    }
}
