//! The names of options and operations in error messages, spelled as their reader writes them.
//!
//! A message never writes such a name itself. It uses a constant from here, which is the name's JSON key between two
//! control characters, and [`Error`](super::error::Error) replaces that with the reader's spelling. Text from a server
//! is never replaced, because its control characters are escaped before it gets into a message.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::secrets::printable;

/// Who reads the error messages of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// `legacy_sessions`. This is the default.
    Rust,
    /// `legacy_sessions`
    Python,
    /// `legacySessions`
    Node,
    /// `legacySessions`, and `mcpdual_listen` for an operation
    C,
    /// `setLegacySessions`
    Java,
    /// `--no-legacy-sessions`
    Command,
}

const LANGUAGES: [Language; 6] =
    [Language::Rust, Language::Python, Language::Node, Language::C, Language::Java, Language::Command];

static LANGUAGE: AtomicUsize = AtomicUsize::new(Language::Rust as usize);

/// Makes errors name options and operations as `language` spells them. It holds for the whole process, since each
/// binding has its own copy of the core.
pub fn set_language(language: Language) {
    LANGUAGE.store(language as usize, Ordering::Relaxed);
}

pub(crate) fn language() -> Language {
    LANGUAGES[LANGUAGE.load(Ordering::Relaxed)]
}

const START: char = '\u{1}';
const END: char = '\u{2}';

/// A key starts with `auth.`, `call.` or `op.`, unless it is an option of a client.
macro_rules! names {
    ($($name:ident = $key:literal $(, $in_command:literal)?;)*) => {
        $(
            #[cfg_attr(not(all(feature = "auth", feature = "legacy")), allow(dead_code))]
            pub(crate) const $name: &str = concat!("\u{1}", $key, "\u{2}");
        )*
        const IN_COMMAND: &[(&str, &str)] = &[$($(($key, $in_command),)?)*];
    };
}

// Each constant, its key, and what the command has for it.
names! {
    AUTH = "auth", "`mcpdual login`";
    CA_CERTIFICATES = "caCertificates";
    CA_FILE = "caFile", "--ca-file";
    CLIENT_CERTIFICATE = "clientCertificate", "--client-certificate";
    CLIENT_INFO = "clientInfo";
    CLIENT_KEY = "clientKey", "--client-key";
    CONNECT_TIMEOUT = "connectTimeout", "--connect-timeout";
    CWD = "cwd", "--cwd";
    ENV = "env", "--env";
    HEADERS = "headers", "--header";
    HTTP2 = "http2", "HTTP/2 (with --no-http2)";
    INPUTS = "inputs", "--input or --input-env";
    LEGACY_SESSIONS = "legacySessions", "sessions (leave out --no-legacy-sessions)";
    LEGACY_SESSION_ID = "legacySessionId", "--legacy-session-env";
    MAX_CONNECTIONS = "maxConnections", "--max-connections";
    MAX_INPUT_ROUNDS = "maxInputRounds";
    MAX_LIST_BYTES = "maxListBytes";
    MAX_MESSAGE_BYTES = "maxMessageBytes", "--max-message-bytes";
    MAX_PAGES = "maxPages";
    MAX_RESTARTS = "maxRestarts";
    MAX_TIMEOUT = "maxTimeout", "--max-timeout";
    ON_ELICITATION = "onElicitation", "a terminal";
    PROTOCOL_VERSION = "protocolVersion", "--protocol-version";
    PROXY = "proxy", "--proxy";
    TCP_TIMEOUT = "tcpTimeout";
    TIMEOUT = "timeout", "--timeout";

    BROWSER = "auth.browser";
    CLIENT_ID = "auth.clientId", "--client-id";
    CLIENT_METADATA_URL = "auth.clientMetadataUrl", "--client-metadata-url";
    CLIENT_SECRET = "auth.clientSecret", "--client-secret-env";
    ISSUER = "auth.issuer", "--issuer";
    ON_AUTHORIZE = "auth.onAuthorize";
    PRIVATE_KEY_FILE = "auth.privateKeyFile", "--private-key-file";
    REDIRECT_URI = "auth.redirectUri", "--redirect-uri";

    CALL_HEADERS = "call.headers", "--header";
    CALL_MAX_TIMEOUT = "call.maxTimeout", "--max-timeout";
    CALL_META = "call.meta", "--meta";
    CALL_TIMEOUT = "call.timeout", "--timeout";
    MANUAL_INPUT = "call.manualInput";

    BEGIN_LOGIN = "op.beginLogin", "`mcpdual login`";
    CALL_TOOL = "op.callTool", "`mcpdual call`";
    COMPLETE = "op.complete", "`mcpdual complete`";
    LISTEN = "op.listen", "`mcpdual listen`";
    LIST_TOOLS = "op.listTools", "`mcpdual tools`";
    LOGIN = "op.login", "`mcpdual login`";
    NEXT_EVENT = "op.nextEvent";
    PROBE = "op.probe", "`mcpdual probe`";
}

