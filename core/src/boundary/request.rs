//! An operation and its options, from JSON.

use crate::api::named_operation;
use crate::base::error::{Error, Result, guarded};
use crate::base::fields::{Field, each_field};
use crate::base::json::{self, JsonObject};
use crate::base::names::{self, LISTEN, NEXT_EVENT};
use crate::base::secrets::printable;
use crate::ops::{CallOptions, Op, Request};

impl Request {
    /// Checks an operation. `params` and `options` are JSON objects, or empty for none.
    ///
    /// | Operation | Parameters | Result |
    /// |---|---|---|
    /// | `connect`, `close` | | `{}` |
    /// | `probe` | | the report; it takes a client that has not connected |
    /// | `discover`, `callTool`, `readResource`, `getPrompt`, `complete` | the protocol's | the protocol's |
    /// | `listTools`, `listResources`, `listResourceTemplates`, `listPrompts` | `cursor`, for that page alone | the protocol's |
    /// | `request` | `method`, `params` | the server's |
    /// | `listen` | the protocol's filter | `{"subscription", "notifications"}` |
    /// | `nextEvent` | `subscription` | `{"method", "params", "missed"}`, or `{"done": true}` after the last |
    /// | `status`, on a group | `after`, a revision, to wait for the next while any server is connecting | `{"servers", "connecting", "revision"}`, as in [`GroupStatus`](crate::GroupStatus) |
    /// | `beginLogin` | | `{"url", "redirectUri", "listening"}` |
    /// | `finishLogin` | `redirect`, the URL that the browser ended at; without it, waits on loopback | `{"issuer", "scopes"}` |
    /// | `login` | | `{"issuer", "scopes"}` |
    /// | `logout` | | `{"wasLoggedIn"}` |
    ///
    /// | Option | Meaning |
    /// |---|---|
    /// | `timeout`, `maxTimeout` | in milliseconds |
    /// | `headers`, `meta`, `traceContext` | objects |
    /// | `progress`, `elicitation` | whether the host takes these events |
    /// | `manualInput` | return an `input_required` result. To resume, repeat the parameters with its `requestState` and `inputRequests`, and your `inputResponses`. |
    /// | `fresh` | skip the cache |
    /// | `singlePage` | fetch the first page alone |
    pub fn parse(operation: &str, params: impl Into<String>, options: &str) -> Result<Self> {
        let params = params.into();
        guarded(|| {
            // A raw request's own parameters are one level further in.
            let max_depth = json::MAX_DEPTH + usize::from(operation == "request");
            let params = if params.is_empty() {
                JsonObject::new()
            } else {
                JsonObject::from_text_within(params, max_depth, "the parameters")?
            };
            let mut request = request(operation, params)?;
            if !options.is_empty() {
                each_field(&JsonObject::from_text(options, "the call's options")?, |field| {
                    set(&mut request.options, field)
                })?;
            }
            request.checked()
        })
    }
}

fn request(operation: &str, params: JsonObject) -> Result<Request> {
    let op = match operation {
        "probe" => Op::Probe,
        "nextEvent" => {
            let id = params.get("subscription").and_then(json::integer).and_then(|id| id.try_into().ok());
            Op::NextEvent(
                id.ok_or_else(|| Error::config(format!("{NEXT_EVENT} needs the subscription that {LISTEN} returned")))?,
            )
        }
        "request" => {
            let method =
                params.get_str("method").ok_or_else(|| Error::config("the request's method must be a string"))?;
            let own = JsonObject::from_text(params.get("params").unwrap_or("{}"), "the request's params")?;
            return Ok(Request::new(Op::Raw(method.into()), own));
        }
        name => named_operation(name)
            .ok_or_else(|| Error::config(format!("there is no operation called \"{}\"", printable(name))))?,
    };
    Ok(Request::new(op, params))
}

fn set(options: &mut CallOptions, field: Field) -> Result<()> {
    let of_this_call = |error: Error| error.renaming(|key| Some(names::option(&format!("call.{key}"))));
    if options.read_option(field).map_err(of_this_call)? {
        return Ok(());
    }
    // A binding sets these two for its user's handlers, which have other names there.
    let known = CallOptions::NAMES.iter().copied().filter(|name| !["progress", "elicitation"].contains(name));
    Err(field.unknown("call.", &known.collect::<Vec<_>>()))
}
