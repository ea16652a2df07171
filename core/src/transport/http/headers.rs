//! Builds request headers, and reads response headers. No I/O.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::header::{self, HeaderName};
use ureq::http::{HeaderMap, HeaderValue, response};

use crate::error::{Error, Result};
use crate::secrets::printable;
use crate::transport::{Head, Outgoing};
use crate::version::Era;

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// The transport owns these. Config files often repeat them, so a caller's value is ignored, not refused.
const OURS: [&str; 11] = [
    "accept",
    "accept-encoding",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "last-event-id",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "transfer-encoding",
];

/// A caller's headers. Errors never show a value, nor a bad name, which may be a whole pasted header.
pub(crate) fn checked(pairs: &[(String, String)]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (index, (name, text)) in pairs.iter().enumerate() {
        let Ok(name) = HeaderName::try_from(name.trim()) else {
            let start: String = name.chars().take_while(|c| c.is_ascii_alphabetic() || *c == '-').take(24).collect();
            let problem = "is invalid: a name has letters, digits and hyphens, and no colon or space";
            return Err(Error::config(format!("the name of header {} (\"{start}…\") {problem}", index + 1)));
        };
        if name == SESSION {
            return Err(Error::config("Mcp-Session-Id cannot be set as a header: use the legacy_session_id option"));
        }
        if OURS.contains(&name.as_str()) {
            log::debug!("ignoring the {name} header, which mcpdual sets itself");
        } else if headers.len() >= 1000 {
            return Err(Error::config("there are more than 1000 headers"));
        } else {
            headers.append(&name, value(name.as_str(), text)?);
        }
    }
    Ok(headers)
}

/// Surrounding white space is dropped, since a token read from a file ends in a newline.
pub(crate) fn value(name: &str, text: &str) -> Result<HeaderValue> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let mut value = HeaderValue::from_bytes(text.as_bytes()).map_err(|_| {
        Error::config(format!("the value of {} holds a line break or another control character", printable(name)))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Any text as a header value, in the protocol's base64 form where it would not survive as it is.
pub(crate) fn encoded(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let value = match is_plain {
        true => HeaderValue::from_str(text),
        false => HeaderValue::try_from(format!("=?base64?{}?=", BASE64_STANDARD.encode(text))),
    };
    value.unwrap_or(HeaderValue::from_static(""))
}

/// Whether a call speaks for someone other than its client, and so must share no cookie or result with it.
pub(crate) fn has_credentials(own: &HeaderMap) -> bool {
    !own.is_empty() && (own.contains_key(header::AUTHORIZATION) || own.contains_key(header::COOKIE))
}

/// The headers of every request that a client sends.
pub(super) fn standing(own: HeaderMap) -> HeaderMap {
    // With room for those of each message, so that a clone never has to grow.
    let mut headers = HeaderMap::with_capacity(own.len() + 10);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    headers.insert(header::USER_AGENT, HeaderValue::from_static(concat!("mcpdual/", env!("CARGO_PKG_VERSION"))));
    headers.extend(own);
    headers
}

pub(super) fn for_message(standing: &HeaderMap, message: &Outgoing) -> HeaderMap {
    let mut headers = standing.clone();
    if !message.headers.is_empty() {
        headers.extend(message.headers.clone());
    }
    if let Some(version) = message.dialect.version {
        headers.insert(VERSION, HeaderValue::from_static(version));
    }
    if let Some(session) = &message.dialect.session {
        headers.insert(SESSION, session.clone());
    }
    if message.dialect.era == Era::Modern && message.id.is_some() {
        headers.insert(METHOD, encoded(message.method));
        if let Some(name) = message.name {
            headers.insert(NAME, encoded(name));
        }
    }
    headers
}

pub(super) fn read_head(response: &response::Parts) -> Head {
    let headers = &response.headers;
    let mut head = Head { status: response.status.as_u16(), ..Head::default() };
    head.session = headers.get(SESSION).filter(|id| !id.is_empty()).cloned();
    if !response.status.is_success() {
        head.retry_after = headers.get(header::RETRY_AFTER).and_then(|value| retry_after(value, SystemTime::now()));
        let challenges = headers.get_all(header::WWW_AUTHENTICATE).iter();
        let challenges: Vec<_> = challenges.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        head.challenge = Some(challenges.join(", ")).filter(|text| !text.is_empty());
    }
    head
}

fn retry_after(value: &HeaderValue, now: SystemTime) -> Option<Duration> {
    let text = value.to_str().ok()?.trim();
    let until_date = || Some(httpdate::parse_http_date(text).ok()?.duration_since(now).unwrap_or_default());
    text.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into())).or_else(until_date)
}

pub(super) fn has_media_type(headers: &HeaderMap, wanted: &str) -> bool {
    let value = headers.get(header::CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    let essence = value.split(|&byte| byte == b';' || byte == b',').next().unwrap_or_default();
    essence.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes())
}
