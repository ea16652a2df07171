//! The option `auth`, from JSON.

use super::expand::Variables;
use super::{Field, each_field};
use crate::base::auth_options::{Auth, Storage};
use crate::base::error::{Error, Result};
use crate::base::names::AUTH;
use crate::base::options::Options;

pub(super) fn parse(option: Field) -> Result<Auth> {
    let mut auth = Auth::oauth();
    each_field(&option.object()?, |field| {
        match field.name {
            "token" => auth.token = Some(field.text()?),
            "tokenCallback" => auth.has_token_callback = field.flag()?,
            "grant" => auth.uses_client_credentials = is_client_credentials(field)?,
            "clientId" => auth.client_id = Some(field.text()?),
            "clientSecret" => auth.client_secret = Some(field.text()?),
            "privateKeyFile" => auth.private_key_file = Some(field.text()?.into()),
            "issuer" => auth.issuer = Some(field.text()?),
            "clientMetadataUrl" => auth.client_metadata_url = Some(field.text()?),
            "clientName" => auth.client_name = Some(field.text()?),
            "scopes" => auth.scopes = field.texts()?,
            "redirectUri" => auth.redirect_uri = Some(field.text()?),
            "browser" => auth.browser = field.flag()?,
            "onAuthorize" => auth.has_authorize_handler = field.flag()?,
            "store" if !field.flag()? => {}
            "file" | "store" if auth.storage != Storage::Memory => {
                return Err(Error::config(format!("{AUTH} takes a file or a store, not both")));
            }
            "file" => auth.storage = Storage::File(field.text()?.into()),
            "store" => auth.storage = Storage::Host,
            _ => return Err(field.unknown()),
        }
        Ok(())
    })?;
    Ok(auth)
}

/// A config entry's `auth`, `oauth` or `scopes`, in each host's spelling, over the default `auth`. It says who the
/// client is. Whether a browser opens and where logins are kept stay the host's to choose.
pub(super) fn add_from_entry(options: &mut Options, option: Field, variables: &mut Variables) -> Result<()> {
    let words = |field: Field| field.texts().or_else(|_| field.text().map(|scopes| vec![scopes]));
    let mut auth = options.auth.clone().filter(Auth::is_oauth).unwrap_or_default();
    match option.object() {
        Err(_) if option.name == "scopes" => auth.scopes = words(option)?,
        Err(_) => return Ok(()),
        Ok(keys) => each_field(&keys, |field| {
            let mut text = || variables.expand(&field.text()?).map(Some);
            match field.name {
                "clientId" | "client_id" | "CLIENT_ID" => auth.client_id = text()?,
                "clientSecret" | "client_secret" | "CLIENT_SECRET" => auth.client_secret = text()?,
                "privateKeyFile" => auth.private_key_file = text()?.map(|path| variables.path(&path)),
                "issuer" => auth.issuer = text()?,
                "clientMetadataUrl" => auth.client_metadata_url = text()?,
                "redirectUri" => auth.redirect_uri = text()?,
                "callbackPort" => auth.redirect_uri = Some(format!("http://localhost:{}/callback", field.count()?)),
                "scopes" => auth.scopes = words(field)?,
                "grant" => auth.uses_client_credentials = is_client_credentials(field)?,
                "token" => auth.token = text()?,
                _ => {}
            }
            Ok(())
        })?,
    }
    options.auth = Some(auth.token.take().map_or(auth, Auth::token));
    Ok(())
}

fn is_client_credentials(grant: Field) -> Result<bool> {
    match grant.text()?.as_str() {
        "authorization_code" => Ok(false),
        "client_credentials" => Ok(true),
        _ => Err(grant.must_be("authorization_code or client_credentials")),
    }
}
