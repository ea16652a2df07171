//! `subscriptions/listen`: a task keeps the stream open, and the caller takes events from a bounded queue.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::{Engine, Request};
use crate::base::error::{Error, ErrorKind, Result, guarded_future};
use crate::base::json::{self, JsonObject, Members};
use crate::base::locks::Mutex;
use crate::base::names::LISTEN;
use crate::era::{Listener, RpcRequest};
use crate::runtime::{Backlog, Job, Stop, spawn};
use crate::wire::{Notification, method};

/// The method of the event which says that others may have been missed.
const MISSED: &str = "mcpdual/missed";

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Each field of a filter, and the notification that it asks for.
const FILTER: [(&str, &str); 4] = [
    ("toolsListChanged", method::TOOLS_CHANGED),
    ("promptsListChanged", method::PROMPTS_CHANGED),
    ("resourcesListChanged", method::RESOURCES_CHANGED),
    ("resourceSubscriptions", method::RESOURCE_UPDATED),
];

#[derive(Default)]
pub(crate) struct Subscriptions(Mutex<(u64, foldhash::HashMap<u64, Arc<Feed>>)>);

struct Feed {
    /// The job of the task that keeps the stream open.
    job: Job,
    filter: JsonObject,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    events: Backlog<Notification>,
    /// What the server agreed to send, when it last did.
    acknowledged: Option<JsonObject>,
    /// Whether the present stream has been acknowledged.
    is_live: bool,
    end: Option<Result<()>>,
}

impl Subscriptions {
    fn end(&self, id: u64) {
        let feed = self.0.lock().1.remove(&id);
        feed.inspect(|feed| feed.job.stop(Stop::Cancelled));
    }
}

/// Ends a subscription that its caller never got to hear of.
struct Unclaimed<'a>(&'a Subscriptions, u64);

impl Drop for Unclaimed<'_> {
    fn drop(&mut self) {
        self.0.end(self.1);
    }
}

impl Engine {
    /// The next event, as `{"method", "params", "missed"}`, or `{"done": true}` after the last.
    pub(super) async fn next_event(&self, job: &Job, id: u64) -> Result<JsonObject> {
        let done = JsonObject::new().with("done", true);
        let Some(feed) = self.subscriptions.0.lock().1.get(&id).cloned() else { return Ok(done) };
        // A cancelled wait must not take an event with it.
        let next = feed.until(|state| match job.stopped() {
            Some(_) => None,
            None if state.events.take_overflow() => Some(Ok(Some(missed("overflow")))),
            None => state
                .events
                .pop()
                .map(|event| Ok(Some(event)))
                .or_else(|| state.end.clone().map(|end| end.map(|()| None))),
        });
        match self
            .questions
            .serve(job, next)
            .await
            .map_err(|error| error.in_slow_step(format_args!("no event came")))?
        {
            Ok(Some(Notification { method, params })) => {
                let is_missed = method == MISSED;
                Ok(JsonObject::new()
                    .with("method", method)
                    .with_raw("params", params.as_str())
                    .with("missed", is_missed))
            }
            last => {
                self.subscriptions.end(id);
                last.map(|_| done)
            }
        }
    }

    pub fn unlisten(&self, subscription: u64) {
        // In a forked child this would shut down the parent's stream.
        if !self.process.is_inherited() {
            self.subscriptions.end(subscription);
        }
    }

    /// Returns `{"subscription", "notifications"}` once the server has acknowledged.
    pub(super) async fn listen(self: &Arc<Self>, job: &Job, request: &Request) -> Result<JsonObject> {
        let filter = checked_filter(&request.params)?;
        let params = JsonObject::new().with("notifications", &filter);
        let mut request =
            Request { op: request.op.clone(), params, options: request.options.clone(), is_personal: true };
        request.options.progress = false;
        let pump_job = Job::background(&self.questions, Duration::MAX);
        let feed = Arc::new(Feed { job: pump_job, filter, state: Mutex::default(), changed: Notify::new() });
        let unclaimed = {
            let (last_id, feeds) = &mut *self.subscriptions.0.lock();
            *last_id += 1;
            feeds.insert(*last_id, feed.clone());
            Unclaimed(&self.subscriptions, *last_id)
        };

        let (engine, pumped) = (self.clone(), feed.clone());
        spawn(async move {
            let end = guarded_future(engine.pump(&pumped, &request)).await;
            pumped.update(|state| state.end = Some(end));
        })?;
        let unacknowledged =
            || Error::protocol(format!("{} ended the subscription without acknowledging it", self.reporter.label));
        let acknowledged = feed.until(|state| {
            let failure = || state.end.clone().map(|end| Err(end.err().unwrap_or_else(unacknowledged)));
            state.acknowledged.clone().map(Ok).or_else(failure)
        });
        let acknowledged = self.questions.serve(job, acknowledged).await.map_err(|error| {
            error.in_slow_step(format_args!("{} did not acknowledge the subscription", self.reporter.label))
        })?;
        job.check()?;
        let result = JsonObject::new().with("subscription", unclaimed.1).with("notifications", acknowledged?);
        std::mem::forget(unclaimed);
        Ok(result)
    }

