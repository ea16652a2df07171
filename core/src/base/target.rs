//! Which server to reach, and how to name it without giving a secret away.

use std::ffi::OsString;
use std::fmt;

use url::{Host, Url};

use crate::base::error::{Error, Result};
use crate::base::secrets::{masked_url, printable};

/// A server: a Streamable HTTP endpoint, or a program that speaks MCP on stdio.
///
/// A string converts to a URL, and an array or vector to a command. It displays without userinfo, query or arguments,
/// and with `***` for a segment of the path that may be a secret.
#[derive(Clone)]
#[non_exhaustive]
pub enum Target {
    /// An `http` or `https` URL. Userinfo in it is sent as basic authentication.
    Url(String),
    /// A program and its arguments. No shell is involved.
    Command(Vec<OsString>),
}

impl From<&str> for Target {
    fn from(url: &str) -> Self {
        Self::Url(url.into())
    }
}

impl From<&String> for Target {
    fn from(url: &String) -> Self {
        Self::Url(url.clone())
    }
}

impl From<String> for Target {
    fn from(url: String) -> Self {
        Self::Url(url)
    }
}

impl<S: Into<OsString>> From<Vec<S>> for Target {
    fn from(command: Vec<S>) -> Self {
        Self::Command(command.into_iter().map(Into::into).collect())
    }
}

impl<S: Into<OsString>, const N: usize> From<[S; N]> for Target {
    fn from(command: [S; N]) -> Self {
        Vec::from(command).into()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(text) => f.write_str(&parse_url(text).map_or("an invalid URL".into(), |url| masked_url(&url))),
            Self::Command(command) => {
                let program = command.first().map(|program| program.to_string_lossy()).unwrap_or_default();
                // A whole command line or a shell's `NAME=value` given as the program may hold a secret.
                match (assigned_name(&program), program.split_once(' ')) {
                    _ if std::path::Path::new(&*program).exists() => f.write_str(&printable(&program)),
                    (Some(name), _) => write!(f, "{}=…", printable(name)),
                    (None, Some((name, _))) => write!(f, "{} …", printable(name)),
                    (None, None) => f.write_str(&printable(&program)),
                }
            }
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}

/// The `NAME` of a program that a shell would take for `NAME=value`.
pub(crate) fn assigned_name(program: &str) -> Option<&str> {
    program.split_once('=').map(|(name, _)| name).filter(|name| !name.contains([' ', '/', '\\']))
}

pub(crate) fn parse_url(text: &str) -> Result<Url> {
    const ADVICE: &str =
        "A URL starts with http:// or https://; a stdio server is given as a program and its arguments";
    match Url::parse(text.trim_start_matches('\u{feff}')) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_fragment(None);
            Ok(url)
        }
        Ok(_) => Err(Error::config(format!("the server's URL is not an HTTP URL. {ADVICE}"))),
        Err(cause) => Err(Error::config(format!("the server's URL is invalid: {cause}. {ADVICE}"))),
    }
}

/// The URL without its userinfo or query. Its path may hold a secret, so a message takes it through `Secrets::quote`.
#[cfg(feature = "auth")]
pub(crate) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

/// Whether the URL names this machine, as far as its text shows.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
