//! A client's options, from JSON.

use super::Field;
use crate::base::error::{Error, Result};
use crate::base::json::{self, JsonObject};
use crate::base::names::CLIENT_INFO;
use crate::base::options::Options;

/// Returns whether there is such an option.
pub(crate) fn set_option(options: &mut Options, field: Field) -> Result<bool> {
    match field.name {
        "protocolVersion" => options.protocol_version = field.text()?,
        "legacySessions" => options.legacy_sessions = Some(field.flag()?),
        "legacySessionId" => options.legacy_session_id = Some(field.text()?),
        "clientInfo" => options.client_info = client_info(&field.object()?)?,
        "extensions" => {
            options.extensions =
                json::parse(field.object()?.as_str()).map_err(|_| field.must_be("free of numbers out of range"))?
        }
        "headers" => options.headers = field.pairs()?,
        #[cfg(feature = "auth")]
        "auth" => options.auth = Some(super::auth::parse(field)?),
        "proxy" => options.proxy = Some(field.text()?),
        "caFile" => options.ca_file = Some(field.text()?.into()),
        "clientCertificate" => options.client_certificate = Some(field.text()?.into()),
        "clientKey" => options.client_key = Some(field.text()?.into()),
        "http2" => options.http2 = field.flag()?,
        "maxConnections" => options.max_connections = field.count()?,
        "idleTimeout" => options.idle_timeout = field.duration()?,
        "env" => options.env = field.pairs()?.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        "inheritEnv" => options.inherit_env = field.flag()?,
        "cwd" => options.cwd = Some(field.text()?.into()),
        "connectTimeout" => options.connect_timeout = field.duration()?,
        "tcpTimeout" => options.tcp_timeout = field.duration()?,
        "timeout" => options.timeout = field.duration()?,
        "maxTimeout" => options.max_timeout = field.duration()?,
        "probeDelay" => options.probe_delay = field.duration()?,
        "maxMessageBytes" => options.max_message_bytes = field.count()?,
        "maxListBytes" => options.max_list_bytes = field.count()?,
        "maxPages" => options.max_pages = field.count()?,
        "maxInputRounds" => options.max_input_rounds = field.count()?,
        "maxRedirects" => options.max_redirects = field.count()?,
        "maxRestarts" => options.max_restarts = field.count()?,
        "cacheBytes" => options.cache_bytes = field.count()?,
        #[cfg(feature = "validation")]
        "validateOutput" => options.validate_output = field.flag()?,
        "allowedTools" => options.allow_only(field.tool_names()?),
        "deniedTools" => options.denied_tools.extend(field.tool_names()?),
        _ => return Ok(false),
    }
    Ok(true)
}

fn client_info(info: &JsonObject) -> Result<(String, String)> {
    let both = info.get_str("name").zip(info.get_str("version")).map(|(name, version)| (name.into(), version.into()));
    both.ok_or_else(|| Error::config(format!("{CLIENT_INFO} needs a name and a version, both strings")))
}
