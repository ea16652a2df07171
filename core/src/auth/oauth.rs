//! A new OAuth login, from the server's challenge to its tokens.

use std::sync::Arc;

use super::consent::{self, random_text};
use super::discovery::{Discovered, discover, is_same_issuer};
use super::grants::{self, Grant};
use super::guard::Reach;
use super::login::{Login, Pending};
use super::loopback::{self, Listener, Port};
use super::registration::identify;
use super::store::{Slot, Store, ask};
use super::web::Web;
use super::{ProtectedServer, failure};
use crate::base::auth_options::Auth;
use crate::base::challenge::{Challenge, union};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::base::locks::Mutex;
use crate::base::names::{BEGIN_LOGIN, REDIRECT_URI};
use crate::base::topic::Topic;
use crate::net;
use crate::runtime::{Job, after};

const OFFLINE_ACCESS: &str = "offline_access";

/// The operations `login`, `begin_login`, `finish_login` and `logout`.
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
    pub server: Arc<ProtectedServer>,
    listener: Mutex<Option<Listener>>,
}

impl OAuth {
    pub fn new(settings: Auth, store: Store, server: Arc<ProtectedServer>) -> Arc<Self> {
        Arc::new(Self { settings, store, refreshing: Arc::default(), server, listener: Mutex::default() })
    }

    /// Returns once the port is free for the next login.
    pub fn stop_listening(&self) {
        self.listener.lock().take();
    }

    pub async fn stored(&self, job: &Job) -> Result<Option<Login>> {
        Ok(self.store.load(job, Slot::Current).await?.and_then(|login| self.fitted(login)))
    }

    /// The stored login, with the secret or key from the options. `None` if the options ask for another client, issuer
    /// or grant.
    pub fn fitted(&self, mut login: Login) -> Option<Login> {
        let settings = &self.settings;
        let fits = settings.client_id.as_ref().is_none_or(|id| {
            id.trim() == login.client.id && settings.uses_client_credentials == login.uses_client_credentials
        }) && settings.issuer.as_ref().is_none_or(|issuer| is_same_issuer(issuer, &login.issuer));
        // The secret or the key may have been replaced since.
        if settings.client_id.is_some() && settings.has_proof() {
            (login.client.secret, login.client.key_file) = settings.proof();
        }
        login.teach(&self.server.reporter.secrets);
        fits.then_some(login)
    }

    /// Replaces the stored login, once no refresh of the old one can overwrite it.
    pub async fn replace(&self, job: &Job, change: impl Future<Output = Result<Option<Login>>>) -> Result<()> {
        let _turn = self.server.questions.serve(job, self.refreshing.lock()).await?;
        let _lock = self.store.lock(job).await?;
        self.store.save(job, Slot::Current, change.await?).await
    }

    /// Whether `log_in` can run by itself, without the caller's `begin` and `finish`.
    pub fn is_self_sufficient(&self) -> bool {
        self.settings.uses_client_credentials || self.settings.can_reach_a_person()
    }

    /// `is_demanded` says whether the server has really refused a request.
    pub async fn log_in(&self, job: &Job, challenge: &Challenge, is_demanded: bool) -> Result<Login> {
        if self.settings.uses_client_credentials {
            let (web, found, earlier) = self.discover(job, challenge, is_demanded).await?;
            let login = self.draft(web, &found, challenge, earlier.as_ref(), None).await?;
            let login = grants::request(web, &login, Grant::ClientCredentials).await?.into_result()?;
            return self.replace(job, async { Ok(Some(login.clone())) }).await.map(|()| login);
        }
        // It is not stored until it is finished, so that it cannot displace a login that another process has begun.
        let (request, begun) = self.begin(job, challenge, is_demanded).await?;
        let outcome = async { self.redeem(job, Some(begun), &self.send_user(job, request).await?).await }.await;
        self.stop_listening();
        outcome
    }

    /// Returns `{"url", "redirectUri", "listening"}`, and the login that waits for its redirect.
    pub async fn begin(&self, job: &Job, challenge: &Challenge, is_demanded: bool) -> Result<(JsonObject, Login)> {
        self.stop_listening();
        let (web, found, earlier) = self.discover(job, challenge, is_demanded).await?;
        let issuer = web.quote(&found.issuer);
        if !found.metadata.texts("code_challenge_methods_supported").iter().any(|method| method == "S256") {
            return Err(failure(format!("{issuer} does not offer PKCE with S256, without which a login is not safe")));
        }
        let endpoint =
            web.url(&found.metadata.text("authorization_endpoint").unwrap_or_default(), "authorization endpoint")?;
        web.check_host(&endpoint).await?;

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
        let mut login = self.draft(web, &found, challenge, earlier.as_ref(), Some(&redirect_uri)).await?;
        login.client.given_redirect_uri = given.filter(|_| !login.client.is_dynamic());
        let requires_iss = found.metadata.flag("authorization_response_iss_parameter_supported");
        let pending = Pending { state: random_text()?, verifier: random_text()?, redirect_uri, requires_iss };
        let request = JsonObject::new()
            .with("url", consent::request_url(endpoint, &login, &pending).as_str())
            .with("redirectUri", &pending.redirect_uri)
            .with("listening", port.is_some());
        let listener = port.map(|port| port.listen(pending.state.clone())).transpose()?;
        *self.listener.lock() = listener;
        Ok((request, Login { pending: Some(pending), ..login }))
    }

