//! Sends a request: waits for its turn, takes or opens a connection, and reads the head of the response.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::admission::{self, Allowance, Bound, Line, Permit, Purpose};
use super::body::{Body, Source};
use super::failure::Failure;
use super::http1::{Http1, encode_head};
use super::http2::{Http2, Reservation};
use super::pool::{Dialling, Grant, Pool, PoolUser, Wait};
use super::route::Route;
use super::{Request, Response, names, tls};
use crate::base::delivery::{Delivery, Unanswered};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locks::Mutex;
use crate::base::names::MAX_CONNECTIONS;
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::secrets::Secrets;
use crate::runtime::{Job, after, driver};

/// How often a request goes again that an HTTP/2 server has turned away unprocessed.
const MOST_REFUSALS: u32 = 10;
const REFUSAL_PAUSE: Duration = Duration::from_millis(10);

/// One client's use of its origin.
pub(crate) struct HttpClient {
    pool: Arc<Pool>,
    user: Mutex<Option<PoolUser>>,
    /// By purpose.
    allowances: [Arc<Allowance>; 3],
    /// The calls that wait to join a long line.
    overflow: Line,
    tcp_timeout: Duration,
}

/// Where a request goes out.
enum Carrier {
    Http1(Box<Http1>, Permit),
    Http2(Reservation),
}

impl HttpClient {
    /// Checks the options. It opens nothing.
    pub fn new(url: &Url, options: &Options, secrets: &mut Secrets) -> Result<Self> {
        let pool = Pool::of(Route::new(url, options, secrets)?, options.idle_timeout);
        let allowances = [Purpose::Call, Purpose::Subscription, Purpose::Urgent]
            .map(|purpose| Allowance::new(purpose, options.max_connections, pool.share_of(url.path(), purpose)));
        let (user, overflow) = (Mutex::new(Some(PoolUser::new(&pool))), Line::default());
        Ok(Self { user, pool, allowances, overflow, tcp_timeout: options.tcp_timeout })
    }

    /// Closes the idle connections, unless another client shares them. Requests still work.
    pub fn close(&self) {
        let _user = self.user.lock().take();
    }

    /// Keeps the connections for a request that may go out after [`close`](Self::close).
    pub fn keep_connections(&self) -> impl Send + use<> {
        PoolUser::new(&self.pool)
    }

    /// The server's addresses when it was last dialled. `None` if a proxy dials it.
    #[cfg(feature = "auth")]
    pub fn dialled_addresses(&self) -> Option<Vec<std::net::IpAddr>> {
        let addresses = self.pool.state.lock().addresses.iter().map(|address| address.ip()).collect();
        self.pool.route.proxy.is_none().then_some(addresses)
    }

    /// Whether a call should [`wait_out_backlog`](Self::wait_out_backlog) before its request is built.
    pub fn has_backlog(&self) -> bool {
        self.allowances[Purpose::Call as usize].line.is_long() || !self.overflow.is_empty()
    }

    /// A call that waits here takes a quarter less memory than one that waits in [`send`](Self::send).
    pub async fn wait_out_backlog(&self, job: &Job) -> Result<()> {
        job.forbid_stalling();
        let waiting = pin!(async {
            let _first = self.overflow.become_first().await;
            self.allowances[Purpose::Call as usize].line.until_short().await;
        });
        job.wait_pinned(waiting).await.map_err(never_sent)
    }

