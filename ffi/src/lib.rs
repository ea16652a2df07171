//! The C library. It converts values to and from [`mcpdual_core::boundary`], and holds no protocol logic.
//!
//! The doc comments of public items become `include/mcpdual.h`, whose opening (in `cbindgen.toml`) is the contract
//! that every `unsafe` block here relies on. Handles cross as `Option<&T>` and `Option<Box<T>>`, so that NULL is `None`.

// In the order of the header.
mod client;

mod calls;

mod result;

mod error;

mod callbacks;

mod login;

mod group;

mod queue;

mod json;
mod log;
mod text;

use std::ffi::c_char;

/// This release of mcpdual, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Closes every open client at once, and waits up to two seconds for their servers and sessions to end. On Unix this
/// happens by itself at exit. On Windows, call it before `main` returns.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_shutdown() {
    error::contained(mcpdual_core::shutdown);
    log::deliver();
}
