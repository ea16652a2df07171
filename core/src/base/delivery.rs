//! Whether a request that failed may have reached its server. Nothing is sent again without looking at this.

use super::error::Error;

/// It has no default, so that whoever reports a failure must say which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// The server never had the whole request, or has said that it did not act on it.
    NotReceived,
    /// The server may have acted on it.
    MaybeReceived,
}

/// A request that got no answer.
#[derive(Clone, Debug)]
pub(crate) struct Unanswered {
    pub error: Error,
    pub delivery: Delivery,
}

impl Unanswered {
    /// The error. If it is a timeout, it says how far `method` had got with the server `label`.
    pub fn into_error(self, label: &str, method: &str) -> Error {
        match self.delivery {
            Delivery::NotReceived => self.error.in_slow_step(format_args!("{label} did not take in {method}")),
            Delivery::MaybeReceived => self.error.in_slow_step(format_args!("{label} did not answer {method}")),
        }
    }
}

impl Error {
    pub(crate) fn not_received(self) -> Unanswered {
        Unanswered { error: self, delivery: Delivery::NotReceived }
    }

    pub(crate) fn maybe_received(self) -> Unanswered {
        Unanswered { error: self, delivery: Delivery::MaybeReceived }
    }
}

/// For a request that has no effects, or that is never sent again.
impl From<Unanswered> for Error {
    fn from(unanswered: Unanswered) -> Self {
        unanswered.error
    }
}
