//! The URL that a user is sent to, and the check of what their browser brings back. No I/O.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use url::{Url, form_urlencoded};

use super::failure;
use super::login::{Login, Pending};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::secrets::Secrets;

pub(super) fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| Error::new(ErrorKind::Internal, "the system gave no random numbers"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

pub(super) fn hashed(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, text.as_bytes()))
}

pub(super) fn request_url(mut endpoint: Url, login: &Login, pending: &Pending) -> Url {
    let (challenge, scope) = (hashed(&pending.verifier), login.scopes.join(" "));
    let ours = [
        ("response_type", "code"),
        ("client_id", &login.client.id),
        ("redirect_uri", &pending.redirect_uri),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
        ("state", &pending.state),
        ("resource", &login.resource),
        ("scope", &scope),
    ];
    // The endpoint's own query is kept, except for the parameters that we set.
    let theirs: Vec<_> =
        endpoint.query_pairs().into_owned().filter(|(name, _)| ours.iter().all(|(our, _)| our != name)).collect();
    endpoint.set_fragment(None);
    endpoint
        .query_pairs_mut()
        .clear()
        .extend_pairs(theirs)
        .extend_pairs(ours.iter().filter(|(_, value)| !value.is_empty()));
    endpoint
}

/// One parameter of a redirect, which may be a whole URL as people paste it, or only its query.
pub(super) fn parameter(redirect: &str, wanted: &str) -> Option<String> {
    let redirect = redirect.trim().trim_matches(['"', '\'', '<', '>']).split('#').next()?;
    let query = redirect.split_once('?').map_or(redirect, |(_, query)| query);
    form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == wanted).map(|(_, value)| value.into())
}

/// The authorization code, once the redirect has proved to be the answer to `pending`, from its issuer.
pub(super) fn code_in(redirect: &str, issuer: &str, pending: &Pending, secrets: &Secrets) -> Result<String> {
    let get = |name| parameter(redirect, name);
    if get("state").as_ref() != Some(&pending.state) {
        let advice = "Give the whole URL that the browser ended at, from the latest login";
        return Err(failure(format!("the redirect does not have this login's state. {advice}")));
    }
    match get("iss") {
        Some(named) if named != issuer => {
            let (named, issuer) = (secrets.quote(&named), secrets.quote(issuer));
            return Err(failure(format!(
                "the redirect comes from the issuer \"{named}\", and the login was with \"{issuer}\""
            )));
        }
        None if pending.requires_iss => {
            return Err(failure("the redirect does not name its issuer, which promised that it would"));
        }
        _ => {}
    }
    if let Some(error) = get("error") {
        let said = get("error_description").map_or(error.clone(), |description| format!("{error}: {description}"));
        return Err(failure(format!("the login was refused: {}", secrets.quote(&said))));
    }
    let code =
        get("code").filter(|code| !code.is_empty()).ok_or_else(|| failure("the redirect has no authorization code"))?;
    secrets.learn(&code);
    Ok(code)
}