/// In place of an option's name, for a time limit that no option sets.
pub(crate) const FIXED_LIMIT: &str = "";

/// The names that do not follow their language's rule.
const IRREGULAR: [(&str, Language, &str); 11] = [
    ("headers", Language::Rust, "header"),
    ("inputs", Language::Rust, "Config::input"),
    ("inputs", Language::Java, "McpConfig.inputs"),
    ("onElicitation", Language::Node, "onelicitation"),
    ("onElicitation", Language::C, "mcpdual_set_handler"),
    ("onElicitation", Language::Java, "setElicitationHandler"),
    ("onInput", Language::Node, "oninput"),
    ("auth.onAuthorize", Language::Node, "onauthorize"),
    ("call.headers", Language::Rust, "the call's header"),
    ("op.nextEvent", Language::Node, "next"),
    ("op.nextEvent", Language::Java, "next"),
];

/// Like the constants, for an option whose key is known only at run time.
pub(crate) fn option(key: &str) -> String {
    format!("{START}{}{END}", printable(key))
}

/// Replaces each name in `text` for which `replacement` has one, given the name's key.
pub(super) fn replace(text: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let (mut replaced, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, name)) = rest.split_once(START)
        && let Some((key, after)) = name.split_once(END)
    {
        replaced.push_str(before);
        replaced.push_str(&replacement(key).unwrap_or_else(|| option(key)));
        rest = after;
    }
    replaced + rest
}

/// Spells each name in `text` for this process's reader.
pub(crate) fn spelled(text: &str) -> String {
    replace(text, |key| Some(spell(key, language())))
}

fn spell(key: &str, language: Language) -> String {
    if let Some((.., irregular)) = IRREGULAR.iter().find(|(other, of, _)| (*other, *of) == (key, language)) {
        return (*irregular).into();
    }
    let (scope, name) = key.split_once('.').unwrap_or(("", key));
    match (language, scope) {
        (Language::Command, _) => match IN_COMMAND.iter().find(|(other, _)| *other == key) {
            Some((_, flag)) => (*flag).into(),
            None => format!("{name} (a key of the server's entry in a config file)"),
        },
        (Language::Java, "") => {
            let mut letters = name.chars();
            let initial = letters.next().unwrap_or_default().to_ascii_uppercase();
            format!("set{initial}{}", letters.as_str())
        }
        (Language::Java, "auth") => format!("Auth.{name}"),
        (Language::Java, "call") => format!("CallOptions.{name}"),
        (Language::C, "op") => format!("mcpdual_{}", snake_case(name)),
        (Language::Rust | Language::Python, "call") => format!("the call's {}", snake_case(name)),
        (Language::Rust | Language::Python, _) => snake_case(name),
        (Language::Node | Language::C, "call") => format!("the call's {name}"),
        (Language::Node | Language::C | Language::Java, _) => name.into(),
    }
}

fn snake_case(name: &str) -> String {
    let mut spelled = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            spelled.push('_');
        }
        spelled.push(letter.to_ascii_lowercase());
    }
    spelled
}

/// The options that a config file's entry has set, each with the key that the entry used. An error names that key,
/// since the entry outranks the options that the program gave.
#[derive(Clone, Default)]
pub(crate) struct EntryKeys(Vec<(String, String)>);

impl EntryKeys {
    /// `option` may be in any casing, here and below.
    pub fn insert(&mut self, option: &str, key_in_entry: &str) {
        self.remove(option);
        self.0.push((without_casing(option), printable(key_in_entry).into()));
    }

    pub fn remove(&mut self, option: &str) {
        self.0.retain(|(other, _)| *other != without_casing(option));
    }

    pub(super) fn spell(&self, option: &str) -> Option<String> {
        let (_, key) = self.0.iter().find(|(other, _)| *other == without_casing(option))?;
        Some(format!("the config entry's {key}"))
    }
}

fn without_casing(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}

#[cfg(test)]
mod tests;
