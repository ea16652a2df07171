//! Which redirects are followed. No I/O.

use http::HeaderMap;
use http::header::LOCATION;
use url::Url;

use crate::base::error::{Error, ErrorKind};
use crate::base::reporter::Reporter;
use crate::base::secrets::masked_url;
use crate::net::Response;
use crate::transport::Sent;

/// Only 307 and 308 keep the method and the body, and only the same origin may see the headers.
pub(super) fn target(from: &Url, response: &Response, own_headers: &HeaderMap, reporter: &Reporter) -> Sent<Url> {
    let (status, label) = (response.status, &reporter.label);
    let location = response.headers.get(LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let text = match location.and_then(|location| from.join(&location).ok()) {
        Some(target) if matches!(status, 307 | 308) && has_same_origin(&target, from) => return Ok(target),
        Some(target) => format!(
            "{label} redirected with HTTP {status} to {}, and nothing was sent there: only 307 and 308 within the same \
             origin are followed. If you trust that address, use it as the URL",
            reporter.secrets.and_headers(own_headers).quote(&masked_url(&target))
        ),
        None => format!("{label} answered with HTTP {status} and no valid Location. Check the URL"),
    };
    let mut error = Error::new(ErrorKind::Http, text);
    error.0.status = Some(status);
    // After a POST these mean "done, now look over there".
    Err(if matches!(status, 302 | 303) { error.maybe_received() } else { error.not_received() })
}

pub(super) fn too_many(label: &str, limit: usize) -> Error {
    Error::new(ErrorKind::Limit, format!("{label} redirected more than {limit} times. Check the URL for a loop"))
}

/// The scheme is compared too, because a `blob:` URL has the origin of the URL inside it.
fn has_same_origin(a: &Url, b: &Url) -> bool {
    a.scheme() == b.scheme() && a.origin() == b.origin()
}
