//! One server of a config file, from its keys in any host's spelling to a target and options.

use std::ffi::OsString;
use std::time::Duration;

use super::document::read_text;
use super::env_file;
use super::expand::{Variables, from_home};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::fields::{Field, each_field};
use crate::base::json::{self, Json, JsonObject, Members};
use crate::base::names::EntryKeys;
use crate::base::options::Options;
use crate::base::secrets::printable;
use crate::base::target::Target;

const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];

#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    pub json: Json,
    /// Whether a list elsewhere in the file turns it off.
    pub is_excluded: bool,
    pub is_repeated: bool,
    /// VS Code starts a server in the workspace, and other hosts where they are.
    pub starts_in_workspace: bool,
}

impl Entry {
    /// If `disabled` or `enabled` has any value that does not clearly mean "on", the server is off. A misspelled "off"
    /// must not start it.
    pub fn is_disabled(&self) -> bool {
        let keys = Members::of(self.json.as_str());
        let differs = |key, on: [&str; 2]| {
            keys.get(key).is_some_and(|value| !on.contains(&&*value.trim_matches('"').to_lowercase()))
        };
        let is_off = differs("disabled", ["false", "0"]) || differs("enabled", ["true", "1"]);
        self.is_excluded || (is_off && !self.is_repeated)
    }

    /// `stdio` or `http`.
    pub fn transport(&self) -> Result<&'static str> {
        let keys = Members::of(self.json.as_str());
        let stated = ["type", "transport", "transportType"]
            .iter()
            .find_map(|key| keys.str(key).or_else(|| keys.object(key).str("type")));
        let spelled = stated.as_deref().unwrap_or_default().to_lowercase().replace(['-', '_', ' '], "");
        let has_command = keys.get("command").is_some_and(|command| command != "\"\"");
        let has_url = URL_KEYS.iter().any(|key| keys.str(key).is_some_and(|url| !url.is_empty()));
        match (&*spelled, has_command, has_url) {
            ("stdio" | "local", true, _) | ("", true, false) => Ok("stdio"),
            ("http" | "https" | "streamablehttp" | "streamable" | "remote", _, true) | ("", false, true) => Ok("http"),
            ("", true, true) => Err(Error::config("it has both a command and a URL. Say which counts, with \"type\"")),
            ("", false, false) => Err(Error::config("it must be an object with a command or a url")),
            ("stdio" | "local", ..) => Err(Error::config("its type is stdio, and it has no command")),
            ("http" | "https" | "streamablehttp" | "streamable" | "remote", ..) => {
                Err(Error::config("its type is http, and it has no url"))
            }
            _ => {
                let stated: String = stated.unwrap_or_default().chars().take(40).collect();
                let advice = "Use stdio, or the server's Streamable HTTP endpoint with the type http";
                Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("its transport, {}, is not supported. {advice}", printable(&stated)),
                ))
            }
        }
    }

    pub fn resolve(&self, mut options: Options, variables: &mut Variables) -> Result<(Target, Options)> {
        if self.is_repeated {
            return Err(Error::config("the file has it twice. Keep one, or rename the other"));
        }
        let is_http = self.transport()? == "http";
        let keys = JsonObject::from_text(self.json.as_str(), "it")?;
        let field = |name| keys.get(name).map(|value| Field { name, value });
        if let Some(file) = field("envFile") {
            let path = variables.expand(&file.text()?).map(|path| variables.path(&path))?;
            let failure = |problem: String| {
                Error::config(format!("its envFile {} {problem}", printable(&path.to_string_lossy())))
            };
            let text = read_text(&path).map_err(failure)?;
            variables.own =
                env_file::parse(&text).map_err(|line| failure(format!("is not NAME=value at line {line}")))?;
        }
        let target = if is_http {
            add_headers(&keys, &mut options, variables)?;
            let url = URL_KEYS.iter().find_map(|key| keys.get_str(key).filter(|url| !url.is_empty()));
            Target::Url(variables.expand(url.unwrap_or_default().trim())?)
        } else {
            add_environment(&keys, &mut options, variables)?;
            options.cwd = options.cwd.or(self.starts_in_workspace.then(|| variables.workspace.into()));
            command(&keys, variables)?
        };
        // Only Cline and Roo Code have these keys, and they count `timeout` in seconds.
        let counts_seconds = keys.get("autoApprove").or(keys.get("alwaysAllow")).is_some();
        each_field(&keys, |field| set_other(&mut options, field, counts_seconds, variables))?;
        note_keys(&keys, &mut options.entry_keys)?;
        // The file's own host keeps sessions, so its servers may well need them.
        options.legacy_sessions.get_or_insert(true);
        options.secrets.append(&mut variables.secrets);
        Ok((target, options))
    }
}

