//! A new OAuth login, from the server's challenge to its tokens.

use std::sync::Arc;

use super::challenge::{Challenge, union};
use super::consent::{self, random_text};
use super::discovery::{Discovered, discover, is_same_issuer};
use super::grants::{self, Grant};
use super::guard::Reach;
use super::login::{Login, Pending};
use super::loopback::{self, Listener, Port};
use super::registration::identify;
use super::store::{Slot, Store, ask};
use super::web::Web;
use super::{Auth, failure};
use crate::error::{Error, ErrorKind, Result};
use crate::json::JsonObject;
use crate::runtime::{Job, Mutex, Relay, Topic, after, complete};
use crate::transport::http::Http;

const OFFLINE_ACCESS: &str = "offline_access";

/// What a caller can ask for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoginStep {
    Whole,
    Begin,
    Finish,
    Logout,
}

pub(super) struct OAuth {
    pub settings: Auth,
    pub store: Store,
    pub refreshing: Arc<tokio::sync::Mutex<()>>,
    pub relay: Arc<Relay>,
    listener: Mutex<Option<Listener>>,
}

impl OAuth {
    pub fn new(settings: Auth, store: Store) -> Arc<Self> {
        Arc::new(Self {
            settings,
            store,
            refreshing: Arc::default(),
            relay: Arc::default(),
            listener: Mutex::default(),
        })
    }

    pub fn close(&self) {
        self.relay.close();
        self.listener.lock().take();
    }

    pub fn stored(&self, http: &Http, job: &Job) -> Result<Option<Login>> {
        Ok(self.store.load(http, job, Slot::Current)?.and_then(|login| self.fitted(http, login)))
    }

    /// A stored login as this client uses it, unless the options ask for another client, issuer or grant.
    pub fn fitted(&self, http: &Http, mut login: Login) -> Option<Login> {
        let settings = &self.settings;
        let fits = settings.client_id.as_ref().is_none_or(|id| {
            id.trim() == login.client.id && settings.uses_client_credentials == login.uses_client_credentials
        }) && settings.issuer.as_ref().is_none_or(|issuer| is_same_issuer(issuer, &login.issuer));
        // The secret or the key may have been replaced since.
        if settings.client_id.is_some() && settings.has_proof() {
            (login.client.secret, login.client.key_file) = settings.proof();
        }
        login.teach(&http.peer.secrets);
        fits.then_some(login)
    }

    /// Replaces the stored login, once no refresh of the old one can overwrite it.
    pub fn replace(&self, http: &Http, job: &Job, change: impl FnOnce() -> Result<Option<Login>>) -> Result<()> {
        let _turn = complete(self.relay.serve(job, self.refreshing.lock()))?;
        let _lock = self.store.lock(job)?;
        self.store.save(http, job, Slot::Current, change()?)
    }

    /// Whether `log_in` can do without `begin` and `finish`.
    pub fn is_self_sufficient(&self) -> bool {
        self.settings.uses_client_credentials || self.settings.can_reach_a_person()
    }

    /// `is_demanded` says whether the server has really refused a request.
    pub fn log_in(&self, http: &Http, job: &Job, challenge: &Challenge, is_demanded: bool) -> Result<Login> {
        if self.settings.uses_client_credentials {
            let (web, found, earlier) = self.discover(http, job, challenge, is_demanded)?;
            let login = self.draft(web, &found, challenge, earlier.as_ref(), None)?;
            let login = grants::request(web, &login, Grant::ClientCredentials)?.into_result()?;
            return self.replace(http, job, || Ok(Some(login.clone()))).map(|()| login);
        }
        // It is not stored until it is finished, so that it cannot displace a login that another process has begun.
        let (request, begun) = self.begin(http, job, challenge, is_demanded)?;
        let outcome =
            self.send_user(http, job, request).and_then(|redirect| self.redeem(http, job, Some(begun), &redirect));
        self.stop_listening(job).and(outcome)
    }

