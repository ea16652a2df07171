//! The checked form of an HTTP server's URL and options.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, Uri};
use url::Url;

use super::dial::Dialer;
use super::tls::Tls;
use super::{headers, proxy};
use crate::api::{Options, parse_url};
#[cfg(feature = "auth")]
use crate::auth::Authorizer;
use crate::error::{Error, Result};
use crate::secrets::Secrets;

pub(crate) struct Endpoint {
    /// Without userinfo.
    pub url: Url,
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) route: Arc<Route>,
    #[cfg(feature = "auth")]
    pub(super) authorizer: Option<Authorizer>,
}

/// How connections to an endpoint are made.
pub(super) struct Route {
    pub dialer: Dialer,
    pub proxy: Option<ureq::Proxy>,
    pub tls: Tls,
}

impl Endpoint {
    pub fn new(url: &str, options: &Options, secrets: &mut Secrets) -> Result<Self> {
        let url = parse_url(url)?;
        secrets.add_url(&url);
        let mut own = headers::checked(&options.headers)?;
        if url.password().is_some() || !url.username().is_empty() {
            let userinfo = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&userinfo).collect::<Vec<u8>>());
            own.entry(AUTHORIZATION).or_insert(headers::value("Authorization", &format!("Basic {encoded}"))?);
        }
        own.values().for_each(|value| secrets.add_header(&String::from_utf8_lossy(value.as_bytes())));

        let route = Arc::new(Route::new(&url, options, secrets)?);
        let (url, uri) = split(url)?;
        Ok(Self {
            #[cfg(feature = "auth")]
            authorizer: match &options.auth {
                // The header wins, so that a default `auth` for many servers leaves alone those that have their own.
                Some(_) if own.contains_key(AUTHORIZATION) => None,
                auth => auth.as_ref().map(|auth| Authorizer::new(auth, &url, secrets)).transpose()?,
            },
            url,
            uri,
            headers: headers::standing(own),
            route,
        })
    }
}

impl Route {
    pub fn new(url: &Url, options: &Options, secrets: &mut Secrets) -> Result<Self> {
        let proxy = proxy::choose(url, options.proxy.as_deref(), |name| std::env::var(name).ok());
        let proxy = proxy.map(|address| proxy::parse(&address, secrets)).transpose()?;
        Ok(Self { dialer: Dialer::default(), proxy, tls: Tls::new(options)? })
    }
}

/// The URL without its userinfo, in both of the forms that libraries want.
pub(super) fn split(mut url: Url) -> Result<(Url, Uri)> {
    /// What a URL may hold as it is, and a request line may not.
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'"').add(b'<').add(b'>').add(b'`');
    let _ = (url.set_username(""), url.set_password(None));
    url.set_fragment(None);
    let uri = utf8_percent_encode(url.as_str(), UNSAFE).to_string().parse();
    Ok((url, uri.map_err(|cause| Error::config(format!("the server's URL is invalid: {cause}")))?))
}
