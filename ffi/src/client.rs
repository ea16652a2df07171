//! Making a client, its handlers and properties, and the one way in which a blocking call runs.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock, RwLock};

use mcpdual_core::boundary::{self, Handle, Host, Request, Topic};
use mcpdual_core::{JsonObject, Result};

use crate::callbacks::{Callback, CallbackHost, Control, Handlers, QuestionCallback};
use crate::error::{ErrorOut, contained, misuse, required, unpoisoned};
use crate::json::Object;
use crate::log;
use crate::result::Output;
use crate::text::{Input, Inputs, Lent};

const OPTIONS: &str = "the client's options";
pub(crate) const CALL_OPTIONS: &str = "the call's options";
const TOPICS: &[Topic] =
    &[Topic::Elicitation, Topic::Token, Topic::Authorize, Topic::LoadLogin, Topic::SaveLogin, Topic::Input];

/// A connection to one server, or to a group of them.
pub struct Client {
    pub(crate) handle: Handle,
    handlers: RwLock<Option<Arc<Handlers>>>,
    properties: Lent,
}

impl From<Handle> for Client {
    fn from(handle: Handle) -> Self {
        Self { handle, handlers: RwLock::default(), properties: Lent::default() }
    }
}

impl Client {
    pub(crate) fn with_same_handlers(&self, handle: Handle) -> Self {
        Self { handlers: RwLock::new(unpoisoned(self.handlers.read()).clone()), ..handle.into() }
    }

    pub(crate) fn run(
        &self,
        operation: &str,
        params: String,
        options: Input,
        control: Option<&Control>,
    ) -> Result<JsonObject> {
        let handlers = unpoisoned(self.handlers.read()).clone();
        let progress = control.map(|control| control.progress).filter(|progress| progress.function.is_some());
        let token = control.map(|control| &control.token);
        if handlers.is_none() && progress.is_none() && !log::is_on() {
            return boundary::run(
                &self.handle,
                Request::parse(operation, params, options.optional(CALL_OPTIONS)?)?,
                None,
                token,
            );
        }

        let elicits = handlers.as_ref().is_some_and(|handlers| handlers.contains_key(Topic::Elicitation.as_str()));
        let mut wanted = Object::default();
        for (option, _) in [("progress", progress.is_some()), ("elicitation", elicits)].iter().filter(|(_, on)| *on) {
            wanted = wanted.raw(option, "true");
        }
        let options = wanted.members_of(options, CALL_OPTIONS, &[])?.finish();
        let request = Request::parse(operation, params, &options)?;
        let host = Arc::new(CallbackHost { handlers, progress, failure: OnceLock::new() });
        let outcome = boundary::run(&self.handle, request, Some(host.clone() as Arc<dyn Host>), token);
        outcome.map_err(|error| host.failure.get().cloned().unwrap_or(error))
    }
}

/// Makes a client for an HTTP server. Nothing is sent until `mcpdual_connect` or the first call.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_client_from_url(url: Input, options: Input, error: ErrorOut) -> Option<Box<Client>> {
    error.boxed(|| boundary::client(&from_options(options)?.string("url", url, "the URL")?.finish()))
}

/// Makes a client for a stdio server. `argv` is the program and its arguments, and ends in NULL. No shell is involved,
/// and nothing is started until `mcpdual_connect` or the first call.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_client_from_command(argv: Inputs, options: Input, error: ErrorOut) -> Option<Box<Client>> {
    error.boxed(|| {
        let words = argv.required("the command")?;
        let (program, args) = words.split_first().ok_or_else(|| misuse("the command must not be empty"))?;
        let (program, args) = (serde_json::json!(program).to_string(), serde_json::json!(args).to_string());
        boundary::client(&from_options(options)?.raw("command", &program).raw("args", &args).finish())
    })
}

/// The target is written after the options, so that they cannot replace it.
fn from_options(options: Input) -> Result<Object> {
    boundary::set_language(boundary::Language::C);
    Object::default().members_of(options, OPTIONS, &[])
}

/// Makes a client from one object, with any options beside the server: "url", or "command" and "args", or "config" (the
/// path of a config file) and "server" (a name in it).
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_client_new(config: Input, error: ErrorOut) -> Option<Box<Client>> {
    boundary::set_language(boundary::Language::C);
    error.boxed(|| boundary::client(config.required(OPTIONS)?))
}

