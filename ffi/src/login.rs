//! Logging in and out, for a client whose option `auth` has OAuth options.

use crate::calls::call;
use crate::client::Client;
use crate::error::ErrorOut;
use crate::result::Output;
use crate::text::Input;

/// Logs in now, instead of when the server first asks: {"issuer", "scopes"}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_login(client: Option<&Client>, options: Input, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "login", options, error, Ok)
}

/// Starts a login whose page you show yourself: {"url", "redirectUri", "listening"}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_begin_login(client: Option<&Client>, options: Input, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "beginLogin", options, error, Ok)
}

/// Ends that login: {"issuer", "scopes"}. `redirect` is the URL that the browser ended at, or NULL to wait for it on
/// loopback. Any client with the same store can be given it.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_finish_login(
    client: Option<&Client>,
    redirect: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "finishLogin", options, error, |params| params.nullable("redirect", redirect, "the redirect"))
}

/// Forgets the login, without revoking its tokens: {"wasLoggedIn"}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_logout(client: Option<&Client>, options: Input, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "logout", options, error, Ok)
}
