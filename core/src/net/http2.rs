//! One HTTP/2 connection, whose streams carry many requests at once.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use h2::{Ping, PingPong, Reason, RecvStream};
use http::header::{CONTENT_LENGTH, HOST};
use http::{HeaderMap, Method, Uri};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::admission::{self, Permit, Purpose};
use super::failure::{Failure, MOST_HEAD_BYTES};
use super::pool::DRAIN_PATIENCE;
use super::stream::Stream;
use super::{Request, tls};
use crate::base::locks::Mutex;
use crate::base::names::{HTTP2, spelled};
use crate::runtime::{Task, TaskWaiter, spawn};

const STREAM_WINDOW_BYTES: u32 = 2 << 20;
/// Large enough that streams whose readers are slow never stall the others.
const CONNECTION_WINDOW_BYTES: u32 = 256 << 20;
const FRAME_BYTES: u32 = 128 << 10;
/// Also where a server sets no limit, so that one lost connection never takes more calls than this with it.
const MOST_STREAMS: usize = 1000;
const PING_PATIENCE: Duration = Duration::from_secs(1);
/// HTTP/2 forbids these, and config files often carry them.
const HOP_BY_HOP: [&str; 5] = ["connection", "keep-alive", "proxy-connection", "te", "upgrade"];

pub(super) struct Http2 {
    sender: SendRequest<Bytes>,
    task: Arc<Task>,
    state: Arc<Mutex<State>>,
    signals: Arc<Signals>,
    pings: Mutex<Option<PingPong>>,
    permit: Permit,
}

#[derive(Default)]
struct State {
    /// `None` until the server's settings have come. Until then it carries one request.
    most_streams: Option<usize>,
    streams: usize,
    /// Answered, but their end is still to come. Resetting each would look like an attack to the server.
    unfinished: VecDeque<(RecvStream, Instant)>,
    idle_since: Option<Instant>,
    /// Since when a ping has gone unanswered, and how many reads there had been by then.
    doubt: Option<(Instant, u64)>,
    is_going_away: bool,
    ended_at: Option<Instant>,
    /// h2 passes on only the text of an error.
    tls_error: Option<rustls::Error>,
}

/// What a pool needs to know of it.
pub(super) enum Condition {
    Busy,
    /// Busy, and not yet sure to be full.
    AwaitingSettings,
    Idle(Duration),
    /// It may be dead. That will be known by then.
    InDoubt(Instant),
    /// With how long it had been idle, if it was.
    Ended(Option<Duration>),
}

impl Http2 {
    pub async fn start(stream: Stream, permit: Permit) -> Result<Arc<Self>, Failure> {
        let (state, signals) = (Arc::<Mutex<State>>::default(), Arc::<Signals>::default());
        let (sender, mut connection) = h2::client::Builder::new()
            .enable_push(false)
            .initial_window_size(STREAM_WINDOW_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES)
            .max_header_list_size(MOST_HEAD_BYTES as u32)
            .initial_max_send_streams(1)
            // Frames that cross our cancellations are no fault of the server's.
            .max_concurrent_reset_streams(MOST_STREAMS)
            .max_local_error_reset_streams(None)
            .handshake(Observed { stream, state: state.clone(), signals: signals.clone() })
            .await
            .map_err(|error| failure(error, &state))?;
        let (shared, seen, pings) = (state.clone(), signals.clone(), Mutex::new(connection.ping_pong()));
        let task = spawn(poll_fn(move |cx| {
            let polled = Pin::new(&mut connection).poll(cx);
            let reads = seen.reads.load(Relaxed);
            let most_streams = (reads > 0).then(|| connection.max_concurrent_send_streams().min(MOST_STREAMS));
            let mut state = shared.lock();
            state.ended_at = polled.is_ready().then(Instant::now);
            let has_new_limit = std::mem::replace(&mut state.most_streams, most_streams) != most_streams;
            let is_alive_after_all = state.doubt.take_if(|(_, before)| *before != reads).is_some();
            if has_new_limit || is_alive_after_all || polled.is_ready() {
                admission::changed().notify_waiters();
            }
            polled.map(drop)
        }));
        Ok(Arc::new(Self { sender, task: task.map_err(io::Error::other)?, state, signals, pings, permit }))
    }

    pub fn condition(&self, now: Instant) -> Condition {
        let mut state = self.state.lock();
        state.drop_ended_streams(now);
        if let Some((since, _)) = state.doubt.filter(|_| state.ended_at.is_none()) {
            let until = since + PING_PATIENCE;
            return if now < until { Condition::InDoubt(until) } else { Condition::Ended(None) };
        }
        match (state.ended_at, state.idle_since) {
            (Some(at), since) => Condition::Ended(since.map(|since| at.saturating_duration_since(since))),
            _ if state.is_going_away => Condition::Ended(None),
            (None, Some(since)) => Condition::Idle(now.saturating_duration_since(since)),
            (None, None) if state.most_streams.is_none() => Condition::AwaitingSettings,
            (None, None) => Condition::Busy,
        }
    }