    /// The redirect URI from the options. Failing that, the one that was given with the stored client, if that client
    /// is to be used again.
    fn given_redirect_uri(&self, found: &Discovered, earlier: Option<&Login>) -> Option<String> {
        let named = self.settings.client_id.as_ref().or(self.settings.client_metadata_url.as_ref());
        let kept = earlier.filter(|login| {
            is_same_issuer(&login.issuer, &found.issuer) && named.is_none_or(|id| id.trim() == login.client.id)
        });
        self.settings.redirect_uri.clone().or_else(|| kept?.client.given_redirect_uri.clone())
    }

    /// Opens the browser, if the options allow it.
    pub async fn open_browser(&self, job: &Job, request: &JsonObject) -> Result<bool> {
        let url = request.get_str("url").unwrap_or_default().into_owned();
        Ok(self.settings.browser && job.off_the_clock(job.offload(move || webbrowser::open(&url).is_ok())).await?)
    }

    /// Sends the user to the login page, and returns the URL that their browser was redirected to.
    async fn send_user(&self, job: &Job, request: JsonObject) -> Result<String> {
        let is_opened = self.open_browser(job, &request).await?;
        if self.settings.has_authorize_handler {
            if let Some(redirect) =
                ask(&self.server.reporter, job, Topic::Authorize, request).await?.get_str("redirect")
            {
                return Ok(redirect.into());
            }
        } else if !is_opened {
            return Err(failure(format!(
                "no browser could be opened for the login. Use {BEGIN_LOGIN}, and show its URL"
            )));
        }
        self.await_redirect(job).await
    }

    pub async fn await_redirect(&self, job: &Job) -> Result<String> {
        let Some(redirect) = self.listener.lock().as_ref().map(|listener| listener.redirect.clone()) else {
            return Err(failure(format!(
                "mcpdual is not listening for a redirect: no login has begun on this client, or {REDIRECT_URI} is not \
                 a free loopback port. Hand over the URL that the browser ended at"
            )));
        };
        match job.off_the_clock(job.wait_until(Some(after(loopback::PATIENCE)), redirect.wait())).await? {
            Some(Some(redirect)) => Ok(redirect.clone()),
            Some(None) => Err(Error::new(ErrorKind::Cancelled, "the login was finished or replaced by another call")),
            None => Err(Error::new(ErrorKind::Timeout, format!("nobody logged in within {:?}", loopback::PATIENCE))),
        }
    }

    pub async fn finish(&self, job: &Job, redirect: &str) -> Result<Login> {
        let login = self.redeem(job, self.store.load(job, Slot::Pending).await?, redirect).await?;
        self.abandon(job).await.map(|()| login)
    }

    /// Checks the redirect, trades its code for tokens, and saves the login.
    async fn redeem(&self, job: &Job, begun: Option<Login>, redirect: &str) -> Result<Login> {
        let Some((login, pending)) = begun.as_ref().and_then(|login| Some((login, login.pending.as_ref()?))) else {
            return Err(failure(format!(
                "no login to {} is under way. Begin one, with the same store",
                self.server.reporter.label
            )));
        };
        let code = consent::code_in(redirect, &login.issuer, pending, &self.server.reporter.secrets)?;
        let login =
            grants::request(Web { server: &self.server, job, reach: login.reach }, login, Grant::Code(&code, pending))
                .await?
                .into_result()?;
        self.replace(job, async { Ok(Some(login.clone())) }).await?;
        Ok(login)
    }

    /// Forgets the login that is under way.
    pub async fn abandon(&self, job: &Job) -> Result<()> {
        self.stop_listening();
        self.store.save(job, Slot::Pending, None).await
    }

    async fn discover<'a>(
        &'a self,
        job: &'a Job,
        challenge: &Challenge,
        is_demanded: bool,
    ) -> Result<(Web<'a>, Discovered, Option<Login>)> {
        // Prefer the addresses that we last connected to, since a new look-up might give others.
        let addresses = match self.server.client.dialled_addresses() {
            Some(dialled) => dialled,
            None => net::look_up(job, &self.server.url).await?,
        };
        let web = Web { server: &self.server, job, reach: Reach::of_server(&self.server.url, &addresses) };
        let earlier = self.stored(job).await?;
        let found =
            discover(web, challenge, self.settings.issuer.as_deref(), earlier.as_ref().map(|login| &*login.issuer))
                .await?;
        if found.is_assumed && !is_demanded {
            return Err(failure(format!("{} neither asks for a login nor says where to get one", web.label())));
        }
        Ok((web, found, earlier))
    }

    /// A login that has everything but its tokens. This is where a client is registered, if need be.
    async fn draft(
        &self,
        web: Web<'_>,
        found: &Discovered,
        challenge: &Challenge,
        earlier: Option<&Login>,
        redirect_uri: Option<&str>,
    ) -> Result<Login> {
        let kept = earlier.filter(|login| is_same_issuer(&login.issuer, &found.issuer));
        let (old, wanted) = kept.map_or((&[][..], &[][..]), |login| (&login.scopes, &login.wanted_scopes));
        let chosen = union([&self.settings.scopes, old, wanted, &challenge.scopes]);
        let mut scopes = if chosen.is_empty() { union([&found.scopes[..]]) } else { chosen };
        // `offline_access` is added only to other scopes. Alone, it would replace the issuer's default scopes.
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
            client: identify(web, &self.settings, found, earlier, redirect_uri, &scopes, challenge.lacks_scope).await?,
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
