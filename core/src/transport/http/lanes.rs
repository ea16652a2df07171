//! A client's connections. Each lane carries one request at a time, and keeps its connection for the next.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use ureq::BodyReader;
use ureq::http::header::CONNECTION;
use ureq::http::uri::Scheme;
use ureq::http::{HeaderValue, Request, Response};

use super::endpoint::Route;
use super::socket::Wire;
use super::{agent, tls};
use crate::error::{Error, ErrorKind, Fault, Result};
use crate::runtime::{Job, Mutex};
use crate::transport::Peer;

/// Common servers close an idle connection after 5 s, and a request that meets that close has an unknown outcome.
const IDLE_LIFE: Duration = Duration::from_secs(4);
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// A stream that has not ended this long after its response is not going to.
const DRAIN_PATIENCE: Duration = Duration::from_millis(100);
/// This many streams that are open after their response mean that the server never ends them.
const MOST_UNENDED: usize = 8;

pub(super) struct Lane {
    agent: ureq::Agent,
    wire: Arc<Mutex<Wire>>,
    peer: Arc<Peer>,
    has_proxy: bool,
}

impl Lane {
    pub fn run(&self, job: &Job, mut request: Request<&[u8]>) -> Result<Response<ureq::Body>> {
        // Some forwarding proxies, such as tinyproxy, hang up after each answer without saying so. A tunnel is safe.
        if self.has_proxy && request.uri().scheme() == Some(&Scheme::HTTP) {
            request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        agent::forbid_wire_dumps();
        let longest_header = request.headers().values().map(|value| value.len()).max().unwrap_or(0);
        let line = request.uri().path_and_query().map_or(0, |path| path.as_str().len());
        let output_bytes = 2048 + request.body().len().min(agent::FLUSH_BYTES).max(longest_header).max(line);
        *self.wire.lock() = Wire { job: Some(job.clone()), output_bytes, reused: true, ..Wire::default() };
        let response = match request.body().is_empty() {
            true => self.agent.run(request.map(drop)),
            false => self.agent.run(request),
        };
        response.map_err(|cause| self.explain(cause))
    }

    pub fn explain(&self, cause: ureq::Error) -> Error {
        let cause = match cause {
            // The decoder passes on the connection's failures as its own.
            ureq::Error::Decompress(_, cause) if cause.kind() != io::ErrorKind::InvalidInput => cause.into(),
            // The connection ended inside a chunk's header.
            ureq::Error::BodyStalled => io::Error::from(io::ErrorKind::UnexpectedEof).into(),
            cause => cause,
        };
        let mut wire = self.wire.lock();
        let Peer { label, secrets, .. } = &*self.peer;
        let connection = |text: String| Error::new(ErrorKind::Connection, text);
        let error = wire.failure.take().unwrap_or_else(|| match cause {
            ureq::Error::Io(cause) => match cause.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
                Some(tls) => {
                    // TLS 1.3 reports a refused handshake only after our write.
                    wire.delivered &= wire.reused || !tls::refuses_our_certificate(tls);
                    let advice = "Check the URL's scheme, and whether it needs ca_file or client_certificate";
                    connection(format!("TLS with {label} failed: {}. {advice}", secrets.quote(&tls.to_string())))
                }
                None => connection(format!("the connection to {label} was lost before its answer: {cause}"))
                    .with_fault(Fault::Dropped),
            },
            ureq::Error::ConnectProxyFailed(reason) => {
                connection(format!("the proxy did not connect us to {label}: {reason}. Check the proxy's settings"))
            }
            ureq::Error::LargeResponseHeader(_, limit) => {
                Error::new(ErrorKind::Limit, format!("{label} sent more than {limit} bytes of HTTP headers"))
            }
            other => {
                let cause = secrets.quote(&other.to_string());
                Error::protocol(format!("{label} sent invalid HTTP: {cause}. Check the URL's scheme and port"))
            }
        });
        error.with_delivered(wire.delivered)
    }
}