    /// Like `condition`, but first reads what has come if it is idle. No loop may have looked at it for a while.
    pub fn fresh_condition(&self, now: Instant) -> Condition {
        match self.condition(now) {
            Condition::Idle(_) => {
                self.signals.must_read.store(true, Relaxed);
                self.task.run();
                self.condition(now)
            }
            condition => condition,
        }
    }

    /// `None` if it has no room.
    pub fn reserve(self: &Arc<Self>, purpose: Purpose) -> Option<Reservation> {
        // A subscription would keep another kind's connection for ever, and a call would hold up a cancellation's.
        let opened_for = self.permit.purpose();
        if purpose != opened_for && (purpose == Purpose::Subscription || opened_for == Purpose::Urgent) {
            return None;
        }
        let mut state = self.state.lock();
        let most_streams = state.most_streams.unwrap_or(1);
        if state.streams >= most_streams {
            return None;
        }
        if state.streams + state.unfinished.len() >= most_streams {
            state.unfinished.pop_front();
        }
        state.streams += 1;
        state.idle_since = None;
        Some(Reservation { connection: self.clone(), is_first: false, company: state.streams })
    }

    /// The room for the request that opened it.
    pub fn reserve_first(self: &Arc<Self>) -> Reservation {
        self.state.lock().streams = 1;
        Reservation { connection: self.clone(), is_first: true, company: 1 }
    }
}

impl Drop for Http2 {
    fn drop(&mut self) {
        // The resets of cancelled streams go out first.
        self.state.lock().unfinished.clear();
        self.task.run();
        self.task.abort();
    }
}

impl State {
    fn drop_ended_streams(&mut self, now: Instant) {
        while let Some((stream, since)) = self.unfinished.front_mut() {
            let mut next = || stream.poll_data(&mut Context::from_waker(Waker::noop()));
            let last = std::iter::repeat_with(&mut next).find(|polled| !matches!(polled, Poll::Ready(Some(Ok(_)))));
            if last.is_some_and(|polled| polled.is_pending()) && now < *since + DRAIN_PATIENCE {
                break;
            }
            self.unfinished.pop_front();
        }
    }
}

/// Room for one stream.
pub(super) struct Reservation {
    connection: Arc<Http2>,
    /// Whether its request opened the connection.
    pub is_first: bool,
    /// How many streams the connection had with this one.
    pub company: usize,
}

impl Reservation {
    /// Fails only before anything is sent.
    pub fn send(self, request: &Request) -> Result<Box<Http2Stream>, Failure> {
        let (head, connection) = (head_of(request)?, &self.connection);
        let (waiter, reads_before) = (TaskWaiter::new(&connection.task), connection.signals.reads.load(Relaxed));
        let response = waiter.feed(|| {
            let (response, mut upload) = connection.sender.clone().send_request(head, request.body.is_empty())?;
            if !request.body.is_empty() {
                // If this fails, so does the response, which knows better why.
                let _ = upload.send_data(request.body.clone(), true);
            }
            Ok::<_, h2::Error>(response)
        });
        match response {
            Ok(response) => {
                Ok(Box::new(Http2Stream { phase: Phase::Head(response), waiter, reads_before, reservation: self }))
            }
            Err(_) => {
                connection.state.lock().is_going_away = true;
                Err(Failure::Unprocessed)
            }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut state = self.connection.state.lock();
        state.streams -= 1;
        state.idle_since = (state.streams == 0).then(Instant::now);
        drop(state);
        admission::changed().notify_waiters();
    }
}

fn head_of(request: &Request) -> Result<http::Request<()>, Failure> {
    let mut head = http::Request::new(());
    (*head.method_mut(), *head.uri_mut()) = (request.method.clone(), request.location.uri.clone());
    *head.headers_mut() = HeaderMap::with_capacity(request.headers.len() + 1);
    for &(name, value) in &request.headers {
        if name == HOST {
            let mut parts = head.uri().clone().into_parts();
            parts.authority = value.as_bytes().try_into().ok();
            let invalid = |_| io::Error::other(crate::base::error::Error::config("the Host header is not a host"));
            *head.uri_mut() = Uri::from_parts(parts).map_err(invalid)?;
        } else if !HOP_BY_HOP.contains(&name.as_str()) {
            head.headers_mut().append(name, value.clone());
        }
    }
    if request.method == Method::POST {
        head.headers_mut().insert(CONTENT_LENGTH, request.body.len().into());
    }
    Ok(head)
}

/// One request that has been sent. Dropping it resets its stream, and no other.
pub(super) struct Http2Stream {
    phase: Phase,
    waiter: TaskWaiter,
    reads_before: u64,
    reservation: Reservation,
}

enum Phase {
    Head(ResponseFuture),
    Body(RecvStream),
}

impl Http2Stream {
    pub fn poll_head(&mut self, cx: &mut Context<'_>) -> Poll<Result<(u16, HeaderMap), Failure>> {
        let Phase::Head(response) = &mut self.phase else { return Poll::Ready(Err(Failure::ended_early())) };
        let Poll::Ready(response) = Pin::new(response).poll(cx) else { return self.wait() };
        let state = &self.reservation.connection.state;
        Poll::Ready(match response {
            Ok(response) => {
                let (head, body) = response.into_parts();
                self.phase = Phase::Body(body);
                Ok((head.status.as_u16(), head.headers))
            }
            // h2 gives the server's GOAWAY only to the streams that it names as unprocessed.
            Err(error) if error.is_remote() && error.is_go_away() => {
                state.lock().is_going_away = true;
                Err(Failure::Unprocessed)
            }
            Err(error) if error.is_remote() && error.reason() == Some(Reason::REFUSED_STREAM) => {
                Err(Failure::Unprocessed)
            }
            Err(error) => Err(failure(error, state)),
        })
    }

