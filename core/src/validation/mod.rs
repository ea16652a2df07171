//! Checks a tool's result against its `outputSchema`. Both come from the server, so the work is bounded.

mod check;
mod meter;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::process::PerProcess;
use crate::runtime::Job;

/// Why a value did not pass, in words that follow the tool's name.
pub(crate) struct Objection {
    pub kind: ErrorKind,
    pub reason: &'static str,
    /// The validator's own words, which quote the server.
    pub detail: Option<String>,
}

impl Objection {
    pub fn new(kind: ErrorKind, reason: &'static str) -> Self {
        Self { kind, reason, detail: None }
    }

    fn with(self, detail: impl ToString) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }
}

/// For the validations that may run at once.
struct Places(tokio::sync::Semaphore);

impl Default for Places {
    fn default() -> Self {
        Self(tokio::sync::Semaphore::new(4))
    }
}

struct SetOnDrop(Arc<AtomicBool>);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// On a thread of its own, because the validator recurses as deep as the schema says, and cannot be polled.
pub(crate) async fn validate(job: &Job, schema: Arc<str>, value: String) -> Result<Option<Objection>> {
    // A burst of calls must not become a burst of threads.
    static PLACES: PerProcess<Places> = PerProcess::new();
    let place = job.wait(PLACES.get().0.acquire()).await?;
    let abandoned = SetOnDrop(Arc::default());
    let (flag, (sender, receiver)) = (abandoned.0.clone(), tokio::sync::oneshot::channel());
    let thread = std::thread::Builder::new().name("mcpdual-validate".into()).stack_size(meter::STACK_BYTES);
    thread
        .spawn(move || drop((sender.send(check::check(&schema, &value, flag).err()), place)))
        .map_err(|cause| Error::resources("a thread", cause))?;
    job.wait(receiver).await?.map_err(|_| Error::new(ErrorKind::Internal, "the JSON Schema validator failed"))
}
