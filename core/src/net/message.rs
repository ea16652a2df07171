//! A request and a response, whichever version of HTTP carries them.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::Url;

use super::Body;
use crate::base::error::{Error, Result};
use crate::base::secrets::printable;

pub(crate) const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("mcpdual/", env!("CARGO_PKG_VERSION")));

/// A URL without its userinfo, in both of the forms that libraries want.
pub(crate) struct Location {
    pub url: Url,
    pub(super) uri: Uri,
}

impl Location {
    pub fn new(mut url: Url) -> Result<Self> {
        /// What a URL may hold as it is, and a request line may not.
        const UNSAFE: &AsciiSet = &CONTROLS.add(b'"').add(b'<').add(b'>').add(b'`');
        let _ = (url.set_username(""), url.set_password(None));
        url.set_fragment(None);
        let uri = utf8_percent_encode(url.as_str(), UNSAFE).to_string().parse();
        Ok(Self { url, uri: uri.map_err(|cause| Error::config(format!("the server's URL is invalid: {cause}")))? })
    }
}

pub(crate) struct Request<'a> {
    pub method: &'a Method,
    pub location: &'a Location,
    /// `Host` and `Content-Length` are added.
    pub headers: Vec<(&'a HeaderName, &'a HeaderValue)>,
    pub body: &'a Bytes,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Body,
}

/// A value that may be a secret. Surrounding white space is dropped, since a token read from a file ends in a newline.
pub(crate) fn header_value(name: &str, text: &str) -> Result<HeaderValue> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| {
        Error::config(format!("the value of {} holds a line break or another control character", printable(name)))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// The URL's userinfo, if it has any, as the value of an authorization header.
pub(crate) fn basic_credentials(url: &Url) -> Result<Option<HeaderValue>> {
    if url.password().is_none() && url.username().is_empty() {
        return Ok(None);
    }
    let userinfo = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let encoded = BASE64_STANDARD.encode(percent_decode_str(&userinfo).collect::<Vec<u8>>());
    header_value("Authorization", &format!("Basic {encoded}")).map(Some)
}

/// The items of a header that is a list with commas, over all of its lines.
pub(super) fn items_of(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &[u8]> {
    let items = headers.get_all(name).into_iter().flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    items.map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}
