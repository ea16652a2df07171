//! The `auth` option for a scenario, and a stand-in for the user's browser.

use std::io::Write;

use mcpdual_core::{Auth, HandlerError};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::Outcome;

/// The suite expects this id where its authorization server takes metadata documents, and never fetches it.
const CLIENT_METADATA_URL: &str = "https://conformance-test.local/client-metadata.json";

/// The file is for a private key, which the suite gives as text.
pub fn auth_for(scenario: &str, context: &Value, key_file: &mut NamedTempFile) -> Outcome<Auth> {
    let mut auth = match context["client_id"].as_str() {
        Some(id) if scenario.starts_with("auth/client-credentials") => Auth::client_credentials(id),
        Some(id) => in_browser().client_id(id),
        None => in_browser().client_metadata_url(CLIENT_METADATA_URL),
    };
    if let Some(secret) = context["client_secret"].as_str() {
        auth = auth.client_secret(secret);
    }
    if let Some(issuer) = context["issuer"].as_str() {
        auth = auth.issuer(issuer);
    }
    if let Some(key) = context["private_key_pem"].as_str() {
        key_file.write_all(key.as_bytes())?;
        auth = auth.private_key_file(key_file.path());
    }
    Ok(auth)
}

/// The suite approves at once, so following its redirect ends at the library's own loopback port.
fn in_browser() -> Auth {
    Auth::oauth().on_authorize(|request| -> Result<_, HandlerError> {
        ureq::get(&request.url).config().proxy(None).build().call()?;
        Ok(None)
    })
}
