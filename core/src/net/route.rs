//! How connections to one origin are made: directly or through a proxy, with TLS or without.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio_rustls::TlsConnector;
use url::Url;

use super::dial::dial;
use super::failure::Failure;
use super::http1::{self, Http1};
use super::names;
use super::proxy::Proxy;
use super::stream::Stream;
use super::tls::{Alpn, Tls};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::names::TCP_TIMEOUT;
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::secrets::Secrets;
use crate::runtime::Job;

/// Clients whose routes are equal may share connections.
#[derive(PartialEq)]
pub(super) struct Route {
    pub origin: Origin,
    pub proxy: Option<Proxy>,
    tls: Tls,
    pub may_use_http2: bool,
}

#[derive(PartialEq)]
pub(super) struct Origin {
    pub is_secure: bool,
    pub host: String,
    pub port: u16,
}

impl Origin {
    pub fn of(url: &Url) -> Self {
        let (host, port) = (url.host_str().unwrap_or_default().into(), url.port_or_known_default().unwrap_or(443));
        Self { is_secure: url.scheme() == "https", host, port }
    }
}

pub(super) struct Connected {
    pub stream: Stream,
    pub speaks_http2: bool,
}

impl Route {
    pub fn new(url: &Url, options: &Options, secrets: &mut Secrets) -> Result<Self> {
        let origin = Origin::of(url);
        let proxy = Proxy::for_url(url, options.proxy.as_deref(), secrets)?;
        Ok(Self { may_use_http2: options.http2 && origin.is_secure, origin, proxy, tls: Tls::new(options)? })
    }

    /// The host that our socket goes to.
    pub fn first_hop(&self) -> &Origin {
        self.proxy.as_ref().map_or(&self.origin, |proxy| &proxy.origin)
    }

    /// The proxy that gets the requests themselves, as opposed to a tunnel.
    pub fn forwarding_proxy(&self) -> Option<&Proxy> {
        self.proxy.as_ref().filter(|_| !self.origin.is_secure)
    }

    /// `addresses` are those of the first hop.
    pub async fn connect(
        &self,
        job: &Job,
        addresses: &[SocketAddr],
        tcp_timeout: Duration,
        reporter: &Reporter,
    ) -> Result<Connected> {
        let Origin { host, port, .. } = self.first_hop();
        let timed_out = |error: Error| {
            let advice = "Check the host and port, and that no firewall or missing proxy is in the way";
            error.in_network_step(format_args!("no TCP connection to {host}:{port} was made"), advice)
        };
        let socket = dial(&job.within(tcp_timeout, TCP_TIMEOUT), addresses, *port).await.map_err(timed_out)?.map_err(
            |cause| {
                names::forget(host);
                let role = if self.proxy.is_some() { "proxy" } else { "server" };
                let advice = format!("Check that the {role} is running, and that the host and port are right");
                Error::from_os(&format!("connect to {host}:{port}"), &cause, &advice)
            },
        )?;
        let mut stream = Stream::Plain(socket);
        if let Some(proxy) = &self.proxy {
            stream = self.secure(job, stream, &proxy.origin, Alpn::Http1, reporter).await?;
            if self.origin.is_secure {
                stream = self.tunnel(job, stream, proxy, reporter).await?;
            }
        }
        let alpn = if self.may_use_http2 { Alpn::Either } else { Alpn::Http1 };
        let stream = self.secure(job, stream, &self.origin, alpn, reporter).await?;
        let speaks_http2 = matches!(&stream, Stream::Tls(tls) if tls.get_ref().1.alpn_protocol() == Some(b"h2"));
        Ok(Connected { stream, speaks_http2 })
    }

    async fn secure(&self, job: &Job, stream: Stream, to: &Origin, alpn: Alpn, reporter: &Reporter) -> Result<Stream> {
        if !to.is_secure {
            return Ok(stream);
        }
        let failure = |cause: std::io::Error| Failure::from(cause).explain(reporter);
        let name = ServerName::try_from(to.host.trim_matches(['[', ']']).to_owned())
            .map_err(|cause| Error::config(format!("the host {} cannot be used with TLS: {cause}", to.host)))?;
        let config = self.tls.config(job, alpn).await?.map_err(|cause| failure(std::io::Error::other(cause)))?;
        let handshake = Box::pin(TlsConnector::from(config).connect(name, stream));
        let timed_out = |error: Error| {
            error.in_network_step(
                format_args!("the TLS handshake with {}:{} did not end", to.host, to.port),
                "Check the URL's scheme and port",
            )
        };
        Ok(Stream::Tls(Box::new(job.wait(handshake).await.map_err(timed_out)?.map_err(failure)?)))
    }

    async fn tunnel(&self, job: &Job, stream: Stream, proxy: &Proxy, reporter: &Reporter) -> Result<Stream> {
        let mut connection = Http1::new(stream);
        connection.begin(|head| http1::encode_connect(&self.origin, proxy, head), &bytes::Bytes::new());
        let timed_out = |error: Error| {
            error.in_network_step(
                format_args!("the proxy did not connect us to {}", reporter.label),
                "Check that the proxy can reach the server",
            )
        };
        let answer = job.wait_pinned(pin!(connection.read_head())).await.map_err(timed_out)?;
        let reason = match answer {
            Ok(head) if (200..300).contains(&head.status) => return Ok(connection.into_stream()),
            Ok(head) => format!("it answered with HTTP {}", head.status),
            Err(failure) => failure.explain(reporter).to_string(),
        };
        let text = format!("the proxy did not connect us to {}: {reason}. Check the proxy's settings", reporter.label);
        Err(Error::new(ErrorKind::Connection, text))
    }
}
