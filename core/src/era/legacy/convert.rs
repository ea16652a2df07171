//! Between legacy shapes and modern ones.

use super::session::{self, Session};
use crate::base::error::Error;
use crate::base::json::{Json, JsonObject};
use crate::base::version::Version;
use crate::era::Connection;
use crate::transport::Reply;
use crate::wire::without_nulls;
use crate::wire::{code, meta, method};

const RESOURCE_NOT_FOUND: i64 = -32002;

/// The `DiscoverResult` that an answer to `initialize` amounts to.
pub(super) fn discovered(initialized: &JsonObject, version: Option<Version>) -> JsonObject {
    let mut result = JsonObject::new().with("supportedVersions", version.as_slice());
    let passed_on =
        initialized.iter().filter(|(key, _)| !matches!(&**key, "protocolVersion" | "serverInfo" | "supportedVersions"));
    passed_on.for_each(|(key, value)| result.push_raw(&key, value));
    if let Some(info) = initialized.get("serverInfo").and_then(|info| JsonObject::from_text(info, "serverInfo").ok()) {
        let own = initialized.get("_meta").and_then(|own| JsonObject::from_text(own, "_meta").ok());
        result.set_raw(
            "_meta",
            own.unwrap_or_default().with_raw(meta::SERVER_INFO, without_nulls(info).as_str()).as_str(),
        );
    }
    without_nulls(result)
}

pub(crate) fn modernize_error(connection: &Connection, asked: &str, reply: &Reply, mut error: Error) -> Error {
    if asked == method::READ_RESOURCE && error.code() == Some(RESOURCE_NOT_FOUND) {
        error.0.code = Some(code::INVALID_PARAMS);
    }
    let is_withheld = matches!(session::session_of(connection), Session::Withheld);
    // The usual refusals are 400 and 404, which `diagnose` looks into. These are the other ones in use.
    let is_refusal =
        matches!(reply.status(), Some(409 | 412 | 422 | 428)) || (reply.accepted() && reply.rpc_error().is_some());
    if is_withheld && is_refusal && !reply.has_own_id() { session::required(error) } else { error }
}

/// We declare no capability, so we refuse every request except `ping`: servers drop clients that do not answer that.
pub(crate) fn answer_server_request(id: &Json, method: &str) -> Option<String> {
    let response = JsonObject::new().with("jsonrpc", "2.0").with("id", id);
    let refusal =
        JsonObject::new().with("code", code::METHOD_NOT_FOUND).with("message", "this client takes no requests");
    Some(if method == "ping" { response.with_raw("result", "{}") } else { response.with("error", refusal) }.to_string())
}