    /// Hands `sink` some of the body, and says whether there is more.
    pub fn poll_body(&mut self, cx: &mut Context<'_>, sink: &mut dyn FnMut(&[u8])) -> Poll<Result<bool, Failure>> {
        let Phase::Body(body) = &mut self.phase else { return Poll::Ready(Err(Failure::ended_early())) };
        let Poll::Ready(data) = body.poll_data(cx) else { return self.wait() };
        let Some(data) = data else { return Poll::Ready(Ok(false)) };
        let data = data.map_err(|error| failure(error, &self.reservation.connection.state))?;
        sink(&data);
        let _ = body.flow_control().release_capacity(data.len());
        Poll::Ready(Ok(!body.is_end_stream()))
    }

    fn wait<T>(&self) -> Poll<T> {
        self.waiter.bring_task_here();
        Poll::Pending
    }

    /// For a request that is given up. A NAT or a balancer may have dropped the connection without a word, and every
    /// later call would then time out too. So if nothing has come since the request left, a ping must be answered first.
    pub fn doubt_if_silent(&self) {
        let connection = &self.reservation.connection;
        let mut state = connection.state.lock();
        if state.doubt.is_some() || connection.signals.reads.load(Relaxed) != self.reads_before {
            return;
        }
        state.doubt = Some((Instant::now(), self.reads_before));
        drop(state);
        if let Some(pings) = &mut *connection.pings.lock() {
            // The last answer must be taken before h2 sends another.
            let _ = pings.poll_pong(&mut Context::from_waker(Waker::noop()));
            let _ = pings.send_ping(Ping::opaque());
        }
    }

    pub fn is_connection_going_away(&self) -> bool {
        self.reservation.connection.state.lock().is_going_away
    }

    /// Whether the server refused our certificate, which TLS 1.3 tells only after we have written.
    pub fn was_refused_by_tls(&self) -> bool {
        let state = self.reservation.connection.state.lock();
        state.most_streams.is_none() && state.tls_error.as_ref().is_some_and(tls::refuses_our_certificate)
    }

    pub fn finish(self) {
        if let Phase::Body(body) = self.phase
            && !body.is_end_stream()
        {
            self.reservation.connection.state.lock().unfinished.push_back((body, Instant::now()));
        }
    }
}

fn failure(error: h2::Error, state: &Mutex<State>) -> Failure {
    if let Some(tls) = state.lock().tls_error.clone() {
        return io::Error::other(tls).into();
    }
    if error.is_io() || error.is_remote() {
        return io::Error::other(error.to_string()).into();
    }
    Failure::InvalidHttp(format!("{error}. Try turning off {}", spelled(HTTP2)))
}

/// The connection's stream, which notes what h2 does not tell.
struct Observed {
    stream: Stream,
    state: Arc<Mutex<State>>,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    /// The first thing that a server sends is its settings.
    reads: AtomicU64,
    must_read: AtomicBool,
}

impl AsyncRead for Observed {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.signals.must_read.swap(false, Relaxed) {
            self.stream.assume_readable();
        }
        let outcome = ready!(Pin::new(&mut self.stream).poll_read(cx, buffer));
        match &outcome {
            Ok(()) => _ = self.signals.reads.fetch_add(1, Relaxed),
            Err(cause) => self.state.lock().tls_error = cause.get_ref().and_then(|inner| inner.downcast_ref()).cloned(),
        }
        Poll::Ready(outcome)
    }
}

impl AsyncWrite for Observed {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
