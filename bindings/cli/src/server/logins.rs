//! Where the command keeps its logins, and the flags that say how to log in.

use std::env;
use std::path::PathBuf;

use clap::Args;
use etcetera::BaseStrategy;
use mcpdual_core::{Auth, Result};

use super::flags::secret;
use crate::failure::usage;

const VARIABLE: &str = "MCPDUAL_LOGINS";

pub fn file() -> Result<PathBuf> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    let folders = etcetera::choose_base_strategy()
        .map_err(|_| usage(format!("there is no home folder to keep logins in. Set {VARIABLE} to a file's path")))?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("mcpdual").join("logins.json"))
}

#[derive(Args)]
pub struct LoginFlags {
    /// Only show the page's URL
    #[arg(long)]
    pub no_browser: bool,
    /// Ask for this scope, in place of those that the server lists
    #[arg(long)]
    scope: Vec<String>,
    /// The id of a client that is already registered
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR", requires = "client_id")]
    client_secret_env: Option<String>,
    /// A PEM file with that client's key, in place of a secret
    #[arg(long, value_name = "FILE")]
    private_key_file: Option<PathBuf>,
    /// Log in as that client itself, with no person and no browser
    #[arg(long, requires = "client_id")]
    client_credentials: bool,
    /// The URL of your client ID metadata document
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// Use only this authorization server
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Where the browser returns to [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "URL")]
    redirect_uri: Option<String>,
}

impl LoginFlags {
    /// The settings of the server's config entry, amended by the flags. If the flags name a client, none of the
    /// entry's settings are kept.
    pub fn applied_to(&self, entry: Option<&Auth>) -> Result<Auth> {
        let mut auth = match (&self.client_id, entry) {
            (Some(id), _) if self.client_credentials => Auth::client_credentials(id).file(file()?),
            (None, Some(entry)) if self.client_metadata_url.is_none() => entry.clone(),
            _ => Auth::oauth().file(file()?),
        };
        macro_rules! pass_on {
            ($($name:ident),*) => {$(
                if let Some(value) = &self.$name {
                    auth = auth.$name(value);
                }
            )*};
        }
        pass_on!(client_id, private_key_file, client_metadata_url, issuer, redirect_uri);
        if let Some(variable) = &self.client_secret_env {
            auth = auth.client_secret(secret(variable, "--client-secret-env")?);
        }
        let scopes = self.scope.iter().flat_map(|scopes| scopes.split_whitespace());
        Ok(if self.scope.is_empty() { auth } else { auth.scopes(scopes) })
    }
}
