//! An HTTP client: addresses, sockets, TLS, proxies, HTTP/1.1, HTTP/2 and the pool. It knows nothing of MCP.

mod admission;
mod body;
mod client;
mod coding;
mod dial;
mod failure;
pub(crate) mod http1;
mod http2;
mod keep_alive;
mod message;
mod names;
mod pool;
mod proxy;
mod route;
mod stream;
mod sweeper;
mod tls;
mod trust;

pub(crate) use admission::Purpose;
pub(crate) use body::Body;
pub(crate) use client::HttpClient;
#[cfg(feature = "auth")]
pub(crate) use client::{look_up, send_once};
pub(crate) use message::{Location, Request, Response, USER_AGENT, basic_credentials, header_value};
#[cfg(feature = "auth")]
pub(crate) use tls::read_pem;
