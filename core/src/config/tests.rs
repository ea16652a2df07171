//! Each host's format, as people save it.

use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::expand::Variables;
use super::{Config, env_file};
use crate::base::error::{ErrorKind, Result};
use crate::base::options::Options;
use crate::base::target::Target;

const CLAUDE: &str = r#"{
  "mcpServers": {
    "local": {"command": "server", "args": ["--port", 80, true], "env": {"N": 1}, "unknown": [1]},
    "remote": {"type": "http", "url": "https://example.com/mcp", "headers": {"X-Team": "café"}}
  }
}"#;
const VS_CODE: &str = r#"// A comment
{"inputs": [], "servers": {
  "local": {"type": "stdio", "command": "server", "args": ["--port", "80", "true",], "env": {"N": "1"}}, /* too */
  "remote": {"url": "https://example.com/mcp", "headers": {"X-Team": "café"},},
}}"#;
const GEMINI: &str = r#"{"theme": "dark", "mcpServers": {
  "local": {"command": "server", "args": ["--port", "80", "true"], "env": {"N": "1"}, "trust": false},
  "remote": {"httpUrl": "https://example.com/mcp", "headers": {"X-Team": "café"}}}}"#;
const WINDSURF: &str = r#"{"mcpServers": {
  "local": {"transport": "STDIO", "command": "server", "args": ["--port", "80", "true"], "env": {"N": "1"}},
  "remote": {"transport": "streamable_http", "serverUrl": "https://example.com/mcp", "headers": {"X-Team": "café"}}}}"#;
const CODEX: &str = r#"model = "any"
[mcp_servers.local]
command = "server"  # a comment
args = ["--port", 80, true]
[mcp_servers.local.env]
N = 1
[mcp_servers."remote"]
url = 'https://example.com/mcp'
http_headers = { X-Team = "café" }
"#;

fn summary(config: &Config, name: &str) -> Result<Value> {
    let (target, options) = config.server(name, Options::new())?;
    let env: Vec<_> = options.env.iter().map(|(name, value)| [name.to_str(), value.to_str()]).collect();
    Ok(match target {
        Target::Url(url) => json!([url, options.headers]),
        Target::Command(words) => json!([words.iter().map(|word| word.to_str()).collect::<Vec<_>>(), env]),
    })
}

fn only(entry: Value) -> Config {
    Config::parse(&json!({"mcpServers": {"a": entry}}).to_string()).unwrap()
}

