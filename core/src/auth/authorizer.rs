//! One client's token. Each request takes it from here, and concurrent requests share one renewal.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use http::HeaderValue;

use super::assertion::Key;
use super::login::{Login, renewal_time};
use super::oauth::{LoginStep, OAuth};
use super::recovery::{Attempts, MOST_LOGINS, Remedy, Situation, remedy};
use super::store::{Slot, Store, ask};
use super::{ProtectedServer, Refusal, failure};
use crate::base::auth_options::Auth;
use crate::base::challenge::{Challenge, union};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::RwLock;
use crate::base::names::{self, BEGIN_LOGIN, BROWSER, LOGIN, ON_AUTHORIZE};
use crate::base::target::shown;
use crate::base::topic::Topic;
use crate::net::header_value;
use crate::runtime::{Job, Turns, spawn};

const LAST_SAVE_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Authorizer {
    server: Arc<ProtectedServer>,
    source: Source,
    current: RwLock<Current>,
    /// The serial of the latest token that the server has accepted.
    accepted: AtomicU64,
    /// Lets one call replace the token at a time.
    turns: Turns,
}

enum Source {
    Fixed,
    Callback,
    OAuth(Arc<OAuth>),
}

#[derive(Default)]
struct Current {
    /// Goes up whenever the token is replaced. It is 0 until the source has been asked.
    serial: u64,
    token: Option<String>,
    header: Option<HeaderValue>,
    renew_at: Option<SystemTime>,
    /// Goes up whenever the token may be another user's. A refresh does not change it.
    identity: u64,
    login_id: Option<String>,
    /// The time of the login, if this token came from a new one.
    logged_in_at: Option<Instant>,
}

impl Authorizer {
    pub fn new(settings: &Auth, server: ProtectedServer) -> Result<Self> {
        settings.check()?;
        settings.private_key_file.as_deref().map(Key::read).transpose()?;
        let (server, mut current) = (Arc::new(server), Current::default());
        let source = match &settings.token {
            Some(token) => {
                (current.serial, current.header) = (1, Some(bearer(token)?));
                Source::Fixed
            }
            None if settings.is_oauth() => {
                let store = Store::new(&settings.storage, &server.url, server.reporter.clone())?;
                Source::OAuth(OAuth::new(settings.clone(), store, server.clone()))
            }
            None => Source::Callback,
        };
        Ok(Self { server, source, current: RwLock::new(current), accepted: AtomicU64::new(0), turns: Turns::default() })
    }

    pub fn close(&self) {
        if let Source::OAuth(oauth) = &self.source {
            oauth.stop_listening();
        }
    }

    /// Retries a save that failed, as the client closes.
    pub async fn save_unsaved(&self, job: &Job) -> Result<()> {
        let Source::OAuth(oauth) = &self.source else { return Ok(()) };
        let loss = |error: Error| error.adding(&format!("The login for {} is not saved", self.server.reporter.label));
        oauth.store.save_unsaved(job).await.map_err(loss)
    }

    /// Like `save_unsaved`, when no call waits for the outcome. Only a file can be reached then. Exit waits for it.
    pub fn save_unsaved_in_background(&self) {
        let Source::OAuth(oauth) = &self.source else { return };
        if !(oauth.store.is_file() && oauth.store.has_unsaved_login()) {
            return;
        }
        let warn = |server: &ProtectedServer, error: Error| {
            log::warn!("{}: the login is not saved: {error}", server.reporter.label);
        };
        let (oauth, cleanup) = (oauth.clone(), self.server.cleanups.begin_refresh());
        let spawned = spawn(async move {
            let job = Job::background(&oauth.server.questions, LAST_SAVE_PATIENCE);
            if let Err(error) = oauth.store.save_unsaved(&job).await {
                warn(&oauth.server, error);
            }
            drop(cleanup);
        });
        if let Err(error) = spawned {
            warn(&self.server, error);
        }
    }

    /// Whether it uses OAuth at all. `Situation::can_log_in` is narrower.
    pub fn can_log_in(&self) -> bool {
        matches!(self.source, Source::OAuth(_))
    }

