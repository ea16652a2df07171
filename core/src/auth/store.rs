//! Where one server's login is kept: in memory, in a file, or with the host.

use std::sync::Arc;

use url::Url;

use super::consent::hashed;
use super::failure;
use super::file::{Lock, LoginFile, Room};
use super::login::Login;
use crate::base::auth_options::Storage;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::reporter::Reporter;
use crate::base::target::shown;
use crate::base::topic::Topic;
use crate::runtime::Job;

/// A login that is under way is kept apart, so that giving it up loses nothing.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Current,
    Pending,
}

pub(super) struct Store {
    place: Place,
    key: String,
    reporter: Arc<Reporter>,
    /// For each slot, the login as it was last read or written. With `Place::Memory`, this is the only copy.
    last_seen: Mutex<[Option<Login>; 2]>,
    /// For each slot, a change that could not be saved. The next load tries again.
    unsaved: Mutex<[Option<Change>; 2]>,
}

/// A value to save, with the one that it is meant to replace. `None` is no login.
#[derive(Clone, PartialEq)]
pub(super) struct Change {
    pub old: Option<Login>,
    pub new: Option<Login>,
}

impl Change {
    /// False if saving it over `stored` would undo another process's logout, login or refresh.
    fn applies_to(&self, stored: Option<&Login>) -> bool {
        let (Some(old), Some(stored)) = (&self.old, stored) else { return self.old.is_none() && stored.is_none() };
        let ends_old_login = self.new.as_ref().is_none_or(|new| new.id != old.id);
        let has_old_tokens = stored.access_token == old.access_token && stored.refresh_token == old.refresh_token;
        // Another process may have tried the refresh token that we had just used, been refused, and removed the tokens.
        let has_no_tokens = stored.access_token.is_none() && stored.refresh_token.is_none();
        stored.id == old.id && (ends_old_login || has_old_tokens || has_no_tokens)
    }
}

enum Place {
    Memory,
    File(LoginFile),
    Host,
}

impl Store {
    pub fn new(storage: &Storage, server: &Url, reporter: Arc<Reporter>) -> Result<Self> {
        let place = match storage {
            Storage::Memory => Place::Memory,
            Storage::File(path) => Place::File(LoginFile::new(path)?),
            Storage::Host => Place::Host,
        };
        // The query is part of the key, since it may choose a tenant. It is hashed, since it may be a secret.
        let query = server.query().map(|query| format!("?{}", &hashed(query)[..16])).unwrap_or_default();
        let key = format!("{}{query}", shown(server));
        Ok(Self { place, key, reporter, last_seen: Mutex::default(), unsaved: Mutex::default() })
    }

    fn key(&self, slot: Slot) -> String {
        match slot {
            Slot::Current => self.key.clone(),
            Slot::Pending => format!("{} pending", self.key),
        }
    }

    /// Keeps other processes from refreshing, where the store can.
    pub async fn lock(&self, job: &Job) -> Result<Option<Lock>> {
        match &self.place {
            Place::File(file) => file.lock(job, &self.key).await.map(Some),
            Place::Memory | Place::Host => Ok(None),
        }
    }

