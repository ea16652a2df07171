//! mcpdual's Rust API, with typed results. `bench-mcpdual blocking|async` chooses its form.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bench_driver::{Async, Blocking, Checked, Job, Operation, Result, Server, TOOL};
use mcpdual_core::{
    Auth, Call, CallToolResult, Client, Config, Content, Filter, Group, ListToolsResult, Notification, Options,
};
use serde::Deserialize;
use serde_json::Value;

enum Mcpdual {
    One(Client),
    Many(Group),
}

impl Mcpdual {
    fn new(job: &Job) -> Result<Self> {
        let mut options = Options::new();
        if let Some(token) = &job.token {
            options = options.header("Authorization", format!("Bearer {token}"));
        }
        if let Some(file) = &job.logins {
            options = options.auth(Auth::oauth().file(file));
        }
        Ok(match (&job.config, &job.server) {
            (Some(file), _) => Self::Many(Group::new(Config::load(file)?, options)?),
            (_, Server::Command { program, argument }) => Self::One(Client::new([program, argument], options)?),
            (_, Server::Url { url, ca_file, .. }) => {
                Self::One(Client::new(url.as_str(), ca_file.iter().fold(options, Options::ca_file))?)
            }
        })
    }

    fn client(&self) -> Result<&Client> {
        match self {
            Self::One(client) => Ok(client),
            Self::Many(_) => Err("a group only lists".into()),
        }
    }

    fn list_tools(&self) -> Call<ListToolsResult> {
        match self {
            Self::One(client) => client.list_tools(),
            Self::Many(group) => group.list_tools(),
        }
    }

    fn call(&self, job: &Job) -> Result<Call<CallToolResult>> {
        // A borrow would do, but rmcp has to be given a copy.
        Ok(self.client()?.call_tool(TOOL, job.arguments.clone()))
    }

    fn counted_call(&self, job: &Job) -> Result<(Call<CallToolResult>, Arc<AtomicUsize>)> {
        let reports = Arc::new(AtomicUsize::new(0));
        let counter = reports.clone();
        Ok((self.call(job)?.on_progress(move |_| _ = counter.fetch_add(1, Relaxed)), reports))
    }

    fn closing(&self) -> Call<()> {
        match self {
            Self::One(client) => client.close(),
            Self::Many(group) => group.close(),
        }
    }
}

fn filter(job: &Job) -> Filter {
    Filter { resource_subscriptions: job.uris.clone(), ..Filter::default() }
}

/// The fields that rmcp parses.
#[derive(Deserialize)]
struct Update {
    uri: String,
    _meta: Value,
}

fn uri_length(event: &Notification) -> Result<usize> {
    Ok(event.params.parse::<Update>()?.uri.len())
}

fn check_result(job: &Job, result: &CallToolResult) -> Result<Checked> {
    match (job.operation, result.content.first()) {
        (Operation::Rows, _) => job.check_rows(&result.structured_content()?.ok_or("no structured content")?),
        (Operation::Text, Some(Content::Text(block))) => job.check_text(&block.text),
        (Operation::Image, Some(Content::Image(block))) => job.check_text(&block.data),
        _ => Err("wrong result: another kind of content".into()),
    }
}

/// Schemas become the same `Value`s that rmcp gives.
fn check_tools(job: &Job, list: &ListToolsResult) -> Result<Checked> {
    let schemas =
        list.tools.iter().map(|tool| tool.input_schema.parse()).collect::<mcpdual_core::Result<Vec<Value>>>()?;
    let tools = list.tools.iter().zip(&schemas);
    job.check_tools(
        tools.map(|(tool, schema)| {
            (&*tool.name, tool.description.as_deref().unwrap_or_default(), &schema["properties"])
        }),
    )
}

impl Blocking for Mcpdual {
    fn connect(job: &Job) -> Result<Self> {
        Self::new(job)
    }

    fn perform(&self, job: &Job) -> Result<Checked> {
        match job.operation {
            Operation::Tools => check_tools(job, &self.list_tools().wait()?),
            Operation::Progress => {
                let (call, reports) = self.counted_call(job)?;
                call.wait()?;
                job.check_count(reports.load(Relaxed))
            }
            Operation::Listen => {
                let events = self.client()?.listen(&filter(job)).wait()?;
                job.check_count(events.map(|event| uri_length(&event?)).sum::<Result<_>>()?)
            }
            _ => check_result(job, &self.call(job)?.wait()?),
        }
    }

    fn close(self) -> Result<()> {
        Ok(self.closing().wait()?)
    }
}

impl Async for Mcpdual {
    async fn connect(job: &Job) -> Result<Self> {
        Self::new(job)
    }

    async fn perform(&self, job: &Job) -> Result<Checked> {
        match job.operation {
            Operation::Tools => check_tools(job, &self.list_tools().await?),
            Operation::Progress => {
                let (call, reports) = self.counted_call(job)?;
                call.await?;
                job.check_count(reports.load(Relaxed))
            }
            Operation::Listen => {
                let (listen, mut length) = (self.client()?.listen(&filter(job)), 0);
                let events = listen.await?;
                while let Some(event) = events.next_event().await? {
                    length += uri_length(&event)?;
                }
                job.check_count(length)
            }
            _ => {
                let call = self.call(job)?;
                check_result(job, &call.await?)
            }
        }
    }

    async fn close(self) -> Result<()> {
        Ok(self.closing().await?)
    }
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("blocking") => bench_driver::serve_blocking::<Mcpdual>(),
        Some("async") => {
            bench_driver::serve_async::<Mcpdual>(&tokio::runtime::Builder::new_current_thread().enable_all().build()?)
        }
        _ => Err("usage: bench-mcpdual blocking|async".into()),
    }
}
