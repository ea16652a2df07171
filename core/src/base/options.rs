//! A client's options and their defaults.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashSet;

use crate::base::error::{Error, Result};
use crate::base::names::{self, MAX_CONNECTIONS};
use crate::base::secrets::printable;
use crate::base::topic::Answerers;

const MIB: usize = 1024 * 1024;

/// How a [`Client`](crate::Client) connects and behaves. Mistakes are reported when the client is made.
///
/// Options that belong to one transport are ignored on the other.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) protocol_version: String,
    /// `None` leaves it to where the server comes from.
    pub(crate) legacy_sessions: Option<bool>,
    pub(crate) legacy_session_id: Option<String>,
    pub(crate) client_info: (String, String),
    pub(crate) extensions: serde_json::Map<String, serde_json::Value>,
    pub(crate) answerers: Answerers,
    pub(crate) headers: Vec<(String, String)>,
    #[cfg(feature = "auth")]
    pub(crate) auth: Option<super::auth_options::Auth>,
    pub(crate) proxy: Option<String>,
    pub(crate) ca_file: Option<PathBuf>,
    pub(crate) client_certificate: Option<PathBuf>,
    pub(crate) client_key: Option<PathBuf>,
    pub(crate) http2: bool,
    pub(crate) max_connections: usize,
    pub(crate) idle_timeout: Duration,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) inherit_env: bool,
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) connect_timeout: Duration,
    pub(crate) tcp_timeout: Duration,
    pub(crate) timeout: Duration,
    pub(crate) max_timeout: Duration,
    pub(crate) probe_delay: Duration,
    pub(crate) max_message_bytes: usize,
    pub(crate) max_list_bytes: usize,
    pub(crate) max_pages: usize,
    pub(crate) max_input_rounds: usize,
    pub(crate) max_redirects: usize,
    pub(crate) max_restarts: usize,
    pub(crate) cache_bytes: usize,
    pub(crate) validate_output: bool,
    pub(crate) allowed_tools: Option<HashSet<String>>,
    pub(crate) denied_tools: HashSet<String>,
    /// What a config file's variables put into a URL or an argument.
    pub(crate) secrets: Vec<String>,
    pub(crate) entry_keys: names::EntryKeys,
    /// A group's status tells what the server says now, not what another client once found.
    pub(crate) always_probes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            protocol_version: "auto".into(),
            legacy_sessions: None,
            legacy_session_id: None,
            client_info: ("mcpdual".into(), crate::VERSION.into()),
            extensions: serde_json::Map::new(),
            answerers: Answerers::default(),
            headers: Vec::new(),
            #[cfg(feature = "auth")]
            auth: None,
            proxy: None,
            ca_file: None,
            client_certificate: None,
            client_key: None,
            http2: true,
            max_connections: 1000,
            idle_timeout: Duration::from_secs(120),
            env: Vec::new(),
            inherit_env: false,
            cwd: None,
            connect_timeout: Duration::from_secs(120),
            tcp_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(5 * 60),
            max_timeout: Duration::from_secs(60 * 60),
            probe_delay: Duration::from_secs(1),
            max_message_bytes: 128 * MIB,
            max_list_bytes: 256 * MIB,
            max_pages: 10_000,
            max_input_rounds: 10,
            max_redirects: 5,
            max_restarts: 5,
            cache_bytes: 16 * MIB,
            validate_output: false,
            allowed_tools: None,
            denied_tools: HashSet::default(),
            secrets: Vec::new(),
            entry_keys: names::EntryKeys::default(),
            always_probes: false,
        }
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($value:ident: $type:ty) $(= $stored:expr)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $value: $type) -> Self {
            $(let $value = $stored;)?
            self.$name = $value;
            self.entry_keys.remove(stringify!($name));
            self
        }
    )*};
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// `"auto"`, the default, detects the era. A date pins that version: no probe, and no fallback.
        protocol_version(version: impl Into<String>) = version.into();
        /// Keeps the session that a legacy HTTP server issues, renews it if it is lost, and deletes it on close.
        ///
        /// Off by default, and on for a server from a config file. Protocol 2026-07-28 removed sessions, so modern
        /// servers ignore this, and it will go away with the legacy edge. Servers that need a GET stream, resumption or
        /// server-to-client requests will not work even with it on.
        legacy_sessions(on: bool) = Some(on);
        /// Uses a session that the caller owns. It is sent, but never deleted or replaced: its loss is the error
        /// `legacy_session_expired`. This turns [`legacy_sessions`](Self::legacy_sessions) on.
        ///
        /// Protocol 2026-07-28 removed sessions, so modern servers ignore this, and it will go away with the legacy
        /// edge. Servers that need a GET stream, resumption or server-to-client requests will not work.
        legacy_session_id(id: impl Into<String>) = Some(id.into());
        /// The URL of an HTTP or HTTPS proxy, or `""` for none. The default is what the proxy variables say.
        proxy(url: impl Into<String>) = Some(url.into());
        /// A PEM file of certificate authorities to trust beside the platform's.
        ca_file(path: impl Into<PathBuf>) = Some(path.into());
        /// A PEM file with the client's certificate chain, and its key unless [`client_key`](Self::client_key) is set.
        client_certificate(path: impl Into<PathBuf>) = Some(path.into());
        /// A PEM file with the key of the client's certificate.
        client_key(path: impl Into<PathBuf>) = Some(path.into());
        /// Uses HTTP/2 where the server's TLS offers it. On by default.
        http2(on: bool);
        /// How many HTTP connections this client's calls may use at once: 1,000. Further calls wait their turn.
        max_connections(limit: usize);
        /// How long an idle HTTP connection is kept for the next call: 120 s.
        idle_timeout(limit: Duration);
        /// Gives a stdio server this process's whole environment, not only its path, home, locale, proxy, CA and
        /// system variables.
        inherit_env(on: bool);
        /// The folder that a stdio server starts in.
        cwd(path: impl Into<PathBuf>) = Some(path.into());
        /// The limit on starting or reaching the server and detecting its era: 120 s.
        connect_timeout(limit: Duration);
        /// The limit on opening one TCP connection: 10 s.
        tcp_timeout(limit: Duration);
        /// The limit on one call, which progress restarts: 5 min.
        timeout(limit: Duration);
        /// The limit on one call however much progress it reports: 1 h, or its `timeout` if that is longer.
        max_timeout(limit: Duration);
        /// How long a stdio server may leave the probe unanswered, once it has read it, before `initialize`: 1 s.
        probe_delay(delay: Duration);
        /// The limit on one message from the server, after decompression: 128 MiB.
        max_message_bytes(limit: usize);
        /// The limit on all pages of one list: 256 MiB.
        max_list_bytes(limit: usize);
        /// The limit on the pages of one list: 10,000.
        max_pages(limit: usize);
        /// The limit on `input_required` rounds in one call: 10.
        max_input_rounds(limit: usize);
        /// The limit on redirects in one request: 5.
        max_redirects(limit: usize);
        /// The limit on restarts of a stdio server within a minute in which it answers no call: 5.
        max_restarts(limit: usize);
        /// The size of the cache of results that are still fresh by their `ttlMs`: 16 MiB. Zero turns it off.
        cache_bytes(limit: usize);
        /// Checks each tool's `structuredContent` against its `outputSchema`, and makes a mismatch the error `protocol`.
        /// A remote `$ref` is never fetched.
        #[cfg(feature = "validation")]
        validate_output(on: bool);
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
