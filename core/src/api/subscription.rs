//! The events of one `listen`.

use super::{Call, Outcome};
use crate::api::types::{Filter, Notification};
use crate::backend::Backend;
use crate::base::error::Result;
use crate::base::json::{self, JsonObject};
use crate::ops::Op;

/// A stream of a server's changes. Dropping it ends the subscription.
///
/// It is a blocking iterator, and [`next_event`](Self::next_event) can be awaited. After a broken stream it reconnects
/// with backoff, and then gives an event that is [`missed`](Notification::missed). It ends when the server or the
/// client closes.
#[derive(Debug)]
pub struct Subscription {
    backend: Backend,
    id: u64,
    /// What the server agreed to send, which may be less than was asked for.
    pub acknowledged: Filter,
}

impl Subscription {
    /// The next event, or `None` after the last. Cancelling the wait loses no event.
    pub fn next_event(&self) -> Call<Option<Notification>> {
        Call::new(Ok((self.backend.clone(), JsonObject::new())), Op::NextEvent(self.id))
    }
}

impl Iterator for Subscription {
    type Item = Result<Notification>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_event().wait().transpose()
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.backend.unlisten(self.id);
    }
}

impl Outcome for Subscription {
    fn read(result: JsonObject, backend: &Backend) -> Self {
        let id = result.get("subscription").and_then(json::integer).unwrap_or_default().unsigned_abs();
        Self {
            backend: backend.clone(),
            id,
            acknowledged: Filter::from_json(&result.members().object("notifications")),
        }
    }
}

impl Outcome for Option<Notification> {
    fn read(result: JsonObject, _: &Backend) -> Self {
        result.get("done").is_none().then(|| result.into())
    }
}
