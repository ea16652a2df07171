//! An operation and its options, from JSON.

use crate::auth::LoginStep;
use crate::base::error::guarded;
use crate::base::error::{Error, Result};
use crate::base::json::{self, JsonObject};
#[cfg(feature = "auth")]
use crate::base::names::{self, LISTEN, NEXT_EVENT};
use crate::base::secrets::printable;
use crate::config::{Field, each_field};
use crate::ops::{CallOptions, List, Op, Request};
use crate::transport::http::headers;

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
                        .map_err(|error| error.renaming(|key| Some(names::option(&format!("call.{key}")))))
                })?;
            }
            request.checked()
        })
    }
}

fn request(operation: &str, params: JsonObject) -> Result<Request> {
    let op = match operation {
        "callTool" => Op::CallTool,
        "connect" => Op::Connect,
        "close" => Op::Close,
        "probe" => Op::Probe,
        "discover" => Op::Discover,
        "listTools" => Op::List(List::TOOLS),
        "listResources" => Op::List(List::RESOURCES),
        "listResourceTemplates" => Op::List(List::TEMPLATES),
        "listPrompts" => Op::List(List::PROMPTS),
        "readResource" => Op::ReadResource,
        "getPrompt" => Op::GetPrompt,
        "complete" => Op::Complete,
        "status" => Op::Status,
        "listen" => Op::Listen,
        #[cfg(feature = "auth")]
        "login" => Op::Login(LoginStep::Whole),
        #[cfg(feature = "auth")]
        "beginLogin" => Op::Login(LoginStep::Begin),
        #[cfg(feature = "auth")]
        "finishLogin" => Op::Login(LoginStep::Finish),
        #[cfg(feature = "auth")]
        "logout" => Op::Login(LoginStep::Logout),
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
        unknown => return Err(Error::config(format!("there is no operation called \"{}\"", printable(unknown)))),
    };
    Ok(Request::new(op, params))
}

fn set(options: &mut CallOptions, field: Field) -> Result<()> {
    match field.name {
        "timeout" => options.timeout = Some(field.duration()?),
        "maxTimeout" => options.max_timeout = Some(field.duration()?),
        "headers" => options.headers = headers::checked(&field.pairs()?)?,
        "meta" => options.meta = field.object()?,
        "traceContext" => options.trace_context = field.object()?,
        "progress" => options.progress = field.flag()?,
        "elicitation" => options.elicitation = field.flag()?,
        "manualInput" => options.manual_input = field.flag()?,
        "fresh" => options.fresh = field.flag()?,
        "singlePage" => options.single_page = field.flag()?,
        _ => return Err(field.unknown()),
    }
    Ok(())
}
