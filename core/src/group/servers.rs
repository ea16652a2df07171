//! A group's servers: opened side by side, listed in the background, and closed together.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::catalogue::{Listing, merged};
use super::member::{Member, Plan};
use super::names;
use crate::base::error::{Error, Result, guarded_future};
use crate::base::json::{self, JsonObject, Members};
use crate::base::locks::Mutex;
use crate::base::names::{CALL_HEADERS, CALL_META, LEGACY_SESSION_ID};
use crate::base::options::Options;
use crate::base::process::ProcessMark;
use crate::base::secrets::{is_harmless_header, printable};
use crate::base::topic::Topic;
use crate::config::Config;
use crate::ops::{Engine, List, Op, OpenClient, Request};
use crate::runtime::{Job, Questions, QuestionsOwner, Stop, Stopper, after, spawn};
use crate::wire::code;

pub(crate) struct Servers {
    pub process: ProcessMark,
    pub defaults: Options,
    pub(super) config: Config,
    wait: Duration,
    /// How long a list waits for a server that is still starting. It is no less than `wait`.
    startup_wait: Duration,
    pub(super) members: Mutex<Vec<Member>>,
    /// Counts the changes to `members`.
    revision: watch::Sender<u64>,
    /// Held while entries are resolved, so that an input is asked for once.
    opening: tokio::sync::Mutex<()>,
    /// Shared with every server's client.
    questions: Arc<Questions>,
    /// Each new client takes a strong reference from this, and the channel stays open while any of them exists.
    questions_owner: Weak<QuestionsOwner>,
    closing: Stopper,
}

/// Keeps a group open. Dropping it closes the servers' clients, except those that the user has taken and still holds.
pub(crate) struct OpenGroup {
    pub servers: Arc<Servers>,
    questions: Arc<QuestionsOwner>,
}

impl OpenGroup {
    pub fn new(config: Config, mut defaults: Options, wait: Duration, startup_wait: Duration) -> Result<Self> {
        #[cfg(feature = "auth")]
        if defaults.auth.as_ref().is_some_and(|auth| auth.is_for_one_server()) {
            use crate::base::names::{CLIENT_ID, ISSUER};
            let advice = format!("Put it in that server's entry, or set {ISSUER}");
            return Err(Error::config(format!(
                "a token or {CLIENT_ID} belongs to one server, and a group would offer it to all. {advice}"
            )));
        }
        if let Some((name, _)) = defaults.headers.iter().find(|(name, value)| !is_harmless_header(name, value)) {
            return Err(Error::config(format!(
                "the header {} may hold a secret, and a group would send it to every server. Put it in the entry of \
                 each server that needs it",
                printable(name)
            )));
        }
        if defaults.legacy_session_id.is_some() {
            return Err(Error::config(format!(
                "{LEGACY_SESSION_ID} belongs to one server: put it in that server's entry"
            )));
        }
        defaults.always_probes = true;
        if let Some(answerer) = config.on_input.clone() {
            defaults.answerers.set(Topic::Input, answerer);
        }
        let names: Vec<_> = config.names().collect();
        let members = names.iter().zip(names::prefixes(&names)).enumerate();
        let members = members.map(|(index, (name, prefix))| {
            Member::new(name, prefix, config.transport(index), config.is_disabled(index))
        });
        let members = Mutex::new(members.collect());
        let (revision, opening, closing) = Default::default();
        let questions = QuestionsOwner::new(defaults.answerers.clone());
        let servers = Arc::new(Servers {
            process: ProcessMark::current(),
            defaults,
            config,
            wait,
            startup_wait,
            members,
            revision,
            opening,
            questions: questions.0.clone(),
            questions_owner: Arc::downgrade(&questions),
            closing,
        });
        Ok(Self { servers, questions })
    }
}

impl Drop for OpenGroup {
    fn drop(&mut self) {
        if self.servers.process.is_inherited() {
            return std::mem::forget((self.servers.clone(), self.questions.clone()));
        }
        self.servers.closing.fire(Stop::Closed);
        let _clients: Vec<_> = self.servers.members.lock().iter_mut().map(|member| member.client.take()).collect();
    }
}

impl Servers {
    pub fn names(&self) -> Vec<&str> {
        self.config.names().collect()
    }

    pub async fn run(self: &Arc<Self>, job: &Job, request: Request) -> Result<JsonObject> {
        if request.op == Op::Close {
            return Box::pin(self.close(job)).await.map(|()| JsonObject::new());
        }
        self.process.check()?;
        let _membership = self.closing.join(job);
        job.check()?;
        Box::pin(self.open(job)).await?;
        match request.op {
            Op::Connect => {
                Box::pin(self.wait_for_fetches(job, List::TOOLS, Instant::now())).await.map(|()| JsonObject::new())
            }
            Op::Status => Box::pin(self.status(job, request.params.get("after").and_then(json::integer))).await,
            Op::List(_) if request.has_own_context => Err(Error::config(format!(
                "{CALL_HEADERS} and {CALL_META} would go to every server: list on one server's client"
            ))),
            Op::List(list) => {
                Box::pin(self.refresh(job, list, request.options.fresh)).await?;
                Ok(self.catalogue(list))
            }
            _ => self.route(job, request).await,
        }
    }

