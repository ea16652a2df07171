//! Awaits two calls at once, one with progress: `cargo run --bin concurrent -- URL`, or `-- PROGRAM [ARG]...`.

use std::time::Duration;

use mcpdual_core::{Client, Options, Result, Target};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let server: Target = match &args[..] {
        [url] if url.contains("://") => url.into(),
        _ => args.into(),
    };
    let client = Client::new(server, Options::new().legacy_sessions(true))?;

    let echo = client.call_tool("echo", json!({"text": "hi"})).timeout(Duration::from_secs(30));
    let count =
        client.call_tool("progress", json!({"steps": 2})).on_progress(|step| println!("step {}", step.progress));
    let (echo, count) = tokio::try_join!(echo, count)?;
    println!("{}, {}", echo.text(), count.text());
    client.close().await
}
