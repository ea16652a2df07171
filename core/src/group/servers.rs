//! A group's servers: opened side by side, listed in the background, and closed together.
//!
//! Every job here blocks its thread, since any server that it is routed to may be on HTTP.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::catalogue::{Listing, merged};
use super::member::{Member, Plan};
use super::names;
use crate::api::{Client, Options};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::json::{self, JsonObject, Members};
use crate::ops::{Engine, List, Op, Request, guarded};
use crate::runtime::{Closable, Job, Mutex, Relay, Shared, Stop, Stopper, Topic, after, complete, shared};
use crate::secrets::names_a_secret;
use crate::wire::code;

pub(crate) struct Servers {
    pub shared: &'static Shared,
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
    relay: Arc<Relay>,
    closing: Stopper,
}

/// The user's hold on a group. When it goes, so do the clients that the user has no hold on.
pub(crate) struct GroupOwner(pub Arc<Servers>);

impl GroupOwner {
    pub fn new(config: Config, mut defaults: Options, wait: Duration, startup_wait: Duration) -> Result<Self> {
        #[cfg(feature = "auth")]
        if defaults.auth.as_ref().is_some_and(|auth| auth.is_for_one_server()) {
            let advice = "Put it in that server's entry, or name its issuer";
            return Err(Error::config(format!(
                "a token or a client_id belongs to one server, and a group would offer it to all. {advice}"
            )));
        }
        if let Some((name, _)) = defaults.headers.iter().find(|(name, _)| names_a_secret(name)) {
            return Err(Error::config(format!(
                "the header {} holds a secret, and a group would send it to every server. Put it in one server's entry",
                crate::printable(name)
            )));
        }
        if defaults.legacy_session_id.is_some() {
            return Err(Error::config("legacy_session_id belongs to one server: put it in that server's entry"));
        }
        defaults.always_probes = true;
        if let Some(answerer) = config.on_input.clone() {
            defaults = defaults.answering(Topic::Input, answerer);
        }
        let names: Vec<_> = config.names().collect();
        let members = names.iter().zip(names::prefixes(&names)).enumerate();
        let members = members.map(|(index, (name, prefix))| {
            Member::new(name, prefix, config.transport(index), config.is_disabled(index))
        });
        let members = Mutex::new(members.collect());
        let (revision, opening, relay, closing) = Default::default();
        Ok(Self(Arc::new(Servers {
            shared: shared(),
            defaults,
            config,
            wait,
            startup_wait,
            members,
            revision,
            opening,
            relay,
            closing,
        })))
    }
}

impl Drop for GroupOwner {
    fn drop(&mut self) {
        if self.0.shared.is_inherited() {
            return std::mem::forget(self.0.clone());
        }
        self.0.relay.close();
        self.0.closing.fire(Stop::Closed);
        let _clients: Vec<_> = self.0.members.lock().iter_mut().map(|member| member.client.take()).collect();
    }
}

impl Servers {
    pub fn names(&self) -> Vec<&str> {
        self.config.names().collect()
    }

    pub fn run(self: &Arc<Self>, job: &Job, request: Request) -> Result<JsonObject> {
        if request.op == Op::Close {
            return self.close(job).map(|()| JsonObject::new());
        }
        self.shared.check_not_inherited()?;
        let _membership = self.closing.join(&job.control);
        job.check()?;
        self.open(job)?;
        match request.op {
            Op::Connect => self.settle(job, List::TOOLS, Instant::now()).map(|()| JsonObject::new()),
            Op::Status => self.status(job, request.params.get("after").and_then(json::integer)),
            Op::List(_) if request.is_personal => {
                Err(Error::config("headers and meta would go to every server: list on one server's client"))
            }
            Op::List(list) => {
                self.refresh(job, list, request.options.fresh)?;
                Ok(self.catalogue(list))
            }
            _ => self.route(job, request),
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
            let (name, reason) = (crate::printable(&name), reason.as_deref().unwrap_or("no answer in time"));
            log::warn!("{name} is left out of the group's {}: {reason}", list.member);
        }
        merged(list, listings.iter().map(|listing| &**listing), &left_out)
    }

    /// One server's own client. An input that it needs and that has no value yet is an error.
    pub fn client(&self, name: &str) -> Result<Client> {
        self.shared.check_not_inherited()?;
        let index = self.config.position(name)?;
        if let Some(client) = self.members.lock()[index].client.clone() {
            return client;
        }
        let early = || Error::config("it needs an input, which opening the group asks for");
        let client = self.make_client(index, &mut |_| Err(early()))?;
        self.install(index, Ok(client))
    }

    fn make_client(&self, index: usize, ask: &mut dyn FnMut(JsonObject) -> Result<Option<String>>) -> Result<Client> {
        self.config
            .resolve(index, self.defaults.clone(), ask)
            .and_then(|(target, options)| Client::new(target, options))
    }

    fn install(&self, index: usize, client: Result<Client>) -> Result<Client> {
        let mut members = self.members.lock();
        if self.closing.fired() {
            return Err(Stop::Closed.into());
        }
        self.revision.send_modify(|revision| *revision += 1);
        members[index].client.get_or_insert(client).clone()
    }