    /// Returns when the server ends the subscription, the caller does, or it fails in a way that will not pass.
    async fn pump(&self, feed: &Feed, request: &Request) -> Result<()> {
        let job = &feed.job;
        let _membership = self.closing.join(job);
        let listener = Pump { engine: self, feed };
        let rpc = RpcRequest {
            listener: Some(&listener),
            ..RpcRequest::new(request.caller(job), method::LISTEN, &request.params)
        };
        let mut backoff = FIRST_BACKOFF;
        loop {
            job.reset_timeout(request.options.timeout.unwrap_or(self.options.timeout));
            let began = Instant::now();
            let error = match self.send(&rpc).await {
                Ok(_) => return Ok(()),
                Err(error) if job.stopped().is_some() || error.kind() == ErrorKind::Closed => return Ok(()),
                Err(error) => error,
            };
            let was_live = std::mem::take(&mut feed.state.lock().is_live);
            // `Internal` is a lack of descriptors, threads or memory.
            let will_pass = matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Internal)
                || matches!(error.status(), Some(408 | 429 | 500..));
            // What was cancelled is the call that had taken our question to the host.
            let lost_its_host = error.kind() == ErrorKind::Cancelled;
            if !lost_its_host && (!will_pass || feed.state.lock().acknowledged.is_none()) {
                let is_unknown = error.code() == Some(crate::wire::code::METHOD_NOT_FOUND);
                return Err(if is_unknown { error.with_kind(ErrorKind::Unsupported) } else { error });
            }
            if was_live && began.elapsed() > backoff {
                backoff = FIRST_BACKOFF;
            }
            log::info!("{error}; listening again shortly");
            self.memory.forget_results();
            job.reset_timeout(Duration::MAX);
            if job.sleep(jittered(backoff).max(error.retry_after().unwrap_or_default())).await.is_err() {
                return Ok(());
            }
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }
}

struct Pump<'a> {
    engine: &'a Engine,
    feed: &'a Feed,
}

impl Listener for Pump<'_> {
    fn accept(&self, notification: Notification) -> Result<()> {
        let (feed, label) = (self.feed, &self.engine.reporter.label);
        let is_asked_for =
            |(field, name): &(&str, &str)| *name == notification.method && feed.filter.get(field).is_some();
        match notification.method.as_str() {
            method::ACKNOWLEDGED => {
                self.acknowledge(&Members::of(notification.params.get("notifications").unwrap_or_default()))
            }
            method::CANCELLED => Err(Error::new(ErrorKind::Connection, format!("{label} tore the subscription down"))),
            _ if !FILTER.iter().any(is_asked_for) => Ok(()),
            _ if !feed.state.lock().is_live => {
                Err(Error::protocol(format!("{label} sent an event before it acknowledged the subscription")))
            }
            _ => {
                feed.push(notification);
                Ok(())
            }
        }
    }

    fn overflowed(&self) {
        self.feed.push(missed("overflow"));
    }
}

impl Pump<'_> {
    fn acknowledge(&self, agreed: &Members) -> Result<()> {
        let (feed, engine) = (self.feed, self.engine);
        let mut granted = JsonObject::new();
        for (field, _) in feed.filter.iter() {
            match agreed.get(&field).filter(|value| *value == "true" || !json::strings(value).is_empty()) {
                Some(value) => granted.push_raw(&field, value),
                None => log::warn!("{}: the server will not send {field}", engine.reporter.label),
            }
        }
        if granted.len() == 0 {
            let text =
                format!("{} agreed to send none of the notifications that were asked for", engine.reporter.label);
            return Err(Error::new(ErrorKind::Unsupported, text));
        }
        // Whatever changed before this moment was not announced.
        engine.memory.forget_results();
        feed.job.reset_timeout(Duration::MAX);
        // Told only now, so that what the caller fetches in response is covered by the new stream.
        if matches!(&*feed.state.lock(), State { acknowledged: Some(_), is_live: false, .. }) {
            feed.push(missed("reconnected"));
        }
        feed.update(|state| (state.acknowledged, state.is_live) = (Some(granted), true));
        Ok(())
    }
}

impl Feed {
    fn push(&self, event: Notification) {
        let size = event.size();
        self.update(|state| state.events.push(event, size));
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_waiters();
    }

    async fn until<T>(&self, look: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&mut self.state.lock()) {
                return found;
            }
            changed.await;
        }
    }
}

fn missed(reason: &str) -> Notification {
    Notification { method: MISSED.into(), params: JsonObject::new().with("reason", reason) }
}

/// The fields that ask for something.
fn checked_filter(given: &JsonObject) -> Result<JsonObject> {
    let mut filter = JsonObject::new();
    for (field, value) in given.iter() {
        let uris = serde_json::from_str::<Vec<String>>(value).ok();
        match (FILTER.iter().position(|(known, _)| *known == field), value, uris) {
            (Some(_), "null", _) | (Some(..3), "false", _) => {}
            (Some(3), _, Some(uris)) if uris.is_empty() => {}
            (Some(..3), "true", _) | (Some(3), _, Some(_)) => filter.push_raw(&field, value),
            _ => {
                let expected = "toolsListChanged, promptsListChanged and resourcesListChanged as booleans, and resourceSubscriptions as URIs";
                return Err(Error::config(format!(
                    "{LISTEN} cannot take {} in that form: it takes {expected}",
                    crate::base::secrets::printable(&field)
                )));
            }
        }
    }
    if filter.len() == 0 {
        Err(Error::config(format!("{LISTEN} needs at least one kind of notification to ask for")))
    } else {
        Ok(filter)
    }
}

/// Between half of `length` and all of it, so that many clients do not come back at once.
fn jittered(length: Duration) -> Duration {
    let random = std::hash::RandomState::new().hash_one(()) % 1000;
    length.mul_f64(0.5 + random as f64 / 2000.0)
}
