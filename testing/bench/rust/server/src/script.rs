//! What to answer, whatever the transport.

use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;

/// What goes before and after each message.
pub struct Framing(&'static str, &'static str);

pub const LINES: Framing = Framing("", "\n");
pub const EVENTS: Framing = Framing("event: message\ndata: ", "\n\n");

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Deserialize)]
pub struct Script {
    /// `initialize` or `server/discover`. The other is refused, which sets the era.
    opening_method: String,
    opening_result: String,
    /// The length of the `text` argument that each call must bring.
    text_bytes: usize,
    delay_ms: u64,
    /// How long a subscription stays open after its updates.
    hold_ms: u64,
    progress: u32,
    /// The results of `tools/list`. A cursor is an index.
    pages: Vec<String>,
    #[serde(skip)]
    call_result: String,
}

#[derive(Deserialize)]
struct Request<'a> {
    id: Option<Value>,
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: Arguments<'a>,
    cursor: Option<String>,
    notifications: Value,
    #[serde(rename = "_meta")]
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(default, rename = "progressToken")]
    progress_token: Value,
}

/// How to send what `answer` wrote.
#[derive(Default)]
pub struct Delivery {
    pub delay: Option<Duration>,
    /// How much of it is sent before the delay.
    pub early_bytes: usize,
    pub refused: bool,
}

struct Reply<'a> {
    id: Value,
    framing: &'a Framing,
    output: &'a mut Vec<u8>,
}

impl Reply<'_> {
    fn notify(&mut self, method: &str, params: std::fmt::Arguments) -> Result<()> {
        let Framing(before, after) = self.framing;
        Ok(write!(self.output, r#"{before}{{"jsonrpc":"2.0","method":"{method}","params":{params}}}{after}"#)?)
    }

    fn finish(self, member: &str, json: &str) -> Result<Delivery> {
        let Framing(before, after) = self.framing;
        write!(self.output, r#"{before}{{"jsonrpc":"2.0","id":{},"{member}":{json}}}{after}"#, self.id)?;
        Ok(Delivery { refused: member == "error", ..Delivery::default() })
    }

    fn refuse(self, code: i32, message: &str) -> Result<Delivery> {
        self.finish("error", &json!({ "code": code, "message": message }).to_string())
    }
}

impl Script {
    pub fn load(directory: &Path) -> Result<Self> {
        let script = serde_json::from_slice(&fs::read(directory.join("script.json"))?)?;
        Ok(Self { call_result: fs::read_to_string(directory.join("call.json"))?, ..script })
    }

    /// Appends the messages that answer `request`: none, if it is a notification.
    pub fn answer(&self, request: &[u8], framing: &Framing, output: &mut Vec<u8>) -> Result<Delivery> {
        let Request { id, method, params } = serde_json::from_slice(request)?;
        let Some(id) = id else { return Ok(Delivery::default()) };
        let (reply, params) = (Reply { id, framing, output }, params.unwrap_or_default());
        let delivery = match &*method {
            "tools/call" => self.call(&params, reply),
            "tools/list" => match self.pages.get(params.cursor.map_or(Ok(0), |cursor| cursor.parse())?) {
                Some(page) => reply.finish("result", page),
                None => reply.refuse(-32602, "No such page"),
            },
            "subscriptions/listen" => return listen(&params.notifications, duration(self.hold_ms), reply),
            method if method == self.opening_method => reply.finish("result", &self.opening_result),
            _ => reply.refuse(-32601, "Method not found"),
        };
        Ok(Delivery { delay: duration(self.delay_ms), ..delivery? })
    }

    fn call(&self, params: &Params, mut reply: Reply) -> Result<Delivery> {
        if params.arguments.text.len() != self.text_bytes {
            return reply.refuse(-32602, "The text argument has the wrong length");
        }
        let (token, total) = (&params.meta.progress_token, self.progress);
        for step in (1..=total).filter(|_| !token.is_null()) {
            reply.notify(
                "notifications/progress",
                format_args!(r#"{{"progressToken":{token},"progress":{step},"total":{total},"message":"Indexing"}}"#),
            )?;
        }
        reply.finish("result", &self.call_result)
    }
}

fn duration(milliseconds: u64) -> Option<Duration> {
    (milliseconds > 0).then(|| Duration::from_millis(milliseconds))
}

/// Reports one update of each resource in the filter, and ends the subscription after `hold`.
fn listen(filter: &Value, hold: Option<Duration>, mut reply: Reply) -> Result<Delivery> {
    let start = reply.output.len();
    let meta = format!(r#""_meta":{{"{SUBSCRIPTION_ID}":{}}}"#, reply.id);
    reply.notify("notifications/subscriptions/acknowledged", format_args!(r#"{{{meta},"notifications":{filter}}}"#))?;
    for uri in filter["resourceSubscriptions"].as_array().into_iter().flatten() {
        reply.notify("notifications/resources/updated", format_args!(r#"{{{meta},"uri":{uri}}}"#))?;
    }
    let early_bytes = if hold.is_some() { reply.output.len() - start } else { 0 };
    let delivery = reply.finish("result", &format!(r#"{{"resultType":"complete",{meta}}}"#))?;
    Ok(Delivery { delay: hold, early_bytes, ..delivery })
}
