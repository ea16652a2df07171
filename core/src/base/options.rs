//! A client's options and their defaults.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashSet;

#[cfg(feature = "auth")]
use crate::base::auth_options::Auth;
use crate::base::declare::{Setters, options};
use crate::base::error::{Error, Result};
use crate::base::fields::Field;
use crate::base::json;
use crate::base::names::{CLIENT_INFO, EntryKeys, MAX_CONNECTIONS};
use crate::base::secrets::printable;
use crate::base::topic::Answerers;

/// Nothing can set it.
#[cfg(not(feature = "auth"))]
type Auth = std::convert::Infallible;

const MIB: usize = 1024 * 1024;

options! {
    /// How a [`Client`](crate::Client) connects and behaves. Mistakes are reported when the client is made.
    ///
    /// Options that belong to one transport are ignored on the other.
    #[derive(Clone)]
    #[must_use]
    pub struct Options {
        client_info: (String, String) = ("mcpdual".into(), crate::VERSION.into()),
        extensions: serde_json::Map<String, serde_json::Value>,
        answerers: Answerers,
        headers: Vec<(String, String)>,
        #[cfg_attr(not(feature = "auth"), expect(dead_code))]
        auth: Option<Auth>,
        env: Vec<(OsString, OsString)>,
        allowed_tools: Option<HashSet<String>>,
        denied_tools: HashSet<String>,
        /// What a config file's variables put into a URL or an argument.
        secrets: Vec<String>,
        entry_keys: EntryKeys,
        /// A group's status tells what the server says now, not what another client once found.
        always_probes: bool,
    }
    scope: "client", setters: true;

    general {
        /// `"auto"` detects the era. A date pins that version: no probe, and no fallback.
        "protocolVersion": text => protocol_version: String = String::from("auto");
        /// Keeps the session that a legacy HTTP server issues, renews it if it is lost, and deletes it on close. It is
        /// off by default, and on for a server from a config file.
        ///
        /// Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away with the legacy
        /// edge. Servers that need a GET stream, resumption or server-to-client requests will not work even with it on.
        "legacySessions": flag => legacy_sessions: Option<bool>;
        /// Uses a session that the caller owns, and turns [`legacy_sessions`](Self::legacy_sessions) on. It is sent,
        /// but never deleted or replaced: its loss is the error `legacy_session_expired`.
        ///
        /// Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away with the legacy
        /// edge. Servers that need a GET stream, resumption or server-to-client requests will not work.
        "legacySessionId": text => legacy_session_id: Option<String>;
        /// The name and version that this client reports. The default is mcpdual's own.
        "clientInfo": client_info, read by read_client_info;
        /// The extensions to declare to modern servers: ids such as `com.example/ui`, each with its settings.
        "extensions": extensions, read by read_extensions;
        /// The only tools that are listed or callable, by the server's own names. By default all are.
        "allowedTools": texts, read by read_allowed_tools;
        /// Tools that are neither listed nor callable, even if they are allowed.
        "deniedTools": texts, read by read_denied_tools;
        /// Checks each tool's `structuredContent` against its `outputSchema`, and makes a mismatch the error `protocol`.
        /// A remote `$ref` is never fetched.
        #[cfg(feature = "validation")]
        "validateOutput": flag => validate_output: bool = false;
        /// The size of the cache of results that are still fresh by their `ttlMs`. Zero turns it off.
        "cacheBytes": bytes => cache_bytes: usize = 16 * MIB;
    }

    limits {
        /// The limit on starting or reaching the server and detecting its era.
        "connectTimeout": duration => connect_timeout: Duration = Duration::from_secs(120);
        /// The limit on opening one TCP connection.
        "tcpTimeout": duration => tcp_timeout: Duration = Duration::from_secs(10);
        /// How long a stdio server may leave the probe unanswered, once it has read it, before it gets `initialize`.
        "probeDelay": duration => probe_delay: Duration = Duration::from_secs(1);
        /// The limit on one call. Progress restarts it, and time spent waiting for a person does not count.
        "timeout": duration => timeout: Duration = Duration::from_secs(5 * 60);
        /// The limit on one call however much progress it reports. A longer `timeout` takes its place.
        "maxTimeout": duration => max_timeout: Duration = Duration::from_secs(60 * 60);
        /// The limit on one message from the server, after decompression.
        "maxMessageBytes": bytes => max_message_bytes: usize = 128 * MIB;
        /// The limit on all pages of one list.
        "maxListBytes": bytes => max_list_bytes: usize = 256 * MIB;
        /// The limit on the number of pages in one list.
        "maxPages": count => max_pages: usize = 10_000;
        /// The limit on `input_required` rounds in one call.
        "maxInputRounds": count => max_input_rounds: usize = 10;
        /// The limit on redirects in one request.
        "maxRedirects": count => max_redirects: usize = 5;
        /// The limit on restarts of a stdio server within a minute in which it answers no call.
        "maxRestarts": count => max_restarts: usize = 5;
    }

    http {
        /// HTTP headers that are sent with every request.
        "headers": headers, read by read_headers;
        /// How to authorize HTTP requests. An `Authorization` header, of the client or of one call, takes its place.
        #[cfg(feature = "auth")]
        "auth": auth, read by super::auth_options::read_auth;
        /// The URL of an HTTP or HTTPS proxy, or `""` for none. The default is what the proxy variables say.
        "proxy": url => proxy: Option<String>;
        /// A PEM file of certificate authorities to trust beside the platform's. It may hold the server's own
        /// self-signed certificate.
        "caFile": path => ca_file: Option<PathBuf>;
        /// Certificates to trust as those of [`ca_file`](Self::ca_file) are, given as PEM text. Both may be set.
        "caCertificates": text => ca_certificates: Option<String>;
        /// A PEM file with the client's certificate chain, and its key unless [`client_key`](Self::client_key) is set.
        "clientCertificate": path => client_certificate: Option<PathBuf>;
        /// A PEM file with the key of the client's certificate.
        "clientKey": path => client_key: Option<PathBuf>;
        /// Uses HTTP/2 where the server's TLS offers it.
        "http2": flag => http2: bool = true;
        /// How many HTTP connections this client's calls may use at once. Further calls wait their turn.
        "maxConnections": count => max_connections: usize = 1000;
        /// How long an idle HTTP connection is kept for the next call.
        "idleTimeout": duration => idle_timeout: Duration = Duration::from_secs(120);
    }

    stdio {
        /// Variables that are added to a stdio server's environment.
        "env": variables, read by read_env;
        /// Gives a stdio server this process's whole environment, not only its path, home, locale, proxy, CA and
        /// system variables.
        "inheritEnv": flag => inherit_env: bool = false;
        /// The folder that a stdio server starts in.
        "cwd": path => cwd: Option<PathBuf>;
    }
}

