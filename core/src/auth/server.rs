//! What authorization knows of the server that it is for.

use std::sync::Arc;

use http::HeaderMap;
use url::Url;

use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::net::HttpClient;
use crate::runtime::{Cleanups, Questions};

pub(crate) struct ProtectedServer {
    /// The server's URL, without its userinfo.
    pub url: Url,
    /// The client's own headers, which a gateway in front of the server may want on every request.
    pub headers: HeaderMap,
    pub client: Arc<HttpClient>,
    pub options: Arc<Options>,
    pub reporter: Arc<Reporter>,
    pub cleanups: Cleanups,
    pub questions: Arc<Questions>,
    /// Runs when the token may have become another user's.
    pub on_new_identity: Box<dyn Fn() + Send + Sync>,
}

/// The head of an answer that may ask for credentials.
pub(crate) struct Refusal {
    pub status: u16,
    /// Its `WWW-Authenticate`, or empty.
    pub challenge: String,
}