    /// Returns once the head of the response is there. The request must be for this client's origin.
    pub async fn send(
        &self,
        job: &Job,
        request: &Request<'_>,
        purpose: Purpose,
        reporter: &Reporter,
    ) -> std::result::Result<Response, Unanswered> {
        let mut refusals = 0;
        while refusals < MOST_REFUSALS {
            if refusals > 1 {
                Box::pin(job.sleep(REFUSAL_PAUSE * refusals)).await.map_err(Error::not_received)?;
            }
            let reservation = match self.carrier(job, purpose, reporter).await.map_err(Error::not_received)? {
                Carrier::Http2(reservation) => reservation,
                Carrier::Http1(connection, permit) => {
                    let home = Some((self.pool.clone(), permit));
                    return exchange(job, &self.pool.route, connection, home, request, reporter).await;
                }
            };
            job.note_company(reservation.company);
            let is_first = reservation.is_first;
            let mut stream = match reservation.send(request) {
                Ok(stream) => stream,
                Err(Failure::Unprocessed) => {
                    refusals += u32::from(is_first);
                    continue;
                }
                Err(failure) => return Err(failure.explain(reporter).not_received()),
            };
            let head = job.wait_pinned(pin!(poll_fn(|cx| stream.poll_head(cx)))).await;
            match head.inspect_err(|_| stream.doubt_if_silent()).map_err(Error::maybe_received)? {
                Ok((status, headers)) => {
                    let body = Body::new(Source::Http2(stream, self.pool.clone()), &headers);
                    return Ok(Response { status, headers, body });
                }
                Err(Failure::Unprocessed) => {
                    log::debug!("{}: sending again what it did not process", reporter.label);
                    // A connection that has served its quota turns away all who crowd it, which is no refusal.
                    refusals += u32::from(is_first || !stream.is_connection_going_away());
                }
                Err(failure) if stream.was_refused_by_tls() => return Err(failure.explain(reporter).not_received()),
                Err(failure) => return Err(failure.explain(reporter).maybe_received()),
            }
        }
        Err(Failure::Unprocessed.explain(reporter).not_received())
    }

    async fn carrier(&self, job: &Job, purpose: Purpose, reporter: &Reporter) -> Result<Carrier> {
        let allowance = &self.allowances[purpose as usize];
        // A request that is to go again may have been stopped since it was first sent.
        job.check()?;
        // Without a loop the answer could not be waited for, and by then the request would have gone out.
        driver::event_loop()?;
        loop {
            let is_next = allowance.line.is_empty() && allowance.server.line.is_empty();
            let grant = match is_next.then(|| self.pool.try_grant(allowance)) {
                Some(Ok(grant)) => grant,
                _ => Box::pin(self.wait_in_line(job, allowance)).await.map_err(never_sent)?,
            };
            let (dialling, permit) = match grant {
                Grant::Stream(reservation) => return Ok(Carrier::Http2(reservation)),
                Grant::Reused(connection, permit) => return Ok(Carrier::Http1(connection, permit)),
                Grant::Dial(dialling, permit) => (dialling, permit),
            };
            if let Some(carrier) = Box::pin(self.open(job, dialling, permit, reporter)).await? {
                // A stop that came during the last step has not been seen yet.
                return job.check().map(|()| carrier);
            }
        }
    }

    /// First among its client's requests, and then, if the process is short of room, among its server's.
    async fn wait_in_line(&self, job: &Job, allowance: &Arc<Allowance>) -> Result<Grant<'_>> {
        job.forbid_stalling();
        let _first_of_client = job.wait(allowance.line.become_first()).await?;
        let mut first_of_server = None;
        loop {
            let changed = admission::changed().notified();
            job.check()?;
            let is_behind_others = first_of_server.is_none() && !allowance.server.line.is_empty();
            let outcome = if is_behind_others && allowance.room() > 0 {
                Err(Wait::ForRoom(Bound::Process))
            } else {
                self.pool.try_grant(allowance)
            };
            match outcome {
                Ok(grant) => return Ok(grant),
                Err(Wait::ForDial(until)) => drop(job.wait_until(Some(until), changed).await?),
                Err(Wait::ForRoom(Bound::Process)) if first_of_server.is_none() => {
                    first_of_server = Some(job.wait(allowance.server.line.become_first()).await?);
                }
                Err(Wait::ForRoom(Bound::Process)) => {
                    Pool::close_an_unused_http2_connection();
                    // The host may raise its limit, or close descriptors of its own, without a word.
                    job.wait_until(Some(after(admission::SHORTAGE_LIFE)), changed).await?;
                }
                Err(Wait::ForRoom(Bound::Client)) => {
                    first_of_server = None;
                    job.wait(changed).await?;
                }
            }
        }
    }

    /// `None` if the process had no descriptor for it, and will have one when another request is done.
    async fn open(
        &self,
        job: &Job,
        dialling: Dialling<'_>,
        permit: Permit,
        reporter: &Reporter,
    ) -> Result<Option<Carrier>> {
        job.forbid_stalling();
        let (pool, route) = (&self.pool, &self.pool.route);
        if admission::has_too_many_open() {
            Pool::close_an_idle_connection();
        }
        let addresses = names::resolve(job, &route.first_hop().host).await?;
        pool.state.lock().addresses.clone_from(&addresses);
        let began = Instant::now();
        let connected = route.connect(job, &addresses, self.tcp_timeout, reporter).await;
        if job.stopped().is_none() {
            dialling.note_outcome(connected.as_ref().is_ok_and(|connected| connected.speaks_http2));
        }
        let connected = match connected {
            Err(error) if error.kind() == ErrorKind::Internal && job.check().is_ok() => {
                return if Pool::close_an_idle_connection() || admission::note_shortage(permit) {
                    Ok(None)
                } else {
                    Err(error)
                };
            }
            connected => connected?,
        };
        // TCP takes one round trip, and TLS at least one more.
        pool.state.lock().keep_alive.note_round_trip(began.elapsed() / (1 + u32::from(route.origin.is_secure)));
        if !connected.speaks_http2 {
            return Ok(Some(Carrier::Http1(Http1::new(connected.stream), permit)));
        }
        let started = job.wait(Box::pin(Http2::start(connected.stream, permit))).await?;
        let connection = started.map_err(|failure| failure.explain(reporter))?;
        let reservation = connection.reserve_first();
        pool.share(connection);
        Ok(Some(Carrier::Http2(reservation)))
    }
}