impl Setters for Options {
    fn after_setting(&mut self, option: &str) {
        self.entry_keys.remove(option);
    }
}

fn read_client_info(options: &mut Options, field: Field) -> Result<()> {
    let info = field.object()?;
    let (Some(name), Some(version)) = (info.get_str("name"), info.get_str("version")) else {
        return Err(Error::config(format!("{CLIENT_INFO} needs a name and a version, both strings")));
    };
    options.client_info = (name.into(), version.into());
    Ok(())
}

fn read_extensions(options: &mut Options, field: Field) -> Result<()> {
    options.extensions =
        json::parse(field.object()?.as_str()).map_err(|_| field.must_be("free of numbers out of range"))?;
    Ok(())
}

fn read_allowed_tools(options: &mut Options, field: Field) -> Result<()> {
    options.allow_only(field.tool_names()?);
    Ok(())
}

fn read_denied_tools(options: &mut Options, field: Field) -> Result<()> {
    options.denied_tools.extend(field.tool_names()?);
    Ok(())
}

fn read_headers(options: &mut Options, field: Field) -> Result<()> {
    options.headers = field.pairs()?;
    Ok(())
}

fn read_env(options: &mut Options, field: Field) -> Result<()> {
    options.env = field.pairs()?.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    Ok(())
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an HTTP header to every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a variable to a stdio server's environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Lists and calls only these tools.
    pub fn allowed_tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow_only(names.into_iter().map(Into::into).collect());
        self
    }

    /// Neither lists nor calls these tools, even if they are allowed.
    pub fn denied_tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.denied_tools.extend(names.into_iter().map(Into::into));
        self
    }

    /// A second list narrows the first.
    pub(crate) fn allow_only(&mut self, names: Vec<String>) {
        let is_allowed = |name: &String| self.allowed_tools.as_ref().is_none_or(|allowed| allowed.contains(name));
        self.allowed_tools = Some(names.into_iter().filter(is_allowed).collect());
    }

    pub(crate) fn keeps_sessions(&self) -> bool {
        self.legacy_sessions == Some(true)
    }

    pub(crate) fn excludes_tool(&self, name: &str) -> bool {
        self.denied_tools.contains(name) || self.allowed_tools.as_ref().is_some_and(|allowed| !allowed.contains(name))
    }

    /// The name and version that this client reports. The default is mcpdual's own.
    pub fn client_info(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.client_info = (name.into(), version.into());
        self
    }

    /// Declares an extension and its settings to modern servers, for use with [`request`](crate::Client::request).
    pub fn extension(mut self, id: impl Into<String>, settings: serde_json::Value) -> Self {
        self.extensions.insert(id.into(), settings);
        self
    }

    /// The checks that belong to no transport or era.
    pub(crate) fn check(&self) -> Result<()> {
        if self.max_connections == 0 {
            return Err(Error::config(format!("{MAX_CONNECTIONS} must be at least 1")));
        }
        for (id, settings) in &self.extensions {
            if !is_extension_id(id) {
                let (id, form) = (printable(id), "a prefix and a name, as in com.example/feature");
                return Err(Error::config(format!("the extension \"{id}\" needs {form}")));
            }
            if !settings.is_object() {
                return Err(Error::config(format!(
                    "the settings of the extension {} must be an object",
                    printable(id)
                )));
            }
        }
        Ok(())
    }
}

/// Extensions are named like `_meta` keys that have a prefix.
fn is_extension_id(id: &str) -> bool {
    let is_word = |word: &str, marks: &str| {
        word.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
            && word.trim_matches(|letter| marks.contains(letter)) == word
    };
    let is_label = |label: &str| label.starts_with(char::is_alphabetic) && is_word(label, "-");
    id.split_once('/').is_some_and(|(prefix, name)| prefix.split('.').all(is_label) && is_word(name, "-_."))
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The rest may hold secrets.
        f.debug_struct("Options")
            .field("protocol_version", &self.protocol_version)
            .field("legacy_sessions", &self.legacy_sessions)
            .finish_non_exhaustive()
    }
}

#[test]
fn an_extension_is_named_by_a_prefix_and_a_name() {
    for id in ["io.modelcontextprotocol/tasks", "com.example-2/a_b.c-d", "x/"] {
        assert!(is_extension_id(id), "{id}");
    }
    for id in ["", "tasks", "/tasks", "com..example/a", "2com/a", "com-/a", "com_x/a", "com/a/b", "com/_a", "com/é"] {
        assert!(!is_extension_id(id), "{id}");
    }
}