    /// The header as it is, and a number that changes whenever it may have become another user's.
    pub fn credential(&self) -> (Option<HeaderValue>, u64) {
        let current = self.current.read();
        (current.header.clone(), current.identity)
    }

    /// Like `credential`, after renewing the token if that is due.
    pub async fn fresh_credential(&self, job: &Job, attempts: &mut Attempts) -> Result<(Option<HeaderValue>, u64)> {
        if let Some(serial) = self.due_for_renewal().filter(|_| attempts.serial == 0) {
            Box::pin(self.in_turn(job, serial, async { self.renew_early(job).await.map(|()| true) })).await?;
        }
        let current = self.current.read();
        attempts.serial = current.serial;
        Ok((current.header.clone(), current.identity))
    }

    /// Whether the next request will first ask for a token, which may be another user's.
    pub fn may_change_user(&self) -> bool {
        self.due_for_renewal().is_some()
    }

    /// The token's serial, if it is time to renew it.
    fn due_for_renewal(&self) -> Option<u64> {
        let current = self.current.read();
        let is_due = current.serial == 0 || current.renew_at.is_some_and(|time| time <= SystemTime::now());
        // Renewing starts with a load, which tries a failed save again.
        let is_unsaved = matches!(&self.source, Source::OAuth(oauth) if oauth.store.has_unsaved_login());
        (is_due || is_unsaved).then_some(current.serial)
    }

    pub fn note_accepted(&self, attempts: &Attempts) {
        if self.accepted.load(Ordering::Relaxed) < attempts.serial {
            self.accepted.fetch_max(attempts.serial, Ordering::Relaxed);
        }
    }

    /// Acts on a 401, or a 403 for a missing scope. Returns whether there is now another token to try.
    pub async fn recover(&self, job: &Job, refusal: &Refusal, attempts: &mut Attempts) -> Result<bool> {
        let (challenge, serial) = (Challenge::parse(&refusal.challenge), attempts.serial);
        attempts.refusals += 1;
        if attempts.refusals > 2 * MOST_LOGINS {
            return Ok(false);
        }
        let replace = async {
            match &self.source {
                Source::Fixed => Ok(false),
                Source::Callback if attempts.renewals > 0 => Ok(false),
                Source::Callback => {
                    attempts.renewals += 1;
                    self.ask_for_token(job, Some(&challenge)).await
                }
                Source::OAuth(oauth) => self.recover_login(oauth, job, &challenge, attempts).await,
            }
        };
        self.in_turn(job, serial, replace).await.map_err(|mut error| {
            error.0.status = error.status().or((error.kind() == ErrorKind::Auth).then_some(refusal.status));
            error
        })
    }

    /// Runs `replace`, unless another caller has replaced the token `serial` meanwhile, or has just failed to.
    async fn in_turn(&self, job: &Job, serial: u64, replace: impl Future<Output = Result<bool>>) -> Result<bool> {
        let turn = self.turns.take(job, &self.server.questions).await?;
        if self.current.read().serial != serial {
            return Ok(true);
        }
        turn.check_failure_meanwhile()?;
        let outcome = Box::pin(replace).await;
        turn.end(outcome.as_ref().err().filter(|error| job.check().is_ok() && error.kind() != ErrorKind::Cancelled));
        outcome
    }

    async fn renew_early(&self, job: &Job) -> Result<()> {
        let Source::OAuth(oauth) = &self.source else { return self.ask_for_token(job, None).await.map(drop) };
        let mut login = oauth.stored(job).await?;
        if let Some(due) = login.as_ref().filter(|login| login.fresh_token().is_none() && login.is_renewable()) {
            match oauth.refresh(job, due.access_token.clone()).await {
                Ok((refreshed, refusal)) => {
                    refusal.inspect(|error| log::info!("{error}"));
                    login = refreshed;
                }
                // The old token may still be good, and the server will say if it is not.
                Err(error) if due.access_token.is_some() && job.check().is_ok() => log::info!("{error}"),
                Err(error) => return Err(error),
            }
        }
        self.adopt(login.as_ref(), false)
    }

