//! `subscriptions/listen`: a task keeps the stream open, and the caller takes events from a bounded queue.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::{Request, Requester};
use crate::base::error::{Error, ErrorKind, Result, guarded_future};
use crate::base::json::{self, JsonObject, Members};
use crate::base::locks::Mutex;
use crate::base::names::LISTEN;
use crate::era::{Listener, RpcRequest};
use crate::runtime::{Backlog, Job, Stop, Stopper, spawn};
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

/// A client's subscriptions, by id.
pub(super) struct Subscriptions {
    requester: Arc<Requester>,
    /// The last id that was given out, and the subscriptions that have not ended.
    by_id: Mutex<(u64, foldhash::HashMap<u64, Arc<Subscription>>)>,
    /// The tasks that keep the streams open, for `close` to stop.
    tasks: Arc<Stopper>,
}

/// What the task that reads a stream shares with the caller who takes its events.
struct Subscription {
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

/// Ends a subscription when dropped. It guards one whose id has not yet been returned to the caller.
struct EndOnDrop<'a>(&'a Subscriptions, u64);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.end(self.1);
    }
}

impl Subscriptions {
    pub fn new(requester: Arc<Requester>) -> Self {
        Self { requester, by_id: Mutex::default(), tasks: Arc::default() }
    }

    pub fn close(&self) {
        self.tasks.fire(Stop::Closed);
    }

    pub fn end(&self, id: u64) {
        let subscription = self.by_id.lock().1.remove(&id);
        if let Some(subscription) = subscription {
            subscription.job.stop(Stop::Cancelled);
        }
    }

    /// The next event, as `{"method", "params", "missed"}`, or `{"done": true}` after the last.
    pub async fn next_event(&self, job: &Job, id: u64) -> Result<JsonObject> {
        let done = JsonObject::new().with("done", true);
        let Some(subscription) = self.by_id.lock().1.get(&id).cloned() else { return Ok(done) };
        // A cancelled wait must not take an event with it.
        let next = subscription.until(|state| match job.stopped() {
            Some(_) => None,
            None if state.events.take_overflow() => Some(Ok(Some(missed("overflow")))),
            None => state
                .events
                .pop()
                .map(|event| Ok(Some(event)))
                .or_else(|| state.end.clone().map(|end| end.map(|()| None))),
        });
        match self
            .requester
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
                self.end(id);
                last.map(|_| done)
            }
        }
    }

    /// Returns `{"subscription", "notifications"}` once the server has acknowledged.
    pub async fn listen(&self, job: &Job, request: &Request) -> Result<JsonObject> {
        let filter = checked_filter(&request.params)?;
        let params = JsonObject::new().with("notifications", &filter);
        let mut request =
            Request { op: request.op.clone(), params, options: request.options.clone(), has_own_context: true };
        request.options.progress = false;
        let job_of_task = Job::background(&self.requester.questions, Duration::MAX);
        let subscription =
            Arc::new(Subscription { job: job_of_task, filter, state: Mutex::default(), changed: Notify::new() });
        let guard = {
            let (last_id, feeds) = &mut *self.by_id.lock();
            *last_id += 1;
            feeds.insert(*last_id, subscription.clone());
            EndOnDrop(self, *last_id)
        };

        let (requester, tasks, shared) = (self.requester.clone(), self.tasks.clone(), subscription.clone());
        spawn(async move {
            let _membership = tasks.join(&shared.job);
            let reader = StreamReader { requester: &requester, subscription: &shared };
            let end = guarded_future(reader.run(&request)).await;
            shared.update(|state| state.end = Some(end));
        })?;
        let unacknowledged = || {
            Error::protocol(format!(
                "{} ended the subscription without acknowledging it",
                self.requester.reporter.label
            ))
        };
        let acknowledged = subscription.until(|state| {
            let failure = || state.end.clone().map(|end| Err(end.err().unwrap_or_else(unacknowledged)));
            state.acknowledged.clone().map(Ok).or_else(failure)
        });
        let acknowledged = self.requester.questions.serve(job, acknowledged).await.map_err(|error| {
            error.in_slow_step(format_args!("{} did not acknowledge the subscription", self.requester.reporter.label))
        })?;
        job.check()?;
        let result = JsonObject::new().with("subscription", guard.1).with("notifications", acknowledged?);
        std::mem::forget(guard);
        Ok(result)
    }
}

