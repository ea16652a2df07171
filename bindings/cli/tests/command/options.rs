//! Each of the core's options has a flag, or is left out on purpose.

use serde_json::Value;

use crate::support::*;

/// The options whose flag is not simply their own name.
const RENAMED: [(&str, &str); 19] = [
    ("client.legacySessions", "--no-legacy-sessions"),
    ("client.legacySessionId", "--legacy-session-env"),
    ("client.extensions", "--extension"),
    ("client.headers", "--header"),
    ("client.http2", "--no-http2"),
    ("client.auth", "--client-id"),
    ("auth.token", "--token-env"),
    ("auth.grant", "--client-credentials"),
    ("auth.clientSecret", "--client-secret-env"),
    ("auth.scopes", "--scope"),
    ("auth.browser", "--no-browser"),
    ("call.headers", "--header"),
    ("call.traceContext", "--traceparent"),
    ("call.singlePage", "--page"),
    ("file.workspaceFolder", "--workspace"),
    ("file.inputs", "--input"),
    ("file.configText", "--config"),
    ("target.server", "--config"),
    ("target.args", "--"),
];

const LEFT_OUT: [&str; 16] = [
    // They are operands.
    "target.url",
    "target.command",
    // The command is the client: it has its own name, keeps its own logins, and asks at the terminal.
    "client.clientInfo",
    "auth.clientName",
    "auth.file",
    "call.manualInput",
    // One run has little use for them. A server's entry in a config file can set them.
    "client.allowedTools",
    "client.deniedTools",
    "client.caCertificates",
    "client.cacheBytes",
    "client.tcpTimeout",
    "client.maxListBytes",
    "client.maxPages",
    "client.maxInputRounds",
    "client.maxRedirects",
    "client.maxRestarts",
];

#[test]
fn every_option_has_a_flag_or_is_known_to_have_none() {
    let api: Value = serde_json::from_str(include_str!("../../../../codegen/api.json")).unwrap();
    let help = ["tools", "call", "login", "servers"].map(|verb| Home::new().command(&[verb, "--help"]).finish().text());
    let words = help.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-'));
    let flags: Vec<_> = words.filter(|word| word.starts_with("--")).collect();

    let mut without_flag = Vec::new();
    for (scope, options) in api["options"].as_object().unwrap() {
        // No flag can give a function.
        for option in options.as_array().unwrap().iter().filter(|option| option["kind"] != "handler") {
            let name = option["name"].as_str().unwrap();
            let key = format!("{scope}.{name}");
            let renamed = RENAMED.iter().find(|(other, _)| *other == key);
            let flag = renamed.map_or_else(|| flag_for(name), |(_, flag)| flag.to_string());
            if !flags.contains(&flag.as_str()) {
                without_flag.push(key);
            }
        }
    }
    let mut left_out = LEFT_OUT;
    left_out.sort();
    without_flag.sort();
    assert_eq!(without_flag, left_out, "give a new option a flag in src/server/flags.rs, or add it to LEFT_OUT");
}

fn flag_for(name: &str) -> String {
    let dashed = name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('-').into_iter().chain(c.to_lowercase()));
    format!("--{}", String::from_iter(dashed))
}
