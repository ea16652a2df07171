//! One POST, and the messages that come back on it.

use std::sync::Arc;

use ureq::BodyReader;
use ureq::http::{HeaderMap, Method};

use super::body::{Body, Failure};
use super::lanes::Lane;
use super::{COURTESY_TIMEOUT, Http, agent, headers};
use crate::error::{Error, ErrorKind, Fault, Result};
use crate::runtime::Job;
use crate::transport::{Answer, Dialect, Foreign, Head, Incoming, Outgoing, Reply, respond};
use crate::version::Era;
use crate::wire::{self, Message};

pub(crate) struct Exchange<'a> {
    http: &'a Arc<Http>,
    job: &'a Job,
    id: Option<u64>,
    dialect: &'a Dialect,
    own_headers: &'a HeaderMap,
    head: Head,
    is_web_page: bool,
    response: Option<(Lane, Body<BodyReader<'static>>)>,
    /// Whether the server may still be working on a request that it wants to be told to drop.
    owes_cancellation: bool,
}

impl<'a> Exchange<'a> {
    pub fn start(http: &'a Arc<Http>, job: &'a Job, message: Outgoing<'a, '_>) -> Result<Self> {
        let Outgoing { id, dialect, headers: own_headers, .. } = message;
        // To a modern server, closing the connection says it all.
        let owes_cancellation = message.cancellable && dialect.era == Era::Legacy;
        let (head, is_web_page, response) = Default::default();
        let mut exchange = Self { http, job, id, dialect, own_headers, head, is_web_page, response, owes_cancellation };
        let (lane, response) = http.post(job, &message).map_err(|error| exchange.failed(error))?;

        let (parts, body) = response.into_parts();
        exchange.head = headers::read_head(&parts);
        exchange.is_web_page = headers::has_media_type(&parts.headers, "text/html");
        if let Some(session) = &exchange.head.session {
            http.peer.secrets.learn(&String::from_utf8_lossy(session.as_bytes()));
        }
        let (length, limit) = (body.content_length(), http.peer.options.max_message_bytes);
        let body = match headers::has_media_type(&parts.headers, "text/event-stream") {
            true => Body::events(body.into_reader(), limit),
            false => Body::document(body.into_reader(), length, limit),
        };
        exchange.response = Some((lane, body));
        Ok(exchange)
    }

    pub fn next(&mut self) -> Result<Incoming> {
        self.read().map_err(|error| self.failed(error.with_delivered(true)))
    }

    fn read(&mut self) -> Result<Incoming> {
        // The host's handlers have run since the last read, and may have changed the log level.
        agent::forbid_wire_dumps();
        let http = self.http;
        let succeeded = (200..300).contains(&self.head.status);
        if self.id.is_none() && succeeded {
            return Ok(self.finish(Answer::Foreign(Foreign::Empty)));
        }
        let mut stray = None;
        loop {
            let Some((lane, body)) = &mut self.response else {
                return Err(Error::new(ErrorKind::Internal, "a finished exchange was read again"));
            };
            let message = body.next().map_err(|failure| match failure {
                Failure::Io(cause) => lane.explain(cause.into()),
                Failure::TooLarge => http.peer.too_large(),
                Failure::OldTransport => old_transport(&http.peer.label),
            })?;
            let answer = match message {
                Some(Message::Response { id, outcome: Ok(result) }) if id == self.id || id.is_none() => {
                    Answer::Result(result)
                }
                Some(Message::Response { id, outcome: Err(error) }) => {
                    Answer::Error { error, own_id: id.is_some() && id == self.id }
                }
                Some(Message::Mangled { id, cause }) if Some(id) == self.id => return Err(http.peer.mangled(&cause)),
                Some(Message::Response { .. } | Message::Mangled { .. }) => {
                    stray = Some(Foreign::Text("an answer to another request".into()));
                    continue;
                }
                Some(Message::Foreign(text)) => {
                    stray = Some(self.foreign(text));
                    continue;
                }
                Some(Message::Notification(notification)) => {
                    http.peer.memory.notice(&notification);
                    return Ok(Incoming::Notification(notification));
                }
                Some(Message::Request { id, method }) => {
                    if let Some(response) = respond(&http.peer, &id, &method) {
                        let response = Outgoing::unanswered(response, self.dialect, self.own_headers);
                        http.send_and_forget(&self.job.within(COURTESY_TIMEOUT, "timeout"), Method::POST, &response);
                    }
                    continue;
                }
                None if succeeded && body.is_stream() => {
                    let text = format!("{} ended its event stream before the answer", http.peer.label);
                    return Err(Error::new(ErrorKind::Connection, text).with_fault(Fault::Dropped));
                }
                None => Answer::Foreign(stray.unwrap_or(Foreign::Empty)),
            };
            return Ok(self.finish(answer));
        }
    }

    fn foreign(&self, text: String) -> Foreign {
        match text.trim() {
            "" => Foreign::Empty,
            _ if self.is_web_page => Foreign::WebPage { title: title_of(&text).map(String::from) },
            _ => Foreign::Text(text),
        }
    }

    fn finish(&mut self, answer: Answer) -> Incoming {
        self.owes_cancellation = false;
        if let Some((lane, body)) = self.response.take() {
            self.http.lanes.give_back(lane, Some(body.into_reader()));
        }
        Incoming::Reply(Reply { head: Some(std::mem::take(&mut self.head)), answer })
    }

    fn failed(&mut self, error: Error) -> Error {
        self.owes_cancellation &= error.delivered() && error.fault().is_none();
        error
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.id.filter(|_| self.owes_cancellation) {
            self.http.send_later(Method::POST, wire::cancellation(id), self.dialect.clone(), self.own_headers.clone());
        }
    }
}

/// A gateway's error page has its cause there, such as a missing client certificate.
fn title_of(page: &str) -> Option<&str> {
    Some(page.split_once("<title>")?.1.split_once("</title>")?.0)
}

pub(crate) fn old_transport(label: &str) -> Error {
    let advice = "Use the server's Streamable HTTP endpoint, which often ends in /mcp";
    let text = format!("{label} looks like the HTTP+SSE transport of 2024, which mcpdual does not speak. {advice}");
    Error::new(ErrorKind::Unsupported, text)
}
