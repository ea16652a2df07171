//! Writes the head of a request, and reads that of a response. No I/O.

use std::mem::MaybeUninit;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use super::framing::Framing;
use crate::net::failure::{Failure, MOST_HEAD_BYTES};
use crate::net::message::items_of;
use crate::net::proxy::Proxy;
use crate::net::route::Origin;
use crate::net::{Request, USER_AGENT};

const MOST_HEADERS: usize = 256;
const KEEP_ALIVE: HeaderName = HeaderName::from_static("keep-alive");

/// `proxy` is one that forwards the request itself.
pub(in crate::net) fn encode_head(request: &Request, proxy: Option<&Proxy>, head: &mut Vec<u8>) {
    let uri = &request.location.uri;
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    let origin = if proxy.is_some() { ["http://", authority] } else { ["", ""] };
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    for part in [request.method.as_str(), " ", origin[0], origin[1], path, " HTTP/1.1\r\n"] {
        head.extend_from_slice(part.as_bytes());
    }
    if !request.headers.iter().any(|(name, _)| **name == HOST) {
        add_line(head, "host", authority.as_bytes());
    }
    for (name, value) in &request.headers {
        add_line(head, name.as_str(), value.as_bytes());
    }
    if request.method == Method::POST {
        add_line(head, "content-length", itoa::Buffer::new().format(request.body.len()).as_bytes());
    }
    if let Some(proxy) = proxy {
        // Some forwarding proxies, such as tinyproxy, hang up after each answer without saying so.
        add_line(head, "connection", b"close");
        add_credentials(head, proxy);
    }
    head.extend_from_slice(b"\r\n");
}

pub(in crate::net) fn encode_connect(Origin { host, port, .. }: &Origin, proxy: &Proxy, head: &mut Vec<u8>) {
    head.extend_from_slice(format!("CONNECT {host}:{port} HTTP/1.1\r\nhost: {host}:{port}\r\n").as_bytes());
    add_line(head, "user-agent", USER_AGENT.as_bytes());
    add_credentials(head, proxy);
    head.extend_from_slice(b"\r\n");
}

fn add_credentials(head: &mut Vec<u8>, proxy: &Proxy) {
    if let Some(credentials) = &proxy.authorization {
        add_line(head, "proxy-authorization", credentials.as_bytes());
    }
}

fn add_line(head: &mut Vec<u8>, name: &str, value: &[u8]) {
    for part in [name.as_bytes(), b": ", value, b"\r\n"] {
        head.extend_from_slice(part);
    }
}

pub(in crate::net) struct Head {
    pub status: u16,
    pub headers: HeaderMap,
    is_http_1_0: bool,
}

impl Head {
    /// With its length. `None` if it is not complete yet.
    pub(super) fn parse(input: &[u8]) -> Result<Option<(Self, usize)>, Failure> {
        if input.is_empty() {
            return Ok(None);
        }
        let mut lines = [const { MaybeUninit::uninit() }; MOST_HEADERS];
        let (mut response, mut config) = (httparse::Response::new(&mut []), httparse::ParserConfig::default());
        config.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
        let length = match config.parse_response_with_uninit_headers(&mut response, input, &mut lines) {
            Ok(httparse::Status::Complete(length)) if length <= MOST_HEAD_BYTES => length,
            Ok(httparse::Status::Partial) if input.len() <= MOST_HEAD_BYTES => return Ok(None),
            Ok(_) | Err(httparse::Error::TooManyHeaders) => return Err(Failure::HeadTooLarge),
            Err(cause) => return Err(Failure::InvalidHttp(cause.to_string())),
        };
        // One copy, which all the values share.
        let text = Bytes::copy_from_slice(&input[..length]);
        let mut headers = HeaderMap::with_capacity(response.headers.len());
        for line in &*response.headers {
            let start = (line.value.as_ptr().addr()).saturating_sub(input.as_ptr().addr()).min(length);
            let value = HeaderValue::from_maybe_shared(text.slice(start..length.min(start + line.value.len())));
            if let (Ok(name), Ok(value)) = (HeaderName::from_bytes(line.name.as_bytes()), value) {
                headers.append(name, value);
            }
        }
        let (status, is_http_1_0) = (response.code.unwrap_or_default(), response.version == Some(0));
        Ok(Some((Self { status, headers, is_http_1_0 }, length)))
    }

    pub(super) fn framing(&self) -> Result<Framing, Failure> {
        if matches!(self.status, 204 | 304) {
            return Ok(Framing::Ended);
        }
        if items_of(&self.headers, TRANSFER_ENCODING).any(|coding| coding.eq_ignore_ascii_case(b"chunked")) {
            return Ok(Framing::ChunkSize);
        }
        let mut lengths = items_of(&self.headers, CONTENT_LENGTH).map(number);
        match lengths.next() {
            None => Ok(Framing::UntilClose),
            Some(Some(length)) if lengths.all(|other| other == Some(length)) => Ok(Framing::of_length(length)),
            Some(_) => Err(Failure::InvalidHttp("its Content-Length is not one number".into())),
        }
    }

    pub(super) fn keeps_connection(&self) -> bool {
        let says = |word: &[u8]| items_of(&self.headers, CONNECTION).any(|item| item.eq_ignore_ascii_case(word));
        !says(b"close") && (!self.is_http_1_0 || says(b"keep-alive"))
    }

    /// From `Keep-Alive: timeout=5`.
    pub fn announced_idle_limit(&self) -> Option<Duration> {
        items_of(&self.headers, KEEP_ALIVE).find_map(|item| {
            let (name, seconds) = item.split_at(item.iter().position(|&byte| byte == b'=')?);
            let seconds =
                number(seconds[1..].trim_ascii()).filter(|_| name.trim_ascii().eq_ignore_ascii_case(b"timeout"));
            seconds.map(Duration::from_secs)
        })
    }
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.parse().ok()
}
