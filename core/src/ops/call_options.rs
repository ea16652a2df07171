//! The options of one call. In Rust, the methods of `Call` set them.

use std::time::Duration;

use http::HeaderMap;

use crate::base::declare::options;
use crate::base::error::Result;
use crate::base::fields::Field;
use crate::base::json::JsonObject;
use crate::transport::http::headers;

options! {
    #[derive(Clone)]
    pub(crate) struct CallOptions {
        headers: HeaderMap,
    }
    scope: "call", setters: false;

    general {
        /// Replaces the client's `timeout`. Progress restarts it, and time spent waiting for a person does not count.
        "timeout": duration => timeout: Option<Duration>;
        /// Replaces the client's `max_timeout`, which progress does not restart.
        "maxTimeout": duration => max_timeout: Option<Duration>;
        /// HTTP headers for this call, which then bypasses the cache.
        "headers": headers, read by read_headers;
        /// The request's own `_meta`. The call then bypasses the cache.
        "meta": object => meta: JsonObject;
        /// A W3C trace context to pass on: `traceparent`, and optionally `tracestate` and `baggage`.
        "traceContext": object => trace_context: JsonObject;
        /// Asks the server even if a cached result is still fresh.
        "fresh": flag => fresh: bool = false;
    }

    handlers {
        /// Asks for progress, which comes in order and before the result.
        "progress": handler => progress: bool;
        /// Answers a server's requests for input, and so declares the capability to modern servers.
        "elicitation": handler => elicitation: bool;
    }

    rounds {
        /// Returns the server's questions to you, to be answered later with `resume`.
        "manualInput": flag => manual_input: bool = false;
    }

    pages {
        /// Fetches one page, and gives the cursor of the next.
        "singlePage": flag => single_page: bool = false;
    }
}

fn read_headers(options: &mut CallOptions, field: Field) -> Result<()> {
    options.headers = headers::checked(&field.pairs()?)?;
    Ok(())
}
