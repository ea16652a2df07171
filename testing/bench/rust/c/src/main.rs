//! libmcpdual.so through its C ABI. `bench-c blocking|queue` chooses its form.
//!
//! serde_json stands in for a C program's JSON library, so that it starts and ends with the values that rmcp does.
//! Every `unsafe` block is a call that follows the header's rules of ownership.

mod abi;

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use abi::*;
use bench_driver::{Blocking, Checked, Job, Operation, Polled, Result, Server, TOOL};
use serde_json::{Value, json};

thread_local! {
    /// An event loop has one queue for all its clients.
    static QUEUE: Object = unsafe { mcpdual_queue_new(null_mut()) };
}

struct Client {
    handle: Object,
    operation: &'static CStr,
    params: Value,
}

// SAFETY: the header lets many threads use one object at once.
unsafe impl Sync for Client {}

fn checked<T>(call: impl FnOnce(*mut Object) -> T) -> Result<T> {
    let mut error = null_mut();
    let outcome = call(&raw mut error);
    if error.is_null() { Ok(outcome) } else { Err(message_of(error).into()) }
}

fn message_of(error: Object) -> String {
    unsafe { CStr::from_ptr(mcpdual_error_message(error)) }.to_string_lossy().into()
}

/// It lasts until the result is freed.
unsafe fn json_of<'a>(result: Object) -> &'a [u8] {
    unsafe { std::slice::from_raw_parts(mcpdual_result_json(result).cast(), mcpdual_result_length(result)) }
}

/// The text at a JSON Pointer. It lasts until the result is freed.
unsafe fn text_at<'a>(result: Object, pointer: &CStr) -> Option<&'a str> {
    let mut length = 0;
    let text = unsafe { mcpdual_result_get(result, pointer.as_ptr(), &raw mut length) };
    (!text.is_null()).then(|| unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(text.cast(), length)) })
}

/// Reads a result as the header advises: one value by its pointer, and a long list with a parser.
unsafe fn check_result(job: &Job, result: Object) -> Result<Checked> {
    let parse = || serde_json::from_slice::<Value>(unsafe { json_of(result) });
    match job.operation {
        Operation::Rows => job.check_rows(&parse()?["structuredContent"]),
        Operation::Tools => job.check_tools(parse()?["tools"].as_array().ok_or("no tools")?.iter().map(|tool| {
            let text = |name| tool[name].as_str().unwrap_or_default();
            (text("name"), text("description"), &tool["inputSchema"]["properties"])
        })),
        Operation::Image => job.check_text(unsafe { text_at(result, c"/content/0/data") }.ok_or("no image")?),
        _ => job.check_text(unsafe { text_at(result, c"/content/0/text") }.ok_or("no text")?),
    }
}

unsafe fn has_progress(report: Object) -> bool {
    unsafe { text_at(report, c"/progress") }.is_some()
}

unsafe extern "C" fn count(reports: Object, report: Object) -> bool {
    unsafe { *reports.cast::<usize>() += usize::from(has_progress(report)) };
    true
}

impl Client {
    fn new(job: &Job) -> Result<Self> {
        let config = CString::new(match &job.server {
            Server::Url { url, ca_file, .. } => json!({"url": url, "caFile": ca_file}).to_string(),
            Server::Command { program, argument } => json!({"command": program, "args": [argument]}).to_string(),
        })?;
        let handle = match job.config.as_deref().map(CString::new).transpose()? {
            Some(file) => checked(|error| unsafe { mcpdual_group_from_file(file.as_ptr(), null(), error) })?,
            None => checked(|error| unsafe { mcpdual_client_new(config.as_ptr(), error) })?,
        };
        let (operation, params) = match job.operation {
            Operation::Tools => (c"listTools", json!({})),
            Operation::Listen => (c"listen", json!({"resourceSubscriptions": job.uris})),
            _ => (c"callTool", json!({"name": TOOL, "arguments": job.arguments})),
        };
        Ok(Self { handle, operation, params })
    }

    fn write_params(&self) -> Result<CString> {
        Ok(CString::new(serde_json::to_vec(&self.params)?)?)
    }

    fn add_uri_lengths(&self, subscription: Object) -> Result<usize> {
        let mut sum = 0;
        loop {
            let event = checked(|error| unsafe { mcpdual_next_event(self.handle, subscription, null(), error) })?;
            let length = unsafe { text_at(event, c"/params/uri") }.map(str::len);
            unsafe { mcpdual_result_free(event) };
            let Some(length) = length else { break };
            sum += length;
        }
        unsafe { mcpdual_unlisten(self.handle, subscription) };
        Ok(sum)
    }

    fn end(self) -> Result<()> {
        checked(|error| unsafe { mcpdual_close(self.handle, error) })?;
        unsafe { mcpdual_client_free(self.handle) };
        Ok(())
    }
}

impl Blocking for Client {
    fn connect(job: &Job) -> Result<Self> {
        Self::new(job)
    }

    fn perform(&self, job: &Job) -> Result<Checked> {
        let (mut reports, mut control) = (0, null_mut());
        if job.operation == Operation::Progress {
            control = unsafe { mcpdual_control_new(count, (&raw mut reports).cast()) };
        }
        let params = self.write_params()?;
        let (name, params) = (self.operation.as_ptr(), params.as_ptr());
        let result = checked(|error| unsafe { mcpdual_run(self.handle, name, params, null(), control, error) })?;
        let verdict = match job.operation {
            Operation::Progress => job.check_count(reports),
            Operation::Listen => job.check_count(self.add_uri_lengths(result)?),
            _ => unsafe { check_result(job, result) },
        };
        unsafe { (mcpdual_result_free(result), mcpdual_control_free(control)) };
        verdict
    }

    fn close(self) -> Result<()> {
        self.end()
    }
}

impl Polled for Client {
    fn connect(job: &Job) -> Result<Self> {
        Self::new(job)
    }

    fn start(&mut self, job: &Job) -> Result<()> {
        let options = if job.operation == Operation::Progress { cr#"{"progress":true}"#.as_ptr() } else { null() };
        let params = self.write_params()?;
        let (queue, name, params) = (QUEUE.with(|queue| *queue), self.operation.as_ptr(), params.as_ptr());
        checked(|error| unsafe { mcpdual_queue_start(queue, self.handle, name, params, options, error) }).map(drop)
    }

    fn finish(&mut self, job: &Job) -> Result<Checked> {
        let mut reports = 0;
        loop {
            let event = unsafe { mcpdual_queue_next(QUEUE.with(|queue| *queue), -1) };
            let verdict = match unsafe { mcpdual_event_type(event) } {
                EVENT_PROGRESS => {
                    reports += usize::from(unsafe { has_progress(mcpdual_event_result(event)) });
                    None
                }
                EVENT_RESULT if job.operation == Operation::Progress => Some(job.check_count(reports)),
                EVENT_RESULT => Some(unsafe { check_result(job, mcpdual_event_result(event)) }),
                _ => Some(Err(message_of(unsafe { mcpdual_event_error(event) }).into())),
            };
            unsafe { mcpdual_event_free(event) };
            if let Some(verdict) = verdict {
                return verdict;
            }
        }
    }

    fn close(self) -> Result<()> {
        self.end()
    }
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("blocking") => bench_driver::serve_blocking::<Client>(),
        Some("queue") => bench_driver::serve_polled::<Client>(),
        _ => Err("usage: bench-c blocking|queue".into()),
    }
}
