//! One client's token: handed to each request, and replaced once for all of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use ureq::http::HeaderValue;
use url::Url;

use super::assertion::Key;
use super::challenge::{Challenge, union};
use super::login::{Login, renewal_time};
use super::oauth::{LoginStep, OAuth};
use super::store::{Slot, Store, ask};
use super::{Auth, failure};
use crate::api::shown;
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::{Job, RwLock, Topic, complete};
use crate::secrets::Secrets;
use crate::transport::Head;
use crate::transport::http::{Http, headers};

/// How often one request may lead to a login, step-ups included.
const MOST_LOGINS: u8 = 3;

pub(crate) struct Authorizer {
    source: Source,
    current: RwLock<Current>,
    /// The serial of the latest token that the server has accepted.
    accepted: AtomicU64,
    /// Held while the token is replaced. It holds the last failure, and when that was, for those who waited through it.
    turn: tokio::sync::Mutex<Option<(Error, Instant)>>,
}

enum Source {
    Fixed,
    Callback,
    OAuth(Arc<OAuth>),
}

#[derive(Default)]
struct Current {
    /// Counts the changes. It is 0 until the source has been asked.
    serial: u64,
    token: Option<String>,
    header: Option<HeaderValue>,
    renew_at: Option<SystemTime>,
    login_id: Option<String>,
    /// When this token came from a new login.
    logged_in_at: Option<Instant>,
}

/// What one request has tried so far.
#[derive(Default)]
pub(crate) struct Attempts {
    serial: u64,
    renewals: u8,
    logins: u8,
    followed: u8,
    /// Whether to stop at a refresh, which troubles nobody.
    pub defers_login: bool,
}

impl Authorizer {
    pub fn new(settings: &Auth, server: &Url, secrets: &mut Secrets) -> Result<Self> {
        settings.check()?;
        [&settings.token, &settings.client_secret].into_iter().flatten().for_each(|secret| secrets.add_header(secret));
        settings.private_key_file.as_deref().map(Key::read).transpose()?;
        let (source, current) = match &settings.token {
            Some(token) => (Source::Fixed, Current { serial: 1, header: Some(bearer(token)?), ..Current::default() }),
            None if settings.is_oauth() => (
                Source::OAuth(OAuth::new(settings.clone(), Store::new(&settings.storage, server)?)),
                Current::default(),
            ),
            None => (Source::Callback, Current::default()),
        };
        Ok(Self { source, current: RwLock::new(current), accepted: AtomicU64::new(0), turn: Default::default() })
    }

    pub fn close(&self) {
        if let Source::OAuth(oauth) = &self.source {
            oauth.close();
        }
    }

    pub fn can_log_in(&self) -> bool {
        matches!(self.source, Source::OAuth(_))
    }

    /// The header as it is, for a message that is not worth a renewal.
    pub fn header(&self) -> Option<HeaderValue> {
        self.current.read().header.clone()
    }

    /// The header for a request, after renewing it if that is due.
    pub fn fresh_header(&self, http: &Arc<Http>, job: &Job, attempts: &mut Attempts) -> Result<Option<HeaderValue>> {
        let mut current = self.current.read();
        let is_first = attempts.serial == 0;
        let is_due = current.serial == 0 || current.renew_at.is_some_and(|time| time <= SystemTime::now());
        // Renewing starts with a load, which tries a failed save again.
        let is_unsaved = matches!(&self.source, Source::OAuth(oauth) if oauth.store.has_unsaved_login());
        if is_first && (is_due || is_unsaved) {
            let serial = current.serial;
            drop(current);
            self.in_turn(http, job, serial, || self.renew_early(http, job).map(|()| true))?;
            current = self.current.read();
        }
        attempts.serial = current.serial;
        Ok(current.header.clone())
    }

    pub fn note_accepted(&self, attempts: &Attempts) {
        if self.accepted.load(Ordering::Relaxed) < attempts.serial {
            self.accepted.fetch_max(attempts.serial, Ordering::Relaxed);
        }
    }

    /// Acts on a 401 or a 403, and returns whether to send the request again. Both come before dispatch.
    pub fn recover(&self, http: &Arc<Http>, job: &Job, head: &Head, attempts: &mut Attempts) -> Result<bool> {
        let challenge = Challenge::parse(head.challenge.as_deref().unwrap_or_default());
        attempts.followed += 1;
        if (head.status != 401 && !challenge.lacks_scope) || attempts.followed > 2 * MOST_LOGINS {
            return Ok(false);
        }
        let serial = attempts.serial;
        let replaced = self.in_turn(http, job, serial, || match &self.source {
            Source::Fixed => Ok(false),
            Source::Callback if attempts.renewals > 0 => Ok(false),
            Source::Callback => {
                attempts.renewals += 1;
                self.ask_for_token(http, job, Some(&challenge))
            }
            Source::OAuth(oauth) => self.recover_login(oauth, http, job, &challenge, attempts),
        });
        replaced.map_err(|mut error| {
            error.0.status = error.status().or((error.kind() == ErrorKind::Auth).then_some(head.status));
            error
        })
    }

