//! libmcpdual.so through its C ABI, with raw JSON in and out. `bench-c blocking|queue` chooses its form.
//!
//! Every `unsafe` block is a call that follows the header's rules of ownership.

mod abi;

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use abi::*;
use bench_driver::{Blocking, Checked, Job, Operation, Polled, Result, Server, TOOL};
use serde_json::json;

thread_local! {
    /// An event loop has one queue for all its clients.
    static QUEUE: Object = unsafe { mcpdual_queue_new(null_mut()) };
}

struct Client {
    handle: Object,
    operation: &'static CStr,
    params: CString,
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

unsafe extern "C" fn count(reports: Object, _: Object) -> bool {
    unsafe { *reports.cast::<usize>() += 1 };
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
        Ok(Self { handle, operation, params: CString::new(params.to_string())? })
    }

    fn count_events(&self, subscription: Object) -> Result<usize> {
        for count in 0.. {
            let event = checked(|error| unsafe { mcpdual_next_event(self.handle, subscription, null(), error) })?;
            let is_done = unsafe { json_of(event) }.starts_with(br#"{"done""#);
            unsafe { mcpdual_result_free(event) };
            if is_done {
                unsafe { mcpdual_unlisten(self.handle, subscription) };
                return Ok(count);
            }
        }
        Err("the events never end".into())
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
        let (name, params) = (self.operation.as_ptr(), self.params.as_ptr());
        let result = checked(|error| unsafe { mcpdual_run(self.handle, name, params, null(), control, error) })?;
        let verdict = match job.operation {
            Operation::Progress => job.check_count(reports),
            Operation::Listen => job.check_count(self.count_events(result)?),
            _ => job.check_raw(unsafe { json_of(result) }),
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
        let (queue, name, params) = (QUEUE.with(|queue| *queue), self.operation.as_ptr(), self.params.as_ptr());
        checked(|error| unsafe { mcpdual_queue_start(queue, self.handle, name, params, options, error) }).map(drop)
    }

    fn finish(&mut self, job: &Job) -> Result<Checked> {
        for reports in 0.. {
            let event = unsafe { mcpdual_queue_next(QUEUE.with(|queue| *queue), -1) };
            let verdict = match unsafe { mcpdual_event_type(event) } {
                EVENT_PROGRESS => None,
                EVENT_RESULT if job.operation == Operation::Progress => Some(job.check_count(reports)),
                EVENT_RESULT => Some(job.check_raw(unsafe { json_of(mcpdual_event_result(event)) })),
                _ => Some(Err(message_of(unsafe { mcpdual_event_error(event) }).into())),
            };
            unsafe { mcpdual_event_free(event) };
            if let Some(verdict) = verdict {
                return verdict;
            }
        }
        Err("the progress never ends".into())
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
