//! What a client remembers of its server's answers, and what makes it forget.

mod cache;
mod mirror;
mod schemas;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use cache::{Cache, CacheKey};
pub(crate) use mirror::mirrored_headers;
pub(crate) use schemas::Schemas;

use crate::base::json::{self, JsonObject};
use crate::base::locks::Mutex;
use crate::era::ConnectObserver;
use crate::runtime::{sleep, spawn};
use crate::transport::Observer;
use crate::wire::{Notification, method};

/// For this long, the result of detection's probe is used as the answer to the same request from the caller.
const PROBE_RESULT_LIFE: Duration = Duration::from_secs(1);

pub(crate) struct Memory {
    pub cache: Cache,
    pub schemas: Schemas,
    /// Whether output schemas are needed too.
    validates: bool,
    probe_result: Mutex<Option<(&'static str, JsonObject, Instant)>>,
}

impl Memory {
    pub fn new(cache_bytes: usize, validates: bool) -> Self {
        Self { cache: Cache::new(cache_bytes), schemas: Schemas::default(), validates, probe_result: Mutex::default() }
    }

    pub fn take_probe_result(&self, method: &str) -> Option<JsonObject> {
        let (_, result, received) = self.probe_result.lock().take_if(|(asked, ..)| *asked == method)?;
        (received.elapsed() < PROBE_RESULT_LIFE).then_some(result)
    }

    /// Empties the cache, because the server may have changed or its notifications may have been missed.
    pub fn forget_results(&self) {
        self.cache.clear();
        self.probe_result.lock().take();
    }
}

impl Observer for Memory {
    fn notified(&self, notification: &Notification) {
        match notification.method.as_str() {
            method::TOOLS_CHANGED => {
                self.cache.forget(method::LIST_TOOLS, "");
                self.schemas.clear();
                self.take_probe_result(method::LIST_TOOLS);
            }
            method::PROMPTS_CHANGED => self.cache.forget(method::LIST_PROMPTS, ""),
            method::RESOURCES_CHANGED => {
                self.cache.forget(method::LIST_RESOURCES, "");
                self.cache.forget(method::LIST_TEMPLATES, "");
            }
            method::RESOURCE_UPDATED => {
                self.cache.forget_related(&notification.params.get_str("uri").unwrap_or_default());
            }
            _ => {}
        }
    }

    fn identity_changed(&self) {
        self.forget_results();
    }
}

impl ConnectObserver for Memory {
    fn connected(self: Arc<Self>, probe_result: Option<(&'static str, JsonObject)>, has_own_headers: bool) {
        self.forget_results();
        let is_complete = |result: &JsonObject| result.get_str("resultType").is_none_or(|kind| kind == "complete");
        let Some((asked, result)) = probe_result.filter(|(_, result)| is_complete(result)) else { return };
        for tool in json::objects(result.get("tools").filter(|_| asked == method::LIST_TOOLS).unwrap_or("[]")) {
            let _ = tool.str("name").map(|name| self.schemas.learn(&name, &tool, self.validates));
        }
        if has_own_headers {
            return;
        }
        *self.probe_result.lock() = Some((asked, result, Instant::now()));
        // An idle client should not hold a large page that nobody asked for.
        let memory = Arc::downgrade(&self);
        let _ = spawn(async move {
            sleep(PROBE_RESULT_LIFE).await;
            memory.upgrade().and_then(|memory| memory.take_probe_result(asked));
        });
    }
}
