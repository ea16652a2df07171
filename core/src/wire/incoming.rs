//! Sorts a server's text into messages, in one pass that copies no result.

use super::{meta, method};
use crate::base::error::Error;
use crate::base::json::{self, Invalid, Items, Json, JsonObject, MAX_DEPTH, Members, Scanner};

pub(crate) enum Message {
    /// An answer. An absent or null id is `None`. An id that cannot be one of ours becomes 0, which we never use.
    Response {
        id: Option<u64>,
        outcome: Result<JsonObject, RpcError>,
    },
    /// A message for the request `id` that cannot be read. That request fails.
    Mangled {
        id: u64,
        cause: Flaw,
    },
    Notification(Notification),
    Request {
        id: Json,
        method: String,
    },
    /// Not JSON-RPC: a log line, a heartbeat, a web page.
    Foreign(String),
}

/// Why a message cannot be read.
pub(crate) enum Flaw {
    Invalid(String),
    TooDeep,
}

impl Flaw {
    /// `label` names the server.
    pub fn to_error(&self, label: &str) -> Error {
        match self {
            Self::Invalid(cause) => Error::protocol(format!("{label} sent an answer that cannot be read: {cause}")),
            Self::TooDeep => json::too_deep(&format!("a message from {label}")),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RpcError {
    pub code: Option<i64>,
    pub message: String,
    pub data: Option<Json>,
}

impl RpcError {
    fn read(error: &str) -> Self {
        let members = Members::of(error);
        let message = members.string("message").or_else(|| json::unquoted(error).map(Into::into));
        Self {
            code: members.get("code").and_then(json::integer),
            message: message.unwrap_or_default(),
            data: members.json("data"),
        }
    }

    /// Whether this is the empty error that some servers write beside a result, giving every field a zero value.
    fn is_blank(&self) -> bool {
        self.code.is_none_or(|code| code == 0) && self.message.is_empty()
    }

    /// The versions in `data.supported`.
    pub fn supported_versions(&self) -> Vec<String> {
        let listed = self.data.as_ref().and_then(|data| Members::of(data.as_str()).get("supported"));
        listed.map(json::strings).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Notification {
    pub method: String,
    pub params: JsonObject,
}

impl Notification {
    /// The id of the request that this belongs to. Our progress tokens are request ids.
    pub fn request_id(&self) -> Option<u64> {
        let id = match self.method.as_str() {
            method::PROGRESS => self.params.get(meta::PROGRESS_TOKEN),
            method::CANCELLED => self.params.get("requestId"),
            _ => Members::of(self.params.get("_meta")?).get(meta::SUBSCRIPTION),
        };
        id.map(our_id)
    }

    pub fn size(&self) -> usize {
        self.method.len() + self.params.as_str().len()
    }
}

fn our_id(id: &str) -> u64 {
    json::integer(id).and_then(|id| id.try_into().ok()).unwrap_or(0)
}

/// Hands `each` the message in `text`, or each message of a batch.
pub(crate) fn decode(text: String, mut each: impl FnMut(Message)) {
    let text = json::mend_surrogates(text);
    if !without_preamble(&text).starts_with('[') {
        return each(decode_one(text));
    }
    let batch = json::elements(without_preamble(&text));
    if batch.is_empty() {
        return each(Message::Foreign(text));
    }
    batch.into_iter().for_each(|element| each(decode_one(element.to_owned())));
}

fn without_preamble(text: &str) -> &str {
    text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n'])
}

fn decode_one(text: String) -> Message {
    let (seen, parsed) = Seen::read(&text);
    let id = seen.id.map(our_id);
    let checked = if seen.is_too_deep { refused_as_too_deep } else { std::convert::identity };

    if parsed.is_err() {
        // The parser stops at the fault, and some servers write `jsonrpc` and `id` after the result.
        let id = id.or_else(|| seen.answers.then(|| last_id(&text)).flatten());
        return match id {
            Some(id) if seen.answers && (seen.versioned || text.contains(r#""jsonrpc""#)) => {
                let cause = format!("invalid JSON: {}", json::fault_in(without_preamble(&text)));
                Message::Mangled { id, cause: Flaw::Invalid(cause) }
            }
            _ => Message::Foreign(text),
        };
    }
    if let Some(method) = seen.method.and_then(json::unquoted).filter(|method| !method.is_empty()).map(String::from) {
        return match (seen.versioned, seen.id) {
            (false, _) => Message::Foreign(text),
            (true, Some(id)) => Message::Request { id: Json::trusted(id), method },
            (true, None) => {
                let layout = seen.params.unwrap_or_default().layout(None, &text);
                checked(Message::Notification(Notification { method, params: layout.cut(text) }))
            }
        };
    }
    // Some servers leave out `jsonrpc`, but so does a JSON log line. Without it, a message counts only if the rest is
    // well formed.
    let error = seen.error.map(RpcError::read).filter(|error| seen.result.is_none() || !error.is_blank());
    match (error, seen.result, id) {
        (Some(error), _, _) if seen.versioned || error.code.is_some_and(|code| code < 0) => {
            checked(Message::Response { id, outcome: Err(error) })
        }
        (None, Some(result), _) if seen.versioned || id.is_some() => {
            let layout = result.layout(seen.items, &text);
            checked(Message::Response { id, outcome: Ok(layout.cut(text)) })
        }
        (_, _, Some(id)) if seen.versioned => {
            Message::Mangled { id, cause: Flaw::Invalid("its result is not an object".into()) }
        }
        _ => Message::Foreign(text),
    }
}

/// Fails the request that `message` belongs to. A message that names no request is kept, without the part that is too
/// deep.
fn refused_as_too_deep(message: Message) -> Message {
    match message {
        Message::Response { id: Some(id @ 1..), .. } => Message::Mangled { id, cause: Flaw::TooDeep },
        Message::Response { id, outcome: Err(error) } => {
            Message::Response { id, outcome: Err(RpcError { data: None, ..error }) }
        }
        Message::Response { outcome: Ok(_), .. } => Message::Foreign(json::too_deep("a result").to_string()),
        Message::Notification(notification) => match notification.request_id() {
            Some(id @ 1..) => Message::Mangled { id, cause: Flaw::TooDeep },
            _ => Message::Notification(Notification { params: JsonObject::new(), ..notification }),
        },
        other => other,
    }
}

/// The id of a response of which only the start and the end are at hand.
pub(crate) fn id_in_fragment(start: &[u8], end: &[u8]) -> Option<u64> {
    let start = String::from_utf8_lossy(start);
    let (seen, _) = Seen::read(&start);
    if seen.method.is_some_and(|method| method != r#""""#) {
        return None;
    }
    seen.id.filter(|_| seen.answers).map(our_id).or_else(|| last_id(&String::from_utf8_lossy(end)))
}

/// The id among the last members of a message, whatever comes before them.
fn last_id(end: &str) -> Option<u64> {
    let members = format!("{{{}", &end[end.rfind(r#""id""#)?..]);
    let (seen, parsed) = Seen::read(&members);
    seen.id.filter(|_| seen.method.is_none() && parsed.is_ok()).map(our_id)
}

/// The members read so far, which are still there to look at when the text turns out to be invalid.
#[derive(Default)]
struct Seen<'a> {
    versioned: bool,
    answers: bool,
    is_too_deep: bool,
    id: Option<&'a str>,
    method: Option<&'a str>,
    error: Option<&'a str>,
    params: Option<Members<'a>>,
    result: Option<Members<'a>>,
    /// The result's content or listed items, which most readers go through next.
    items: Option<Items<'a>>,
}

impl<'a> Seen<'a> {
    fn read(text: &'a str) -> (Self, Result<(), Invalid>) {
        let mut seen = Self::default();
        // The envelope's own level does not count.
        let parsed = Scanner::whole_and_is_deeper(without_preamble(text), MAX_DEPTH + 1, |scanner| {
            scanner.each_member(|scanner, key| seen.read_member(scanner, &json::unquoted(key).unwrap_or_default()))
        });
        let parsed = parsed.map(|((), is_too_deep)| seen.is_too_deep = is_too_deep);
        (seen, parsed)
    }

    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<(), Invalid> {
        let present = |value: &'a str| Some(value).filter(|value| *value != "null");
        self.versioned |= key == "jsonrpc";
        self.answers |= key == "result" || key == "error";
        match key {
            "id" => self.id = present(scanner.value()?),
            "method" => self.method = present(scanner.value()?),
            "error" => self.error = present(scanner.value()?),
            "params" => self.params = scanner.maybe_object()?,
            "result" => self.result = scanner.maybe_object_with(|scanner, key| self.read_in_result(scanner, key))?,
            _ => _ = scanner.value()?,
        }
        Ok(())
    }

    fn read_in_result(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<&'a str, Invalid> {
        if self.items.is_some() || key == r#""structuredContent""# || !scanner.is_at_array() {
            return scanner.value();
        }
        let array;
        (array, self.items) = scanner.items()?;
        Ok(array)
    }
}
