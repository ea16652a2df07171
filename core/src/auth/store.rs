//! Where one server's login is kept: in memory, in a file, or with the host.

use url::Url;

use super::consent::hashed;
use super::file::{Lock, LoginFile, Room};
use super::login::Login;
use super::{Storage, failure};
use crate::api::shown;
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::{Job, Mutex, Topic, complete};
use crate::transport::http::Http;

/// A login that is under way is kept apart, so that giving it up loses nothing.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Current,
    Pending,
}

pub(super) struct Store {
    place: Place,
    key: String,
    /// By slot: what the place held when it was last read or written. In memory, this is the place.
    last_seen: Mutex<[Option<Login>; 2]>,
    /// By slot: a change whose save has failed, which the next load tries again.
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
        // A process that tries the refresh token which this one has spent is refused, and removes the tokens.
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
    pub fn new(storage: &Storage, server: &Url) -> Result<Self> {
        let place = match storage {
            Storage::Memory => Place::Memory,
            Storage::File(path) => Place::File(LoginFile::new(path)?),
            Storage::Host => Place::Host,
        };
        // A query may choose a tenant, and may be a secret.
        let query = server.query().map(|query| format!("?{}", &hashed(query)[..16])).unwrap_or_default();
        let key = format!("{}{query}", shown(server));
        Ok(Self { place, key, last_seen: Mutex::default(), unsaved: Mutex::default() })
    }

    fn key(&self, slot: Slot) -> String {
        match slot {
            Slot::Current => self.key.clone(),
            Slot::Pending => format!("{} pending", self.key),
        }
    }

    /// Keeps other processes from refreshing, where the store can.
    pub fn lock(&self, job: &Job) -> Result<Option<Lock>> {
        match &self.place {
            Place::File(file) => file.lock(job, &self.key).map(Some),
            Place::Memory | Place::Host => Ok(None),
        }
    }

    fn lock_writes(&self, job: &Job) -> Result<Option<Lock>> {
        match &self.place {
            Place::File(file) => file.lock_writes(job).map(Some),
            Place::Memory | Place::Host => Ok(None),
        }
    }

    pub fn has_unsaved_login(&self) -> bool {
        self.unsaved.lock()[Slot::Current as usize].is_some()
    }

    /// A login that still cannot be saved is returned all the same, since its token is good.
    pub fn load(&self, http: &Http, job: &Job, slot: Slot) -> Result<Option<Login>> {
        let unsaved = self.unsaved.lock()[slot as usize].clone();
        let Some(change) = unsaved else { return self.read(http, job, slot) };
        self.apply(http, job, slot, &change, None).or_else(|error| {
            job.check()?;
            log::info!("{error}");
            Ok(change.new)
        })
    }

    /// Replaces whatever is stored. Even if that fails, the login is not lost while this client lives.
    pub fn save(&self, http: &Http, job: &Job, slot: Slot, login: Option<Login>) -> Result<()> {
        let old = self.read(http, job, slot).unwrap_or_else(|_| self.last_seen.lock()[slot as usize].clone());
        let saved = self.lock_writes(job).and_then(|_lock| self.write(http, job, slot, login.as_ref(), None));
        // Not before: a load would save it a second time.
        self.unsaved.lock()[slot as usize] = saved.is_err().then_some(Change { old, new: login });
        saved
    }

    /// Fails unless a successor of `login` can be saved. The caller holds `lock`.
    pub fn reserve(&self, http: &Http, job: &Job, login: &Login) -> Result<Option<Room>> {
        let unsaved = self.unsaved.lock()[Slot::Current as usize].clone();
        if let Some(change) = unsaved {
            self.apply(http, job, Slot::Current, &change, None)?;
        }
        match &self.place {
            // Client credentials are not used up.
            _ if login.refresh_token.is_none() => Ok(None),
            Place::Memory => Ok(None),
            Place::File(file) => file.reserve(job, &self.key).map(Some),
            // With no lock, a trial under the login's own key could overwrite another process's refresh.
            Place::Host => {
                let key = format!("{} trial", self.key);
                let filler = JsonObject::new().with("trial", "x".repeat(stored_text(login)?.len()));
                save_with_host(http, job, &key, Some(filler.as_str()))?;
                match save_with_host(http, job, &key, None) {
                    // A store that cannot remove the filler can still keep a login.
                    Err(error) if error.kind() != ErrorKind::Auth => Err(error),
                    _ => Ok(None),
                }
            }
        }
    }