    async fn lock_writes(&self, job: &Job) -> Result<Option<Lock>> {
        match &self.place {
            Place::File(file) => file.lock_writes(job).await.map(Some),
            Place::Memory | Place::Host => Ok(None),
        }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.place, Place::File(_))
    }

    pub fn is_hosts(&self) -> bool {
        matches!(self.place, Place::Host)
    }

    pub fn has_unsaved_login(&self) -> bool {
        self.unsaved.lock()[Slot::Current as usize].is_some()
    }

    /// A login that still cannot be saved is returned all the same, since its token is good.
    pub async fn load(&self, job: &Job, slot: Slot) -> Result<Option<Login>> {
        let unsaved = self.unsaved.lock()[slot as usize].clone();
        let Some(change) = unsaved else { return self.read(job, slot).await };
        self.apply(job, slot, &change, None).await.or_else(|error| {
            job.check()?;
            log::info!("{error}");
            Ok(change.new)
        })
    }

    /// Tries again to save the login, if its last save failed.
    pub async fn save_unsaved(&self, job: &Job) -> Result<()> {
        let unsaved = self.unsaved.lock()[Slot::Current as usize].clone();
        let Some(change) = unsaved else { return Ok(()) };
        self.apply(job, Slot::Current, &change, None).await.map(drop)
    }

    /// Replaces whatever is stored. Even if that fails, the login is not lost while this client lives.
    pub async fn save(&self, job: &Job, slot: Slot, login: Option<Login>) -> Result<()> {
        let old = self.read(job, slot).await.unwrap_or_else(|_| self.last_seen.lock()[slot as usize].clone());
        let saved = async { self.write(job, slot, login.as_ref(), self.lock_writes(job).await?, None).await }.await;
        // Recorded only after the attempt, or a concurrent load would save it a second time.
        self.unsaved.lock()[slot as usize] = saved.is_err().then_some(Change { old, new: login });
        saved
    }

    /// Checks, before a refresh, that the refreshed `login` can be saved. The caller holds `lock`.
    pub async fn reserve(&self, job: &Job, login: &Login) -> Result<Option<Room>> {
        self.save_unsaved(job).await?;
        match &self.place {
            // With no refresh token, as with client credentials, a failed save loses nothing.
            _ if login.refresh_token.is_none() => Ok(None),
            Place::Memory => Ok(None),
            Place::File(file) => {
                let (lock, file, key) = (file.lock_writes(job).await?, file.clone(), self.key.clone());
                job.offload(move || (file.reserve(&key), lock).0).await?.map(Some)
            }
            // With no lock, a trial under the login's own key could overwrite another process's refresh.
            Place::Host => {
                let key = format!("{} trial", self.key);
                let filler = JsonObject::new().with("trial", "x".repeat(stored_text(login)?.len()));
                self.save_with_host(job, &key, Some(filler.as_str())).await?;
                match self.save_with_host(job, &key, None).await {
                    // A store that cannot remove the filler can still keep a login.
                    Err(error) if error.kind() != ErrorKind::Auth => Err(error),
                    _ => Ok(None),
                }
            }
        }
    }

    /// Saves what a refresh has led to, now or at a later load, and returns the login to go on with.
    pub async fn save_refreshed(&self, job: &Job, change: Change, room: Option<Room>) -> Option<Login> {
        self.apply(job, Slot::Current, &change, room).await.unwrap_or_else(|error| {
            log::warn!("{}: the refreshed login is not saved yet: {error}", self.reporter.label);
            self.unsaved.lock()[Slot::Current as usize] = Some(change.clone());
            change.new
        })
    }

    /// Saves `change` unless another process has made a later one, and returns what is stored now.
    async fn apply(&self, job: &Job, slot: Slot, change: &Change, room: Option<Room>) -> Result<Option<Login>> {
        let lock = self.lock_writes(job).await?;
        let mut stored = self.read(job, slot).await?;
        if change.applies_to(stored.as_ref()) {
            self.write(job, slot, change.new.as_ref(), lock, room).await?;
            stored = change.new.clone();
        }
        self.unsaved.lock()[slot as usize].take_if(|unsaved| unsaved == change);
        Ok(stored)
    }

    async fn read(&self, job: &Job, slot: Slot) -> Result<Option<Login>> {
        // serde's errors quote values, which may be tokens, so we say only that the login is damaged.
        let parse = |text: &str, damaged: Error| serde_json::from_str::<Login>(text).map_err(|_| damaged);
        let login = match &self.place {
            Place::Memory => return Ok(self.last_seen.lock()[slot as usize].clone()),
            Place::File(file) => {
                let text = file.get(&self.key(slot))?;
                text.map(|text| parse(&text, file.damaged("this server's entry is not a login"))).transpose()?
            }
            Place::Host => {
                let answer =
                    ask(&self.reporter, job, Topic::LoadLogin, JsonObject::new().with("key", self.key(slot))).await?;
                let damaged = Error::config(
                    "the login store returned a value that mcpdual did not save. Remove it, and log in again",
                );
                answer.get_str("value").map(|text| parse(&text, damaged)).transpose()?
            }
        };
        self.last_seen.lock()[slot as usize] = login.clone();
        Ok(login)
    }

    /// `lock` is from `lock_writes`. It moves to the thread that writes, which finishes even if the job is stopped.
    async fn write(
        &self,
        job: &Job,
        slot: Slot,
        login: Option<&Login>,
        lock: Option<Lock>,
        room: Option<Room>,
    ) -> Result<()> {
        // A database's error may quote the value that it could not save.
        login.iter().for_each(|login| login.teach(&self.reporter.secrets));
        let text = login.map(stored_text).transpose()?;
        match &self.place {
            Place::Memory => {}
            Place::File(file) => {
                let (file, key) = (file.clone(), self.key(slot));
                job.offload(move || (file.set(&key, text.as_deref(), room), lock).0).await??;
            }
            Place::Host => self.save_with_host(job, &self.key(slot), text.as_deref()).await?,
        }
        self.last_seen.lock()[slot as usize] = login.cloned();
        Ok(())
    }

    async fn save_with_host(&self, job: &Job, key: &str, value: Option<&str>) -> Result<()> {
        ask(&self.reporter, job, Topic::SaveLogin, JsonObject::new().with("key", key).with("value", value))
            .await
            .map(drop)
    }
}

fn stored_text(login: &Login) -> Result<String> {
    serde_json::to_string(login).map_err(|cause| Error::config(format!("the login cannot be stored: {cause}")))
}

/// The host's answer, which is `{"error"}` if its handler failed. Null is an answer with nothing in it.
pub(super) async fn ask(reporter: &Reporter, job: &Job, topic: Topic, question: JsonObject) -> Result<JsonObject> {
    let (answer, name) = (job.ask(topic, question).await?, topic.as_str());
    let answer = JsonObject::from_text(
        if answer == "null" { "{}" } else { &answer },
        &format!("the answer of the {name} handler"),
    )?;
    match answer.get_str("error") {
        Some(cause) => Err(failure(format!("the {name} handler failed: {}", reporter.secrets.quote(&cause)))),
        None => Ok(answer),
    }
}
