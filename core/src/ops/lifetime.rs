//! How a client opens and closes, and what happens to all of them when the process exits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use slab::Slab;

use super::Engine;
use crate::base::error::Result;
use crate::base::locks::Mutex;
use crate::base::options::Options;
use crate::base::process::{self, PerProcess};
use crate::base::target::Target;
use crate::runtime::{Cleanups, QuestionsOwner, after};

const EXIT_DEADLINE: Duration = Duration::from_secs(2);
/// As long as one request to an issuer may take.
const REFRESH_DEADLINE: Duration = Duration::from_secs(30);

static ENGINES: PerProcess<Mutex<Slab<Weak<Engine>>>> = PerProcess::new();

/// Keeps a client open, and closes it when dropped. Running calls hold only the engine, so they do not keep it open.
pub(crate) struct OpenClient {
    pub engine: Arc<Engine>,
    _questions: Arc<QuestionsOwner>,
    registration: usize,
}

impl OpenClient {
    pub fn new(target: Target, options: Options) -> Result<Self> {
        let questions = QuestionsOwner::new(options.answerers.clone());
        Self::with_questions(target, options, questions)
    }

    /// For a server of a group, which shares the group's channel for questions to the host.
    pub fn with_questions(target: Target, options: Options, questions: Arc<QuestionsOwner>) -> Result<Self> {
        static CLOSES_AT_EXIT: AtomicBool = AtomicBool::new(false);
        let entry_keys = options.entry_keys.clone();
        let engine = Arc::new(
            Engine::new(target, options, questions.0.clone()).map_err(|error| error.with_entry_keys(&entry_keys))?,
        );
        if !CLOSES_AT_EXIT.swap(true, Ordering::AcqRel) {
            process::at_exit(at_exit);
        }
        let registration = ENGINES.get().lock().insert(Arc::downgrade(&engine));
        Ok(Self { engine, _questions: questions, registration })
    }
}

impl Drop for OpenClient {
    fn drop(&mut self) {
        if self.engine.process.is_inherited() {
            // Any clean-up would end the parent's server, session or connections.
            return std::mem::forget((self.engine.clone(), self._questions.clone()));
        }
        self.engine.close_unawaited();
        ENGINES.get().lock().remove(self.registration);
    }
}

/// Closes every open client concurrently, and waits up to two seconds in all for their servers and sessions to end.
/// Then it does [`finish_refreshes`].
///
/// On Unix this runs by itself when the process exits. On Windows, call it before `main` returns if servers should
/// see the end of their input; otherwise the system kills them.
pub fn shutdown() {
    let deadline = after(EXIT_DEADLINE);
    let engines: Vec<_> = ENGINES.get().lock().iter().filter_map(|(_, engine)| engine.upgrade()).collect();
    for engine in engines {
        engine.close_unawaited();
        engine.requester.questions.abandon();
    }
    Cleanups::wait_for_all(deadline);
    finish_refreshes();
}

/// Waits up to 30 seconds for the refreshes of stored logins that are under way.
///
/// A process that exits before the issuer answers may have spent its refresh token and lost the next.
pub fn finish_refreshes() {
    Cleanups::wait_for_refreshes(after(REFRESH_DEADLINE));
}

/// Has neither [`finish_refreshes`] nor the process's exit wait for refreshes, as when the user has interrupted it.
pub fn abandon_refreshes() {
    Cleanups::abandon_refreshes();
}

extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(shutdown);
}
