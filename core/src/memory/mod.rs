//! What a client remembers of its server's answers, and what makes it forget.

mod fresh;
mod mirror;
mod schemas;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use fresh::{Fresh, Key};
pub(crate) use mirror::mirrored_headers;
pub(crate) use schemas::Schemas;

use crate::base::json::{self, JsonObject};
use crate::base::locks::Mutex;
use crate::era::ConnectObserver;
use crate::runtime::{sleep, spawn};
use crate::transport::Observer;
use crate::wire::{Notification, method};

/// How long the answer to the probe stands in for asking the same again.
const OPENING_LIFE: Duration = Duration::from_secs(1);

pub(crate) struct Memory {
    pub fresh: Fresh,
    pub schemas: Schemas,
    /// Whether output schemas are needed too.
    validates: bool,
    opening: Mutex<Option<(&'static str, JsonObject, Instant)>>,
}

impl Memory {
    pub fn new(cache_bytes: usize, validates: bool) -> Self {
        Self { fresh: Fresh::new(cache_bytes), schemas: Schemas::default(), validates, opening: Mutex::default() }
    }

    pub fn take_opening(&self, method: &str) -> Option<JsonObject> {
        let (_, result, received) = self.opening.lock().take_if(|(asked, ..)| *asked == method)?;
        (received.elapsed() < OPENING_LIFE).then_some(result)
    }

    /// For when the server may be another one, or its notifications may have been missed.
    pub fn forget_results(&self) {
        self.fresh.clear();
        self.opening.lock().take();
    }
}

impl Observer for Memory {
    fn notified(&self, notification: &Notification) {
        match notification.method.as_str() {
            method::TOOLS_CHANGED => {
                self.fresh.forget(method::LIST_TOOLS, "");
                self.schemas.mark_stale();
                self.take_opening(method::LIST_TOOLS);
            }
            method::PROMPTS_CHANGED => self.fresh.forget(method::LIST_PROMPTS, ""),
            method::RESOURCES_CHANGED => {
                self.fresh.forget(method::LIST_RESOURCES, "");
                self.fresh.forget(method::LIST_TEMPLATES, "");
            }
            method::RESOURCE_UPDATED => {
                self.fresh.forget_related(&notification.params.get_str("uri").unwrap_or_default());
            }
            _ => {}
        }
    }

    fn identity_changed(&self) {
        self.forget_results();
    }
}

impl ConnectObserver for Memory {
    fn connected(self: Arc<Self>, opening: Option<(&'static str, JsonObject)>, is_personal: bool) {
        self.forget_results();
        let is_complete = |result: &JsonObject| result.get_str("resultType").is_none_or(|kind| kind == "complete");
        let Some((asked, result)) = opening.filter(|(_, result)| is_complete(result)) else { return };
        for tool in json::objects(result.get("tools").filter(|_| asked == method::LIST_TOOLS).unwrap_or("[]")) {
            let _ = tool.str("name").map(|name| self.schemas.learn(&name, &tool, self.validates));
        }
        if is_personal {
            return;
        }
        *self.opening.lock() = Some((asked, result, Instant::now()));
        // An idle client should not hold a large page that nobody asked for.
        let memory = Arc::downgrade(&self);
        let _ = spawn(async move {
            sleep(OPENING_LIFE).await;
            memory.upgrade().and_then(|memory| memory.take_opening(asked));
        });
    }
}
