//! The addon behind the Node.js package. Only JSON text crosses it; `lib/addon.js` has its types.
//!
//! A function that can fail returns the error's JSON, from which JavaScript makes an `McpError`.

mod calls;
mod delivery;
mod integers;
#[cfg(unix)]
mod libuv;
mod strings;

pub use calls::Calls;
use mcpdual_core::boundary::logs::{self, LevelFilter};
use mcpdual_core::boundary::{self, Handle};
use napi::bindgen_prelude::{Either, External};
use napi_derive::napi;

#[napi_derive::module_init]
fn init() {
    boundary::set_language(boundary::Language::Node);
}

/// The handle closes in the background once it is collected, or its worker ends.
type Opened = Either<External<Handle>, String>;

fn opened(handle: mcpdual_core::Result<Handle>) -> Opened {
    handle.map_or_else(|error| Either::B(error.to_json().to_string()), |handle| Either::A(External::new(handle)))
}

#[napi(catch_unwind)]
pub fn client(config: String) -> Opened {
    opened(boundary::client(&config))
}

#[napi(catch_unwind)]
pub fn group(config: String) -> Opened {
    opened(boundary::group(&config))
}

#[napi(catch_unwind)]
pub fn member(group: &External<Handle>, name: String) -> Opened {
    opened(boundary::member(group, &name))
}

#[napi(catch_unwind)]
pub fn describe(handle: &External<Handle>) -> String {
    boundary::describe(handle).to_string()
}

#[napi(catch_unwind)]
pub fn unlisten(handle: &External<Handle>, subscription: i64) {
    boundary::unlisten(handle, subscription.cast_unsigned());
}

/// The error for a value that nests too deep to be written out for the core to check.
#[napi(catch_unwind)]
pub fn too_deep(what: String) -> String {
    boundary::json::too_deep(&what).to_json().to_string()
}

#[napi(catch_unwind)]
pub fn capture_log(level: String) {
    logs::capture(level.parse().unwrap_or(LevelFilter::Off));
}

#[napi(catch_unwind)]
pub fn shutdown() {
    mcpdual_core::shutdown();
}

#[napi]
pub fn version() -> &'static str {
    mcpdual_core::VERSION
}