/// Keeps one subscription's stream open, opening it again after a break, and queues its events.
struct StreamReader<'a> {
    requester: &'a Requester,
    subscription: &'a Subscription,
}

impl Listener for StreamReader<'_> {
    fn accept(&self, notification: Notification) -> Result<()> {
        let (subscription, label) = (self.subscription, &self.requester.reporter.label);
        let is_asked_for =
            |(field, name): &(&str, &str)| *name == notification.method && subscription.filter.get(field).is_some();
        match notification.method.as_str() {
            method::ACKNOWLEDGED => {
                self.acknowledge(&Members::of(notification.params.get("notifications").unwrap_or_default()))
            }
            method::CANCELLED => Err(Error::new(ErrorKind::Connection, format!("{label} tore the subscription down"))),
            _ if !FILTER.iter().any(is_asked_for) => Ok(()),
            _ if !subscription.state.lock().is_live => {
                Err(Error::protocol(format!("{label} sent an event before it acknowledged the subscription")))
            }
            _ => {
                subscription.push(notification);
                Ok(())
            }
        }
    }

    fn overflowed(&self) {
        self.subscription.push(missed("overflow"));
    }
}

impl StreamReader<'_> {
    /// Returns when the server ends the subscription, the caller does, or it fails in a way that a retry cannot mend.
    async fn run(&self, request: &Request) -> Result<()> {
        let (subscription, job) = (self.subscription, &self.subscription.job);
        let rpc = RpcRequest {
            listener: Some(self),
            ..RpcRequest::new(request.context(job), method::LISTEN, &request.params)
        };
        let mut backoff = FIRST_BACKOFF;
        loop {
            job.reset_timeout(request.options.timeout.unwrap_or(self.requester.options.timeout));
            let began = Instant::now();
            let error = match self.requester.send(&rpc).await {
                Ok(_) => return Ok(()),
                Err(error) if job.stopped().is_some() || error.kind() == ErrorKind::Closed => return Ok(()),
                Err(error) => error,
            };
            let was_live = std::mem::take(&mut subscription.state.lock().is_live);
            // `Internal` is a lack of descriptors, threads or memory.
            let is_temporary = matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Internal)
                || matches!(error.status(), Some(408 | 429 | 500..));
            // This task has no host, so another call passes its questions on. It was that call which was cancelled.
            let lost_its_host = error.kind() == ErrorKind::Cancelled;
            if !lost_its_host && (!is_temporary || subscription.state.lock().acknowledged.is_none()) {
                let is_unknown = error.code() == Some(crate::wire::code::METHOD_NOT_FOUND);
                return Err(if is_unknown { error.with_kind(ErrorKind::Unsupported) } else { error });
            }
            if was_live && began.elapsed() > backoff {
                backoff = FIRST_BACKOFF;
            }
            log::info!("{error}; listening again shortly");
            self.requester.memory.forget_results();
            job.reset_timeout(Duration::MAX);
            if job.sleep(jittered(backoff).max(error.retry_after().unwrap_or_default())).await.is_err() {
                return Ok(());
            }
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    fn acknowledge(&self, agreed: &Members) -> Result<()> {
        let (subscription, requester) = (self.subscription, self.requester);
        let mut granted = JsonObject::new();
        for (field, _) in subscription.filter.iter() {
            match agreed.get(&field).filter(|value| *value == "true" || !json::strings(value).is_empty()) {
                Some(value) => granted.push_raw(&field, value),
                None => log::warn!("{}: the server will not send {field}", requester.reporter.label),
            }
        }
        if granted.len() == 0 {
            let text =
                format!("{} agreed to send none of the notifications that were asked for", requester.reporter.label);
            return Err(Error::new(ErrorKind::Unsupported, text));
        }
        // Whatever changed before this moment was not announced.
        requester.memory.forget_results();
        subscription.job.reset_timeout(Duration::MAX);
        // The caller hears of the gap only now, so the new stream reports any change to what it then fetches.
        if matches!(&*subscription.state.lock(), State { acknowledged: Some(_), is_live: false, .. }) {
            subscription.push(missed("reconnected"));
        }
        subscription.update(|state| (state.acknowledged, state.is_live) = (Some(granted), true));
        Ok(())
    }
}

impl Subscription {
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
