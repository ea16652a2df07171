//! The option `auth`, from JSON.

use super::fields::{Field, each_field};
use crate::auth::{Auth, Storage};
use crate::error::{Error, Result};

pub(super) fn parse(option: Field) -> Result<Auth> {
    let mut auth = Auth::oauth();
    each_field(&option.object()?, |field| {
        match field.name {
            "token" => auth.token = Some(field.text()?),
            "tokenCallback" => auth.has_token_callback = field.flag()?,
            "grant" => {
                auth.uses_client_credentials = match field.text()?.as_str() {
                    "authorization_code" => false,
                    "client_credentials" => true,
                    _ => return Err(field.must_be("authorization_code or client_credentials")),
                }
            }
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
                return Err(Error::config("the option auth takes a file or a store, not both"));
            }
            "file" => auth.storage = Storage::File(field.text()?.into()),
            "store" => auth.storage = Storage::Host,
            _ => return Err(field.unknown()),
        }
        Ok(())
    })?;
    Ok(auth)
}
