//! The eras that detection has found for HTTP endpoints, shared by all clients in the process. It reads no clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::SetOnce;
use url::Url;

use crate::base::locks::Mutex;
use crate::base::process::PerProcess;
use crate::base::version::{Era, Version};

const MOST_ENTRIES: usize = 4096;
/// An upgraded server goes on accepting `initialize`, so nothing would ever prove a legacy verdict wrong.
const LEGACY_LIFE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    Endpoint(Era, Version),
    /// Another endpoint of this origin is legacy, which only chooses what this one is asked first.
    LegacyOrigin,
    Nothing,
}

#[derive(Default)]
pub(crate) struct Verdicts {
    /// By URL and by origin. No URL equals an origin, which has no path.
    known: Mutex<HashMap<String, (Era, Version, Instant)>>,
    probing: Mutex<HashMap<String, Arc<SetOnce<()>>>>,
}

/// The right to probe an endpoint while other clients wait.
pub(super) struct ProbeGuard<'a> {
    verdicts: &'a Verdicts,
    url: &'a Url,
}

impl Verdicts {
    pub(super) fn of_process() -> &'static Self {
        static VERDICTS: PerProcess<Verdicts> = PerProcess::new();
        VERDICTS.get()
    }

    pub(super) fn get(&self, url: &Url, now: Instant) -> Known {
        let known = self.known.lock();
        let get = |key: &str| known.get(key).filter(|(era, _, at)| *era == Era::Modern || now - *at < LEGACY_LIFE);
        match (get(url.as_str()), get(&url.origin().ascii_serialization())) {
            (Some(&(era, version, _)), _) => Known::Endpoint(era, version),
            (None, Some((Era::Legacy, ..))) => Known::LegacyOrigin,
            _ => Known::Nothing,
        }
    }

    pub(super) fn record(&self, url: &Url, era: Era, version: Version, now: Instant) {
        let mut known = self.known.lock();
        if known.len() >= MOST_ENTRIES {
            let mut ages: Vec<_> = known.values().map(|(.., at)| *at).collect();
            let median = *ages.select_nth_unstable(MOST_ENTRIES / 2).1;
            known.retain(|_, (.., at)| *at > median);
        }
        for key in [url.to_string(), url.origin().ascii_serialization()] {
            known.insert(key, (era, version, now));
        }
    }

    pub(super) fn forget(&self, url: &Url) {
        let mut known = self.known.lock();
        known.remove(url.as_str());
        known.remove(&url.origin().ascii_serialization());
    }

    /// If another client is already probing `url`, the error is a signal that is set when that probe ends.
    pub(super) fn begin_probe<'a>(&'a self, url: &'a Url) -> Result<ProbeGuard<'a>, Arc<SetOnce<()>>> {
        let mut probing = self.probing.lock();
        if let Some(finished) = probing.get(url.as_str()) {
            return Err(finished.clone());
        }
        probing.insert(url.to_string(), Arc::default());
        Ok(ProbeGuard { verdicts: self, url })
    }
}

impl Drop for ProbeGuard<'_> {
    fn drop(&mut self) {
        let finished = self.verdicts.probing.lock().remove(self.url.as_str());
        if let Some(finished) = finished {
            let _ = finished.set(());
        }
    }
}
