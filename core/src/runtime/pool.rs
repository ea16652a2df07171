//! Threads for blocking work. The pool grows on demand, so that a hung server starves nobody.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::{Condvar, Mutex, after};
use crate::error::{Error, Result};

const STACK_BYTES: usize = 512 * 1024;
const IDLE_LIFE: Duration = Duration::from_secs(5);

/// Runs with a function to call once nothing that could block is left.
type Task = Box<dyn FnOnce(&mut dyn FnMut()) + Send>;

#[derive(Default)]
pub(crate) struct Pool {
    /// A stack, so that the warmest thread is used and the spare ones retire.
    idle: Mutex<Vec<Arc<Worker>>>,
}

#[derive(Default)]
struct Worker {
    task: Mutex<Option<Task>>,
    assigned: Condvar,
}

impl Pool {
    pub fn spawn(&'static self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        self.spawn_then(work, drop)
    }

    /// Runs `work`, and then the quick `deliver`. The thread counts as idle in between, so that a caller who answers
    /// a delivery with more work finds it, instead of starting another.
    pub fn spawn_then<T>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
        deliver: impl FnOnce(T) + Send + 'static,
    ) -> Result<()> {
        let task: Task = Box::new(|become_idle| {
            let output = work();
            become_idle();
            deliver(output);
        });
        let idle = self.idle.lock().pop();
        if let Some(worker) = idle {
            *worker.task.lock() = Some(task);
            worker.assigned.notify_one();
            return Ok(());
        }
        let thread = std::thread::Builder::new().name("mcpdual-call".into()).stack_size(STACK_BYTES);
        thread.spawn(|| self.work(task)).map(drop).map_err(|cause| Error::resources("a thread", cause))
    }

    fn work(&self, first: Task) {
        let worker = Arc::new(Worker::default());
        let mut next = Some(first);
        while let Some(task) = next {
            let mut listed = false;
            let mut become_idle = || {
                if !std::mem::replace(&mut listed, true) {
                    self.idle.lock().push(worker.clone());
                }
            };
            let _ = catch_unwind(AssertUnwindSafe(|| task(&mut become_idle)));
            become_idle();
            next = self.next_task(&worker);
        }
    }

    fn next_task(&self, worker: &Arc<Worker>) -> Option<Task> {
        loop {
            let mut task = worker.assigned.wait_for(worker.task.lock(), after(IDLE_LIFE), Option::is_some);
            if task.is_some() {
                return task.take();
            }
            let mut idle = self.idle.lock();
            // If it is no longer listed, a task is on its way.
            if let Some(position) = idle.iter().position(|other| Arc::ptr_eq(other, worker)) {
                idle.remove(position);
                return None;
            }
        }
    }
}
