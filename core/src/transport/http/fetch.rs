//! What authorization needs of HTTP: one small exchange with another address, and a request with no token.

use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;

use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use ureq::http::{HeaderMap, Method, Request};
use url::Url;

use super::dial::Dialer;
use super::endpoint::{Route, split};
use super::lanes::Lanes;
use super::{Http, headers};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::Job;
use crate::secrets::Secrets;
use crate::transport::{Dialect, Head, Outgoing};
use crate::version::Era;
use crate::wire::{Envelope, method};

const MOST_BYTES: u64 = 1024 * 1024;

pub(crate) struct Fetched {
    pub status: u16,
    /// Only of a redirect.
    pub location: Option<String>,
    pub body: Vec<u8>,
}

impl Http {
    /// `admit` sees each address before anything is sent, and the connection is to one of those.
    pub fn fetch(
        &self,
        job: &Job,
        verb: Method,
        url: &Url,
        own: HeaderMap,
        body: &str,
        admit: impl Fn(IpAddr) -> Result<()>,
    ) -> Result<Fetched> {
        let route = Route::new(url, &self.peer.options, &mut Secrets::default())?;
        let addresses =
            if route.proxy.is_some() { Self::look_up(job, url)? } else { resolve(&route.dialer, job, url)? };
        addresses.into_iter().try_for_each(admit)?;

        let mut request = Request::new(body.as_bytes());
        (*request.method_mut(), *request.uri_mut()) = (verb, split(url.clone())?.1);
        // A gateway in front of the server may want the client's headers. No other origin gets them.
        if url.origin() == self.endpoint.url.origin() {
            *request.headers_mut() = self.endpoint.headers.clone();
            [ACCEPT, AUTHORIZATION, CONTENT_TYPE].iter().for_each(|name| _ = request.headers_mut().remove(name));
        }
        request.headers_mut().extend(own);

        let lane = Lanes::new(Arc::new(route), self.peer.clone()).take();
        let (head, content) = lane.run(job, request)?.into_parts();
        let mut body = Vec::new();
        content
            .into_reader()
            .take(MOST_BYTES + 1)
            .read_to_end(&mut body)
            .map_err(|cause| lane.explain(cause.into()))?;
        if body.len() as u64 > MOST_BYTES {
            return Err(Error::new(ErrorKind::Limit, format!("the answer has more than {MOST_BYTES} bytes")));
        }
        let location = head.headers.get(LOCATION).filter(|_| head.status.is_redirection());
        let location = location.map(|value| String::from_utf8_lossy(value.as_bytes()).into());
        Ok(Fetched { status: head.status.as_u16(), location, body })
    }

    /// The addresses of a host that someone else will connect to. Empty if only they can resolve it.
    pub fn look_up(job: &Job, url: &Url) -> Result<Vec<IpAddr>> {
        resolve(&Dialer::default(), job, url).or_else(|_| job.check().map(|_| Vec::new()))
    }

    /// The server's addresses: those that were last dialled, since a new look-up might give others.
    pub fn addresses(&self, job: &Job) -> Result<Vec<IpAddr>> {
        match self.endpoint.route.proxy {
            Some(_) => Self::look_up(job, &self.endpoint.url),
            None => Ok(self.endpoint.route.dialer.known()),
        }
    }

    /// Sends a harmless request with no token, for the sake of the challenge in its answer.
    pub fn knock(&self, job: &Job) -> Result<Head> {
        let (version, method) = (Era::Modern.newest(), method::LIST_TOOLS);
        let (name, release) = &self.peer.options.client_info;
        let info = JsonObject::new().with("name", name).with("version", release);
        let envelope =
            Envelope { id: 1, method, modern: Some((version, info.as_str(), "{}")), meta: None, wants_progress: false };
        let (dialect, own) = (Dialect::modern(version), HeaderMap::new());
        let message = Outgoing {
            id: Some(1),
            method,
            ..Outgoing::unanswered(envelope.encode(&JsonObject::new()), &dialect, &own)
        };
        let (_lane, response) = self.send_once(job, Method::POST, &message, None)?;
        Ok(headers::read_head(&response.into_parts().0))
    }

    /// Cookies and cached results never cross from one login to the next.
    pub fn forget_identity(&self) {
        self.cookies.clear();
        self.peer.memory.forget_results();
    }
}

fn resolve(dialer: &Dialer, job: &Job, url: &Url) -> Result<Vec<IpAddr>> {
    let addresses =
        dialer.resolve(job, url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(443))?;
    Ok(addresses.iter().map(|address| address.ip()).collect())
}