    /// Returns whether the token has changed.
    async fn ask_for_token(&self, job: &Job, refusal: Option<&Challenge>) -> Result<bool> {
        let question = JsonObject::new().with("resource", shown(&self.server.url)).with("rejected", refusal.is_some());
        let scopes = refusal.map_or(&[][..], |challenge| &challenge.scopes);
        let answer = ask(&self.server.reporter, job, Topic::Token, question.with("scopes", scopes)).await?;
        let token = answer.get_str("token").filter(|token| !token.trim().is_empty());
        let token = token.ok_or_else(|| failure("the token callback gave no token"))?.into_owned();
        self.server.reporter.secrets.learn(token.split_whitespace().last().unwrap_or_default());
        let lifetime = answer
            .get("expiresInMs")
            .and_then(|life| Duration::try_from_secs_f64(life.parse::<f64>().ok()? / 1000.0).ok());

        let header = Some(bearer(&token)?);
        let mut current = self.current.write();
        let has_changed = current.header != header;
        if has_changed {
            // The new token may be another user's.
            (self.server.on_new_identity)();
        }
        let renew_at = lifetime.and_then(|lifetime| renewal_time(SystemTime::now(), lifetime));
        let identity = current.identity + u64::from(has_changed);
        *current = Current { serial: current.serial + 1, identity, header, renew_at, ..Current::default() };
        Ok(has_changed)
    }

    /// Carries out what `recovery` decides.
    async fn recover_login(
        &self,
        oauth: &Arc<OAuth>,
        job: &Job,
        challenge: &Challenge,
        attempts: &mut Attempts,
    ) -> Result<bool> {
        let (refused, logged_in_at) = {
            let current = self.current.read();
            (current.token.clone(), current.logged_in_at)
        };
        let is_unproven = self.accepted.load(Ordering::Relaxed) < attempts.serial;
        let is_brand_new = is_unproven && logged_in_at.is_some_and(|at| at.elapsed() < Duration::from_secs(60));
        let (mut login, mut refusal) = (oauth.stored(job).await?, None);
        loop {
            let holds = |test: &dyn Fn(&Login) -> bool| login.as_ref().is_some_and(test);
            let situation = Situation {
                has_other_token: holds(&|login| login.access_token.is_some() && login.access_token != refused),
                is_renewable: holds(&Login::is_renewable),
                lacks_scope: challenge.lacks_scope,
                has_asked_for_scopes: holds(&|login| challenge.scopes.iter().all(|scope| login.scopes.contains(scope))),
                is_brand_new,
                can_log_in: oauth.is_self_sufficient(),
            };
            match remedy(situation, attempts) {
                Remedy::None => return Ok(false),
                Remedy::UseStoredToken => return self.adopt(login.as_ref(), is_brand_new).map(|()| true),
                Remedy::Refresh => {
                    attempts.renewals += 1;
                    (login, refusal) = oauth.refresh(job, refused.clone()).await?;
                }
                Remedy::LogIn => {
                    refusal.inspect(|error| log::info!("{error}"));
                    attempts.logins += 1;
                    return self.adopt(Some(&oauth.log_in(job, challenge, true).await?), true).map(|()| true);
                }
                Remedy::AskForLogin => {
                    let error = self.needs_login(oauth, job, challenge, login.is_some()).await?;
                    return Err(refusal
                        .iter()
                        .fold(error, |error, why| error.adding(&format!("Refreshing failed: {why}"))));
                }
            }
        }
    }

    /// Also notes any scopes that are missing, so that the next login asks for them, in whichever process.
    async fn needs_login(&self, oauth: &OAuth, job: &Job, challenge: &Challenge, had_one: bool) -> Result<Error> {
        let what = match (challenge.lacks_scope, had_one) {
            (true, _) => format!(
                "a login with the scope \"{}\"",
                self.server.reporter.secrets.quote(&challenge.scopes.join(" "))
            ),
            (false, true) => "a new login".into(),
            (false, false) => "a login".into(),
        };
        if challenge.lacks_scope && had_one {
            let add =
                |login: Login| Login { wanted_scopes: union([&login.wanted_scopes[..], &challenge.scopes]), ..login };
            oauth.replace(job, async { Ok(oauth.store.load(job, Slot::Current).await?.map(add)) }).await?;
        }
        let status = if challenge.lacks_scope { 403 } else { 401 };
        let advice = match names::language() {
            names::Language::Command => format!("Run {LOGIN}"),
            _ => format!("Use {BEGIN_LOGIN} or turn on {BROWSER}, or share a file of logins with `mcpdual login`"),
        };
        Ok(failure(format!("{} answered with HTTP {status}: it wants {what}. {advice}", self.server.reporter.label)))
    }

