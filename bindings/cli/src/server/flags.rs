//! The flags that become a client's options.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};
use mcpdual_core::{JsonObject, Options, Result};
use serde_json::{Value, json};

use crate::failure::usage;
use crate::input;

// Values that may be secret are checked here and not by clap, whose errors quote them.
#[derive(Args)]
pub struct ConnectionFlags {
    /// Speak only this version, such as 2025-11-25, with no detection and no fallback
    #[arg(long, value_name = "DATE", help_heading = "Protocol")]
    protocol_version: Option<String>,
    /// Never send a legacy server's session id. Protocol 2026-07-28 removed sessions
    #[arg(long, help_heading = "Protocol")]
    no_legacy_sessions: bool,
    /// Use the legacy session whose id is in this variable, and leave it open
    #[arg(long, value_name = "VAR", help_heading = "Protocol", conflicts_with = "no_legacy_sessions")]
    legacy_session_env: Option<String>,
    /// Check a tool's structured result against its output schema
    #[arg(long, help_heading = "Protocol")]
    validate_output: bool,
    /// Declare an extension to a modern server
    #[arg(long, value_name = "ID[=JSON]", help_heading = "Protocol")]
    extension: Vec<String>,

    /// The limit on one request, and on connecting unless --connect-timeout is given: seconds, or 500ms, 2m, 1h
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// The limit on reaching or starting the server and finding its era [default: 120]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Limits")]
    connect_timeout: Option<Duration>,
    /// The limit on one request however much progress it reports [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Limits")]
    max_timeout: Option<Duration>,
    /// How long a stdio server may ignore the modern probe before it is sent `initialize` [default: 1]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Limits")]
    probe_delay: Option<Duration>,
    /// The limit on one message from the server [default: 134217728]
    #[arg(long, value_name = "BYTES", help_heading = "Limits")]
    max_message_bytes: Option<usize>,

    /// Send a header. @FILE reads one from each line of a file
    #[arg(short = 'H', long, value_name = "NAME: VALUE", help_heading = "HTTP")]
    header: Vec<String>,
    /// Send a header whose value is in an environment variable
    #[arg(long, value_name = "NAME=VAR", help_heading = "HTTP")]
    header_env: Vec<String>,
    /// Send the bearer token that is in this environment variable
    #[arg(long, value_name = "VAR", help_heading = "HTTP")]
    token_env: Option<String>,
    /// Use this proxy, or none if it is empty, whatever the proxy variables say
    #[arg(long, value_name = "URL", help_heading = "HTTP")]
    proxy: Option<String>,
    /// Use HTTP/1.1 even where the server offers HTTP/2
    #[arg(long, help_heading = "HTTP")]
    no_http2: bool,
    /// The most connections that calls use at once [default: 1000]
    #[arg(long, value_name = "COUNT", help_heading = "HTTP")]
    max_connections: Option<usize>,
    /// How long an idle connection is kept [default: 120]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "HTTP")]
    idle_timeout: Option<Duration>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "HTTP")]
    ca_file: Option<PathBuf>,
    /// Present the certificate in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "HTTP")]
    client_certificate: Option<PathBuf>,
    /// The certificate's key, if it is in a file of its own
    #[arg(long, value_name = "FILE", help_heading = "HTTP", requires = "client_certificate")]
    client_key: Option<PathBuf>,

    /// Give the server a variable. With no value, it gets the one that this command has
    #[arg(short, long, value_name = "NAME[=VALUE]", help_heading = "Stdio")]
    env: Vec<String>,
    /// Give the server the whole environment, not only path, home, locale, proxy and system variables
    #[arg(long, help_heading = "Stdio")]
    inherit_env: bool,
    /// Start the server in this folder
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, help_heading = "Stdio")]
    cwd: Option<PathBuf>,
}

#[derive(Args)]
pub struct CallFlags {
    /// Add this JSON object, or the one in @FILE, to the request's _meta
    #[arg(long, value_name = "JSON", help_heading = "Request")]
    meta: Option<String>,
    /// Pass on a W3C trace context
    #[arg(long, value_name = "VALUE", help_heading = "Request")]
    traceparent: Option<String>,
    /// The trace context's tracestate
    #[arg(long, value_name = "VALUE", help_heading = "Request", requires = "traceparent")]
    tracestate: Option<String>,
    /// The trace context's baggage
    #[arg(long, value_name = "VALUE", help_heading = "Request", requires = "traceparent")]
    baggage: Option<String>,
    /// Ask again even for what detection has just fetched
    #[arg(long, help_heading = "Request")]
    pub fresh: bool,
}

