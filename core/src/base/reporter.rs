//! How errors and logs speak of one server.

use super::error::{Error, ErrorKind};
use super::secrets::Secrets;
use crate::base::names::MAX_MESSAGE_BYTES;

pub(crate) struct Reporter {
    /// The server's name, with no secret in it.
    pub label: String,
    /// What to mask wherever the server is quoted.
    pub secrets: Secrets,
}

impl Reporter {
    pub fn too_large(&self, max_message_bytes: usize) -> Error {
        let text = format!(
            "{} sent a message of more than {max_message_bytes} bytes, or of too many parts for that limit. If you \
             expect that, raise {MAX_MESSAGE_BYTES}",
            self.label
        );
        Error::new(ErrorKind::Limit, text)
    }
}
