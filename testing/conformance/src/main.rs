//! The client that the official conformance suite runs: `conformance-client URL`.
//!
//! It only chooses which calls to make. It never tells the library the protocol version, so every scenario also tests
//! detection.

mod login;

use std::env;
use std::error::Error;
use std::process::ExitCode;

use mcpdual_core::{Client, ElicitResult, Options, Tool};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("conformance-client: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Outcome {
    let url = env::args().nth(1).ok_or("usage: conformance-client URL")?;
    let scenario = env::var("MCP_CONFORMANCE_SCENARIO").unwrap_or_default();
    let context = env::var("MCP_CONFORMANCE_CONTEXT").map_or(Ok(Value::Null), |text| serde_json::from_str(&text))?;

    let mut key_file = NamedTempFile::new()?;
    let auth = login::auth_for(&scenario, &context, &mut key_file)?;
    let options = Options::new().auth(auth).legacy_sessions(true).on_elicitation(|_| ElicitResult::Accept(json!({})));
    let client = Client::new(url, options)?;
    match scenario.as_str() {
        "http-custom-headers" => make_given_calls(&client, &context)?,
        "http-standard-headers" => use_everything(&client)?,
        "json-schema-2020-12-preservation" => echo_schema(&client)?,
        // Its server lists a tool, and cannot call it.
        "json-schema-ref-no-deref" => drop(client.list_tools().wait()?),
        _ => call_every_tool(&client)?,
    }
    Ok(client.close().wait()?)
}

fn call_every_tool(client: &Client) -> Outcome {
    for tool in client.list_tools().wait()?.tools {
        client.call_tool(&tool.name, sample_arguments(&tool)?).wait()?;
    }
    Ok(())
}

/// A value of the right type for each required argument.
fn sample_arguments(tool: &Tool) -> Outcome<Map<String, Value>> {
    let schema = serde_json::to_value(&tool.input_schema)?;
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let sample = |name: &str| match schema["properties"][name]["type"].as_str() {
        Some("number" | "integer") => json!(2),
        Some("boolean") => json!(true),
        _ => json!("sample"),
    };
    Ok(required.map(|name| (name.to_owned(), sample(name))).collect())
}

fn make_given_calls(client: &Client, context: &Value) -> Outcome {
    for call in context["toolCalls"].as_array().ok_or("the context has no toolCalls")? {
        client.call_tool(call["name"].as_str().ok_or("a call has no name")?, &call["arguments"]).wait()?;
    }
    Ok(())
}

fn use_everything(client: &Client) -> Outcome {
    call_every_tool(client)?;
    for resource in client.list_resources().wait()?.resources {
        client.read_resource(&resource.uri).wait()?;
    }
    for prompt in client.list_prompts().wait()?.prompts {
        client.get_prompt(&prompt.name, ()).wait()?;
    }
    Ok(())
}

/// Sends a schema back as the library gave it to us, for the suite to compare.
fn echo_schema(client: &Client) -> Outcome {
    let tools = client.list_tools().wait()?.tools;
    let tool = tools.iter().find(|tool| tool.name == "json_schema_2020_12_tool").ok_or("the tool is not listed")?;
    client.call_tool("json_schema_echo", json!({"schema": tool.input_schema})).wait()?;
    Ok(())
}