/// Frees a client without waiting. If it is still open it closes in the background, once its queued calls have ended.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_client_free(client: Option<Box<Client>>) {
    contained(|| drop(client));
}

/// Sets who answers the questions of one topic in blocking calls that start from now on. NULL removes the handler.
/// The time that a handler takes does not count against the call.
///
///     topic        asked with the option    question                             answer
///     elicitation                           "mode", "message", and               "action": "accept", "decline" or
///                                             "requestedSchema" or "url"           "cancel"; "content"
///     token        auth.tokenCallback       "resource", "rejected", "scopes"     "token", "expiresInMs"?
///     authorize    auth.onAuthorize         "url", "redirectUri", "listening"    "redirect", or none to wait for it
///     loadLogin    auth.store               "key"                                "value", or none
///     saveLogin    auth.store               "key", "value" (none removes it)     {}
///     input        onInput, of a group      "id", "description", "password"      "value", or none
///
/// Elicitation is declared only while it has a handler. The topics of "auth" can also be answered with {"error": text}.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_set_handler(
    client: Option<&Client>,
    topic: Input,
    handler: QuestionCallback,
    data: *mut c_void,
    error: ErrorOut,
) -> bool {
    let set = || {
        let (client, topic) = (required(client, "the client")?, topic.required("the topic")?);
        if !TOPICS.iter().any(|known| known.as_str() == topic) {
            let known: Vec<_> = TOPICS.iter().map(|known| known.as_str()).collect();
            return Err(misuse(format!("the topic must be one of: {}", known.join(", "))));
        }
        let mut handlers = unpoisoned(client.handlers.write());
        let handlers = Arc::make_mut(handlers.get_or_insert_default());
        match handler {
            Some(_) => handlers.insert(topic.into(), Callback { function: handler, data }),
            None => handlers.remove(topic),
        };
        Ok(())
    };
    error.report(set).is_some()
}

/// "modern" or "legacy", or NULL while it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_era(client: Option<&Client>) -> *const c_char {
    property(client, "era")
}

/// The protocol version in use, or NULL while it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_protocol_version(client: Option<&Client>) -> *const c_char {
    property(client, "protocolVersion")
}

/// The legacy session in use, or NULL. It needs the option "legacySessions" or "legacySessionId".
///
/// Protocol 2026-07-28 removed sessions, so modern servers ignore both options, and they will go away with the legacy
/// edge. Servers that need a GET stream, resumption or server-to-client requests will not work even with them.
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_legacy_session_id(client: Option<&Client>) -> *const c_char {
    property(client, "legacySessionId")
}

fn property(client: Option<&Client>, name: &str) -> *const c_char {
    let lent = contained(|| {
        let description = boundary::describe(&client?.handle);
        let value = description.get_str(name)?;
        client?.properties.get_or_make(&value, || Some(value.to_string()))
    });
    lent.flatten().map_or(ptr::null(), |(text, _)| text)
}

/// Runs any operation on this thread. `control` may be NULL. The other blocking functions are short forms of this one.
///
///     operation                       params
///     connect, close, probe, discover
///     listTools, listResources,       "cursor", for that page alone
///       listResourceTemplates, listPrompts
///     callTool, getPrompt             "name", "arguments"
///     readResource                    "uri"
///     complete                        "ref", "argument", "context"
///     request                         "method", "params"
///     listen                          the filter
///     nextEvent                       "subscription", as in the result of listen
///     login, beginLogin, logout
///     finishLogin                     "redirect"
///     status, of a group              "after", the revision of an earlier status
///
/// On a group, readResource and complete also take "server", for a URI that several servers have or none lists.
///
/// The options of a call are "timeout", "maxTimeout", "headers", "meta", "traceContext", "fresh" (skip the cache),
/// "singlePage", and "manualInput" (return an "input_required" result instead of asking a handler).
#[unsafe(no_mangle)]
pub extern "C" fn mcpdual_run(
    client: Option<&Client>,
    operation: Input,
    params: Input,
    options: Input,
    control: Option<&Control>,
    error: ErrorOut,
) -> Option<Box<Output>> {
    error.boxed(|| {
        let (client, operation) = (required(client, "the client")?, operation.required("the operation")?);
        client.run(operation, params.optional("the parameters")?.into(), options, control)
    })
}
