//! Chooses the OAuth client to log in as: one that the issuer already knows, a metadata document, or a new
//! registration.

use url::Url;

use super::discovery::{Discovered, is_same_issuer};
use super::failure;
use super::login::{Login, Registration};
use super::web::Web;
use crate::base::auth_options::Auth;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::names::{CLIENT_ID, ISSUER};
use crate::base::target::is_loopback;

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

/// `earlier` is the stored login, whose client is used again only with the issuer that it came from.
pub(super) async fn identify(
    web: Web<'_>,
    settings: &Auth,
    found: &Discovered,
    earlier: Option<&Login>,
    redirect_uri: Option<&str>,
    scopes: &[String],
    is_step_up: bool,
) -> Result<Registration> {
    let methods = found.metadata.texts("token_endpoint_auth_methods_supported");
    let offers = |method: &str| methods.iter().any(|offered| offered == method);
    let (secret, key_file) = settings.proof();
    let given = |id: &String| Registration {
        id: id.trim().into(),
        secret: secret.clone(),
        key_file: key_file.clone(),
        posts_secret: offers(POST) && !offers(BASIC),
        redirect_uri: None,
        scopes: Vec::new(),
        given_redirect_uri: None,
    };
    let has_moved = |login: &&Login| !is_same_issuer(&login.issuer, &found.issuer);

    if let Some(client) = settings.client_id.as_ref().map(given) {
        return match earlier.filter(has_moved).filter(|login| login.client.id == client.id && settings.issuer.is_none())
        {
            None => Ok(client),
            Some(login) => Err(failure(format!(
                "{} has moved from the authorization server {} to {}, and {CLIENT_ID} belongs to the first. Give \
                 credentials for the new one, and name it with {ISSUER}",
                web.label(),
                web.quote(&login.issuer),
                web.quote(&found.issuer)
            ))),
        };
    }
    if let Some(url) =
        settings.client_metadata_url.as_ref().filter(|_| found.metadata.flag("client_id_metadata_document_supported"))
    {
        return Ok(given(url));
    }
    // If an issuer has forgotten a dynamic registration, or limits it to its first scopes, the error shows only in the
    // user's browser. So we reuse one only to add scopes that it covers, when the server has just recognized its token.
    let is_good = |Login { client, .. }: &&Login| {
        !client.is_dynamic()
            || (is_step_up
                && client.redirect_uri.as_deref() == redirect_uri
                && scopes.iter().all(|scope| client.scopes.contains(scope)))
    };
    if let Some(login) = earlier.filter(|login| !has_moved(login)).filter(is_good) {
        return Ok(login.client.clone());
    }
    let method = ["none", BASIC, POST].into_iter().find(|method| offers(method)).unwrap_or("none");
    register(web, settings, found, redirect_uri, scopes, method).await
}

async fn register(
    web: Web<'_>,
    settings: &Auth,
    found: &Discovered,
    redirect_uri: Option<&str>,
    scopes: &[String],
    method: &str,
) -> Result<Registration> {
    let advice = format!("Register a client there yourself, and give its id with {CLIENT_ID}");
    let Some((endpoint, redirect_uri)) = found.metadata.text("registration_endpoint").zip(redirect_uri) else {
        return Err(failure(format!("{} does not register clients by itself. {advice}", web.quote(&found.issuer))));
    };
    let is_native = Url::parse(redirect_uri).is_ok_and(|url| is_loopback(&url));
    let description = JsonObject::new()
        .with("client_name", settings.client_name.as_ref().unwrap_or(&web.server.options.client_info.0))
        .with("redirect_uris", [redirect_uri])
        .with("grant_types", ["authorization_code", "refresh_token"])
        .with("response_types", ["code"])
        .with("application_type", if is_native { "native" } else { "web" })
        .with("token_endpoint_auth_method", method)
        .with_some("scope", Some(scopes.join(" ")).filter(|scope| !scope.is_empty()));
    let answer =
        web.post(web.url(&endpoint, "registration endpoint")?, "application/json", description.as_str(), None).await?;
    let Some(id) = answer.text("client_id").filter(|_| answer.is_success()) else {
        let error = web.refused("the client's registration", &answer);
        return Err(if answer.is_passing_fault() { error } else { error.adding(&advice) });
    };
    let method = answer.text("token_endpoint_auth_method").unwrap_or(method.into());
    Ok(Registration {
        id,
        secret: answer.text("client_secret").filter(|_| method != "none"),
        key_file: None,
        posts_secret: method == POST,
        redirect_uri: Some(redirect_uri.into()),
        scopes: answer.text("scope").map_or(scopes.into(), |all| all.split_whitespace().map(Into::into).collect()),
        given_redirect_uri: None,
    })
}
