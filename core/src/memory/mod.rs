//! What a client remembers of its server's answers, and what makes it forget.

mod fresh;
mod mirror;
mod schemas;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

pub(crate) use fresh::{Fresh, Key};
pub(crate) use mirror::mirrored_headers;
pub(crate) use schemas::Schemas;

use crate::json::JsonObject;
use crate::runtime::Mutex;
use crate::wire::{Notification, method};

/// How long the answer to the probe stands in for asking the same again.
pub(crate) const OPENING_LIFE: Duration = Duration::from_secs(1);

pub(crate) struct Memory {
    pub fresh: Fresh,
    pub schemas: Schemas,
    opening: Mutex<Option<(&'static str, JsonObject, Instant)>>,
}

impl Memory {
    pub fn new(cache_bytes: usize) -> Self {
        Self { fresh: Fresh::new(cache_bytes), schemas: Schemas::default(), opening: Mutex::default() }
    }

    pub fn keep_opening(&self, method: &'static str, result: JsonObject) {
        *self.opening.lock() = Some((method, result, Instant::now()));
    }

    pub fn take_opening(&self, method: &str) -> Option<JsonObject> {
        let (_, result, received) = self.opening.lock().take_if(|(asked, ..)| *asked == method)?;
        (received.elapsed() < OPENING_LIFE).then_some(result)
    }

    /// Sees every notification as it arrives, whichever request it belongs to.
    pub fn notice(&self, notification: &Notification) {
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

    /// For when the server may be another one, or its notifications may have been missed.
    pub fn forget_results(&self) {
        self.fresh.clear();
        self.opening.lock().take();
    }
}
