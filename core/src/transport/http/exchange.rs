//! One POST, and the messages that come back on it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, ready};

use http::{HeaderMap, Method};

use super::messages::{Messages, Unreadable};
use super::{COURTESY_TIMEOUT, Credential, Http, Post, headers};
use crate::base::delivery::{Delivery, Unanswered};
use crate::base::error::{Error, ErrorKind, Fault, Result};
use crate::base::names::FIXED_LIMIT;
use crate::base::version::Era;
use crate::net::{Body, Purpose, Response};
use crate::runtime::Job;
use crate::transport::{Answer, Dialect, Foreign, Head, Incoming, Outgoing, Reply, Sent};
use crate::wire::{self, Message, method};

pub(crate) struct Exchange<'a> {
    http: &'a Arc<Http>,
    pub(super) job: &'a Job,
    id: Option<u64>,
    dialect: &'a Dialect,
    own_headers: &'a HeaderMap,
    pub(super) head: Head,
    is_web_page: bool,
    pub(super) response: Option<(Body, Messages)>,
    /// What `read_ahead` found.
    ahead: Option<Box<Result<Incoming>>>,
    wants_cancellation: bool,
    /// Whether the server may still be working on the request.
    is_running: bool,
}

impl<'a> Exchange<'a> {
    pub async fn start(http: &'a Arc<Http>, job: &'a Job, message: Outgoing<'a>) -> Sent<Box<Self>> {
        let Outgoing { id, dialect, headers: own_headers, .. } = message;
        // To a modern server, closing the connection or the stream says it all.
        let wants_cancellation = message.cancellable && dialect.era == Era::Legacy;
        let (head, is_web_page, response, ahead, is_running) = Default::default();
        let mut exchange = Box::new(Self {
            http,
            job,
            id,
            dialect,
            own_headers,
            head,
            is_web_page,
            response,
            ahead,
            wants_cancellation,
            is_running,
        });
        let purpose = if message.method == method::LISTEN { Purpose::Subscription } else { Purpose::Call };
        match exchange.post(&Post::new(Method::POST, purpose, message)).await {
            Ok(()) => Ok(exchange),
            Err(unanswered) => Err(exchange.failed(unanswered)),
        }
    }

    async fn post(&mut self, post: &Post<'a>) -> Sent<()> {
        let http = self.http;
        #[cfg(feature = "auth")]
        if let Some(authorizer) = http.authorizer_for(post.message.headers) {
            return Box::pin(self.post_authorized(http, authorizer, post)).await;
        }
        self.begin_reading(http.send(self.job, post, &Credential::default()).await?);
        Ok(())
    }

    pub(super) fn begin_reading(&mut self, Response { status, headers, body }: Response) {
        self.head = headers::read_head(status, &headers);
        self.is_web_page = headers::has_media_type(&headers, "text/html");
        if let Some(session) = &self.head.session {
            self.http.reporter.secrets.learn(&String::from_utf8_lossy(session.as_bytes()));
        }
        let limit = self.http.options.max_message_bytes;
        let messages = if headers::has_media_type(&headers, "text/event-stream") {
            Messages::events(limit)
        } else {
            Messages::document(body.length(&headers), limit)
        };
        (self.response, self.ahead, self.is_running) = (Some((body, messages)), None, true);
    }

    /// Reads a refusal's first message and keeps it for `next`. Returns whether the request may have run: only a body
    /// that can be read to its answer, and has nothing of the request's own, shows that it has not.
    #[cfg(feature = "auth")]
    pub(super) async fn read_ahead(&mut self) -> bool {
        let job = self.job.within(COURTESY_TIMEOUT, FIXED_LIMIT);
        let first = self.read(&job).await;
        let is_anonymous = matches!(&first, Ok(Incoming::Reply(reply)) if !reply.has_own_id());
        self.ahead = Some(first.into());
        !is_anonymous
    }

    pub async fn next(&mut self) -> Sent<Incoming> {
        let incoming = match self.ahead.take() {
            Some(incoming) => *incoming,
            None => self.read(self.job).await,
        };
        incoming.map_err(|error| self.failed(error.maybe_received()))
    }

    async fn read(&mut self, job: &Job) -> Result<Incoming> {
        let (http, reporter) = (self.http, &*self.http.reporter);
        let succeeded = (200..300).contains(&self.head.status);
        if self.id.is_none() && succeeded {
            return Ok(self.finish(Answer::Foreign(Foreign::Empty)));
        }
        let mut stray = None;
        loop {
            let Some((body, messages)) = &mut self.response else {
                return Err(Error::new(ErrorKind::Internal, "a finished exchange was read again"));
            };
            let answer = match next_message(http, job, body, messages).await? {
                Some(Message::Response { id, outcome: Ok(result) }) if id == self.id || id.is_none() => {
                    Answer::Result(result)
                }
                Some(Message::Response { id, outcome: Err(error) }) => {
                    Answer::Error { error, own_id: id.is_some() && id == self.id }
                }
                Some(Message::Mangled { id, cause }) if Some(id) == self.id => {
                    return Err(cause.to_error(&reporter.label));
                }
                Some(Message::Response { .. } | Message::Mangled { .. }) => {
                    stray = Some(Foreign::Text("an answer to another request".into()));
                    continue;
                }
                Some(Message::Foreign(text)) => {
                    stray = Some(self.foreign(text));
                    continue;
                }
                Some(Message::Notification(notification)) => {
                    http.hooks.observer.notified(&notification);
                    return Ok(Incoming::Notification(notification));
                }
                Some(Message::Request { id, method }) => {
                    job.check()?;
                    if let Some(response) = http.hooks.response_to(&id, &method, reporter) {
                        let response = Outgoing::unanswered(response, self.dialect, self.own_headers);
                        let job = job.within(COURTESY_TIMEOUT, FIXED_LIMIT);
                        Box::pin(http.send_and_forget(&job, Method::POST, response)).await;
                    }
                    continue;
                }
                None if succeeded && messages.is_stream() => {
                    let text = format!("{} ended its event stream before the answer", reporter.label);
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
        self.is_running = false;
        if let Some((body, _)) = self.response.take() {
            body.finish();
        }
        Incoming::Reply(Reply { head: Some(std::mem::take(&mut self.head)), answer })
    }

    fn failed(&mut self, unanswered: Unanswered) -> Unanswered {
        self.is_running = unanswered.delivery == Delivery::MaybeReceived && unanswered.error.fault().is_none();
        unanswered
    }
}

/// `None` at the end of the body.
async fn next_message(http: &Http, job: &Job, body: &mut Body, messages: &mut Messages) -> Result<Option<Message>> {
    let reading = poll_fn(|cx| {
        loop {
            match messages.next() {
                Poll::Ready(Ok(message)) => return Poll::Ready(Ok(message)),
                Poll::Ready(Err(Unreadable::TooLarge)) => {
                    return Poll::Ready(Err(http.reporter.too_large(http.options.max_message_bytes)));
                }
                Poll::Ready(Err(Unreadable::OldTransport)) => {
                    return Poll::Ready(Err(old_transport(&http.reporter.label)));
                }
                Poll::Pending => {}
            }
            let has_more = ready!(body.poll_read(cx, &mut |bytes| messages.feed(bytes)));
            if !has_more.map_err(|failure| failure.explain(&http.reporter))? {
                messages.finish();
            }
        }
    });
    job.wait_pinned(pin!(reading)).await?
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.response = None;
        if let Some(id) = self.id.filter(|_| self.wants_cancellation && self.is_running) {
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
