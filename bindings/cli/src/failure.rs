//! How a command ends when it does not succeed, and its exit code.

use std::io;

use mcpdual_core::{Error, ErrorKind};

pub const TOOL_FAILED: u8 = 1;
pub const USAGE: u8 = 2;
pub const OTHER: u8 = 8;

pub const EXIT_CODES: &str = "\
Exit codes:
  0    success
  1    the tool ran and reported an error
  2    a mistake in the command line, or in a file that it names
  3    the server could not be reached or started, or was lost
  4    the server did not answer in time
  5    the server wants a login or other credentials
  6    the server refused the request, or its answer is not valid MCP
  7    no protocol version, feature or session in common
  8    any other failure
  130  interrupted";

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// The hint is for a person, and is left out of JSON.
    Error { error: Error, hint: Option<String> },
    /// The output has already said what is wrong.
    Shown(u8),
    /// Whoever read the output has left, as `head` does.
    OutputClosed,
}

pub fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

/// `kind` is the name of an [`ErrorKind`], which is how a report holds it.
pub fn exit_code(kind: &str) -> u8 {
    match kind {
        "config" => USAGE,
        "connection" | "http" => 3,
        "timeout" => 4,
        "auth" => 5,
        "protocol" => 6,
        "version" | "unsupported" | "legacy_session_required" | "legacy_session_expired" => 7,
        _ => OTHER,
    }
}

impl Failure {
    pub fn hinting(error: Error, hint: Option<String>) -> Self {
        Self::Error { error, hint }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error { error, hint: None }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Error::new(ErrorKind::Internal, format!("cannot write the output: {cause}")).into(),
        }
    }
}
