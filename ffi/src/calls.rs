//! The named blocking calls. Each writes its parameters and runs an operation.

use mcpdual_core::{JsonObject, Result, boundary};

use crate::client::Client;
use crate::error::{ErrorOut, contained, misuse, required};
use crate::json::{Object, quoted};
use crate::result::Output;
use crate::text::{Input, Inputs};

pub(crate) fn call(
    client: Option<&Client>,
    operation: &str,
    options: Input,
    error: ErrorOut,
    params: impl FnOnce(Object) -> Result<Object>,
) -> Option<Box<Output>> {
    error.boxed(|| {
        let client = required(client, "the client")?;
        client.run(operation, params(Object::default())?.finish(), options, None)
    })
}

/// Reaches the server and detects its era now, instead of at the first call.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_connect(client: Option<&Client>, error: ErrorOut) -> bool {
    call(client, "connect", Input::NULL, error, Ok).is_some()
}

/// Closes the client, and waits for its server or session to end. Other threads may be calling it: their calls, and
/// all later ones, fail with the kind "closed". Closing twice does no harm. The client must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_close(client: Option<&Client>, error: ErrorOut) -> bool {
    call(client, "close", Input::NULL, error, Ok).is_some()
}

/// Reports which protocol versions the server supports: {"era", "protocolVersion", "supportedVersions", ...}. It takes
/// a client that has not connected.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_probe(client: Option<&Client>, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "probe", Input::NULL, error, Ok)
}

/// What the server says of itself, in both eras: {"supportedVersions", "capabilities", "instructions"?}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_discover(client: Option<&Client>, options: Input, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "discover", options, error, Ok)
}

/// {"tools"}, from every page.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_list_tools(client: Option<&Client>, options: Input, error: ErrorOut) -> Option<Box<Output>> {
    call(client, "listTools", options, error, Ok)
}

/// Calls a tool with a JSON object of arguments: {"content", "structuredContent"?, "isError"?}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_call_tool(
    client: Option<&Client>,
    name: Input,
    arguments: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "callTool", options, error, |params| {
        params.string("name", name, "the tool's name")?.value("arguments", arguments, "the arguments")
    })
}

/// {"resources"}, from every page.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_list_resources(
    client: Option<&Client>,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "listResources", options, error, Ok)
}

/// {"resourceTemplates"}, from every page.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_list_resource_templates(
    client: Option<&Client>,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "listResourceTemplates", options, error, Ok)
}

/// Reads a resource: {"contents"}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_read_resource(
    client: Option<&Client>,
    uri: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "readResource", options, error, |params| params.string("uri", uri, "the URI"))
}

/// {"prompts"}, from every page.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_list_prompts(
    client: Option<&Client>,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "listPrompts", options, error, Ok)
}

/// Fills in a prompt with a JSON object of arguments: {"messages", "description"?}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_get_prompt(
    client: Option<&Client>,
    name: Input,
    arguments: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "getPrompt", options, error, |params| {
        params.string("name", name, "the prompt's name")?.value("arguments", arguments, "the arguments")
    })
}

/// Suggests values for an argument. `params` is {"ref", "argument", "context"?}, and the result {"completion"}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_complete(
    client: Option<&Client>,
    params: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "complete", options, error, |none| none.members_of(params, "the parameters", &[]))
}

/// Sends a request for an extension's method. What 2026-07-28 deprecates or removes is refused.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_request(
    client: Option<&Client>,
    method: Input,
    params: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "request", options, error, |request| {
        request.string("method", method, "the method")?.value("params", params, "the parameters")
    })
}

/// Subscribes to a modern server's changes, with a filter such as {"toolsListChanged": true}. The result,
/// {"subscription", "notifications"}, names the subscription and says what the server agreed to send.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_listen(
    client: Option<&Client>,
    filter: Input,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "listen", options, error, |none| none.members_of(filter, "the filter", &[]))
}

/// Waits for a subscription's next event: {"method", "params", "missed"}, or {"done": true} after the last.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_next_event(
    client: Option<&Client>,
    subscription: Option<&Output>,
    options: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    call(client, "nextEvent", options, error, |params| {
        let id = required(subscription, "the subscription")?.subscription;
        Ok(params.raw("subscription", &id.map_or("null".into(), |id| id.to_string())))
    })
}

/// Ends a subscription without waiting. The result that names it must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_unlisten(client: Option<&Client>, subscription: Option<&Output>) {
    contained(|| {
        if let Some((client, id)) = client.zip(subscription.and_then(|result| result.subscription)) {
            boundary::unlisten(&client.handle, id);
        }
    });
}

/// Makes the parameters with which to run an operation again after a round that was taken by hand. `params` are those
/// of the call, `round` is the JSON of its "input_required" result, and `responses` has an answer under each key of
/// that result's "inputRequests". All three are plain text, so another process can resume the call.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_resume_params(
    params: Input,
    round: Input,
    responses: Input,
    error: ErrorOut,
) -> Option<Box<Output>> {
    error.boxed(|| {
        let round = JsonObject::from_text(round.required("the round")?, "the round")?;
        let replaced = ["requestState", "inputRequests", "inputResponses"];
        let mut resumed = Object::default().members_of(params, "the parameters", &replaced)?;
        for key in ["requestState", "inputRequests"] {
            if let Some(value) = round.get(key) {
                resumed = resumed.raw(key, value);
            }
        }
        let responses = crate::json::checked(responses, "the responses")?;
        JsonObject::from_text(resumed.raw("inputResponses", responses).finish(), "the parameters")
    })
}

/// Makes a JSON object of strings, for arguments or an answer, so that no text needs escaping by hand. `members` is a
/// name, its text, the next name and so on, and ends in NULL.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_object_of_strings(members: Inputs, error: ErrorOut) -> Option<Box<Output>> {
    error.boxed(|| {
        let members = members.required("the members")?;
        let (pairs, []) = members.as_chunks() else { return Err(misuse("the last member has a name and no text")) };
        let object = pairs.iter().fold(Object::default(), |object, [name, text]| object.raw(name, &quoted(text)));
        JsonObject::from_text(if pairs.is_empty() { "{}".into() } else { object.finish() }, "the members")
    })
}