    /// Makes `login`'s token the one that requests carry. `is_new` says that it has just come from a new login.
    fn adopt(&self, login: Option<&Login>, is_new: bool) -> Result<()> {
        let token = login.and_then(|login| login.access_token.clone());
        let header = token.as_deref().map(bearer).transpose().map_err(|error| error.with_kind(ErrorKind::Auth))?;
        // If the token is still overdue here, renewing it has failed. It is then used until the server refuses it.
        let renew_at = login.filter(|login| login.fresh_token().is_some()).and_then(Login::renewal_time);
        let mut current = self.current.write();
        let login_id = login.map(|login| login.id.clone());
        let is_other_user = login_id != current.login_id;
        if is_other_user {
            (self.server.on_new_identity)();
        }
        *current = Current {
            serial: current.serial + 1,
            identity: current.identity + u64::from(is_other_user),
            token,
            header,
            renew_at,
            login_id,
            logged_in_at: is_new.then(Instant::now),
        };
        Ok(())
    }

    /// Runs the operation `login`, `begin_login`, `finish_login` or `logout`. A refused request goes to `recover`.
    ///
    /// `params` has `redirect` for `Finish`, unless it is to wait on loopback. `refusal` asks the server what it wants.
    pub async fn run(
        &self,
        job: &Job,
        step: LoginStep,
        params: &JsonObject,
        refusal: impl Future<Output = Result<Refusal>>,
    ) -> Result<JsonObject> {
        let Source::OAuth(oauth) = &self.source else {
            return Err(Error::config("logging in and out needs OAuth, and this client was given a token"));
        };
        let redirect = match params.get_str("redirect") {
            None if step == LoginStep::Finish => oauth.await_redirect(job).await?,
            given => given.unwrap_or_default().into_owned(),
        };
        let _turn = self.turns.take(job, &self.server.questions).await?;
        let challenge =
            async { refusal.await.map(|refusal| (Challenge::parse(&refusal.challenge), refusal.status == 401)) };
        let login = match step {
            LoginStep::Whole if !oauth.is_self_sufficient() => {
                return Err(Error::config(format!(
                    "{LOGIN} needs {BROWSER}, or {ON_AUTHORIZE} to show the URL. Otherwise use {BEGIN_LOGIN}"
                )));
            }
            LoginStep::Begin if oauth.settings.uses_client_credentials => {
                return Err(Error::config(format!("the client credentials grant has no page to show: use {LOGIN}")));
            }
            LoginStep::Whole => {
                let (challenge, is_demanded) = challenge.await?;
                oauth.log_in(job, &challenge, is_demanded).await?
            }
            LoginStep::Begin => {
                let (challenge, is_demanded) = challenge.await?;
                let (request, begun) = oauth.begin(job, &challenge, is_demanded).await?;
                oauth.store.save(job, Slot::Pending, Some(begun)).await?;
                return oauth.open_browser(job, &request).await.map(|_| request);
            }
            LoginStep::Finish => oauth.finish(job, &redirect).await?,
            LoginStep::Logout => {
                let had_one = oauth.store.load(job, Slot::Current).await?.is_some();
                oauth.replace(job, async { Ok(None) }).await?;
                oauth.abandon(job).await?;
                self.adopt(None, false)?;
                return Ok(JsonObject::new().with("wasLoggedIn", had_one));
            }
        };
        self.adopt(Some(&login), true)?;
        Ok(JsonObject::new().with("issuer", &login.issuer).with("scopes", &login.scopes))
    }
}

/// The `Authorization` header for a token, which may or may not already start with `Bearer`.
fn bearer(token: &str) -> Result<HeaderValue> {
    let token = token.trim_start_matches('\u{feff}').trim();
    let bare = token
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or(token, |(_, rest)| rest.trim());
    header_value("the token", &format!("Bearer {bare}"))
}
