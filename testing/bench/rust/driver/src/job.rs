//! What the harness asks for, and the checks of what came back.

use std::collections::HashMap;
use std::fs;

use serde_json::{Map, Value};

use crate::Result;

/// The tool that every call names.
pub const TOOL: &str = "run";

pub enum Server {
    Url { url: String, ca_file: Option<String>, sse: bool },
    Command { program: String, argument: String },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// Call the tool, and pass its text to [`Job::check_text`].
    Text,
    /// Call the tool, and pass its image's base64 to [`Job::check_text`].
    Image,
    /// Call the tool, and pass its structured content to [`Job::check_rows`].
    Rows,
    /// Call the tool, and pass the number of progress reports to [`Job::check_count`].
    Progress,
    /// List every page, for [`Job::check_tools`].
    Tools,
    /// Listen to [`Job::uris`] until the server ends it, and pass the total length of the updates' URIs to [`Job::check_count`].
    Listen,
}

pub struct Job {
    pub server: Server,
    /// A config file, whose group stands in for the server.
    pub config: Option<String>,
    /// To send in a fixed header.
    pub token: Option<String>,
    /// A file of logins that has a valid token for the server.
    pub logins: Option<String>,
    /// For peers, which are spared detection.
    pub modern: bool,
    pub operation: Operation,
    pub arguments: Map<String, Value>,
    pub uris: Vec<String>,
    pub(crate) reconnect: bool,
    pub expected: usize,
    ending: String,
}

/// Proof that a result was checked: only a check makes one.
pub struct Checked(());

impl Job {
    pub(crate) fn parse(fields: &str) -> Result<Self> {
        let fields: HashMap<_, _> = fields.split('\t').filter_map(|field| field.split_once('=')).collect();
        let optional = |name| fields.get(name).map(|value| value.to_string());
        let field = |name| optional(name).ok_or_else(|| format!("the job has no {name}"));
        let server = match optional("url") {
            Some(url) => Server::Url { url, ca_file: optional("ca_file"), sse: field("transport")? == "sse" },
            None => Server::Command { program: field("program")?, argument: field("argument")? },
        };
        let operation = match field("operation")?.as_str() {
            "text" => Operation::Text,
            "image" => Operation::Image,
            "rows" => Operation::Rows,
            "progress" => Operation::Progress,
            "tools" => Operation::Tools,
            "listen" => Operation::Listen,
            other => return Err(format!("unknown operation {other}").into()),
        };
        let text = fs::read_to_string(field("text_file")?)?;
        Ok(Self {
            server,
            config: optional("config"),
            token: optional("token"),
            logins: optional("logins"),
            modern: field("era")? == "modern",
            operation,
            arguments: Map::from_iter([("text".to_owned(), text.into())]),
            uris: field("uris")?.split_whitespace().map(str::to_owned).collect(),
            reconnect: fields.contains_key("reconnect"),
            expected: field("expected")?.parse()?,
            ending: field("ending")?,
        })
    }

    pub fn check_count(&self, found: usize) -> Result<Checked> {
        if found != self.expected {
            return Err(format!("wrong result: expected {}, found {found}", self.expected).into());
        }
        Ok(Checked(()))
    }

    pub fn check_text(&self, text: &str) -> Result<Checked> {
        if !text.ends_with(&self.ending) {
            return Err("wrong result: the text ends differently".into());
        }
        self.check_count(text.len())
    }

    pub fn check_rows(&self, structured_content: &Value) -> Result<Checked> {
        let weigh = |row: &Value| Some(row["id"].as_u64()? as usize + row["name"].as_str()?.len());
        let rows = structured_content["rows"].as_array().ok_or("wrong result: no rows")?;
        self.check_count(rows.iter().filter_map(weigh).sum())
    }

    /// Takes each tool's name, its description, and the `properties` of its input schema.
    pub fn check_tools<'a>(&self, tools: impl Iterator<Item = (&'a str, &'a str, &'a Value)>) -> Result<Checked> {
        let count = |properties: &Value| properties.as_object().map_or(0, Map::len);
        self.check_count(tools.map(|(name, about, properties)| name.len() + about.len() + count(properties)).sum())
    }

    /// For the floor, which parses nothing: the JSON must be long enough, and hold the payload's last words.
    pub fn check_raw(&self, json: &[u8]) -> Result<Checked> {
        let long_enough = self.operation == Operation::Rows || json.len() >= self.expected;
        if !long_enough || memchr::memmem::rfind(json, self.ending.as_bytes()).is_none() {
            return Err(format!("wrong result: {}", String::from_utf8_lossy(&json[..json.len().min(300)])).into());
        }
        Ok(Checked(()))
    }
}
