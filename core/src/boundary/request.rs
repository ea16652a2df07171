//! An operation and its options, from JSON.

use crate::api::named_operation;
use crate::base::error::{Error, Result, guarded};
use crate::base::fields::{Field, each_field};
use crate::base::json::{self, JsonObject};
use crate::base::names::{LISTEN, NEXT_EVENT};
use crate::base::secrets::printable;
use crate::ops::{CallOptions, Op, Request};

impl Request {
    /// Checks an operation. `params` and `options` are JSON objects, or empty for none.
    ///
    /// The repository's `codegen/api.json` lists each operation with its parameters and its result, and a call's options.
    ///
    /// - `listen` returns `{"subscription", "notifications"}`, and `nextEvent` takes that `subscription`.
    /// - To resume an `input_required` result, repeat the parameters with its `requestState` and `inputRequests`, and
    ///   your `inputResponses`.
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
    if options.read_option(field).map_err(Error::of_this_call)? {
        return Ok(());
    }
    // A binding sets these two for its user's handlers, which have other names there.
    let known = CallOptions::NAMES.iter().copied().filter(|name| !["progress", "elicitation"].contains(name));
    Err(field.unknown("call.", &known.collect::<Vec<_>>()))
}
