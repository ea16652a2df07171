//! Lists a server's tools and calls one: `cargo run --bin blocking -- URL`, or `-- PROGRAM [ARG]...`.

use mcpdual_core::{Client, Options, Result, Target};
use serde_json::json;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let server: Target = match &args[..] {
        [url] if url.contains("://") => url.into(),
        _ => args.into(),
    };
    let client = Client::new(server, Options::new().legacy_sessions(true))?;

    for tool in client.list_tools().wait()?.tools {
        println!("tool: {}", tool.name);
    }
    let result = client.call_tool("echo", json!({"text": "hi"})).wait()?;
    if let Some(era) = client.era() {
        println!("a {era} server said: {}", result.text());
    }
    client.close().wait()
}