    /// Runs `replace`, unless another caller has replaced the token `serial` meanwhile, or has just failed to.
    fn in_turn(&self, http: &Http, job: &Job, serial: u64, replace: impl FnOnce() -> Result<bool>) -> Result<bool> {
        let waiting_since = Instant::now();
        let mut last_failure = complete(http.peer.relay.serve(job, self.turn.lock()))?;
        if self.current.read().serial != serial {
            return Ok(true);
        }
        if let Some((error, _)) = last_failure.as_ref().filter(|(_, at)| *at > waiting_since) {
            return Err(error.clone());
        }
        let outcome = replace();
        let common =
            outcome.as_ref().err().filter(|_| job.check().is_ok()).filter(|error| error.kind() != ErrorKind::Cancelled);
        *last_failure = common.map(|error| (error.clone(), Instant::now()));
        outcome
    }

    fn renew_early(&self, http: &Arc<Http>, job: &Job) -> Result<()> {
        let Source::OAuth(oauth) = &self.source else { return self.ask_for_token(http, job, None).map(drop) };
        let mut login = oauth.stored(http, job)?;
        if let Some(due) = login.as_ref().filter(|login| login.fresh_token().is_none() && login.is_renewable()) {
            match oauth.refresh(http, job, due.access_token.clone()) {
                Ok((refreshed, refusal)) => {
                    refusal.inspect(|error| log::info!("{error}"));
                    login = refreshed;
                }
                // The old token may still be good, and the server will say if it is not.
                Err(error) if due.access_token.is_some() && job.check().is_ok() => log::info!("{error}"),
                Err(error) => return Err(error),
            }
        }
        self.adopt(http, login.as_ref(), false)
    }

    /// Returns whether the token has changed.
    fn ask_for_token(&self, http: &Http, job: &Job, refusal: Option<&Challenge>) -> Result<bool> {
        let question =
            JsonObject::new().with("resource", shown(&http.endpoint.url)).with("rejected", refusal.is_some());
        let scopes = refusal.map_or(&[][..], |challenge| &challenge.scopes);
        let answer = ask(http, job, Topic::Token, question.with("scopes", scopes))?;
        let token = answer.get_str("token").filter(|token| !token.trim().is_empty());
        let token = token.ok_or_else(|| failure("the token callback gave no token"))?.into_owned();
        http.peer.secrets.learn(token.split_whitespace().last().unwrap_or_default());
        let lifetime = answer
            .get("expiresInMs")
            .and_then(|life| Duration::try_from_secs_f64(life.parse::<f64>().ok()? / 1000.0).ok());

        let header = Some(bearer(&token)?);
        let mut current = self.current.write();
        let has_changed = current.header != header;
        if has_changed {
            // It may be another user's.
            http.peer.memory.forget_results();
        }
        let renew_at = lifetime.and_then(|lifetime| renewal_time(SystemTime::now(), lifetime));
        *current = Current { serial: current.serial + 1, header, renew_at, ..Current::default() };
        Ok(has_changed)
    }

    /// From the least trouble to the most: another process's token, a refresh, a new login.
    fn recover_login(
        &self,
        oauth: &Arc<OAuth>,
        http: &Arc<Http>,
        job: &Job,
        challenge: &Challenge,
        attempts: &mut Attempts,
    ) -> Result<bool> {
        let (refused, logged_in_at) = {
            let current = self.current.read();
            (current.token.clone(), current.logged_in_at)
        };
        let is_other = |login: &Option<Login>| {
            login.as_ref().is_some_and(|login| login.access_token.is_some() && login.access_token != refused)
        };
        // A server that refuses a login which it has only just been given would refuse the next one too.
        let is_unproven = self.accepted.load(Ordering::Relaxed) < attempts.serial;
        let is_brand_new = is_unproven && logged_in_at.is_some_and(|at| at.elapsed() < Duration::from_secs(60));
        let (mut login, mut refusal) = (oauth.stored(http, job)?, None);
        if !is_other(&login)
            && !challenge.lacks_scope
            && attempts.renewals == 0
            && login.as_ref().is_some_and(Login::is_renewable)
        {
            attempts.renewals += 1;
            (login, refusal) = oauth.refresh(http, job, refused.clone())?;
        }
        if is_other(&login) {
            self.adopt(http, login.as_ref(), is_brand_new)?;
            return Ok(true);
        }

        let missing =
            login.as_ref().is_none_or(|login| challenge.scopes.iter().any(|scope| !login.scopes.contains(scope)));
        if attempts.defers_login
            || attempts.logins == MOST_LOGINS
            || if challenge.lacks_scope { !missing } else { is_brand_new || attempts.logins > 0 }
        {
            return Ok(false);
        }
        if !oauth.is_self_sufficient() {
            let error = self.needs_login(oauth, http, job, challenge, login.is_some())?;
            return Err(refusal.iter().fold(error, |error, why| error.adding(&format!("Refreshing failed: {why}"))));
        }
        refusal.inspect(|error| log::info!("{error}"));
        attempts.logins += 1;
        self.adopt(http, Some(&oauth.log_in(http, job, challenge, true)?), true)?;
        Ok(true)
    }

