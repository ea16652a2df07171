//! A cache, of bounded size, of results that are still fresh by their `ttlMs`. It reads no clock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::base::json::{self, JsonObject};
use crate::base::locks::Mutex;
use crate::wire::method;

const ENTRY_OVERHEAD_BYTES: usize = 256;
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CacheKey {
    pub method: &'static str,
    /// The URI that was read, or the cursor of a single page.
    pub subject: Option<String>,
    /// Whether the call declared elicitation, which may change the server's answer.
    pub elicits: bool,
}

pub(crate) struct Cache {
    limit: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<CacheKey, (JsonObject, Instant)>,
    by_expiry: BTreeSet<(Instant, CacheKey)>,
    bytes: usize,
    /// Counts invalidations. An answer is not kept if one happened while its request was in flight.
    epoch: u64,
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        Self { limit, state: Mutex::default() }
    }

    pub fn get(&self, key: &CacheKey, now: Instant) -> Option<JsonObject> {
        self.state.lock().entries.get(key).filter(|(_, expiry)| now < *expiry).map(|(result, _)| result.clone())
    }

    pub fn epoch(&self) -> u64 {
        self.state.lock().epoch
    }

    /// `asked_at` and `epoch` are from before the request was sent. The key's old result is dropped even if the new one
    /// is not kept.
    pub fn put(&self, key: CacheKey, result: Option<&JsonObject>, asked_at: Instant, epoch: u64) {
        let mut state = self.state.lock();
        state.remove(&key);
        let Some(result) = result.filter(|_| state.epoch == epoch) else { return };
        let (life, size) = (time_to_live(result).min(LONGEST_LIFE), size_of(&key, result));
        if life.is_zero() || size > self.limit {
            return;
        }
        while let Some((expiry, oldest)) = state.by_expiry.first().cloned() {
            if asked_at < expiry && state.bytes + size <= self.limit {
                break;
            }
            state.remove(&oldest);
        }
        state.bytes += size;
        state.by_expiry.insert((asked_at + life, key.clone()));
        state.entries.insert(key, (result.without_item_index(), asked_at + life));
    }

    /// Drops the results of `method` whose subject starts with `prefix`.
    pub fn forget(&self, method: &'static str, prefix: &str) {
        let mut state = self.state.lock();
        state.epoch += 1;
        let first =
            CacheKey { method, subject: Some(prefix.to_owned()).filter(|prefix| !prefix.is_empty()), elicits: false };
        let matches =
            |key: &&CacheKey| key.method == method && key.subject.as_deref().unwrap_or_default().starts_with(prefix);
        let stale: Vec<CacheKey> =
            state.entries.range(first..).map(|(key, _)| key).take_while(matches).cloned().collect();
        stale.iter().for_each(|key| state.remove(key));
    }

    /// Drops the cached reads of `uri`, of the URIs below it, and of those above it, whose contents may include it.
    pub fn forget_related(&self, uri: &str) {
        self.forget(method::READ_RESOURCE, uri);
        let mut state = self.state.lock();
        if state.entries.is_empty() {
            return;
        }
        let cuts = uri.match_indices(['/', '#', '?']).take(64).flat_map(|(at, _)| [at, at + 1]);
        for (end, elicits) in cuts.flat_map(|end| [(end, false), (end, true)]) {
            state.remove(&CacheKey { method: method::READ_RESOURCE, subject: Some(uri[..end].into()), elicits });
        }
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        *state = State { epoch: state.epoch + 1, ..State::default() };
    }
}

impl State {
    fn remove(&mut self, key: &CacheKey) {
        if let Some((key, (result, expiry))) = self.entries.remove_entry(key) {
            self.bytes -= size_of(&key, &result);
            self.by_expiry.remove(&(expiry, key));
        }
    }
}

fn time_to_live(result: &JsonObject) -> Duration {
    let milliseconds = result.get("ttlMs").and_then(json::integer).unwrap_or(0);
    Duration::from_millis(milliseconds.try_into().unwrap_or(0))
}

fn size_of(key: &CacheKey, result: &JsonObject) -> usize {
    ENTRY_OVERHEAD_BYTES + 2 * key.subject.as_ref().map_or(0, String::len) + result.as_str().len()
}
