//! Streamable HTTP: each message is one POST.

#[cfg(feature = "auth")]
mod authorized;
mod cookies;
mod exchange;
pub(crate) mod headers;
pub(crate) mod messages;
mod redirects;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE};
use http::{HeaderMap, HeaderValue, Method};
use url::Url;

use self::cookies::Cookies;
pub(crate) use self::exchange::{Exchange, old_transport};
use self::headers::Own;
use super::{Dialect, Hooks, Outgoing, Sent};
#[cfg(feature = "auth")]
use crate::auth::{Authorizer, ProtectedServer};
use crate::base::error::{Error, Result};
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::target::parse_url;
use crate::net::{HttpClient, Location, Purpose, Request, Response, basic_credentials};
use crate::runtime::{Job, spawn};

/// The limit on a message that nobody waits for: a cancellation, a DELETE.
const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Http {
    pub(super) reporter: Arc<Reporter>,
    location: Location,
    /// The headers that every request has.
    headers: HeaderMap,
    pub(super) client: Arc<HttpClient>,
    cookies: Cookies,
    options: Arc<Options>,
    hooks: Hooks,
    #[cfg(feature = "auth")]
    authorizer: Option<Authorizer>,
}

/// The client's token, and a number that changes whenever it may have become another user's.
#[derive(Default)]
struct Credential {
    header: Option<HeaderValue>,
    identity: u64,
}

/// A message as it goes out, perhaps more than once.
struct Post<'a> {
    verb: Method,
    purpose: Purpose,
    body: Bytes,
    message: Outgoing<'a>,
}

impl<'a> Post<'a> {
    fn new(verb: Method, purpose: Purpose, mut message: Outgoing<'a>) -> Self {
        Self { verb, purpose, body: std::mem::take(&mut message.body).into(), message }
    }
}

impl Http {
    pub(super) fn new(url: &str, options: &Arc<Options>, mut reporter: Reporter, hooks: Hooks) -> Result<Arc<Self>> {
        let (url, secrets) = (parse_url(url)?, &mut reporter.secrets);
        secrets.add_url(&url);
        let mut own = headers::checked(&options.headers)?;
        if let Some(basic) = basic_credentials(&url)? {
            own.entry(AUTHORIZATION).or_insert(basic);
        }
        own.values().for_each(|value| secrets.add_header(&String::from_utf8_lossy(value.as_bytes())));
        // The header wins, so that a default `auth` for many servers leaves alone those that have their own.
        #[cfg(feature = "auth")]
        let auth = options.auth.as_ref().filter(|_| !own.contains_key(AUTHORIZATION));
        #[cfg(feature = "auth")]
        auth.iter().flat_map(|auth| auth.secrets()).for_each(|secret| secrets.add_header(secret));

        let client = Arc::new(HttpClient::new(&url, options, secrets)?);
        let (location, headers, reporter) = (Location::new(url)?, headers::standing(own), Arc::new(reporter));
        #[cfg(feature = "auth")]
        let authorizer = auth.map(|auth| {
            let observer = hooks.observer.clone();
            let server = ProtectedServer {
                url: location.url.clone(),
                headers: headers.clone(),
                client: client.clone(),
                options: options.clone(),
                reporter: reporter.clone(),
                cleanups: hooks.cleanups.clone(),
                questions: hooks.questions.clone(),
                on_new_identity: Box::new(move || observer.identity_changed()),
            };
            Authorizer::new(auth, server)
        });
        Ok(Arc::new(Self {
            #[cfg(feature = "auth")]
            authorizer: authorizer.transpose()?,
            reporter,
            location,
            headers,
            client,
            cookies: Cookies::default(),
            options: options.clone(),
            hooks,
        }))
    }

    /// Without userinfo.
    pub fn url(&self) -> &Url {
        &self.location.url
    }

    pub(super) fn close(&self) {
        self.client.close();
        #[cfg(feature = "auth")]
        if let Some(authorizer) = &self.authorizer {
            authorizer.close();
        }
    }

    /// Sends a message in the background, and ignores the outcome. Closing the client waits for it.
    pub(super) fn send_later(self: &Arc<Self>, verb: Method, body: String, dialect: Dialect, own_headers: HeaderMap) {
        let (http, connections, cleanup) = (self.clone(), self.client.keep_connections(), self.hooks.cleanups.begin());
        let sending = spawn(async move {
            let message = Outgoing::unanswered(body, &dialect, &own_headers);
            http.send_and_forget(&Job::detached(COURTESY_TIMEOUT), verb, message).await;
            drop((http, connections, cleanup));
        });
        if let Err(error) = sending {
            log::debug!("{}: {error}", self.reporter.label);
        }
    }

    async fn send_and_forget(&self, job: &Job, verb: Method, message: Outgoing<'_>) {
        let credential = self.credential_as_it_is(message.headers);
        match self.send(job, &Post::new(verb, Purpose::Urgent, message), &credential).await {
            Ok(response) => response.body.finish(),
            Err(unanswered) => log::debug!("{}", unanswered.error),
        }
    }

    /// Follows redirects, and returns once the head of the last response is there.
    async fn send(&self, job: &Job, post: &Post<'_>, credential: &Credential) -> Sent<Response> {
        let (own, jar) = (Own::of(&post.message), self.cookies.jar_of(credential.identity, post.message.headers));
        // Boxed, since it is rare and every running call would hold the room.
        let mut moved: Option<Box<Location>> = None;
        for _ in 0..=self.options.max_redirects {
            let location = moved.as_deref().unwrap_or(&self.location);
            let mut headers = own.with_standing(&self.headers);
            headers.extend(credential.header.iter().map(|token| (&headers::TOKEN, token)));
            let cookie = jar.header_for(&location.url, &headers);
            if let Some(cookie) = &cookie {
                headers.retain(|(name, _)| *name != COOKIE);
                headers.push((&headers::COOKIES, cookie));
            }
            let request = Request { method: &post.verb, location, headers, body: &post.body };
            let response = self.client.send(job, &request, post.purpose, &self.reporter).await?;
            jar.keep_from(&response.headers, &location.url, &self.reporter.secrets);
            if !(300..400).contains(&response.status) {
                return Ok(response);
            }
            let target = redirects::target(&location.url, &response, post.message.headers, &self.reporter)?;
            response.body.finish();
            moved = Some(Location::new(target).map_err(Error::not_received)?.into());
        }
        Err(redirects::too_many(&self.reporter.label, self.options.max_redirects).not_received())
    }
}

#[cfg(not(feature = "auth"))]
impl Http {
    pub(super) fn can_log_in(&self, _: &HeaderMap) -> bool {
        false
    }

    fn credential_as_it_is(&self, _: &HeaderMap) -> Credential {
        Credential::default()
    }
}