    fn catalogue(&self, list: &List) -> JsonObject {
        let (mut listings, mut left_out, mut newly_absent) = (Vec::new(), JsonObject::new(), Vec::new());
        for member in self.members.lock().iter_mut().filter(|member| !member.is_disabled) {
            let shown = member.shown(list);
            if member.note_absence(list, shown.is_none()) {
                newly_absent.push((member.name.clone(), member.reason_for_absence(list)));
            }
            if let Some(listing) = shown {
                listings.push(listing);
            } else {
                let reason = member.reason_for_absence(list);
                left_out = left_out.with(&member.name, reason);
            }
        }
        for (name, reason) in newly_absent {
            let (name, reason) = (printable(&name), reason.as_deref().unwrap_or("no answer in time"));
            log::warn!("{name} is left out of the group's {}: {reason}", list.member);
        }
        merged(list, listings.iter().map(|listing| &**listing), &left_out)
    }

    /// One server's own client. An input that it needs and that has no value yet is an error.
    pub fn client(&self, name: &str) -> Result<Arc<OpenClient>> {
        self.process.check()?;
        let index = self.config.position(name)?;
        if let Some(client) = self.members.lock()[index].client.clone() {
            return client;
        }
        let early = || Error::config("it needs an input, which opening the group asks for");
        let client = self.make_client(index, &mut |_| Err(early()))?;
        self.install(index, Ok(client))
    }

    fn make_client(
        &self,
        index: usize,
        ask: &mut dyn FnMut(JsonObject) -> Result<Option<String>>,
    ) -> Result<Arc<OpenClient>> {
        let (target, options) = self.config.resolve(index, self.defaults.clone(), ask)?;
        OpenClient::with_questions(target, options, self.questions_owner.upgrade().ok_or(Stop::Closed)?).map(Arc::new)
    }

    fn install(&self, index: usize, client: Result<Arc<OpenClient>>) -> Result<Arc<OpenClient>> {
        let mut members = self.members.lock();
        if self.closing.fired() {
            return Err(Stop::Closed.into());
        }
        self.revision.send_modify(|revision| *revision += 1);
        members[index].client.get_or_insert(client).clone()
    }

    /// Starts each server that has not been. Those that need an input go last, so that they hold up no other.
    async fn open(self: &Arc<Self>, job: &Job) -> Result<()> {
        let unstarted = || -> Vec<usize> {
            let mut members = self.members.lock();
            let is_unstarted =
                |member: &mut Member| member.is_connecting() && member.list_state(List::TOOLS).fetch.is_none();
            members.iter_mut().enumerate().filter_map(|(index, member)| is_unstarted(member).then_some(index)).collect()
        };
        if unstarted().is_empty() {
            return Ok(());
        }
        let _opening = job.wait(self.opening.lock()).await?;
        for may_ask in [false, true] {
            for index in unstarted() {
                self.start(job, index, may_ask).await?;
            }
        }
        Ok(())
    }

    /// Starts one server. If its entry needs an input and `may_ask` is false, it does nothing.
    async fn start(self: &Arc<Self>, job: &Job, index: usize, may_ask: bool) -> Result<()> {
        let mut answers: Vec<(String, String)> = Vec::new();
        loop {
            // Resolving an entry is not async, so it stops at an unanswered input and is run again with the answer.
            let mut unanswered = None;
            let client = self.make_client(index, &mut |question| {
                let known = answers.iter().find(|(asked, _)| asked == question.as_str());
                unanswered = known.is_none().then_some(question);
                known.map(|(_, answer)| Some(answer.clone())).ok_or_else(|| Stop::Cancelled.into())
            });
            match unanswered {
                Some(question) if may_ask => {
                    answers.push((question.to_string(), job.ask(Topic::Input, question).await?))
                }
                Some(_) => return Ok(()),
                None => {
                    let _ = self.install(index, client);
                    self.fetch(index, List::TOOLS, false, self.startup_wait);
                    return Ok(());
                }
            }
        }
    }

    /// Lists one server in the background, unless that is already happening.
    pub(super) fn fetch(self: &Arc<Self>, index: usize, list: &'static List, fresh: bool, worth_waiting: Duration) {
        let (engine, name, prefix) = {
            let member = &mut self.members.lock()[index];
            let Some(Ok(client)) = member.client.clone() else { return };
            if member.list_state(list).fetch.is_some() {
                return;
            }
            member.list_state(list).fetch = Some((Instant::now(), after(worth_waiting)));
            (client.engine.clone(), member.name.clone(), member.prefix.clone())
        };
        let servers = self.clone();
        let spawned = spawn(async move {
            let job = Job::background(&servers.questions, Duration::MAX);
            let listed = guarded_future(list_one(&engine, &job, list, fresh)).await;
            servers.record(index, list, listed.map(|result| Listing::new(list, &result, &name, &prefix)));
        });
        if let Err(error) = spawned {
            self.record(index, list, Err(error));
        }
    }

