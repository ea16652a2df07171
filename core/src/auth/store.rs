//! Where one server's login is kept: in memory, in a file, or with the host.

use url::Url;

use super::consent::hashed;
use super::file::{Lock, LoginFile};
use super::login::Login;
use super::{Storage, failure};
use crate::api::shown;
use crate::error::{Error, Result};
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
    /// By slot: the value, in memory. Otherwise one whose save has failed, which the next load tries again.
    held: Mutex<[Option<Option<Login>>; 2]>,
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
        Ok(Self { place, key: format!("{}{query}", shown(server)), held: Mutex::default() })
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

    pub fn load(&self, http: &Http, job: &Job, slot: Slot) -> Result<Option<Login>> {
        let held = self.held.lock()[slot as usize].clone();
        if let Some(login) = held {
            return self.save(http, job, slot, login.clone()).map(|()| login);
        }
        // serde's errors quote values, so only the fact is told.
        let parse = |text: &str, damaged: Error| serde_json::from_str(text).map_err(|_| damaged);
        match &self.place {
            Place::Memory => Ok(None),
            Place::File(file) => {
                let text = file.get(&self.key(slot))?;
                text.map(|text| parse(&text, file.damaged("this server's entry is not a login"))).transpose()
            }
            Place::Host => {
                let answer = ask(http, job, Topic::LoadLogin, JsonObject::new().with("key", self.key(slot)))?;
                let damaged = Error::config(
                    "the login store returned a value that mcpdual did not save. Remove it, and log in again",
                );
                answer.get_str("value").map(|text| parse(&text, damaged)).transpose()
            }
        }
    }

    /// Even if it fails, the login is not lost while this client lives.
    pub fn save(&self, http: &Http, job: &Job, slot: Slot, login: Option<Login>) -> Result<()> {
        // A database's error may quote the value that it could not save.
        login.iter().for_each(|login| login.teach(&http.peer.secrets));
        let text = login.as_ref().map(serde_json::to_string).transpose();
        let text = text.map_err(|cause| Error::config(format!("the login cannot be stored: {cause}")))?;
        let saved = match &self.place {
            Place::Memory => Ok(()),
            Place::File(file) => file.set(job, &self.key(slot), text.as_deref()),
            Place::Host => {
                ask(http, job, Topic::SaveLogin, JsonObject::new().with("key", self.key(slot)).with("value", text))
                    .map(drop)
            }
        };
        // Not before: a load would save it a second time, perhaps over another process's later login.
        self.held.lock()[slot as usize] = (saved.is_err() || matches!(self.place, Place::Memory)).then_some(login);
        saved
    }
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