    /// Returns `{"url", "redirectUri", "listening"}`, and the login that waits for its redirect.
    pub fn begin(
        &self,
        http: &Http,
        job: &Job,
        challenge: &Challenge,
        is_demanded: bool,
    ) -> Result<(JsonObject, Login)> {
        self.stop_listening(job)?;
        let (web, found, earlier) = self.discover(http, job, challenge, is_demanded)?;
        let issuer = web.quote(&found.issuer);
        if !found.metadata.texts("code_challenge_methods_supported").iter().any(|method| method == "S256") {
            return Err(failure(format!("{issuer} does not offer PKCE with S256, without which a login is not safe")));
        }
        let endpoint =
            web.url(&found.metadata.text("authorization_endpoint").unwrap_or_default(), "authorization endpoint")?;
        web.check_host(&endpoint)?;

        // Many issuers match the port too, so the registered one is tried first.
        let registered = earlier.as_ref().and_then(|login| login.client.redirect_uri.clone());
        let given = self.given_redirect_uri(&found, earlier.as_ref());
        let (port, redirect_uri) = match &given {
            Some(given) => (Port::of(given), given.clone()),
            None => {
                let again = registered.and_then(|uri| Some((Port::of(&uri)?, uri)));
                again.map_or_else(Port::any, Ok).map(|(port, uri)| (Some(port), uri))?
            }
        };
        let mut login = self.draft(web, &found, challenge, earlier.as_ref(), Some(&redirect_uri))?;
        login.client.given_redirect_uri = given.filter(|_| !login.client.is_dynamic());
        let requires_iss = found.metadata.flag("authorization_response_iss_parameter_supported");
        let pending = Pending { state: random_text()?, verifier: random_text()?, redirect_uri, requires_iss };
        let request = JsonObject::new()
            .with("url", consent::request_url(endpoint, &login, &pending).as_str())
            .with("redirectUri", &pending.redirect_uri)
            .with("listening", port.is_some());
        let listener = port.map(|port| port.listen(job.shared, pending.state.clone())).transpose()?;
        *self.listener.lock() = listener;
        Ok((request, Login { pending: Some(pending), ..login }))
    }

    /// The option, or else the one that was given with the stored client, if that client is to be used again.
    fn given_redirect_uri(&self, found: &Discovered, earlier: Option<&Login>) -> Option<String> {
        let named = self.settings.client_id.as_ref().or(self.settings.client_metadata_url.as_ref());
        let kept = earlier.filter(|login| {
            is_same_issuer(&login.issuer, &found.issuer) && named.is_none_or(|id| id.trim() == login.client.id)
        });
        self.settings.redirect_uri.clone().or_else(|| kept?.client.given_redirect_uri.clone())
    }

    /// Returns once the port is free for the next login.
    fn stop_listening(&self, job: &Job) -> Result<()> {
        let listener = self.listener.lock().take();
        listener.map_or(Ok(()), |listener| complete(job.wait(listener.stop())))
    }

    /// Opens the browser, if the options allow it.
    pub fn open_browser(&self, job: &Job, request: &JsonObject) -> Result<bool> {
        let url = request.get_str("url").unwrap_or_default().into_owned();
        Ok(self.settings.browser && complete(job.off_the_clock(job.offload(move || webbrowser::open(&url).is_ok())))?)
    }

    fn send_user(&self, http: &Http, job: &Job, request: JsonObject) -> Result<String> {
        let is_opened = self.open_browser(job, &request)?;
        if self.settings.has_authorize_handler {
            if let Some(redirect) = ask(http, job, Topic::Authorize, request)?.get_str("redirect") {
                return Ok(redirect.into());
            }
        } else if !is_opened {
            return Err(failure("no browser could be opened for the login. Use begin_login, and show its URL"));
        }
        self.await_redirect(job)
    }

