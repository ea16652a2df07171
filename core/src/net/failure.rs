//! How an exchange can break, and the error that a user gets for each way.

use std::io;

use crate::base::error::{Error, ErrorKind, Fault};
use crate::base::names::{CA_FILE, CLIENT_CERTIFICATE};
use crate::base::reporter::Reporter;

pub(super) const MOST_HEAD_BYTES: usize = 64 * 1024;

#[derive(Debug)]
pub(crate) enum Failure {
    Io(io::Error),
    InvalidHttp(String),
    HeadTooLarge,
    UnknownCoding(String),
    CorruptCoding(&'static str),
    /// An HTTP/2 server has said that it did not act on the request.
    Unprocessed,
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl Failure {
    pub(super) fn ended_early() -> Self {
        Self::Io(io::ErrorKind::UnexpectedEof.into())
    }

    pub(super) fn tls_error(&self) -> Option<&rustls::Error> {
        let Self::Io(cause) = self else { return None };
        cause.get_ref()?.downcast_ref()
    }

    pub fn explain(self, Reporter { label, secrets }: &Reporter) -> Error {
        let connection = |text: String| Error::new(ErrorKind::Connection, text);
        if let Some(tls) = self.tls_error() {
            let advice = format!("Check the URL's scheme, and whether it needs {CA_FILE} or {CLIENT_CERTIFICATE}");
            return connection(format!("TLS with {label} failed: {}. {advice}", secrets.quote(&tls.to_string())));
        }
        match self {
            Self::Io(cause) => cause.downcast::<Error>().unwrap_or_else(|cause| {
                let cause = secrets.quote(&cause.to_string());
                connection(format!("the connection to {label} was lost before its answer: {cause}"))
                    .with_fault(Fault::Dropped)
            }),
            Self::InvalidHttp(cause) => {
                let cause = secrets.quote(&cause);
                Error::protocol(format!("{label} sent invalid HTTP: {cause}. Check the URL's scheme and port"))
            }
            Self::HeadTooLarge => {
                Error::new(ErrorKind::Limit, format!("{label} sent more than {MOST_HEAD_BYTES} bytes of HTTP headers"))
            }
            Self::UnknownCoding(name) => Error::protocol(format!(
                "{label} sent its answer in the content coding \"{}\", which mcpdual did not ask for and cannot read. \
                 Have the server or its proxy use gzip, deflate or none",
                secrets.quote(&name)
            )),
            Self::CorruptCoding(name) => Error::protocol(format!("{label} sent an answer that is not valid {name}")),
            Self::Unprocessed => connection(format!("{label} keeps refusing new HTTP/2 streams. Try again later")),
        }
    }
}
