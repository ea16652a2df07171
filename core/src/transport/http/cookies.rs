//! One client's cookies, which load balancers use to keep it on one replica.
//!
//! A cookie may also be a login, so it goes back only with the credentials that it came with. Any header of a call's
//! own may be one, so each set of them has a jar, unless they are known to say nothing of who is calling.

use std::collections::VecDeque;

use cookie_store::CookieStore;
use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::base::locks::RwLock;
use crate::base::secrets::Secrets;

const MOST_JARS: usize = 256;
const MOST_COOKIES: usize = 64;
const MOST_COOKIE_BYTES: usize = 4096;
/// These change from call to call, and such calls must stay on their session's replica.
const ANONYMOUS: [&str; 12] = [
    "accept-language",
    "b3",
    "idempotency-key",
    "request-id",
    "sentry-trace",
    "traceparent",
    "tracestate",
    "user-agent",
    "x-amzn-trace-id",
    "x-cloud-trace-context",
    "x-correlation-id",
    "x-request-id",
];
const ANONYMOUS_PREFIXES: [&str; 2] = ["mcp-param-", "x-b3-"];

/// The jar that was filled last is at the back.
#[derive(Default)]
pub(super) struct Cookies(RwLock<VecDeque<(Credentials, CookieStore)>>);

#[derive(Clone, PartialEq)]
struct Credentials {
    identity: u64,
    /// Sorted by name.
    headers: Vec<(HeaderName, HeaderValue)>,
}

pub(super) struct Jar<'a> {
    cookies: &'a Cookies,
    credentials: Credentials,
}

impl Cookies {
    pub fn jar_of(&self, identity: u64, own_headers: &HeaderMap) -> Jar<'_> {
        let may_identify = |name: &str| {
            !ANONYMOUS.contains(&name) && !ANONYMOUS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let headers = own_headers.iter().filter(|(name, _)| may_identify(name.as_str()));
        let mut headers: Vec<_> = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
        headers.sort_by(|(one, _), (other, _)| one.as_str().cmp(other.as_str()));
        Jar { cookies: self, credentials: Credentials { identity, headers } }
    }
}

impl Jar<'_> {
    /// Its cookies, joined to those among `headers`, since a request may have only one such header.
    pub fn header_for(&self, url: &Url, headers: &[(&HeaderName, &HeaderValue)]) -> Option<HeaderValue> {
        let jars = self.cookies.0.read();
        let (_, store) = jars.iter().find(|(credentials, _)| *credentials == self.credentials)?;
        let own = headers.iter().filter(|(name, _)| **name == COOKIE);
        let own = own.map(|(_, value)| String::from_utf8_lossy(value.as_bytes()).into_owned());
        let kept = store.get_request_values(url).map(|(name, value)| format!("{name}={value}"));
        let all = own.chain(kept).collect::<Vec<_>>().join("; ");
        let mut value = HeaderValue::from_bytes(all.as_bytes()).ok().filter(|value| !value.is_empty())?;
        value.set_sensitive(true);
        Some(value)
    }

    pub fn keep_from(&self, headers: &HeaderMap, url: &Url, secrets: &Secrets) {
        for line in headers.get_all(SET_COOKIE).iter().filter(|line| line.len() <= MOST_COOKIE_BYTES) {
            let Ok(cookie) = cookie_store::Cookie::parse(String::from_utf8_lossy(line.as_bytes()), url) else {
                continue;
            };
            secrets.learn_cookie(cookie.name(), cookie.value());
            let mut jars = self.cookies.0.write();
            let position = jars.iter().position(|(credentials, _)| *credentials == self.credentials);
            let (credentials, mut store) = position
                .and_then(|at| jars.remove(at))
                .unwrap_or_else(|| (self.credentials.clone(), CookieStore::default()));
            let _ = store.insert(cookie.into_owned(), url);
            if store.iter_any().count() > MOST_COOKIES {
                let live = store.iter_unexpired().take(MOST_COOKIES).cloned().map(Ok::<_, ()>);
                store = CookieStore::from_cookies(live.collect::<Vec<_>>(), false).unwrap_or_default();
            }
            if jars.len() >= MOST_JARS {
                // The client's own jar outlasts any number of its callers'.
                let is_own = |other: &Credentials| other.headers.is_empty() && other.identity >= credentials.identity;
                let oldest = jars.iter().position(|(other, _)| !is_own(other)).unwrap_or_default();
                jars.remove(oldest);
            }
            jars.push_back((credentials, store));
        }
    }
}