fn never_sent(error: Error) -> Error {
    if error.kind() != ErrorKind::Timeout {
        return error;
    }
    error.in_slow_step(format_args!("no connection became free")).adding(&format!(
        "The request was never sent: it waited behind others for a connection. To run more at once, raise \
         {MAX_CONNECTIONS} or the process's limit on descriptors"
    ))
}

async fn exchange(
    job: &Job,
    route: &Route,
    mut connection: Box<Http1>,
    home: Option<(Arc<Pool>, Permit)>,
    request: &Request<'_>,
    reporter: &Reporter,
) -> std::result::Result<Response, Unanswered> {
    connection.begin(|head| encode_head(request, route.forwarding_proxy(), head), request.body);
    let outcome = job.wait_pinned(pin!(connection.read_head())).await;
    let mut may_have_run = connection.has_sent_request();
    let error = match outcome {
        Ok(Ok(head)) => {
            if let Some(((pool, _), limit)) = home.as_ref().zip(head.announced_idle_limit()) {
                pool.state.lock().keep_alive.note_announced(limit);
            }
            if route.forwarding_proxy().is_some() {
                connection.forbid_reuse();
            }
            let body = Body::new(Source::Http1(connection, home), &head.headers);
            return Ok(Response { status: head.status, headers: head.headers, body });
        }
        Ok(Err(failure)) => {
            // TLS 1.3 reports a refused handshake only after our write.
            may_have_run &= connection.responses > 0 || !failure.tls_error().is_some_and(tls::refuses_our_certificate);
            failure.explain(reporter)
        }
        Err(error) => error,
    };
    Err(Unanswered { error, delivery: if may_have_run { Delivery::MaybeReceived } else { Delivery::NotReceived } })
}

/// One request to any origin, on a connection of its own. `admit` sees each address before anything is sent, and the
/// connection is to one of those.
#[cfg(feature = "auth")]
pub(crate) async fn send_once(
    job: &Job,
    request: &Request<'_>,
    options: &Options,
    admit: impl Fn(std::net::IpAddr) -> Result<()>,
    reporter: &Reporter,
) -> Result<Response> {
    let url = &request.location.url;
    let mut route = Route::new(url, options, &mut Secrets::default())?;
    let addresses = names::resolve(job, &route.first_hop().host).await?;
    let reached = match route.proxy {
        Some(_) => look_up(job, url).await?,
        None => addresses.iter().map(|address| address.ip()).collect(),
    };
    reached.into_iter().try_for_each(admit)?;
    route.may_use_http2 = false;
    let connected = route.connect(job, &addresses, options.tcp_timeout, reporter).await?;
    Ok(exchange(job, &route, Http1::new(connected.stream), None, request, reporter).await?)
}

/// The addresses of a host that someone else will connect to. Empty if only they can resolve it.
#[cfg(feature = "auth")]
pub(crate) async fn look_up(job: &Job, url: &Url) -> Result<Vec<std::net::IpAddr>> {
    match names::resolve(job, url.host_str().unwrap_or_default()).await {
        Ok(addresses) => Ok(addresses.iter().map(|address| address.ip()).collect()),
        Err(_) => job.check().map(|()| Vec::new()),
    }
}