    /// Also notes any scopes that are missing, so that the next login asks for them, in whichever process.
    fn needs_login(
        &self,
        oauth: &OAuth,
        http: &Http,
        job: &Job,
        challenge: &Challenge,
        had_one: bool,
    ) -> Result<Error> {
        let what = match (challenge.lacks_scope, had_one) {
            (true, _) => format!("a login with the scope \"{}\"", http.peer.secrets.quote(&challenge.scopes.join(" "))),
            (false, true) => "a new login".into(),
            (false, false) => "a login".into(),
        };
        if challenge.lacks_scope && had_one {
            let add =
                |login: Login| Login { wanted_scopes: union([&login.wanted_scopes[..], &challenge.scopes]), ..login };
            oauth.replace(http, job, || Ok(oauth.store.load(http, job, Slot::Current)?.map(add)))?;
        }
        let status = if challenge.lacks_scope { 403 } else { 401 };
        let advice = "Run `mcpdual login`, or in a program use begin_login or the auth option browser";
        Ok(failure(format!("{} answered with HTTP {status}: it wants {what}. {advice}", http.peer.label)))
    }

    fn adopt(&self, http: &Http, login: Option<&Login>, is_new: bool) -> Result<()> {
        let token = login.and_then(|login| login.access_token.clone());
        let header = token.as_deref().map(bearer).transpose().map_err(|error| error.with_kind(ErrorKind::Auth))?;
        // One that is overdue has had its chance to be renewed, and now serves until it is refused.
        let renew_at = login.filter(|login| login.fresh_token().is_some()).and_then(Login::renewal_time);
        let mut current = self.current.write();
        let login_id = login.map(|login| login.id.clone());
        if login_id != current.login_id {
            http.forget_identity();
        }
        *current = Current {
            serial: current.serial + 1,
            token,
            header,
            renew_at,
            login_id,
            logged_in_at: is_new.then(Instant::now),
        };
        Ok(())
    }

    /// `params` has `redirect` for `Finish`, unless it is to wait on loopback.
    pub fn run(&self, http: &Http, job: &Job, step: LoginStep, params: &JsonObject) -> Result<JsonObject> {
        let Source::OAuth(oauth) = &self.source else {
            return Err(Error::config("logging in and out needs OAuth in the option auth, not a token"));
        };
        let redirect = match params.get_str("redirect") {
            None if step == LoginStep::Finish => oauth.await_redirect(job)?,
            given => given.unwrap_or_default().into_owned(),
        };
        let _turn = complete(http.peer.relay.serve(job, self.turn.lock()))?;
        let challenge = || -> Result<(Challenge, bool)> {
            let head = http.knock(job)?;
            Ok((Challenge::parse(head.challenge.as_deref().unwrap_or_default()), head.status == 401))
        };
        let login = match step {
            LoginStep::Whole if !oauth.is_self_sufficient() => {
                return Err(Error::config(
                    "login needs the auth option browser, or a handler that shows the URL. Otherwise use begin_login",
                ));
            }
            LoginStep::Begin if oauth.settings.uses_client_credentials => {
                return Err(Error::config("the client credentials grant has no page to show: use login"));
            }
            LoginStep::Whole => {
                challenge().and_then(|(challenge, is_demanded)| oauth.log_in(http, job, &challenge, is_demanded))?
            }
            LoginStep::Begin => {
                let (challenge, is_demanded) = challenge()?;
                let (request, begun) = oauth.begin(http, job, &challenge, is_demanded)?;
                oauth.store.save(http, job, Slot::Pending, Some(begun))?;
                return oauth.open_browser(job, &request).map(|_| request);
            }
            LoginStep::Finish => oauth.finish(http, job, &redirect)?,
            LoginStep::Logout => {
                let had_one = oauth.store.load(http, job, Slot::Current)?.is_some();
                oauth.replace(http, job, || Ok(None))?;
                oauth.abandon(http, job)?;
                self.adopt(http, None, false)?;
                return Ok(JsonObject::new().with("wasLoggedIn", had_one));
            }
        };
        self.adopt(http, Some(&login), true)?;
        Ok(JsonObject::new().with("issuer", &login.issuer).with("scopes", &login.scopes))
    }
}

/// People paste a token with its scheme as often as without.
fn bearer(token: &str) -> Result<HeaderValue> {
    let token = token.trim_start_matches('\u{feff}').trim();
    let bare = token
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or(token, |(_, rest)| rest.trim());
    headers::value("the token", &format!("Bearer {bare}"))
}