/// Remembers which key set each option, for errors to name.
fn note_keys(keys: &JsonObject, noted: &mut EntryKeys) -> Result<()> {
    each_field(keys, |field| {
        match field.name {
            "startup_timeout_ms" | "startup_timeout_sec" => noted.insert("connectTimeout", field.name),
            "tool_timeout_sec" => noted.insert("timeout", field.name),
            "auth" | "oauth" => {
                for (key, _) in Members::of(field.value).iter() {
                    noted.insert(&format!("auth.{key}"), &format!("{}.{key}", field.name));
                }
            }
            key => noted.insert(key, key),
        }
        Ok(())
    })
}

fn command(keys: &JsonObject, variables: &mut Variables) -> Result<Target> {
    let program = Field { name: "command", value: keys.get("command").unwrap_or_default() };
    let mut words = if program.value.starts_with('[') { program.words()? } else { vec![program.text()?.trim().into()] };
    words.extend(Field { name: "args", value: keys.get("args").unwrap_or("[]") }.words()?);
    let mut words = words.iter();
    let program: OsString = from_home(&variables.expand(words.next().map_or("", String::as_str))?).into();
    [Ok(program)]
        .into_iter()
        .chain(words.map(|word| variables.expand_argument(word).map(OsString::from)))
        .collect::<Result<_>>()
        .map(Target::Command)
}

fn pairs(keys: &JsonObject, name: &str) -> Result<Vec<(String, String)>> {
    Field { name, value: keys.get(name).unwrap_or("{}") }.pairs()
}

fn add_environment(keys: &JsonObject, options: &mut Options, variables: &mut Variables) -> Result<()> {
    // Codex names the variables to pass on, as strings or as objects.
    for passed in json::elements(keys.get("env_vars").unwrap_or("[]")) {
        let name = json::unquoted(passed).or_else(|| Members::of(passed).str("name")).unwrap_or_default();
        let value = (variables.environment)(&name);
        variables.own.extend(value.map(|value| (name.into(), value)));
    }
    for (name, value) in pairs(keys, "env")? {
        let value = variables.expand_value(&value)?;
        variables.own.push((name, value));
    }
    options.env.extend(variables.own.iter().map(|(name, value)| (name.into(), value.into())));
    Ok(())
}

fn add_headers(keys: &JsonObject, options: &mut Options, variables: &mut Variables) -> Result<()> {
    let mut set = |name: String, value: String| {
        options.headers.retain(|(other, _)| !other.trim().eq_ignore_ascii_case(name.trim()));
        options.headers.push((name, value));
    };
    for (name, value) in [pairs(keys, "headers")?, pairs(keys, "http_headers")?].concat() {
        set(name, variables.expand_value(&value)?);
    }
    for (name, variable) in pairs(keys, "env_http_headers")? {
        set(name, variables.required(&variable)?);
    }
    let token = match keys.get_str("bearer_token_env_var") {
        Some(variable) => Some(variables.required(&variable)?),
        None => keys.get_str("bearer_token").map(|token| variables.expand(&token)).transpose()?,
    };
    token.into_iter().for_each(|token| set("Authorization".into(), format!("Bearer {}", token.trim())));
    Ok(())
}

/// The hosts' other keys, and our own options. Any that is neither is ignored.
fn set_other(options: &mut Options, field: Field, counts_seconds: bool, variables: &mut Variables) -> Result<()> {
    let seconds = || Ok::<Duration, Error>(field.duration()?.saturating_mul(1000));
    let path = |variables: &mut Variables| variables.expand(&field.text()?).map(|path| Some(variables.path(&path)));
    match field.name {
        "env" | "headers" => {}
        // GitHub Copilot lists the allowed tools here, with "*" for all. Other hosts keep something else under this
        // key.
        "tools" if field.tool_names().is_ok_and(|names| !names.iter().any(|name| name == "*")) => {
            options.allow_only(field.tool_names()?)
        }
        "includeTools" | "enabled_tools" | "allowedTools" => options.allow_only(field.tool_names()?),
        "excludeTools" | "disabled_tools" | "disabledTools" | "deniedTools" => {
            options.denied_tools.extend(field.tool_names()?)
        }
        "startup_timeout_ms" => options.connect_timeout = field.duration()?,
        "startup_timeout_sec" => options.connect_timeout = seconds()?,
        "tool_timeout_sec" => options.timeout = seconds()?,
        "timeout" if counts_seconds => options.timeout = seconds()?,
        "cwd" => options.cwd = path(variables)?,
        "caFile" => options.ca_file = path(variables)?,
        "clientCertificate" => options.client_certificate = path(variables)?,
        "clientKey" => options.client_key = path(variables)?,
        #[cfg(feature = "auth")]
        "auth" | "oauth" | "scopes" => super::auth::add_from_entry(options, field, variables)?,
        "proxy" | "protocolVersion" | "legacySessionId" => {
            options.read_option(Field { value: &json::quoted(&variables.expand(&field.text()?)?), ..field })?;
        }
        _ => _ = options.read_option(field)?,
    }
    Ok(())
}
