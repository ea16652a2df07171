//! Calls that go on while a test does something else. A future alone need not, until it is polled.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

/// Dropping it drops the call's future.
pub struct Background<T>(Option<JoinHandle<T>>);

pub fn background<F>(call: F) -> Background<F::Output>
where
    F: IntoFuture<IntoFuture: Send + 'static, Output: Send + 'static>,
{
    Background(Some(RUNTIME.spawn(call.into_future())))
}

impl<T> Background<T> {
    pub fn wait(mut self) -> T {
        pollster::block_on(self.0.take().unwrap()).unwrap()
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        if let Some(task) = self.0.take() {
            task.abort();
            let _ = pollster::block_on(task);
        }
    }
}
