//! Looks after a pool's idle connections on the shared thread. It closes those that are too old, and learns from those
//! that the server closes.

use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::http2::Condition;
use super::pool::{DRAIN_PATIENCE, Idle, Pool, State};
use crate::runtime::{Task, spawn, timeout};

/// A connection that has been idle for less than this is likely to be used again soon, and stays in its caller's loop.
const TICK: Duration = Duration::from_millis(250);

pub(super) fn start(pool: Weak<Pool>) -> Option<Arc<Task>> {
    let sweeping = async move {
        let mut pause = TICK;
        loop {
            timeout(pause, woken()).await;
            let waker = poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
            let Some(pool) = pool.upgrade() else { return };
            pause = sweep(&mut pool.state.lock(), pool.idle_timeout, &waker);
        }
    };
    // With no thread to be had, each connection is still checked before it is used.
    spawn(sweeping).ok()
}

/// Ends when the task is next woken, whatever for.
async fn woken() {
    let mut has_waited = false;
    poll_fn(|_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// Returns how long it can be until the next sweep. `waker` is woken if a server closes a connection before that.
fn sweep(state: &mut State, idle_timeout: Duration, waker: &Waker) -> Duration {
    let now = Instant::now();
    let overdue = state.unfinished.partition_point(|each| each.since + DRAIN_PATIENCE <= now);
    for mut unfinished in state.unfinished.drain(..overdue) {
        if unfinished.connection.poll_drain(waker) == Poll::Ready(true) {
            let position = state.idle.partition_point(|other| other.since < unfinished.since);
            state.idle.insert(position, unfinished);
        }
    }

    let (mut closed, mut has_busy) = (Vec::new(), false);
    let mut pause = if state.unfinished.is_empty() { Duration::MAX } else { TICK };
    let mut keeps = |idle: Duration| {
        pause = pause.min(if idle < TICK { TICK } else { idle_timeout.saturating_sub(idle) });
        idle < idle_timeout
    };
    state.idle.retain_mut(|Idle { connection, since }| {
        let idle = now.saturating_duration_since(*since);
        if idle >= TICK && !connection.is_still_open(waker) {
            closed.push(Some(idle));
            return false;
        }
        if idle >= TICK {
            connection.shrink();
        }
        keeps(idle)
    });
    // Their own tasks note when they end, so all that matters here is their age.
    state.multiplexed.retain(|connection| match connection.condition(now) {
        Condition::Idle(idle) => keeps(idle),
        Condition::Ended(idle) => {
            closed.push(idle);
            false
        }
        Condition::Busy | Condition::AwaitingSettings | Condition::InDoubt(_) => {
            has_busy = true;
            true
        }
    });
    if has_busy {
        pause = pause.min(idle_timeout.max(TICK));
    }
    closed.into_iter().for_each(|idle| state.note_closed(idle));
    state.sweeper_is_resting = pause > TICK;
    pause
}
