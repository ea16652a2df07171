//! An operation with its parameters and options, and the checks that it passes before anything is sent.

use std::time::Duration;

use super::{CallOptions, List};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{self, JsonObject, Members};
use crate::base::names::{CALL_MAX_TIMEOUT, CALL_TIMEOUT, CALL_TOOL, COMPLETE, LIST_TOOLS, LISTEN};
use crate::base::options::Options;
use crate::base::secrets::printable;
use crate::era::CallContext;
use crate::runtime::Job;
use crate::wire::{meta, method};

/// What 2026-07-28 deprecates or removes, or only a server may send.
const REFUSED_METHODS: [&str; 10] = [
    "initialize",
    "ping",
    "logging/setLevel",
    "resources/subscribe",
    "resources/unsubscribe",
    "roots/list",
    "sampling/createMessage",
    method::ELICIT,
    "tasks/list",
    "tasks/result",
];
/// A gateway may pass on the `_meta` that it received. These keys describe its own caller, so they are dropped.
const RESERVED_META: [&str; 5] =
    [meta::VERSION, meta::CLIENT_INFO, meta::CAPABILITIES, meta::LOG_LEVEL, meta::PROGRESS_TOKEN];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Connect,
    Close,
    Probe,
    Discover,
    List(&'static List),
    CallTool,
    ReadResource,
    GetPrompt,
    Complete,
    Raw(String),
    Listen,
    Status,
    NextEvent(u64),
    #[cfg(feature = "auth")]
    Login(crate::auth::LoginStep),
}

/// One operation to run on a client.
pub struct Request {
    pub(crate) op: Op,
    pub(crate) params: JsonObject,
    pub(crate) options: CallOptions,
    /// Whether the call has its own headers or `_meta`, which could change the answer. Set by `checked`.
    pub(crate) has_own_context: bool,
}

impl Request {
    pub(crate) fn new(op: Op, params: JsonObject) -> Self {
        Self { op, params, options: CallOptions::default(), has_own_context: false }
    }

    /// Its `timeout` and `max_timeout` on a client with these options.
    pub(crate) fn time_limits(&self, client: &Options) -> (Duration, Duration) {
        let timeout = self.options.timeout.unwrap_or(match self.op {
            // These have limits of their own, or wait for as long as it takes.
            Op::Connect | Op::Close | Op::Probe | Op::NextEvent(_) => Duration::MAX,
            _ => client.timeout,
        });
        (timeout, self.options.max_timeout.unwrap_or(client.max_timeout.max(timeout)))
    }

    /// A limit that the call has set outranks the client's, so that is the one for an error to name.
    pub(crate) fn name_own_limits(&self, error: Error) -> Error {
        error.renaming(|key| match key {
            "timeout" if self.options.timeout.is_some() => Some(String::from(CALL_TIMEOUT)),
            "maxTimeout" if self.options.max_timeout.is_some() => Some(String::from(CALL_MAX_TIMEOUT)),
            _ => None,
        })
    }

    pub(super) fn context<'a>(&'a self, job: &'a Job) -> CallContext<'a> {
        let options = &self.options;
        let elicits = options.elicitation || options.manual_input;
        CallContext {
            job,
            headers: &options.headers,
            meta: Some(&options.meta),
            wants_progress: options.progress,
            elicits,
        }
    }

    /// Applies `allowed_tools` and `denied_tools`. A raw request must not get around them.
    pub(super) fn check_not_excluded(&self, options: &Options) -> Result<()> {
        if options.allowed_tools.is_none() && options.denied_tools.is_empty() {
            return Ok(());
        }
        let names = self.params.iter().filter(|(key, _)| key == "name").filter_map(|(_, name)| json::unquoted(name));
        match (&self.op, names.into_iter().find(|name| options.excludes_tool(name))) {
            (Op::Raw(raw), _) if raw.starts_with("tools/") => {
                Err(Error::config(format!("some tools are excluded, so use {LIST_TOOLS} and {CALL_TOOL}")))
            }
            (Op::CallTool, Some(name)) => Err(Error::config(format!(
                "the tool \"{}\" is excluded by the lists of allowed and denied tools",
                printable(&name)
            ))),
            _ => Ok(()),
        }
    }

    pub(crate) fn checked(mut self) -> Result<Self> {
        self.gather_meta()?;
        self.take_answers()?;
        match &self.op {
            Op::CallTool => self.check_named("the tool's")?,
            Op::GetPrompt => {
                self.check_named("the prompt's")?;
                self.spell_out_arguments()?;
            }
            Op::ReadResource if self.params.get_str("uri").is_none() => {
                return Err(Error::config("the resource's uri must be a string"));
            }
            Op::Complete if self.params.get("ref").is_none() || self.params.get("argument").is_none() => {
                return Err(Error::config(format!("{COMPLETE} needs a ref and an argument")));
            }
            Op::List(_) if self.params.get("cursor").is_some() => self.options.single_page = true,
            Op::List(_) => self.params.remove("cursor"),
            Op::Raw(method) => check_raw_method(method)?,
            _ => {}
        }
        Ok(self)
    }

