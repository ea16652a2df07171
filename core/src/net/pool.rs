//! The connections of one route, which all clients with that route share.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::task::{Poll, Wake, Waker};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::admission::{self, Allowance, Bound, Permit, Purpose, ServerShare};
use super::http1::Http1;
use super::http2::{Condition, Http2, Reservation};
use super::keep_alive::KeepAlive;
use super::route::Route;
use super::sweeper;
use crate::base::locks::Mutex;
use crate::base::process::PerProcess;
use crate::runtime::Task;

/// A stream that has not ended this long after its answer is not going to.
pub(super) const DRAIN_PATIENCE: Duration = Duration::from_millis(100);
/// This many streams that are open after their answer mean that the server never ends them.
const MOST_UNFINISHED: usize = 8;
/// How long requests wait for a new connection that may turn out to carry them all.
const DIAL_PATIENCE: Duration = Duration::from_secs(1);

/// By host.
static POOLS: PerProcess<Mutex<HashMap<String, Vec<Weak<Pool>>>>> = PerProcess::new();

pub(super) struct Pool {
    pub route: Route,
    pub idle_timeout: Duration,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// Newest last, and taken from there, so that spare connections expire.
    pub idle: VecDeque<Idle>,
    /// Answered, but the end of the body is still to come. Oldest first.
    pub unfinished: VecDeque<Idle>,
    pub multiplexed: Vec<Arc<Http2>>,
    pub keep_alive: KeepAlive,
    /// Of the first hop, when it was last dialled.
    pub addresses: Vec<SocketAddr>,
    pub sweeper: Option<Arc<Task>>,
    /// Whether the sweeper must be woken to look at a connection that has just become idle.
    pub sweeper_is_resting: bool,
    /// Whether the last dial gave anything but HTTP/2, so that no request should wait for another's.
    dials_apart: bool,
    dialling_since: Option<Instant>,
    shares: HashMap<(String, usize), Weak<ServerShare>>,
    users: usize,
}

pub(super) struct Idle {
    pub connection: Box<Http1>,
    pub since: Instant,
}

/// What a request gets.
pub(super) enum Grant<'a> {
    Stream(Reservation),
    Reused(Box<Http1>, Permit),
    Dial(Dialling<'a>, Permit),
}

/// Why it gets nothing yet.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    ForRoom(Bound),
    /// For a connection that is being opened, until then at most.
    ForDial(Instant),
}

impl Pool {
    pub fn of(route: Route, idle_timeout: Duration) -> Arc<Self> {
        // Dropped after the lock, since the last hold on a pool takes it too.
        let others: Vec<_>;
        let mut pools = POOLS.get().lock();
        let of_host = pools.entry(route.origin.host.clone()).or_default();
        others = of_host.iter().filter_map(Weak::upgrade).collect();
        if let Some(same) = others.iter().find(|pool| pool.route == route && pool.idle_timeout == idle_timeout) {
            return same.clone();
        }
        let state = State { dials_apart: !route.may_use_http2, ..State::default() };
        let pool = Arc::new(Self { route, idle_timeout, state: Mutex::new(state) });
        of_host.push(Arc::downgrade(&pool));
        pool
    }