    pub fn await_redirect(&self, job: &Job) -> Result<String> {
        let Some(redirect) = self.listener.lock().as_ref().map(|listener| listener.redirect.clone()) else {
            return Err(failure(
                "mcpdual is not listening for a redirect: no login has begun on this client, or its redirect_uri is not a free loopback port. Hand over the URL that the browser ended at",
            ));
        };
        match complete(job.off_the_clock(job.wait_until(Some(after(loopback::PATIENCE)), redirect.wait())))? {
            Some(Some(redirect)) => Ok(redirect.clone()),
            Some(None) => Err(Error::new(ErrorKind::Cancelled, "the login was finished or replaced by another call")),
            None => Err(Error::new(ErrorKind::Timeout, format!("nobody logged in within {:?}", loopback::PATIENCE))),
        }
    }

    pub fn finish(&self, http: &Http, job: &Job, redirect: &str) -> Result<Login> {
        let login = self.redeem(http, job, self.store.load(http, job, Slot::Pending)?, redirect)?;
        self.abandon(http, job).map(|()| login)
    }

    fn redeem(&self, http: &Http, job: &Job, begun: Option<Login>, redirect: &str) -> Result<Login> {
        let Some((login, pending)) = begun.as_ref().and_then(|login| Some((login, login.pending.as_ref()?))) else {
            return Err(failure(format!(
                "no login to {} is under way. Begin one, with the same store",
                http.peer.label
            )));
        };
        let code = consent::code_in(redirect, &login.issuer, pending, &http.peer.secrets)?;
        let login = grants::request(Web { http, job, reach: login.reach }, login, Grant::Code(&code, pending))?
            .into_result()?;
        self.replace(http, job, || Ok(Some(login.clone())))?;
        Ok(login)
    }

    /// Forgets the login that is under way.
    pub fn abandon(&self, http: &Http, job: &Job) -> Result<()> {
        self.stop_listening(job)?;
        self.store.save(http, job, Slot::Pending, None)
    }

    fn discover<'a>(
        &self,
        http: &'a Http,
        job: &'a Job,
        challenge: &Challenge,
        is_demanded: bool,
    ) -> Result<(Web<'a>, Discovered, Option<Login>)> {
        let web = Web { http, job, reach: Reach::of_server(&http.endpoint.url, &http.addresses(job)?) };
        let earlier = self.stored(http, job)?;
        let found =
            discover(web, challenge, self.settings.issuer.as_deref(), earlier.as_ref().map(|login| &*login.issuer))?;
        if found.is_assumed && !is_demanded {
            return Err(failure(format!("{} neither asks for a login nor says where to get one", web.label())));
        }
        Ok((web, found, earlier))
    }

    /// A login that has everything but its tokens.
    fn draft(
        &self,
        web: Web,
        found: &Discovered,
        challenge: &Challenge,
        earlier: Option<&Login>,
        redirect_uri: Option<&str>,
    ) -> Result<Login> {
        let kept = earlier.filter(|login| is_same_issuer(&login.issuer, &found.issuer));
        let (old, wanted) = kept.map_or((&[][..], &[][..]), |login| (&login.scopes, &login.wanted_scopes));
        let chosen = union([&self.settings.scopes, old, wanted, &challenge.scopes]);
        let mut scopes = if chosen.is_empty() { union([&found.scopes[..]]) } else { chosen };
        // Alone it would replace the issuer's default scopes.
        let offers_offline = found.metadata.texts("scopes_supported").iter().any(|scope| scope == OFFLINE_ACCESS);
        if offers_offline && redirect_uri.is_some() && !scopes.is_empty() {
            scopes = union([&scopes[..], &[OFFLINE_ACCESS.into()]]);
        }
        let token_endpoint = web.url(&found.metadata.text("token_endpoint").unwrap_or_default(), "token endpoint")?;
        Ok(Login {
            id: random_text()?,
            issuer: found.issuer.clone(),
            resource: found.resource.clone(),
            token_endpoint: token_endpoint.into(),
            reach: web.reach,
            client: identify(web, &self.settings, found, earlier, redirect_uri, &scopes, challenge.lacks_scope)?,
            uses_client_credentials: redirect_uri.is_none(),
            scopes,
            wanted_scopes: Vec::new(),
            access_token: None,
            refresh_token: None,
            renew_at: None,
            pending: None,
        })
    }
}
