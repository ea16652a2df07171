//! Logging in and out by name, in the Rust API.

use super::AuthorizationRequest;
use crate::api::types::results;
use crate::api::{Call, Client};
use crate::auth::LoginStep;
use crate::base::json::JsonObject;
use crate::ops::Op;

results! {
    /// A login that has succeeded.
    LoginResult {
        /// The authorization server.
        issuer: String = "issuer",
        /// Those that were asked for.
        scopes: Vec<String> = "scopes",
    }

    /// A login that is forgotten.
    LogoutResult {
        was_logged_in: bool = "wasLoggedIn",
    }
}

impl Client {
    /// Logs in now, even if there is a login already. It needs [`Auth::browser`](crate::Auth::browser),
    /// [`Auth::on_authorize`](crate::Auth::on_authorize) or client credentials.
    pub fn login(&self) -> Call<LoginResult> {
        self.call(Op::Login(LoginStep::Whole), Ok(JsonObject::new()))
    }

    /// Starts a login, and returns the URL to send the user to. With [`Auth::browser`](crate::Auth::browser) it also
    /// tries to open it. Any login so far stays until this one is finished.
    pub fn begin_login(&self) -> Call<AuthorizationRequest> {
        self.call(Op::Login(LoginStep::Begin), Ok(JsonObject::new()))
    }

    /// Finishes a login with the URL that the browser was redirected to. Any client with the same store can do so.
    pub fn finish_login(&self, redirect: &str) -> Call<LoginResult> {
        self.call(Op::Login(LoginStep::Finish), Ok(JsonObject::new().with("redirect", redirect)))
    }

    /// Finishes a login when the browser returns to loopback, within ten minutes. It is `cancelled` if
    /// [`finish_login`](Self::finish_login) succeeds first.
    pub fn wait_for_login(&self) -> Call<LoginResult> {
        self.call(Op::Login(LoginStep::Finish), Ok(JsonObject::new()))
    }

    /// Forgets this server's login, in the store too. Its tokens are not revoked.
    pub fn logout(&self) -> Call<LogoutResult> {
        self.call(Op::Login(LoginStep::Logout), Ok(JsonObject::new()))
    }
}