impl ConnectionFlags {
    /// Sets the options whose flags were given, bar the [`headers`](Self::headers).
    pub fn apply(&self, mut options: Options) -> Result<Options> {
        if self.no_legacy_sessions {
            options = options.legacy_sessions(false);
        }
        if self.validate_output {
            options = options.validate_output(true);
        }
        if self.inherit_env {
            options = options.inherit_env(true);
        }
        macro_rules! pass_on {
            ($($name:ident),*) => {$(
                if let Some(value) = &self.$name {
                    options = options.$name(value.to_owned());
                }
            )*};
        }
        pass_on!(protocol_version, timeout, max_timeout, probe_delay, max_message_bytes);
        pass_on!(proxy, ca_file, client_certificate, client_key, cwd, max_connections, idle_timeout);
        if self.no_http2 {
            options = options.http2(false);
        }
        // Someone who allows two seconds does not expect to wait two minutes for a connection.
        if let Some(limit) = self.connect_timeout.or(self.timeout) {
            options = options.connect_timeout(limit);
        }
        if let Some(name) = &self.legacy_session_env {
            options = options.legacy_session_id(secret(name, "--legacy-session-env")?);
        }
        for extension in &self.extension {
            let (id, settings) = extension.split_once('=').unwrap_or((extension, "{}"));
            options = options.extension(id, JsonObject::from_text(settings, "--extension")?.parse()?);
        }
        for variable in &self.env {
            options = match variable.split_once('=') {
                Some((name, value)) => options.env(name, value),
                None => options.env(variable, env::var_os(variable).ok_or_else(|| unset(variable, "--env"))?),
            };
        }
        Ok(options)
    }

    /// One server's credentials must not reach the others.
    pub fn check_fit_for_all(&self) -> Result<()> {
        if self.header.is_empty() && self.header_env.is_empty() && self.token_env.is_none() {
            return Ok(());
        }
        Err(usage("a header or a token would go to every server of the file. Name one server, or put it in its entry"))
    }

    pub fn headers(&self) -> Result<Vec<(String, String)>> {
        let mut headers = Vec::new();
        for given in &self.header {
            let Some(path) = given.strip_prefix('@') else {
                headers.push(header(given).ok_or_else(|| usage("--header takes 'NAME: VALUE' or @FILE"))?);
                continue;
            };
            for (line, number) in input::read(path)?.lines().map(str::trim).zip(1..) {
                if !line.is_empty() && !line.starts_with('#') {
                    let mistake = || usage(format!("line {number} of {path} is not of the form 'NAME: VALUE'"));
                    headers.push(header(line).ok_or_else(mistake)?);
                }
            }
        }
        for given in &self.header_env {
            let (name, variable) = given.split_once('=').ok_or_else(|| usage("--header-env takes NAME=VAR"))?;
            headers.push((name.into(), secret(variable, "--header-env")?));
        }
        if let Some(variable) = &self.token_env {
            headers.push(("Authorization".into(), format!("Bearer {}", secret(variable, "--token-env")?)));
        }
        Ok(headers)
    }
}

impl CallFlags {
    pub fn meta(&self) -> Result<Option<JsonObject>> {
        self.meta.as_deref().map(|meta| input::object(meta, "--meta")).transpose()
    }

    pub fn trace_context(&self) -> Option<Value> {
        let mut context = json!({"traceparent": self.traceparent.as_ref()?});
        for (name, value) in [("tracestate", &self.tracestate), ("baggage", &self.baggage)] {
            value.iter().for_each(|value| context[name] = json!(value));
        }
        Some(context)
    }
}

fn header(text: &str) -> Option<(String, String)> {
    text.split_once(':').map(|(name, value)| (name.trim().into(), value.trim().into()))
}

/// The value of the variable that `flag` names.
pub fn secret(name: &str, flag: &str) -> Result<String> {
    let value = env::var(name).unwrap_or_default();
    if value.trim().is_empty() { Err(unset(name, flag)) } else { Ok(value.trim().into()) }
}

fn unset(name: &str, flag: &str) -> mcpdual_core::Error {
    // `--token-env $TOKEN` is an easy slip, and then the name is the secret.
    let is_a_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let shown = if is_a_name { name } else { "it" };
    usage(format!("{flag} takes the name of an environment variable, and {shown} is empty or not set"))
}

pub fn duration(text: &str) -> std::result::Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let with_unit = units.into_iter().find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)));
    let (number, seconds) = with_unit.unwrap_or((text, 1.0));
    (number.parse::<f64>().ok())
        .and_then(|number| Duration::try_from_secs_f64(number * seconds).ok())
        .ok_or("give a number of seconds, or a number with ms, s, m or h")
}
