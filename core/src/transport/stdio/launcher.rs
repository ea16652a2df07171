//! Starts a server's processes, one at a time, since some servers hold a lock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Ending, Process, Program, supervisor};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{Job, Mutex, Stop};
use crate::transport::Peer;

const RESTART_WINDOW: Duration = Duration::from_secs(60);

pub(crate) struct Launcher {
    program: Program,
    peer: Arc<Peer>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Process>>,
    restarts: VecDeque<Instant>,
    closed: bool,
}

impl Launcher {
    pub fn new(program: Program, peer: Arc<Peer>) -> Self {
        Self { program, peer, state: Mutex::default() }
    }

    /// Callers take turns: they hold the client's connection lock.
    pub async fn start(&self, job: &Job) -> Result<Arc<Process>> {
        let previous = self.state.lock().current.clone();
        if let Some(previous) = previous {
            previous.end(Ending::Graceful);
            job.wait(previous.ended()).await?;
        }
        let mut state = self.state.lock();
        if state.closed {
            return Err(Stop::Closed.into());
        }
        let process = supervisor::launch(self.program.to_command(&self.peer.label)?, self.peer.clone())?;
        Ok(state.current.insert(process).clone())
    }

    /// Counts one restart of a server that has died, or refuses it if the server keeps dying without being of use.
    pub fn admit_restart(&self) -> Result<()> {
        let mut state = self.state.lock();
        let Some(last) = state.current.clone() else { return Ok(()) };
        let was_of_use = last.take_served();
        state.restarts.retain(|at| !was_of_use && at.elapsed() < RESTART_WINDOW);
        let limit = self.peer.options.max_restarts;
        if state.restarts.len() < limit {
            state.restarts.push_back(Instant::now());
            return Ok(());
        }
        let error = last.death().unwrap_or_else(|| Error::new(ErrorKind::Connection, "the server has ended"));
        let mut error = error
            .adding(&format!("It is not started again now: the limit is {limit} restarts a minute (max_restarts)"));
        error.0.fault = None;
        Err(error.with_kind(ErrorKind::Connection))
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        if let Some(process) = state.current.take() {
            process.end(Ending::Graceful);
        }
    }
}
