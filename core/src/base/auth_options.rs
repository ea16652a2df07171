//! How a client is to get its tokens.

use std::fmt;
use std::path::PathBuf;

use url::Url;

use super::target::is_loopback;
use crate::base::declare::{Setters, options};
use crate::base::error::{Error, Result};
use crate::base::fields::{Field, each_field};
use crate::base::names::{AUTH, CLIENT_ID, CLIENT_METADATA_URL, CLIENT_SECRET, PRIVATE_KEY_FILE, REDIRECT_URI};
use crate::base::options::Options;
use crate::base::topic::Answerer;
use crate::base::topic::Topic;

options! {
    /// How to authorize requests to an HTTP server. Give it to [`Options::auth`].
    ///
    /// ```no_run
    /// use mcpdual_core::{Auth, Client, Options};
    ///
    /// # fn main() -> mcpdual_core::Result<()> {
    /// let auth = Auth::oauth().browser(true).file("logins.json");
    /// let client = Client::new("https://example.com/mcp", Options::new().auth(auth))?;
    /// client.list_tools().wait()?; // Opens the browser the first time, and refreshes from then on.
    /// # Ok(()) }
    /// ```
    #[derive(Clone)]
    #[must_use]
    pub struct Auth {
        token: Option<String>,
        uses_client_credentials: bool,
        scopes: Vec<String>,
        storage: Storage,
        answerers: Vec<(Topic, Answerer)>,
    }
    scope: "auth", setters: true;

    token {
        /// A bearer token, which is sent with every request.
        "token": text, read by read_token;
        /// Supplies a token when there is none, it has expired, or the server has refused it. Concurrent calls ask once.
        "tokenCallback": handler => has_token_callback: bool;
    }

    oauth {
        /// The default is `authorization_code`. `client_credentials` needs no person, but a secret or a private key.
        "grant": grant, read by read_grant;
        /// The id of a client that is already registered with the authorization server.
        "clientId": text => client_id: Option<String>;
        /// The secret of that client.
        "clientSecret": text => client_secret: Option<String>;
        /// A PEM file with that client's RSA, P-256, P-384 or Ed25519 key, which signs a JWT in place of a secret.
        "privateKeyFile": path => private_key_file: Option<PathBuf>;
        /// The only authorization server to use. Without it, the client's credentials are bound to the first one.
        "issuer": text => issuer: Option<String>;
        /// The HTTPS URL of your client ID metadata document, for authorization servers that take one.
        "clientMetadataUrl": url => client_metadata_url: Option<String>;
        /// The name that a consent page shows after dynamic registration. The default is the client's own.
        "clientName": text => client_name: Option<String>;
        /// Scopes to ask for, in place of those that the server lists. Any that it demands are added.
        "scopes": texts, read by read_scopes;
        /// Where the browser returns to: HTTPS, or loopback. The default is a free port on 127.0.0.1.
        "redirectUri": url => redirect_uri: Option<String>;
        /// Opens the system's browser when a login is needed.
        "browser": flag => browser: bool = false;
        /// Sends the user to a login's URL. It returns the URL that their browser was redirected to, or nothing to have
        /// mcpdual wait for the browser on loopback.
        "onAuthorize": handler => has_authorize_handler: bool;
        /// Keeps logins in this file, which processes can share, instead of in memory.
        "file": path, read by read_file;
        /// Keeps logins in your own store instead of in memory.
        "store": handler, read by read_store;
    }
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Storage {
    #[default]
    Memory,
    File(PathBuf),
    Host,
}

impl Setters for Auth {}

pub(super) fn read_auth(options: &mut Options, option: Field) -> Result<()> {
    let mut auth = Auth::oauth();
    each_field(&option.object()?, |field| {
        if auth.read_option(field)? { Ok(()) } else { Err(field.unknown("auth.", Auth::NAMES)) }
    })?;
    options.auth = Some(auth);
    Ok(())
}

fn read_token(auth: &mut Auth, field: Field) -> Result<()> {
    auth.token = Some(field.text()?);
    Ok(())
}

fn read_grant(auth: &mut Auth, field: Field) -> Result<()> {
    auth.uses_client_credentials = match field.text()?.as_str() {
        "authorization_code" => false,
        "client_credentials" => true,
        _ => return Err(field.must_be("authorization_code or client_credentials")),
    };
    Ok(())
}

fn read_scopes(auth: &mut Auth, field: Field) -> Result<()> {
    auth.scopes = field.texts()?;
    Ok(())
}

fn read_file(auth: &mut Auth, field: Field) -> Result<()> {
    choose_storage(auth, Storage::File(field.path()?))
}

fn read_store(auth: &mut Auth, field: Field) -> Result<()> {
    if field.handler()? { choose_storage(auth, Storage::Host) } else { Ok(()) }
}

fn choose_storage(auth: &mut Auth, storage: Storage) -> Result<()> {
    if auth.storage != Storage::Memory {
        return Err(Error::config(format!("{AUTH} takes a file or a store, not both")));
    }
    auth.storage = storage;
    Ok(())
}

impl Auth {
    /// Sends this bearer token with every request.
    pub fn token(token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..Self::default() }
    }

    /// Logs a person in with OAuth, and keeps the login fresh.
    ///
    /// A call logs in by itself only with [`browser`](Self::browser) or [`on_authorize`](Self::on_authorize).
    /// Otherwise it fails with `auth` until [`begin_login`](crate::Client::begin_login) and
    /// [`finish_login`](crate::Client::finish_login) have run.
    pub fn oauth() -> Self {
        Self::default()
    }

    /// Logs in as the client itself, with no person. It needs a [`client_secret`](Self::client_secret) or a
    /// [`private_key_file`](Self::private_key_file).
    pub fn client_credentials(client_id: impl Into<String>) -> Self {
        Self { uses_client_credentials: true, ..Self::default() }.client_id(client_id)
    }

    /// Scopes to ask for, in place of those that the server lists. Any that it demands are added.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes = scopes.into_iter().map(Into::into).collect();
        self
    }

    /// Keeps logins in this file, which processes can share, instead of in memory.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.storage = Storage::File(path.into());
        self
    }

    /// Whether it logs in as the client itself, with no person.
    pub fn is_client_credentials(&self) -> bool {
        self.uses_client_credentials
    }

    /// Whether it holds something that was issued for one server, and so must not be offered to others.
    pub(crate) fn is_for_one_server(&self) -> bool {
        self.token.is_some() || (self.client_id.is_some() && self.issuer.is_none())
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = &String> {
        self.token.iter().chain(&self.client_secret)
    }

    pub(crate) fn is_oauth(&self) -> bool {
        self.token.is_none() && !self.has_token_callback
    }

    pub(crate) fn can_reach_a_person(&self) -> bool {
        self.browser || self.has_authorize_handler
    }

    pub(crate) fn has_proof(&self) -> bool {
        self.client_secret.is_some() || self.private_key_file.is_some()
    }

    /// The secret and the key's path, as a login keeps them.
    pub(crate) fn proof(&self) -> (Option<String>, Option<PathBuf>) {
        let key_file = self.private_key_file.as_ref().and_then(|path| std::path::absolute(path).ok());
        (self.client_secret.as_ref().map(|secret| secret.trim().into()), key_file)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let has_proof = self.has_proof();
        let has_oauth_options = self.uses_client_credentials
            || self.can_reach_a_person()
            || has_proof
            || !self.scopes.is_empty()
            || self.storage != Storage::Memory
            || [&self.client_id, &self.issuer, &self.client_metadata_url, &self.redirect_uri]
                .iter()
                .any(|option| option.is_some());
        let is_url = |text: &Option<String>, rule: fn(&Url) -> bool| {
            text.as_ref().is_none_or(|text| Url::parse(text).is_ok_and(|url| url.fragment().is_none() && rule(&url)))
        };
        let problem = if [self.token.is_some(), self.has_token_callback, has_oauth_options]
            .iter()
            .filter(|on| **on)
            .count()
            > 1
        {
            format!("{AUTH} takes a token, a token callback or OAuth options, and only one of the three")
        } else if [&self.token, &self.client_id, &self.client_secret]
            .into_iter()
            .flatten()
            .any(|text| text.trim().is_empty())
        {
            format!("the token, {CLIENT_ID} or {CLIENT_SECRET} is empty")
        } else if self.client_secret.is_some() && self.private_key_file.is_some() {
            format!("give {CLIENT_SECRET} or {PRIVATE_KEY_FILE}, not both")
        } else if has_proof
            && self.client_id.is_none()
            && (self.client_secret.is_some() || self.client_metadata_url.is_none())
        {
            format!("a client's secret or key also needs {CLIENT_ID}")
        } else if self.uses_client_credentials && !has_proof {
            format!("the client credentials grant needs {CLIENT_SECRET} or {PRIVATE_KEY_FILE}")
        } else if !is_url(&self.client_metadata_url, |url| url.scheme() == "https" && url.path() != "/") {
            format!("{CLIENT_METADATA_URL} must be HTTPS and have a path")
        } else if !is_url(&self.redirect_uri, |url| {
            url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
        }) {
            format!("{REDIRECT_URI} must be HTTPS, or HTTP on loopback")
        } else {
            return Ok(());
        };
        Err(Error::config(problem))
    }
}

impl Options {
    /// How to authorize HTTP requests. An `Authorization` header, of the client or of one call, takes its place.
    pub fn auth(mut self, mut auth: Auth) -> Self {
        let answerers = std::mem::take(&mut auth.answerers);
        answerers.into_iter().for_each(|(topic, answerer)| self.answerers.set(topic, answerer));
        self.auth = Some(auth);
        self
    }

    /// What [`auth`](Self::auth) or a config file's entry has set, to amend and set again.
    pub fn current_auth(&self) -> Option<&Auth> {
        self.auth.as_ref()
    }
}

impl fmt::Debug for Auth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Auth").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}