    /// Each path is a server of its own, since a gateway has many behind one origin.
    pub fn share_of(&self, path: &str, purpose: Purpose) -> Arc<ServerShare> {
        let (shares, key) = (&mut self.state.lock().shares, (path.to_owned(), purpose as usize));
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| share.strong_count() > 0);
        }
        shares.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::default();
            shares.insert(key, Arc::downgrade(&share));
            share
        })
    }

    pub fn try_grant(&self, allowance: &Arc<Allowance>) -> Result<Grant<'_>, Wait> {
        let now = Instant::now();
        let mut state = self.state.lock();
        if let Some(reservation) = state.reserve_stream(allowance.purpose, now, self.idle_timeout)? {
            return Ok(Grant::Stream(reservation));
        }
        let permit = allowance.try_take().map_err(Wait::ForRoom)?;
        while let Some(Idle { mut connection, since }) = state.idle.pop_back() {
            let idle = now.saturating_duration_since(since);
            let is_safe = idle < self.idle_timeout && state.keep_alive.is_safe(idle);
            drop(state);
            if is_safe && connection.is_ready_after(idle) {
                if idle > DRAIN_PATIENCE {
                    self.state.lock().keep_alive.note_survived(idle);
                }
                return Ok(Grant::Reused(connection, permit));
            }
            drop(connection);
            state = self.state.lock();
        }
        if let Some(Idle { mut connection, since }) = state.unfinished.pop_front() {
            let is_crowded = state.unfinished.len() >= MOST_UNFINISHED.min(allowance.room());
            drop(state);
            let is_recent = now < since + DRAIN_PATIENCE;
            let has_ended = connection.poll_drain(Waker::noop());
            if has_ended == Poll::Ready(true) && connection.is_still_open(Waker::noop()) {
                return Ok(Grant::Reused(connection, permit));
            }
            state = self.state.lock();
            if has_ended.is_pending() && is_recent && !is_crowded {
                state.unfinished.push_front(Idle { connection, since });
            }
        }
        state.dialling_since = Some(now);
        Ok(Grant::Dial(Dialling { pool: self, since: now }, permit))
    }

    pub fn give_back(self: &Arc<Self>, connection: Box<Http1>) {
        let mut state = self.state.lock();
        if state.users == 0 || !connection.may_be_reused() || self.idle_timeout.is_zero() {
            return;
        }
        let list = if connection.is_at_end() { &mut state.idle } else { &mut state.unfinished };
        list.push_back(Idle { connection, since: Instant::now() });
        self.have_swept(&mut state);
    }

    /// Offers a new connection's other streams to everybody.
    pub fn share(self: &Arc<Self>, connection: Arc<Http2>) {
        let mut state = self.state.lock();
        if state.users > 0 {
            state.multiplexed.push(connection);
            self.have_swept(&mut state);
        }
    }

    pub fn note_finished_stream(self: &Arc<Self>) {
        self.have_swept(&mut self.state.lock());
    }

    fn have_swept(self: &Arc<Self>, state: &mut State) {
        match &state.sweeper {
            None => state.sweeper = sweeper::start(Arc::downgrade(self)),
            Some(sweeper) if std::mem::take(&mut state.sweeper_is_resting) => sweeper.wake_by_ref(),
            Some(_) => {}
        }
    }

    /// Frees a descriptor for another server, if any pool has one to spare.
    pub fn close_an_idle_connection() -> bool {
        Self::in_any_pool(|state| state.idle.pop_front().is_some()) || Self::close_an_unused_http2_connection()
    }

    /// Unlike an idle HTTP/1.1 connection, it counts as in use.
    pub fn close_an_unused_http2_connection() -> bool {
        Self::in_any_pool(|State { multiplexed, .. }| {
            let unused =
                multiplexed.iter().position(|each| matches!(each.condition(Instant::now()), Condition::Idle(_)));
            unused.map(|at| multiplexed.remove(at)).is_some()
        })
    }

    fn in_any_pool(close: impl Fn(&mut State) -> bool) -> bool {
        let pools: Vec<_> = POOLS.get().lock().values().flatten().filter_map(Weak::upgrade).collect();
        pools.iter().any(|pool| close(&mut pool.state.lock()))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let (mut pools, host) = (POOLS.get().lock(), &self.route.origin.host);
        if let Some(of_host) = pools.get_mut(host) {
            of_host.retain(|pool| pool.strong_count() > 0);
            if of_host.is_empty() {
                pools.remove(host);
            }
        }
        // It finds the pool gone, and ends.
        self.state.lock().sweeper.take().into_iter().for_each(Wake::wake);
    }
}

impl State {
    /// `None` if the request needs a connection of its own.
    fn reserve_stream(
        &mut self,
        purpose: Purpose,
        now: Instant,
        idle_timeout: Duration,
    ) -> Result<Option<Reservation>, Wait> {
        let (mut index, mut awaits_settings) = (0, false);
        while let Some(connection) = self.multiplexed.get(index) {
            let is_usable = match connection.fresh_condition(now) {
                Condition::Busy => true,
                Condition::AwaitingSettings => {
                    awaits_settings = true;
                    true
                }
                Condition::Idle(idle) => {
                    let is_safe = idle < idle_timeout && self.keep_alive.is_safe(idle);
                    self.keep_alive.note_survived(idle);
                    is_safe
                }
                Condition::Ended(idle) => {
                    self.note_closed(idle);
                    false
                }
            };
            if !is_usable {
                self.multiplexed.remove(index);
            } else if let Some(reservation) = self.multiplexed[index].reserve(purpose) {
                return Ok(Some(reservation));
            } else {
                index += 1;
            }
        }
        let until = self.dialling_since.map(|since| since + DIAL_PATIENCE).filter(|until| now < *until);
        match until.or(awaits_settings.then(|| now + DIAL_PATIENCE)) {
            Some(until) if !self.dials_apart => Err(Wait::ForDial(until)),
            _ => Ok(None),
        }
    }

    /// A close right after an answer says nothing of a limit.
    pub fn note_closed(&mut self, idle: Option<Duration>) {
        if let Some(idle) = idle.filter(|idle| *idle > DRAIN_PATIENCE) {
            self.keep_alive.note_closed(idle);
        }
    }
}

/// A connection that is being opened. If it may speak HTTP/2, other requests wait to see.
pub(super) struct Dialling<'a> {
    pool: &'a Pool,
    since: Instant,
}

impl Dialling<'_> {
    pub fn note_outcome(&self, speaks_http2: bool) {
        self.pool.state.lock().dials_apart = !speaks_http2;
    }
}

impl Drop for Dialling<'_> {
    fn drop(&mut self) {
        self.pool.state.lock().dialling_since.take_if(|since| *since == self.since);
        admission::changed().notify_waiters();
    }
}

/// While there is one, the pool keeps its connections.
pub(crate) struct PoolUser(Arc<Pool>);

impl PoolUser {
    pub(super) fn new(pool: &Arc<Pool>) -> Self {
        pool.state.lock().users += 1;
        Self(pool.clone())
    }
}

impl Drop for PoolUser {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.users -= 1;
        if state.users == 0 {
            (state.idle, state.unfinished, state.multiplexed) = Default::default();
        }
    }
}