    /// Starts each server that has not been. Those that need an input go last, so that they hold up no other.
    fn open(self: &Arc<Self>, job: &Job) -> Result<()> {
        let unstarted = || -> Vec<usize> {
            let mut members = self.members.lock();
            let is_unstarted =
                |member: &mut Member| member.is_connecting() && member.shelf(List::TOOLS).fetch.is_none();
            members.iter_mut().enumerate().filter_map(|(index, member)| is_unstarted(member).then_some(index)).collect()
        };
        if unstarted().is_empty() {
            return Ok(());
        }
        let _opening = complete(job.wait(self.opening.lock()))?;
        for may_ask in [false, true] {
            for index in unstarted() {
                let mut interruption = None;
                let client = self.make_client(index, &mut |question| {
                    let answer =
                        if may_ask { complete(job.ask(Topic::Input, question)) } else { Err(Stop::Cancelled.into()) };
                    answer.map(Some).inspect_err(|error| interruption = Some(error.clone()))
                });
                match interruption {
                    Some(error) if may_ask => return Err(error),
                    Some(_) => {}
                    None => {
                        let _ = self.install(index, client);
                        self.fetch(index, List::TOOLS, false, self.startup_wait);
                    }
                }
            }
        }
        Ok(())
    }

    /// Lists one server in the background, unless that is already happening.
    pub(super) fn fetch(self: &Arc<Self>, index: usize, list: &'static List, fresh: bool, patience: Duration) {
        let (engine, name, prefix) = {
            let member = &mut self.members.lock()[index];
            let Some(Ok(client)) = member.client.clone() else { return };
            if member.shelf(list).fetch.is_some() {
                return;
            }
            member.shelf(list).fetch = Some((Instant::now(), after(patience)));
            (client.0.engine.clone(), member.name.clone(), member.prefix.clone())
        };
        let servers = self.clone();
        let spawned = self.shared.pool.spawn(move || {
            let job = Job::relayed(servers.shared, &servers.relay, Duration::MAX);
            let listed = guarded(|| list_one(&engine, &job, list, fresh));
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
    pub(super) fn refresh(self: &Arc<Self>, job: &Job, list: &'static List, fresh: bool) -> Result<()> {
        // A call with a timeout of its own should end in a list that lacks a server, not in an error.
        let cutoff = after(job.remaining().saturating_sub(self.wait));
        if list != List::TOOLS {
            self.settle(job, List::TOOLS, cutoff)?;
        }
        let plans: Vec<_> = self.members.lock().iter().map(|member| member.plan(list, fresh, Instant::now())).collect();
        for (index, plan) in plans.into_iter().enumerate().filter(|(_, plan)| *plan != Plan::Skip) {
            self.fetch(index, list, fresh, if plan == Plan::Fetch { self.wait } else { Duration::ZERO });
        }
        self.settle(job, list, cutoff)
    }

    /// Each fetch is waited for from when it began, so a server that hangs costs the wait once, not at every list.
    /// A server that is starting gets more than the usual wait, but none of that past `cutoff`.
    fn settle(&self, job: &Job, list: &List, cutoff: Instant) -> Result<()> {
        let end = |(began, until): (Instant, Instant)| {
            let usual_end = began.checked_add(self.wait).unwrap_or(until);
            until.min(usual_end.max(cutoff))
        };
        self.wait_for(job, |members| {
            let latest = members.iter_mut().filter_map(|member| member.shelf(list).fetch).map(end).max();
            latest.filter(|until| Instant::now() < *until)
        })
    }

    /// Waits for as long as `until` gives a time, asking it again at each change.
    pub(super) fn wait_for(&self, job: &Job, until: impl Fn(&mut [Member]) -> Option<Instant>) -> Result<()> {
        let mut revision = self.revision.subscribe();
        loop {
            let Some(until) = until(&mut self.members.lock()) else { return Ok(()) };
            complete(self.relay.serve_until(job, Some(until), revision.changed()))?;
        }
    }

    fn status(&self, job: &Job, seen: Option<i64>) -> Result<JsonObject> {
        let connecting = |members: &[Member]| members.iter().filter(|member| member.is_connecting()).count();
        let is_stale = || seen.map(i64::unsigned_abs) == Some(*self.revision.borrow());
        self.wait_for(job, |members| (is_stale() && connecting(members) > 0).then(|| after(Duration::MAX)))?;
        let (revision, members) = (*self.revision.borrow(), self.members.lock());
        let servers: Vec<_> = members.iter().map(Member::status).collect();
        Ok(JsonObject::new()
            .with("servers", servers)
            .with("connecting", connecting(&members))
            .with("revision", revision))
    }

    fn close(&self, job: &Job) -> Result<()> {
        if self.shared.is_inherited() {
            return Ok(());
        }
        self.closing.fire(Stop::Closed);
        self.relay.close();
        let clients: Vec<_> = self.members.lock().iter().filter_map(|member| member.client.clone()?.ok()).collect();
        clients.iter().for_each(|client| client.0.engine.begin_close());
        clients.iter().try_for_each(|client| complete(job.wait(client.0.engine.peer.chores.finished())))
    }
}

/// A server that lacks the feature has an empty list.
fn list_one(engine: &Arc<Engine>, job: &Job, list: &'static List, fresh: bool) -> Result<JsonObject> {
    complete(engine.run(job, Request::new(Op::Connect, JsonObject::new())))?;
    // Some legacy servers hang or go down on a method that they do not know.
    let declared = engine.connection.current().and_then(|link| Some(link.legacy.as_ref()?.discovered()));
    let capabilities =
        declared.as_ref().and_then(|declared| declared.get("capabilities")).map(Members::of).unwrap_or_default();
    if !capabilities.0.is_empty() && capabilities.get(list.method.split('/').next().unwrap_or_default()).is_none() {
        return Ok(JsonObject::new());
    }
    let mut request = Request::new(Op::List(list), JsonObject::new());
    request.options.fresh = fresh;
    job.reset_timeout(engine.peer.options.timeout);
    match complete(engine.run(job, request)) {
        Err(error) if error.code() == Some(code::METHOD_NOT_FOUND) => Ok(JsonObject::new()),
        outcome => outcome,
    }
}