    fn record(&self, index: usize, list: &List, outcome: Result<Listing>) {
        self.members.lock()[index].record(list, outcome, Instant::now());
        self.revision.send_modify(|revision| *revision += 1);
    }

    /// Asks each server that is up for its part of a list, and waits for those that answer in good time.
    pub(super) async fn refresh(self: &Arc<Self>, job: &Job, list: &'static List, fresh: bool) -> Result<()> {
        // A call with a timeout of its own should end in a list that lacks a server, not in an error.
        let cutoff = after(job.remaining().saturating_sub(self.wait));
        if list != List::TOOLS {
            self.wait_for_fetches(job, List::TOOLS, cutoff).await?;
        }
        let plans: Vec<_> = self.members.lock().iter().map(|member| member.plan(list, fresh, Instant::now())).collect();
        for (index, plan) in plans.into_iter().enumerate().filter(|(_, plan)| *plan != Plan::Skip) {
            self.fetch(index, list, fresh, if plan == Plan::Fetch { self.wait } else { Duration::ZERO });
        }
        self.wait_for_fetches(job, list, cutoff).await
    }

    /// The wait for each fetch counts from when that fetch began, so a server that hangs delays only one list. A server
    /// that is still starting gets a longer wait, but the extra time ends at `cutoff`.
    async fn wait_for_fetches(&self, job: &Job, list: &List, cutoff: Instant) -> Result<()> {
        let end = |(began, until): (Instant, Instant)| {
            let usual_end = began.checked_add(self.wait).unwrap_or(until);
            until.min(usual_end.max(cutoff))
        };
        self.wait_for(job, |members| {
            let latest = members.iter_mut().filter_map(|member| member.list_state(list).fetch).map(end).max();
            latest.filter(|until| Instant::now() < *until)
        })
        .await
    }

    /// Waits until the time that `until` returns, or until it returns `None`. It is asked again whenever a member
    /// changes.
    pub(super) async fn wait_for(&self, job: &Job, until: impl Fn(&mut [Member]) -> Option<Instant>) -> Result<()> {
        let mut revision = self.revision.subscribe();
        loop {
            let Some(until) = until(&mut self.members.lock()) else { return Ok(()) };
            let changed = self.questions.serve_until(job, Some(until), revision.changed()).await;
            // Until a call has found its server, only its own limits apply.
            changed.map_err(|error| {
                error.in_slow_step(format_args!("a server of the group did not start and send its list")).of_this_call()
            })?;
        }
    }

    async fn status(&self, job: &Job, seen: Option<i64>) -> Result<JsonObject> {
        let connecting = |members: &[Member]| members.iter().filter(|member| member.is_connecting()).count();
        // A host that only polls the status must still be asked for its servers' tokens.
        self.questions.serve_waiting(job).await?;
        let is_stale = || seen.map(i64::unsigned_abs) == Some(*self.revision.borrow());
        self.wait_for(job, |members| (is_stale() && connecting(members) > 0).then(|| after(Duration::MAX))).await?;
        let (revision, members) = (*self.revision.borrow(), self.members.lock());
        let servers: Vec<_> = members.iter().map(Member::status).collect();
        Ok(JsonObject::new()
            .with("servers", servers)
            .with("connecting", connecting(&members))
            .with("revision", revision))
    }

    async fn close(&self, job: &Job) -> Result<()> {
        if self.process.is_inherited() {
            return Ok(());
        }
        self.closing.fire(Stop::Closed);
        let clients: Vec<_> = self.members.lock().iter().filter_map(|member| member.client.clone()?.ok()).collect();
        clients.iter().for_each(|client| client.engine.begin_close());
        // One server's failure must not cost another its last save.
        let mut outcome = Ok(());
        for client in clients {
            outcome = outcome.and(client.engine.finish_close(job).await);
        }
        outcome
    }
}

/// A server that lacks the feature has an empty list.
async fn list_one(engine: &Arc<Engine>, job: &Job, list: &'static List, fresh: bool) -> Result<JsonObject> {
    engine.run(job, &Request::new(Op::Connect, JsonObject::new())).await?;
    // Some legacy servers hang or go down on a method that they do not know.
    let declared = engine.connector().current().and_then(|connection| Some(connection.legacy.as_ref()?.discovered()));
    let capabilities =
        declared.as_ref().and_then(|declared| declared.get("capabilities")).map(Members::of).unwrap_or_default();
    if !capabilities.0.is_empty() && capabilities.get(list.method.split('/').next().unwrap_or_default()).is_none() {
        return Ok(JsonObject::new());
    }
    let mut request = Request::new(Op::List(list), JsonObject::new());
    request.options.fresh = fresh;
    job.reset_timeout(engine.options.timeout);
    match engine.run(job, &request).await {
        Err(error) if error.code() == Some(code::METHOD_NOT_FOUND) => Ok(JsonObject::new()),
        outcome => outcome,
    }
}
