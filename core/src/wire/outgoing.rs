//! Writes our requests and notifications.

use super::{meta, method};
use crate::base::json::JsonObject;
use crate::base::version::Version;

/// What surrounds a request's own parameters.
#[derive(Clone, Copy)]
pub(crate) struct Envelope<'a> {
    pub id: u64,
    /// A name that needs no escaping.
    pub method: &'a str,
    /// The version, client info and capabilities that a modern request carries.
    pub modern: Option<(Version, &'a str, &'a str)>,
    pub meta: Option<&'a JsonObject>,
    pub wants_progress: bool,
}

impl Envelope<'_> {
    pub fn encode(&self, params: &JsonObject) -> String {
        let mut digits = itoa::Buffer::new();
        let id = digits.format(self.id);
        let mut text = String::with_capacity(params.as_str().len() + 384);
        text.extend([
            r#"{"jsonrpc":"2.0","id":"#,
            id,
            r#","method":""#,
            self.method,
            r#"","params":{"#,
            params.inside(),
        ]);

        let mut separator = if params.len() == 0 { r#""_meta":{"# } else { r#","_meta":{"# };
        let mut add = |parts: &[&str]| {
            text.push_str(std::mem::replace(&mut separator, ","));
            text.extend(parts.iter().copied());
        };
        if let Some((version, client_info, capabilities)) = self.modern {
            add(&["\"", meta::VERSION, "\":\"", version, "\""]);
            add(&["\"", meta::CLIENT_INFO, "\":", client_info]);
            add(&["\"", meta::CAPABILITIES, "\":", capabilities]);
        }
        if self.wants_progress {
            add(&["\"", meta::PROGRESS_TOKEN, "\":", id]);
        }
        if let Some(own) = self.meta.filter(|own| own.len() > 0) {
            add(&[own.inside()]);
        }
        text.push_str(if separator == "," { "}}}" } else { "}}" });
        text
    }
}

pub(crate) fn notification(method: &str, params: Option<JsonObject>) -> String {
    JsonObject::new().with("jsonrpc", "2.0").with("method", method).with_some("params", params).to_string()
}

pub(crate) fn cancellation(id: u64) -> String {
    let params = JsonObject::new().with("requestId", id).with("reason", "the caller cancelled or timed out");
    notification(method::CANCELLED, Some(params))
}