    /// Saves what a refresh has led to, now or at a later load, and returns the login to go on with.
    pub fn save_refreshed(&self, http: &Http, job: &Job, change: Change, room: Option<Room>) -> Option<Login> {
        self.apply(http, job, Slot::Current, &change, room).unwrap_or_else(|error| {
            log::warn!("{}: the refreshed login is not saved yet: {error}", http.peer.label);
            self.unsaved.lock()[Slot::Current as usize] = Some(change.clone());
            change.new
        })
    }

    /// Saves `change` unless another process has made a later one, and returns what is stored now.
    fn apply(&self, http: &Http, job: &Job, slot: Slot, change: &Change, room: Option<Room>) -> Result<Option<Login>> {
        let _lock = self.lock_writes(job)?;
        let mut stored = self.read(http, job, slot)?;
        if change.applies_to(stored.as_ref()) {
            self.write(http, job, slot, change.new.as_ref(), room)?;
            stored = change.new.clone();
        }
        self.unsaved.lock()[slot as usize].take_if(|unsaved| unsaved == change);
        Ok(stored)
    }

    fn read(&self, http: &Http, job: &Job, slot: Slot) -> Result<Option<Login>> {
        // serde's errors quote values, so only the fact is told.
        let parse = |text: &str, damaged: Error| serde_json::from_str::<Login>(text).map_err(|_| damaged);
        let login = match &self.place {
            Place::Memory => return Ok(self.last_seen.lock()[slot as usize].clone()),
            Place::File(file) => {
                let text = file.get(&self.key(slot))?;
                text.map(|text| parse(&text, file.damaged("this server's entry is not a login"))).transpose()?
            }
            Place::Host => {
                let answer = ask(http, job, Topic::LoadLogin, JsonObject::new().with("key", self.key(slot)))?;
                let damaged = Error::config(
                    "the login store returned a value that mcpdual did not save. Remove it, and log in again",
                );
                answer.get_str("value").map(|text| parse(&text, damaged)).transpose()?
            }
        };
        self.last_seen.lock()[slot as usize] = login.clone();
        Ok(login)
    }

    /// The caller holds `lock_writes`.
    fn write(&self, http: &Http, job: &Job, slot: Slot, login: Option<&Login>, room: Option<Room>) -> Result<()> {
        // A database's error may quote the value that it could not save.
        login.iter().for_each(|login| login.teach(&http.peer.secrets));
        let text = login.map(stored_text).transpose()?;
        match &self.place {
            Place::Memory => {}
            Place::File(file) => file.set(&self.key(slot), text.as_deref(), room)?,
            Place::Host => save_with_host(http, job, &self.key(slot), text.as_deref())?,
        }
        self.last_seen.lock()[slot as usize] = login.cloned();
        Ok(())
    }
}

fn stored_text(login: &Login) -> Result<String> {
    serde_json::to_string(login).map_err(|cause| Error::config(format!("the login cannot be stored: {cause}")))
}

fn save_with_host(http: &Http, job: &Job, key: &str, value: Option<&str>) -> Result<()> {
    ask(http, job, Topic::SaveLogin, JsonObject::new().with("key", key).with("value", value)).map(drop)
}

/// The host's answer, which is `{"error"}` if its handler failed. Null is an answer with nothing in it.
pub(super) fn ask(http: &Http, job: &Job, topic: Topic, question: JsonObject) -> Result<JsonObject> {
    let (answer, name) = (complete(job.ask(topic, question))?, topic.as_str());
    let answer = JsonObject::from_text(
        if answer == "null" { "{}" } else { &answer },
        &format!("the answer of the {name} handler"),
    )?;
    match answer.get_str("error") {
        Some(cause) => Err(failure(format!("the {name} handler failed: {}", http.peer.secrets.quote(&cause)))),
        None => Ok(answer),
    }
}