#[test]
fn every_format_gives_the_same_servers_however_it_is_saved() {
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\n\n{}\n\n", text.replace("  ", "\t")).into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (text, extension) in
        [(CLAUDE, "json"), (VS_CODE, "jsonc"), (GEMINI, "JSON"), (WINDSURF, "json"), (CODEX, "toml")]
    {
        for (save, extension) in savings.iter().flat_map(|save| [(save, extension), (save, "txt")]) {
            let path = folder.path().join("mcp").with_extension(extension);
            std::fs::write(&path, save(text)).unwrap();
            let config = Config::load(&path).unwrap();
            assert_eq!(
                json!(config.names().map(|name| summary(&config, name).unwrap()).collect::<Vec<_>>()),
                json!([
                    [["server", "--port", "80", "true"], [["N", "1"]]],
                    ["https://example.com/mcp", [["X-Team", "café"]]]
                ]),
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_names_the_cause_and_quotes_nothing() {
    let deep = |open: &str| open.repeat(100_000);
    for (text, cause) in [
        ("{\"mcpServers\": {\n  \"a\": {\"command\": \"hunter2\"\n  \"args\": []}}}".into(), "line 2, column 29"),
        (r#"{"mcpServers": {"a": {"command": "C:\Users\hunter2"}}}"#.into(), "line 1, column 37"),
        ("[mcp_servers.a]\ncommand = hunter2".into(), "line 2, column 11"),
        (r#"{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}"#.into(), "\"mcpServers\" twice"),
        (r#"{"mcpServers": []}"#.into(), "as an object"),
        (r#"{"a": {"command": "hunter2"}}"#.into(), "has no mcpServers"),
        (format!("{{\"a\": {}", deep("[")), "line 1"),
        (format!("a = {}", deep("[")), "line 1"),
    ] {
        let error = Config::parse(&text).unwrap_err();
        assert!(error.message().contains(cause) && !error.message().contains("hunter2"), "{error}");
    }
}

#[test]
fn a_bad_entry_is_an_error_for_that_server_alone() {
    for (entry, kind, cause) in [
        (json!({"type": "sse", "url": "https://example.com/sse"}), ErrorKind::Unsupported, "sse"),
        (json!({"type": "ws", "url": "wss://example.com"}), ErrorKind::Unsupported, "ws"),
        (json!({"command": "x", "url": "https://example.com"}), ErrorKind::Config, "both"),
        (json!("server"), ErrorKind::Config, "must be an object"),
        (json!({"command": "x", "args": "-y server"}), ErrorKind::Config, "args"),
        (json!({"command": "x", "args": ["${MCPDUAL_UNSET}"]}), ErrorKind::Config, "MCPDUAL_UNSET"),
        (json!({"url": "https://example.com", "bearer_token_env_var": "MCPDUAL_UNSET"}), ErrorKind::Config, "UNSET"),
        (json!({"command": "x", "envFile": "absent.env"}), ErrorKind::Config, "absent.env"),
        (json!({"command": "${input:where}"}), ErrorKind::Config, "where"),
        (json!({"command": "x", "excludeTools": "rm"}), ErrorKind::Config, "excludeTools"),
        (json!({"command": "x", "disabled": "yes"}), ErrorKind::Config, "disabled"),
        (json!({"command": "x", "enabled": false}), ErrorKind::Config, "disabled"),
    ] {
        let config = Config::parse(&json!({"servers": {"bad": entry, "good": {"command": "x"}}}).to_string()).unwrap();
        let error = summary(&config, "bad").unwrap_err();
        assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
        assert!(summary(&config, "good").is_ok());
    }
}

#[test]
fn a_name_that_is_there_twice_is_not_guessed_at() {
    let text = r#"{"servers": {"a": {"command": "x"}, "b": {"command": "x"}, "a": {"command": "y"}}}"#;
    let config = Config::parse(text).unwrap();
    assert!(summary(&config, "a").unwrap_err().message().contains("twice") && summary(&config, "b").is_ok());
}

#[test]
fn claude_codes_file_has_the_servers_of_the_current_project_too() {
    let (here, home) = (std::env::current_dir().unwrap(), tempfile::tempdir().unwrap());
    let project = json!({"mcpServers": {"both": {"command": "${workspaceFolder}"}}, "disabledMcpServers": ["off"]});
    let file = json!({
        "history": "CUT",
        "mcpServers": {"both": {"command": "x"}, "off": {"command": "x"}},
        "projects": {"/elsewhere": {"mcpServers": {"other": {"command": "x"}}}, here.to_str().unwrap(): project},
    });
    let path = home.path().join(".claude.json");
    std::fs::write(&path, file.to_string().replace("CUT", r"half an emoji \ud83d")).unwrap();
    let config = Config::load(path).unwrap();
    assert_eq!(config.names().collect::<Vec<_>>(), ["both", "off"]);
    assert_eq!(summary(&config, "both").unwrap()[0], json!([here]));
    assert!(summary(&config, "off").unwrap_err().message().contains("disabled"));
}

#[test]
fn an_entrys_options_go_over_the_defaults() {
    let defaults = || Options::new().timeout(Duration::from_secs(7)).max_pages(3);
    for (key, value, seconds) in [("timeout", 2000, 2), ("tool_timeout_sec", 2, 2), ("other", 2, 7)] {
        let config = only(json!({"command": "x", key: value, "protocolVersion": "2025-06-18"}));
        let (_, options) = config.server("a", defaults()).unwrap();
        assert_eq!(
            (options.timeout.as_secs(), options.max_pages, &*options.protocol_version),
            (seconds, 3, "2025-06-18")
        );
    }
}

#[test]
fn paths_start_at_the_project_that_holds_the_file() {
    let project = tempfile::tempdir().unwrap();
    let path = project.path().join(".vscode/mcp.json");
    let entry =
        json!({"command": "x", "args": ["${workspaceFolder}"], "envFile": ".env", "env": {"B": "${FROM_FILE}"}});
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::write(&path, json!({"servers": {"a": entry}}).to_string()).unwrap();
    std::fs::write(project.path().join(".env"), "\u{feff}FROM_FILE=pa$$ word\r\n").unwrap();
    let config = Config::load(path).unwrap();
    let expected = json!([["x", project.path()], [["FROM_FILE", "pa$$ word"], ["B", "pa$$ word"]]]);
    assert_eq!(summary(&config, "a").unwrap(), expected);
    assert_eq!(config.server("a", Options::new()).unwrap().1.cwd.as_deref(), Some(project.path()));
}

#[test]
fn a_secret_that_is_expanded_into_a_url_stays_out_of_its_name() {
    let config = only(json!({"url": "https://example.com/${input:api-key}/mcp"})).input("api-key", "hunter2hunter2");
    assert!(!format!("{config:?} {:?}", config.client("a", Options::new()).unwrap()).contains("hunter2"));
}

#[test]
fn a_variable_of_the_entry_stays_out_of_the_arguments() {
    let args = ["Authorization:${OWN_HEADER}", "${env:OWN_PORT}", "${PATH}"];
    let env = json!({"OWN_HEADER": "Bearer x", "OWN_PORT": 80, "OWN_PROGRAM": "x", "PATH": "other"});
    let words = summary(&only(json!({"command": "${OWN_PROGRAM}", "args": args, "env": env})), "a").unwrap()[0].take();
    assert_eq!(words, json!(["x", "Authorization:${OWN_HEADER}", "80", std::env::var("PATH").unwrap()]));
}

fn expand(text: &str, value: &str) -> Result<String> {
    let environment = |name: &str| [("SET", value), ("EMPTY", "")].iter().find(|it| it.0 == name).map(|it| it.1.into());
    let input = &mut |id: &str| Ok((id.to_uppercase(), false));
    Variables { workspace: "/work".as_ref(), environment: &environment, input, own: vec![], secrets: vec![] }
        .expand(text)
}

#[test]
fn variables_expand_in_each_spelling() {
    for (text, expanded) in [
        ("${SET}/${env:SET}", "v/v"),
        ("${UNSET:-a b}${EMPTY:-c}${SET:-d}${EMPTY}", "a bcv"),
        ("${UNSET:-${SET}}", "v"),
        ("${workspaceFolder} ${input:id}", "/work ID"),
        ("$SET $(id) ${1} ${open", "$SET $(id) ${1} ${open"),
    ] {
        assert_eq!(expand(text, "v").unwrap(), expanded);
    }
    assert_eq!(expand("${userHome}", "").ok().map(Into::into), std::env::home_dir());
    assert!(expand(&format!("{}{}", "${A:-".repeat(10_000), "}".repeat(10_000)), "").is_err());
}

#[test]
fn env_files_are_read_as_people_type_them() {
    let text = "# note\nexport A = 1 # why\nB=\"x\\ny\"\nC='two\nlines'\n\nD=C:\\a b#c\nE=\n";
    let pairs = [("A", "1"), ("B", "x\ny"), ("C", "two\nlines"), ("D", "C:\\a b#c"), ("E", "")];
    assert_eq!(env_file::parse(text).unwrap(), pairs.map(|(name, value)| (name.into(), value.into())));
    assert_eq!(env_file::parse("A=1\n\nB=\"open\n"), Err(3));
}

#[test]
fn a_quoted_value_ends_at_its_own_quote() {
    for (written, value) in [
        (r##""ab\"#cd""##, "ab\"#cd"),
        (r#""C:\dir\""#, "C:\\dir\\"),
        ("'it's' # why", "it's"),
        ("\"a\\\"\nb\"", "a\"\nb"),
    ] {
        let pairs = env_file::parse(&format!("A={written}\nB=\"b\"")).unwrap();
        assert_eq!(pairs, [("A".into(), value.into()), ("B".into(), "b".into())]);
    }
    for next in ["def", "", "#fff"] {
        assert_eq!(env_file::parse(&format!("A=1\nB=\"abc\nC=\"{next}\"")), Err(2));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn a_value_is_never_expanded_again(around in "[^$]{0,8}", value in r"(\$\{SET\}|\$\{|\}|.){0,8}") {
        let expanded = expand(&format!("{around}${{SET}}{around}"), &value).unwrap();
        prop_assert_eq!(expanded, format!("{around}{value}{around}"));
    }

    #[test]
    fn a_quoted_value_comes_back_whole(value in "[^'\r]{0,20}") {
        let pairs = env_file::parse(&format!("A='{value}'\nB=b")).unwrap();
        prop_assert_eq!(pairs, [("A".into(), value), ("B".into(), "b".into())]);
    }
}
