//! Builds request headers, and reads response headers. No I/O.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{self, HeaderName};
use http::{HeaderMap, HeaderValue};

use crate::base::error::{Error, Result};
use crate::base::names::LEGACY_SESSION_ID;
use crate::base::version::Era;
use crate::net::{USER_AGENT, header_value};
use crate::transport::{Head, Outgoing};

static SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");
pub(super) static TOKEN: HeaderName = header::AUTHORIZATION;
pub(super) static COOKIES: HeaderName = header::COOKIE;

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
            return Err(Error::config(format!("Mcp-Session-Id cannot be set as a header: use {LEGACY_SESSION_ID}")));
        }
        if OURS.contains(&name.as_str()) {
            log::debug!("ignoring the {name} header, which mcpdual sets itself");
        } else if headers.len() >= 1000 {
            return Err(Error::config("there are more than 1000 headers"));
        } else {
            headers.append(&name, header_value(name.as_str(), text)?);
        }
    }
    Ok(headers)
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

/// The headers of every request that a client sends.
pub(super) fn standing(own: HeaderMap) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    headers.insert(header::USER_AGENT, USER_AGENT);
    headers.extend(own);
    headers
}

/// The headers of one message.
pub(super) struct Own<'a> {
    callers: &'a HeaderMap,
    session: Option<&'a HeaderValue>,
    protocols: [(&'static HeaderName, Option<HeaderValue>); 3],
}

impl<'a> Own<'a> {
    pub fn of(message: &Outgoing<'a>) -> Self {
        let is_routed = message.dialect.era == Era::Modern && message.id.is_some();
        let protocols = [
            (&VERSION, message.dialect.version.map(HeaderValue::from_static)),
            (&METHOD, is_routed.then(|| encoded(message.method))),
            (&NAME, message.name.as_deref().filter(|_| is_routed).map(encoded)),
        ];
        Self { callers: message.headers, session: message.dialect.session.as_ref(), protocols }
    }

    /// A call's header replaces the client's of that name.
    pub fn with_standing<'b>(&'b self, standing: &'b HeaderMap) -> Vec<(&'b HeaderName, &'b HeaderValue)> {
        let mut all = Vec::with_capacity(standing.len() + self.callers.len() + 6);
        all.extend(standing.iter().filter(|(name, _)| !self.callers.contains_key(*name)));
        all.extend(self.callers);
        all.extend(self.protocols.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?))));
        all.extend(self.session.map(|session| (&SESSION, session)));
        all
    }
}

pub(super) fn read_head(status: u16, headers: &HeaderMap) -> Head {
    let mut head = Head { status, ..Head::default() };
    head.session = headers.get(&SESSION).filter(|id| !id.is_empty()).cloned();
    if !(200..300).contains(&status) {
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
