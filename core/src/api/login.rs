//! Logging in and out by name, in the Rust API.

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
    /// Finishes a login when the browser returns to loopback, within ten minutes. It is `cancelled` if
    /// [`finish_login`](Self::finish_login) succeeds first.
    pub fn wait_for_login(&self) -> Call<LoginResult> {
        self.call(Op::Login(LoginStep::Finish), Ok(JsonObject::new()))
    }
}
