//! The option `auth`, as the config files of other hosts spell it.

use super::expand::Variables;
use crate::base::auth_options::Auth;
use crate::base::error::Result;
use crate::base::fields::{Field, each_field};
use crate::base::options::Options;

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
                "grant" => _ = auth.read_option(field)?,
                "token" => auth.token = text()?,
                _ => {}
            }
            Ok(())
        })?,
    }
    options.auth = Some(auth.token.take().map_or(auth, Auth::token));
    Ok(())
}
