//! The text of a timeout: which step ran out of time, and whether a longer limit could help.
//!
//! The clock does not know what its job is waiting for. So it makes a general error, and the step that was waiting
//! rewrites that on its way out. Only the innermost step does so, and a call that succeeds pays nothing.

use std::fmt::Arguments;
use std::time::Duration;

use super::error::{Error, ErrorKind};
use super::names::FIXED_LIMIT;

/// A step that waits only for the network is over by now, unless something is broken.
const LONGEST_NETWORK_STEP: Duration = Duration::from_secs(5);

/// The limit that has run out.
#[derive(Clone, Copy)]
pub(super) struct Expiry {
    length: Duration,
    option: &'static str,
}

impl Expiry {
    fn error(self, what_failed: Arguments) -> Error {
        Error::new(ErrorKind::Timeout, format!("{what_failed} within {:?}", self.length))
    }

    fn advise_longer(self, error: Error) -> Error {
        if self.option == FIXED_LIMIT {
            return error;
        }
        error.adding(&format!("If it needs longer, raise {}", self.option))
    }
}

impl Error {
    /// `option` is the name of the option that sets the limit.
    pub(crate) fn timed_out(length: Duration, option: &'static str) -> Self {
        let expiry = Expiry { length, option };
        let mut error = expiry.advise_longer(expiry.error(format_args!("the server did not answer")));
        error.0.expiry = Some(expiry);
        error
    }

    /// If this is a timeout, names a step that can be slow when all is well, such as the server's own work.
    pub(crate) fn in_slow_step(self, what_failed: Arguments) -> Self {
        let Some(expiry) = self.0.expiry else { return self };
        expiry.advise_longer(expiry.error(what_failed))
    }

    /// If this is a timeout, names a step that is quick unless something is broken, and says what to check.
    pub(crate) fn in_network_step(self, what_failed: Arguments, advice: &str) -> Self {
        let Some(expiry) = self.0.expiry else { return self };
        let error = expiry.error(what_failed).adding(advice);
        if expiry.length < LONGEST_NETWORK_STEP { expiry.advise_longer(error) } else { error }
    }
}

#[test]
fn a_longer_limit_is_advised_only_where_it_could_help() {
    use super::names::TCP_TIMEOUT;

    let text = |seconds, option| {
        let error = Error::timed_out(Duration::from_secs(seconds), option);
        let error = error.in_network_step(format_args!("no link"), "Check it");
        error.in_slow_step(format_args!("an outer step")).to_string()
    };
    assert_eq!(text(1, TCP_TIMEOUT), "no link within 1s. Check it. If it needs longer, raise tcp_timeout");
    assert_eq!(text(10, TCP_TIMEOUT), "no link within 10s. Check it");
    assert_eq!(text(1, FIXED_LIMIT), "no link within 1s. Check it");
}
