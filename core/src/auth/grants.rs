//! Requests to a token endpoint.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use url::form_urlencoded;

use super::assertion::Key;
use super::failure;
use super::login::{Login, Pending, renewal_time, seconds_since_1970};
use super::web::Web;
use crate::base::error::{Error, Result};
use crate::base::json;
use crate::base::secrets::Secrets;
use crate::net::header_value;

pub(super) enum Grant<'a> {
    Code(&'a str, &'a Pending),
    Refresh(&'a str),
    ClientCredentials,
}

pub(super) enum Granted {
    Tokens(Box<Login>),
    /// The issuer says that the grant, or the dynamically registered client, is no longer valid.
    Ended(Error),
    /// Any other refusal. It may come from a firewall or a mistyped secret, so the grant may be as good as ever.
    Refused(Error),
}

pub(super) async fn request(web: Web<'_>, login: &Login, grant: Grant<'_>) -> Result<Granted> {
    let (client, secrets) = (&login.client, &web.server.reporter.secrets);
    login.teach(secrets);
    let (form, basic) = form_for(login, grant, secrets)?;
    let (endpoint, asked_at) = (web.url(&login.token_endpoint, "token endpoint")?, SystemTime::now());
    let answer = web.post(endpoint, "application/x-www-form-urlencoded", &form, basic).await?;
    let Some(access_token) = answer.text("access_token").filter(|_| answer.is_success()) else {
        let error = web.refused("the request for a token", &answer);
        return match answer.text("error").as_deref() {
            _ if answer.is_passing_fault() => Err(error),
            Some("temporarily_unavailable" | "server_error" | "slow_down") => Err(error),
            None if answer.is_success() => Err(error),
            Some("invalid_grant") => Ok(Granted::Ended(error)),
            Some("invalid_client" | "unauthorized_client") if client.is_dynamic() => Ok(Granted::Ended(error)),
            _ => Ok(Granted::Refused(error)),
        };
    };
    if let Some(kind) =
        answer.text("token_type").filter(|kind| kind.eq_ignore_ascii_case("dpop") || kind.eq_ignore_ascii_case("mac"))
    {
        return Err(failure(format!(
            "{} issues {kind} tokens, and mcpdual takes bearer tokens only",
            web.quote(&login.issuer)
        )));
    }
    let lifetime = answer.json.get("expires_in").and_then(json::integer).filter(|seconds| *seconds > 0);
    let renewed = Login {
        access_token: Some(access_token),
        refresh_token: answer.text("refresh_token").or(login.refresh_token.clone()),
        renew_at: lifetime
            .and_then(|seconds| renewal_time(asked_at, Duration::from_secs(seconds.unsigned_abs())))
            .map(seconds_since_1970),
        pending: None,
        ..login.clone()
    };
    renewed.teach(secrets);
    Ok(Granted::Tokens(renewed.into()))
}

/// The body of the request, and its basic authentication if the client uses that.
fn form_for(login: &Login, grant: Grant, secrets: &Secrets) -> Result<(String, Option<HeaderValue>)> {
    let client = &login.client;
    let mut form = form_urlencoded::Serializer::new(String::new());
    match grant {
        Grant::Code(code, Pending { verifier, redirect_uri, .. }) => form.extend_pairs([
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", redirect_uri),
        ]),
        Grant::Refresh(token) => form.extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token)]),
        Grant::ClientCredentials if login.scopes.is_empty() => form.append_pair("grant_type", "client_credentials"),
        Grant::ClientCredentials => {
            form.extend_pairs([("grant_type", "client_credentials"), ("scope", &login.scopes.join(" "))])
        }
    };
    form.extend_pairs([("resource", &login.resource), ("client_id", &client.id)]);

    let mut basic = None;
    match (&client.key_file, &client.secret) {
        (Some(path), _) => {
            let assertion = Key::read(path)?.assertion(&client.id, &login.issuer)?;
            secrets.learn(&assertion);
            form.append_pair("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
            form.append_pair("client_assertion", &assertion);
        }
        (None, Some(secret)) if client.posts_secret => _ = form.append_pair("client_secret", secret),
        (None, Some(secret)) => {
            let escaped =
                [&client.id, secret].map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>());
            let encoded = BASE64_STANDARD.encode(escaped.join(":"));
            secrets.learn(&encoded);
            basic = Some(header_value("Authorization", &format!("Basic {encoded}"))?);
        }
        (None, None) => {}
    }
    Ok((form.finish(), basic))
}

impl Granted {
    pub fn into_result(self) -> Result<Login> {
        match self {
            Self::Tokens(login) => Ok(*login),
            Self::Ended(error) | Self::Refused(error) => Err(error),
        }
    }
}