pub(super) struct Lanes {
    route: Arc<Route>,
    peer: Arc<Peer>,
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    /// Newest last, and taken from there, so that spare connections expire.
    ready: VecDeque<(Lane, Instant)>,
    /// Answered, but the end of the body is still to come. Oldest first.
    draining: VecDeque<(Lane, BodyReader<'static>, Instant)>,
    sweeping: bool,
    closed: bool,
}

impl Idle {
    fn until_next_sweep(&self) -> Duration {
        let oldest = self.ready.front().filter(|_| self.draining.is_empty());
        oldest.map_or(SWEEP_INTERVAL, |(_, since)| IDLE_LIFE.saturating_sub(since.elapsed()).max(SWEEP_INTERVAL))
    }
}

impl Lanes {
    pub fn new(route: Arc<Route>, peer: Arc<Peer>) -> Arc<Self> {
        Arc::new(Self { route, peer, idle: Mutex::default() })
    }

    pub fn take(&self) -> Lane {
        let mut idle = self.idle.lock();
        if let Some((lane, _)) = idle.ready.pop_back() {
            return lane;
        }
        if let Some((lane, mut body, since)) = idle.draining.pop_front() {
            let crowded = idle.draining.len() >= MOST_UNENDED;
            drop(idle);
            // A lane whose body is dropped unfinished has lost its connection, and opens another.
            if has_ended(&mut body) || crowded || since.elapsed() > DRAIN_PATIENCE {
                return lane;
            }
            self.idle.lock().draining.push_front((lane, body, since));
        }
        let wire = Arc::new(Mutex::new(Wire::default()));
        let agent = agent::new(self.route.clone(), wire.clone(), self.peer.options.tcp_timeout, IDLE_LIFE);
        Lane { agent, wire, peer: self.peer.clone(), has_proxy: self.route.proxy.is_some() }
    }

    /// `rest` is what is left of a body that nobody needs. It is never waited for.
    pub fn give_back(self: &Arc<Self>, lane: Lane, rest: Option<BodyReader<'static>>) {
        lane.wire.lock().job = None;
        let rest = rest.and_then(|mut body| (!has_ended(&mut body)).then_some(body));
        let mut idle = self.idle.lock();
        if idle.closed {
            return;
        }
        match rest {
            Some(body) => idle.draining.push_back((lane, body, Instant::now())),
            None => idle.ready.push_back((lane, Instant::now())),
        }
        if !idle.sweeping
            && let Ok(reactor) = self.peer.shared.reactor()
        {
            idle.sweeping = true;
            reactor.spawn(sweep(Arc::downgrade(self), idle.until_next_sweep()));
        }
    }

    pub fn close(&self) {
        *self.idle.lock() = Idle { closed: true, ..Idle::default() };
    }
}

/// Closes connections that are no longer worth keeping, for as long as there are any.
async fn sweep(lanes: Weak<Lanes>, mut pause: Duration) {
    loop {
        tokio::time::sleep(pause).await;
        let Some(lanes) = lanes.upgrade() else { return };
        let mut idle = lanes.idle.lock();
        while let Some((lane, mut body, since)) = idle.draining.pop_front() {
            if since.elapsed() < DRAIN_PATIENCE {
                idle.draining.push_front((lane, body, since));
                break;
            }
            if has_ended(&mut body) {
                idle.ready.push_front((lane, since));
            }
        }
        idle.ready.retain(|(_, since)| since.elapsed() < IDLE_LIFE);
        if idle.ready.is_empty() && idle.draining.is_empty() {
            *idle = Idle { closed: idle.closed, ..Idle::default() };
            return;
        }
        pause = idle.until_next_sweep();
    }
}

/// Reads what has already arrived. A broken body has ended too.
fn has_ended(body: &mut BodyReader<'static>) -> bool {
    agent::forbid_wire_dumps();
    let mut scratch = [0; 512];
    for _ in 0..16 {
        match body.read(&mut scratch) {
            Ok(0) => return true,
            Ok(_) => {}
            Err(error) => return error.kind() != io::ErrorKind::WouldBlock,
        }
    }
    false
}
