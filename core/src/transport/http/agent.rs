//! Fits our socket, buffers and TLS into ureq. This is the only file that uses ureq's unversioned API.

use std::fmt;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, Transport, TransportAdapter,
};

use super::buffers::{Input, Output};
use super::endpoint::Route;
use super::socket::{Socket, Wire};
use crate::runtime::Mutex;

/// Past this much, writing is no longer put off.
pub(super) const FLUSH_BYTES: usize = 64 * 1024;

/// An agent that keeps one connection, so that `wire` always describes the connection in use.
pub(super) fn new(
    route: Arc<Route>,
    wire: Arc<Mutex<Wire>>,
    tcp_timeout: Duration,
    idle_life: Duration,
) -> ureq::Agent {
    // No timeouts: the job keeps time. No redirects: ureq's would take custom headers to another origin.
    let config = Config::builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(route.proxy.clone())
        .max_idle_connections(1)
        .max_idle_age(idle_life)
        .user_agent(concat!("mcpdual/", env!("CARGO_PKG_VERSION")))
        .build();
    ureq::Agent::with_parts(config, Connect { route, wire, tcp_timeout }, ResolveLater)
}

/// At trace level ureq logs every byte in both directions, credentials included, and no setting of its own stops that.
/// So a logger that would take those records loses the trace level. One that filters them out keeps it.
pub(super) fn forbid_wire_dumps() {
    if ["ureq::util", "ureq_proto::util"].iter().any(|target| log::log_enabled!(target: target, log::Level::Trace)) {
        log::set_max_level(log::LevelFilter::Debug);
        log::warn!(
            "the log level is lowered to debug, since ureq's trace records hold credentials. To keep trace for the \
             rest, set a filter such as RUST_LOG=trace,ureq=debug,ureq_proto=debug"
        );
    }
}

/// ureq resolves before every request, even one on an open connection. We resolve when we dial.
#[derive(Debug)]
struct ResolveLater;

impl Resolver for ResolveLater {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

struct Connect {
    route: Arc<Route>,
    wire: Arc<Mutex<Wire>>,
    tcp_timeout: Duration,
}

impl Connect {
    fn open(&self, details: &ConnectionDetails) -> Result<Box<dyn Transport>, ureq::Error> {
        let host = details.uri.host().unwrap_or_default();
        // The proxy connector comes back here, without a proxy, for its own connection.
        let plain = match ConnectProxyConnector::default().connect(details, None::<()>)? {
            Some(tunnel) => tunnel.boxed(),
            None => {
                let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
                let mut wire = self.wire.lock();
                let job =
                    wire.job.as_ref().ok_or(ureq::Error::ConnectionFailed)?.within(self.tcp_timeout, "tcp_timeout");
                let role = if self.route.proxy.is_some() { "proxy" } else { "server" };
                let stream = self.route.dialer.dial(&job, role, host, port).map_err(|failure| wire.give_up(failure))?;
                Buffered::new(Socket::new(stream, self.wire.clone()), self.wire.clone()).boxed()
            }
        };
        if !details.needs_tls() {
            return Ok(plain);
        }
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(io::Error::other)?;
        let config = self.route.tls.config().map_err(io::Error::other)?;
        let session = ClientConnection::new(config, name).map_err(io::Error::other)?;
        let mut stream = StreamOwned::new(session, TransportAdapter::new(plain, details.current_time.clone()));
        stream.conn.complete_io(&mut stream.sock)?;
        Ok(Buffered::new(stream, self.wire.clone()).boxed())
    }
}

impl Connector for Connect {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Self::Out>, ureq::Error> {
        let opened = self.open(details);
        let mut wire = self.wire.lock();
        // What the handshakes wrote was not the request.
        (wire.delivered, wire.reused) = (false, false);
        opened.map(Some)
    }
}

trait Stream: Read + Write + Send + Sync + 'static {
    const IS_TLS: bool;
    fn is_idle(&mut self) -> bool;
}

impl Stream for Socket {
    const IS_TLS: bool = false;

    fn is_idle(&mut self) -> bool {
        Socket::is_idle(self)
    }
}

impl Stream for StreamOwned<ClientConnection, TransportAdapter> {
    const IS_TLS: bool = true;

    fn is_idle(&mut self) -> bool {
        self.sock.get_mut().buffers().input().is_empty() && self.sock.get_mut().is_open()
    }
}

struct Buffered<S> {
    stream: S,
    wire: Arc<Mutex<Wire>>,
    input: Input,
    output: Output,
    input_is_usable: bool,
}

impl<S: Stream> Buffered<S> {
    fn new(stream: S, wire: Arc<Mutex<Wire>>) -> Self {
        let (input, output) = Default::default();
        Self { stream, wire, input, output, input_is_usable: false }
    }

    /// A server may answer, say with 401 or 413, and hang up while we are still writing. The answer is what matters,
    /// so a failed write is left for the read to report.
    fn flush(&mut self) {
        let pending = self.output.take();
        if !pending.is_empty() && !self.wire.lock().write_failed && self.stream.write_all(pending).is_err() {
            self.wire.lock().write_failed = true;
        }
    }
}

impl<S: Stream> Buffers for Buffered<S> {
    fn output(&mut self) -> &mut [u8] {
        self.output.room(self.wire.lock().output_bytes)
    }

    fn input(&self) -> &[u8] {
        self.input.unread()
    }

    fn input_append_buf(&mut self) -> &mut [u8] {
        self.input.room()
    }

    fn input_appended(&mut self, amount: usize) {
        self.input.appended(amount);
    }

    fn input_consume(&mut self, amount: usize) {
        self.input_is_usable = amount > 0;
        self.input.consume(amount);
    }

    fn tmp_and_output(&mut self) -> (&mut [u8], &mut [u8]) {
        // The scratch space is for chunked bodies, and ours have a length.
        (&mut [], self.output())
    }

    fn can_use_input(&self) -> bool {
        self.input_is_usable && !self.input.unread().is_empty()
    }
}

impl<S: Stream> Transport for Buffered<S> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        if self.output.commit(amount) >= FLUSH_BYTES {
            self.flush();
        }
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        self.flush();
        self.wire.lock().finish_writing();
        let count = self.stream.read(self.input.room())?;
        self.input.appended(count);
        forbid_wire_dumps();
        Ok(count > 0)
    }

    fn is_open(&mut self) -> bool {
        // ureq asks when a response ends, and again before the next request. Only the second is worth a system call.
        let Wire { write_failed, delivered, .. } = *self.wire.lock();
        !write_failed && (delivered || self.stream.is_idle())
    }

    fn is_tls(&self) -> bool {
        S::IS_TLS
    }
}

impl fmt::Debug for Connect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connect")
    }
}

impl<S> fmt::Debug for Buffered<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Buffered")
    }
}
