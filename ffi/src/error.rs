//! Errors, and the guards that keep a panic from reaching C.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{LockResult, PoisonError};

use mcpdual_core::boundary::guarded;
use mcpdual_core::{Error, ErrorKind, Result};

use crate::text::Text;

/// Why a call failed. It holds no secret.
pub struct Failure {
    error: Error,
    kind: Text,
    message: Text,
    json: Text,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            kind: error.kind().as_str().into(),
            message: error.message().into(),
            json: error.to_json().into(),
            error,
        }
    }
}

/// A `mcpdual_error **` argument.
#[repr(transparent)]
pub struct ErrorOut<'a>(Option<&'a mut MaybeUninit<Option<Box<Failure>>>>);

impl ErrorOut<'_> {
    /// Runs the body of a function that can fail, and stores how it went.
    pub fn report<T>(self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let outcome = guarded(work);
        crate::log::deliver();
        if let Some(slot) = self.0 {
            slot.write(outcome.as_ref().err().map(|error| Box::new(error.clone().into())));
        }
        outcome.ok()
    }

    /// The same, for a function that returns a new object.
    pub fn boxed<T, U: From<T>>(self, work: impl FnOnce() -> Result<T>) -> Option<Box<U>> {
        self.report(|| work().map(|value| Box::new(value.into())))
    }
}

/// Runs the body of a function that has no way to report an error.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    guarded(|| Ok(work())).ok()
}

/// A panic ends one call, and must not spoil the rest.
pub(crate) fn unpoisoned<T>(lock: LockResult<T>) -> T {
    lock.unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

pub(crate) fn required<T>(handle: Option<T>, what: &str) -> Result<T> {
    handle.ok_or_else(|| misuse(format!("{what} must not be NULL")))
}

/// The stable kind: "config", "connection", "timeout", "cancelled", "closed", "http", "auth", "protocol", "version",
/// "limit", "unsupported", "legacy_session_required", "legacy_session_expired" or "internal".
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_kind(error: Option<&Failure>) -> *const c_char {
    error.map_or(ptr::null(), |error| error.kind.as_ptr())
}

/// The cause and what to do about it, safe to print on a terminal.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_message(error: Option<&Failure>) -> *const c_char {
    error.map_or(ptr::null(), |error| error.message.as_ptr())
}

/// The code of the server's JSON-RPC error, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_code(error: Option<&Failure>) -> i64 {
    error.and_then(|failure| failure.error.code()).unwrap_or(0)
}

/// The HTTP status if it was not a success, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_status(error: Option<&Failure>) -> i32 {
    error.and_then(|failure| failure.error.status()).map_or(0, i32::from)
}

/// Whether a tool call or raw request may have run although it failed. It is never sent again unasked.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_outcome_unknown(error: Option<&Failure>) -> bool {
    error.is_some_and(|failure| failure.error.outcome_unknown())
}

/// Everything: "kind", "message" and "outcomeUnknown", and where they apply "code", "data", "status", "retryAfterMs",
/// "exitStatus" and "stderr".
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_json(error: Option<&Failure>) -> *const c_char {
    error.map_or(ptr::null(), |error| error.json.as_ptr())
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_error_free(error: Option<Box<Failure>>) {
    drop(error);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let mut slot = MaybeUninit::new(None);
        assert_eq!(ErrorOut(Some(&mut slot)).report::<()>(|| panic!("a fault")), None);
        // SAFETY: it was made with a value.
        assert_eq!(unsafe { slot.assume_init() }.unwrap().kind.as_str(), "internal");
        assert_eq!(contained::<()>(|| panic!("a fault")), None);
    }
}