    fn check_named(&mut self, whose: &str) -> Result<()> {
        if self.params.get_str("name").is_none() {
            return Err(Error::config(format!("{whose} name must be a string")));
        }
        // Optional by the specification, and required by many servers.
        self.params.set_default("arguments", "{}");
        if !self.params.get("arguments").is_some_and(|arguments| arguments.starts_with('{')) {
            return Err(Error::config(format!("{whose} arguments must be an object that maps names to values")));
        }
        Ok(())
    }

    /// A prompt takes only strings, so a number or a boolean is its text.
    fn spell_out_arguments(&mut self) -> Result<()> {
        let mut spelled = JsonObject::new();
        for (name, value) in Members::of(self.params.get("arguments").unwrap_or_default()).iter() {
            match value.as_bytes()[0] {
                b'n' => {}
                b'"' => spelled.push_raw(&name, value),
                b'{' | b'[' => {
                    return Err(Error::config(format!("the prompt's argument {} must be a string", printable(&name))));
                }
                _ => spelled.push_raw(&name, &json::quoted(value)),
            }
        }
        self.params.set_raw("arguments", spelled.as_str());
        Ok(())
    }

    /// Brings `_meta` from the parameters, the options and the trace context together in `options.meta`.
    fn gather_meta(&mut self) -> Result<()> {
        let options = &mut self.options;
        if let Some(given) = self.params.get("_meta") {
            let mut all = JsonObject::from_text(given, "_meta")?;
            options.meta.iter().for_each(|(key, value)| all.set_raw(&key, value));
            options.meta = all;
        }
        self.params.remove("_meta");
        RESERVED_META.iter().for_each(|key| options.meta.remove(key));
        self.has_own_context = options.meta.len() > 0 || !options.headers.is_empty();

        for key in ["traceparent", "tracestate", "baggage"] {
            if let Some(value) = options.trace_context.get(key) {
                options.meta.set_raw(key, value);
            }
            let Some(value) = options.meta.get(key) else { continue };
            let is_printable = |text: &str| text.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte));
            if !json::unquoted(value)
                .is_some_and(|text| if key == "traceparent" { is_traceparent(&text) } else { is_printable(&text) })
            {
                return Err(Error::config(format!("{key} is not in its W3C format")));
            }
        }
        Ok(())
    }

    /// Checks the `inputResponses` with which a caller resumes a round. If the caller also passes the round's
    /// `inputRequests`, those supply the forms' defaults, and are not sent.
    fn take_answers(&mut self) -> Result<()> {
        if let Some(given) = self.params.get("inputResponses") {
            let requests = Members::of(self.params.get("inputRequests").unwrap_or_default());
            let mut responses = JsonObject::new();
            for (key, answer) in JsonObject::from_text(given, "inputResponses")?.iter() {
                responses
                    .push_raw(&key, super::elicit::response(&requests.object(&key).object("params"), answer)?.as_str());
            }
            self.params.set_raw("inputResponses", responses.as_str());
            self.options.manual_input |= !self.options.elicitation;
        }
        for key in ["inputRequests", "inputResponses", "requestState"] {
            if key == "inputRequests" || self.params.get(key).is_none() {
                self.params.remove(key);
            }
        }
        Ok(())
    }
}

fn check_raw_method(name: &str) -> Result<()> {
    let refusal = |kind, problem: &str| Err(Error::new(kind, format!("the method \"{}\" {problem}", printable(name))));
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\') {
        refusal(ErrorKind::Config, "is not a valid name: use visible ASCII characters, without quotes or backslashes")
    } else if REFUSED_METHODS.contains(&name) || name.starts_with("notifications/") {
        refusal(ErrorKind::Unsupported, "is deprecated, removed or not a client's request in protocol 2026-07-28")
    } else if name == method::LISTEN {
        refusal(ErrorKind::Unsupported, &format!("opens a stream: use {LISTEN}"))
    } else {
        Ok(())
    }
}

/// `version-traceid-parentid-flags`, in lower-case hexadecimal. Later versions may add fields.
fn is_traceparent(text: &str) -> bool {
    let fields: Vec<_> = text.split('-').collect();
    let is_hex = |field: &str, length| {
        field.len() == length && field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |field: &str, length| is_hex(field, length) && field.bytes().any(|byte| byte != b'0');
    matches!(fields[..], [version, trace, parent, flags, ref more @ ..]
        if is_hex(version, 2) && version != "ff" && is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2)
            && (more.is_empty() || version != "00"))
}
