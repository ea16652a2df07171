//! Starts a server's processes, one at a time, since some servers hold a lock.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::program::Program;
use super::{Ending, Process, supervisor};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::locks::Mutex;
use crate::base::names::MAX_RESTARTS;
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::runtime::{Job, Stop};
use crate::transport::Hooks;

const RESTART_WINDOW: Duration = Duration::from_secs(60);

pub(crate) struct Launcher {
    program: Program,
    max_restarts: usize,
    pub(in crate::transport) context: Arc<Context>,
    state: Mutex<State>,
}

/// What each of its processes needs.
pub(in crate::transport) struct Context {
    pub reporter: Arc<Reporter>,
    pub hooks: Hooks,
    pub max_message_bytes: usize,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Process>>,
    restarts: VecDeque<Instant>,
    closed: bool,
}

impl Launcher {
    pub fn new(command: Vec<OsString>, options: &Options, mut reporter: Reporter, hooks: Hooks) -> Result<Self> {
        let program = Program::new(command, options, &mut reporter.secrets)?;
        let context = Context { reporter: Arc::new(reporter), hooks, max_message_bytes: options.max_message_bytes };
        Ok(Self { program, max_restarts: options.max_restarts, context: Arc::new(context), state: Mutex::default() })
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
        let process = supervisor::launch(self.program.to_command(&self.context.reporter.label)?, &self.context)?;
        Ok(state.current.insert(process).clone())
    }

    /// Counts one restart of a server that has died, or refuses it if the server keeps dying without being of use.
    pub fn admit_restart(&self) -> Result<()> {
        let mut state = self.state.lock();
        let Some(last) = state.current.clone() else { return Ok(()) };
        let was_of_use = last.take_served();
        state.restarts.retain(|at| !was_of_use && at.elapsed() < RESTART_WINDOW);
        let limit = self.max_restarts;
        if state.restarts.len() < limit {
            state.restarts.push_back(Instant::now());
            return Ok(());
        }
        let error = last.death().unwrap_or_else(|| Error::new(ErrorKind::Connection, "the server has ended"));
        let mut error = error
            .adding(&format!("It is not started again now: the limit is {limit} restarts a minute ({MAX_RESTARTS})"));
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
