//! No secret reaches an error, a log record or a `Debug`, even when the server repeats it.

use std::sync::Mutex;

use mcpdual_core::Client;
use mcpdual_fixtures::{HttpServer, Kind, StdioServer};
use serde_json::json;

use super::*;

/// Every secret in these tests holds this.
const SECRET: &str = "hunter2";

static LOG: Mutex<String> = Mutex::new(String::new());

/// Takes the records of our dependencies too, as a Rust host's logger does.
struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let line = format!("{}\n", record.args());
        LOG.lock().unwrap().push_str(&line);
    }

    fn flush(&self) {}
}

fn record_the_log() {
    log::set_logger(&Recorder).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
}

#[track_caller]
fn assert_masked(error: &Error) {
    let shown = format!("{error} {error:?} {}", error.to_json().as_str());
    assert!(shown.contains("***") && !shown.contains(SECRET), "{shown}");
}

#[test]
fn what_an_http_server_repeats_is_masked() {
    in_own_process(&[], || {
        record_the_log();
        let server = HttpServer::scripted(Kind::Modern, |x| {
            let seen = json!({"headers": x.headers, "path": x.path});
            x.add_header("Set-Cookie", "sticky=hunter2-jar");
            match x.message().arguments()["text"].as_str() {
                Some("rpc") => x.error_with_data(200, -32000, &seen.to_string(), seen),
                Some("text") => x.respond(500, "text/plain", format!("failed for {seen}").replace('/', "\\/")),
                Some("moved") => {
                    x.add_header("Location", "/elsewhere/hunter2-call?ticket=hunter2");
                    x.respond(301, "", "");
                }
                _ => x.standard(),
            }
        });
        let url = format!("http://ada:hunter2-url@127.0.0.1:{}/mcp?key=hunter2%20query", server.port());
        let options = options().header("X-Key", "a/\"hunter2\"").header("Cookie", "a=1; id=hunter2-cookie");
        let shown = format!("{options:?} {:?}", Target::from(&url));
        let client = connect(url, options);
        for text in ["rpc", "text", "moved"] {
            let call = client.call_tool("echo", json!({"text": text})).header("X-Own", "Bearer hunter2-call");
            assert!(!format!("{shown} {client:?} {call:?}").contains(SECRET));
            assert_masked(&call.wait().unwrap_err());
        }
        let log = LOG.lock().unwrap().clone();
        assert!(log.contains("connected") && !log.contains(SECRET), "{log}");
    });
}

/// Makes a call through a proxy with a secret in every place, and returns the log.
fn log_of_a_call() -> String {
    let proxy = HttpServer::start(Kind::Modern);
    let options = options().proxy(format!("ada:hunter2@127.0.0.1:{}", proxy.port())).header("X-Key", SECRET.repeat(9));
    echo(&connect("http://ada:hunter2@logged.invalid/mcp?key=hunter2", options), &SECRET.repeat(9)).unwrap();
    log::trace!("the host's own trace");
    LOG.lock().unwrap().clone()
}

#[test]
fn a_logger_keeps_its_trace_level_and_gets_no_secret() {
    in_own_process(&[], || {
        record_the_log();
        let log = log_of_a_call();
        assert!(log.contains("the host's own trace") && !log.contains(SECRET), "{log}");
    });
}

#[test]
fn the_start_of_a_long_secret_is_masked_when_the_rest_is_cut_off() {
    let token = SECRET.repeat(400);
    let server = on_calls(|x| {
        let shown = x.message().arguments()["text"].as_str().unwrap().parse().unwrap();
        x.respond(403, "text/plain", format!("bad token: {:.shown$}...", &x.header("authorization").unwrap()[7..]));
    });
    let client = connect(server.url(), options().header("Authorization", format!("Bearer {token}")));
    for shown in ["40", "9999"] {
        assert_masked(&echo(&client, shown).unwrap_err());
    }
}

#[cfg(feature = "legacy")]
#[test]
fn a_session_id_stays_masked_while_a_balancer_renews_its_cookie() {
    let server = HttpServer::scripted(Kind::Session, |x| {
        x.add_header("Set-Cookie", &format!("sticky=replica/{}", x.id()));
        match x.name() {
            "fail" => x.error(200, -32000, &format!("no such task in {}", x.session_id().unwrap())),
            "echo" => x.result(json!({"content": []})),
            _ => x.standard(),
        }
    });
    let client = connect(server.url(), options().legacy_sessions(true));
    (0..150).for_each(|_| drop(echo(&client, "hi").unwrap()));
    let error = client.call_tool("fail", ()).wait().unwrap_err();
    assert!(error.message().contains("no such task in ***"), "{error}");
}

#[cfg(unix)]
#[test]
fn what_a_stdio_server_repeats_is_masked() {
    in_own_process(&[("CLOUD_TOKEN", "hunter2-inherited")], || {
        record_the_log();
        let script =
            r#"read request; echo "$PLAIN $CLOUD_TOKEN $*"; printf '%s\n' "$PLAIN $CLOUD_TOKEN" "$PEM" "$@" >&2"#;
        let arguments = ["--api-key", "hunter2-flag", "--password=hunter2-pair", "db://ada:hunter2-url@host/x"];
        let options = pinned().inherit_env(true).env("PLAIN", "hunter2-env").env("PEM", "hunter2-one\nhunter2-two");
        let client = Client::new([&["sh", "-c", script, "sh"][..], &arguments].concat(), options).unwrap();
        assert_masked(&client.request("test/act", json!({})).wait().unwrap_err());
        client.close().wait().unwrap();
        let log = format!("{client:?} {}", LOG.lock().unwrap());
        assert!(log.contains("stderr: ***") && log.contains("skipping") && !log.contains(SECRET), "{log}");
    });
}

/// The error, with the end of its stderr, of a server that runs `script` with `arguments` and exits.
#[cfg(unix)]
fn complaint(script: &str, arguments: &[&str], options: Options) -> Error {
    let script = format!("read request; {{ {script}; }} >&2; exit 1");
    let client = Client::new([&["bash", "-c", &script, "bash"][..], arguments].concat(), options).unwrap();
    client.request("test/act", json!({})).wait().unwrap_err()
}

/// What is shown of `text` from a server that has `arguments`. It comes from a file, which mcpdual knows nothing of.
#[cfg(unix)]
fn shown_of(text: &str, arguments: &[&str], options: Options) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("said"), text).unwrap();
    complaint("cat said", arguments, options.cwd(folder.path())).stderr().unwrap().into()
}

#[cfg(unix)]
#[test]
fn a_secret_in_an_argument_is_masked_whole_and_alone() {
    let cases: &[(&[&str], &str)] = &[
        (&["-H", "Authorization: Bearer hunter2"], "hunter2"),
        (&["-H", "Authorization: Bearer swordfish"], "swordfish"),
        (&["--header", "X-Team:swordfish"], "swordfish"),
        (&["--config", r#"{"db": {"login": "hunter2", "port": 1}}"#], "hunter2"),
        (&[r#"{"apiKey":"sword fish"}"#], "sword fish"),
        (&[r#"{"apiKey":"sw\"\u00f6rd"}"#], "sw\"\u{f6}rd"),
        (&[r#"{"env":"{\"token\":\"swordfish\"}"}"#], "swordfish"),
        (&["Server=db;User Id=ada;Password=sword fish;Encrypt=true"], "sword fish"),
        (&["Driver=x;PWD={a;b;c};Pwd={d;e;f}"], "a;b;c"),
        (&["host=db password=swordfish user=ada"], "swordfish"),
        (&["password=swordfish user=ada"], "swordfish"),
        (&["host=db password='a b c' user=ada"], "a b c"),
        (&["mongodb://ada:swordfish@one:27017,two:27017/db"], "swordfish"),
        (&["mongodb://ada:p%40ss,w@one:1,two:2/db"], "p@ss,w"),
        (&["jdbc:postgresql://db/app?user=ada&password=swordfish&ssl=true"], "swordfish"),
        (&["jdbc:oracle:thin:ada/swordfish@db:1521:app"], "swordfish"),
        (&["ada:swordfish@tcp(db:3306)/app"], "swordfish"),
        (&["-u", "ada:swordfish"], "swordfish"),
        (&["https://example.com/s/Zk3vQ9xT1b/mcp"], "Zk3vQ9xT1b"),
        (&["https://example.com/mcp#hunter2"], "hunter2"),
        (&["sk-abcdefgh"], "sk-abcdefgh"),
        (&["sk-proj-4fT9xQ2mL7vB"], "sk-proj-4fT9xQ2mL7vB"),
        (&["correct-horse-battery-staple"], "correct-horse-battery-staple"),
        (&["correct.horse.battery.staple"], "correct.horse.battery.staple"),
        (&["--login=correct.horse.battery.stapler"], "correct.horse.battery.stapler"),
        (&["/K7MDENG/bPxRfiCY/q2"], "/K7MDENG/bPxRfiCY/q2"),
        (&["3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"], "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"),
        (&["4111111111111111"], "4111111111111111"),
        (&["-phunter2"], "hunter2"),
        (&["--anything=hunter2"], "hunter2"),
        (&["--password", "swordfish"], "swordfish"),
        (&["--password", "pass:word"], "pass:word"),
        (&["-e", "TOKEN=swordfish"], "swordfish"),
        (&["serve --token swordfish --verbose"], "swordfish"),
    ];
    for (arguments, secret) in cases {
        let shown = shown_of(&format!("bad: {}\nalone: <{secret}>", arguments.join(" ")), arguments, pinned());
        assert!(!shown.contains(secret) && shown.ends_with("alone: <***>"), "{arguments:?}: {shown}");
    }
}

#[cfg(unix)]
#[test]
fn harmless_arguments_stay_readable() {
    let existing = tempfile::Builder::new().rand_bytes(30).tempdir().unwrap();
    let missing = existing.path().join("notes.db");
    let lines = [
        "--foo -v -jar --allow-write-operations --oauth2 --no-auth --verbose",
        "/the/path ./data ../x/y ~/Documents src/index.js data/notes server.py --root=/srv/app2/data-20240101.db",
        r"C:\Users\Ada\notes.txt --key-file /etc/app/key.pem",
        missing.to_str().unwrap(),
        "@modelcontextprotocol/server-filesystem @upstash/context7-mcp@1.0.3 mcp-server-git==0.6.2",
        "ghcr.io/github/github-mcp-server:latest -e GITHUB_PERSONAL_ACCESS_TOKEN npx -y some-quite-long-package",
        "stdio streamable-http DEBUG readOnly python3 8080 0.5 30s 2025-03-26 us-east-1 LOG_LEVEL=debug",
        "orders.example.com orders.example.co.uk orders.staging.cluster:5432 https://orders.staging.cluster",
        "production-settings.yaml docker-compose.override.yml",
        "localhost:5432 127.0.0.1 https://api.example.com/v1/servers/github/mcp postgresql://localhost/app",
    ];
    for line in lines {
        assert_eq!(shown_of(line, &line.split(' ').collect::<Vec<_>>(), pinned()), line);
    }
    let said = "unknown option --foo=hunter2. No route to db.example.com as admin. File not found: /my files/a b.txt";
    let arguments = ["--foo=hunter2", "host=db.example.com user=admin password=x1y2", "/my files/a b.txt"];
    assert_eq!(shown_of(said, &arguments, pinned()), said.replace(SECRET, "***"));
}

#[cfg(unix)]
#[test]
fn a_variable_is_masked_under_any_escapes() {
    let options = || pinned().env("VALUE", "a'b\"c\\d \u{e9}\u{1f511}\t<&$z");
    let printed = [
        ("Python's repr", r#"a\'b"c\\d é🔑\t<&$z"#),
        ("Python's ascii", r#"a\'b"c\\d \xe9\U0001f511\t<&$z"#),
        ("Python's bytes", r#"a\'b"c\\d \xc3\xa9\xf0\x9f\x94\x91\t<&$z"#),
        ("Python's JSON", r#"a'b\"c\\d \u00e9\ud83d\udd11\t<&$z"#),
        ("a repr in JSON", r#"a\\'b\"c\\\\d \u00e9\ud83d\udd11\\t<&$z"#),
        ("Python's shlex", "a'\"'\"'b\"c\\d é🔑\t<&$z"),
        ("Go's JSON", r#"a'b\"c\\d é🔑\t\u003c\u0026$z"#),
        ("Go's %+q", r#"a'b\"c\\d \u00e9\U0001f511\t<&$z"#),
        ("YAML", "a''b\"c\\d é🔑\t<&$z"),
        ("HTML", "a&#x27;b&quot;c\\d é🔑\t&lt;&amp;$z"),
        ("a form", "a%27b%22c%5cd+%c3%a9%f0%9f%94%91%09%3c%26%24z"),
    ];
    for (style, text) in printed {
        assert_eq!(shown_of(&format!("got {text}."), &[], options()), "got ***.", "{style}");
    }
    let error = complaint(r#"printf %q "$VALUE""#, &[], options());
    assert_eq!(error.stderr().unwrap().replace(['$', '\''], ""), "***");
    let headers = pinned().env("EXTRA", r#"{"Authorization": "Bearer hunter2"}"#);
    assert_eq!(shown_of("bad token hunter2", &[], headers), "bad token ***");
}

/// Masking shrinks the text, which must not bring the cut start of what was kept into view.
#[cfg(unix)]
#[test]
fn the_end_of_stderr_does_not_start_inside_a_secret() {
    let key: String = (0..100).map(|n| format!("{SECRET}-{n}")).collect();
    let shown = shown_of(&format!("{key} ").repeat(40), &[], pinned().env("KEY", key));
    assert!(shown.split(' ').all(|word| word == "***"), "{shown}");
}

#[test]
fn a_secret_in_the_path_of_a_url_is_masked() {
    in_own_process(&[], || {
        record_the_log();
        let server = HttpServer::scripted(Kind::Modern, |x| x.respond(404, "text/plain", format!("no {}", x.path)));
        let url = format!("http://127.0.0.1:{}/v1/s/hunter2Zk3/mcp", server.port());
        let client = Client::new(&url, options()).unwrap();
        let error = client.connect().wait().unwrap_err();
        assert_masked(&error);
        assert!(error.message().contains("no /v1/s/***/mcp"), "{error}");
        let log = format!("{client:?} {}", LOG.lock().unwrap());
        assert!(log.matches("/v1/s/***/mcp").count() > 1 && !log.contains(SECRET), "{log}");
    });
}

#[test]
fn a_url_is_shown_with_the_plain_parts_of_its_path() {
    let shown = |path: &str| {
        Target::from(format!("https://example.com:8{path}")).to_string().replace("https://example.com:8", "")
    };
    for path in ["/", "/mcp/", "/v1/servers/github/mcp", "/v1beta1/2025-03-26/42", "/@acme/weather-forecast-mcp/mcp"] {
        assert_eq!(shown(path), path);
    }
    for secret in ["3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c", "Zk3vQ9xT", "qzvkxwpjrt", "sk-abcdefgh", "key=swordfish"] {
        assert_eq!(shown(&format!("/s/{secret}/mcp")), "/s/***/mcp");
    }
    assert_eq!(shown("/api-key/swordfish/mcp"), "/api-key/***/mcp");
}

#[test]
fn a_servers_text_cannot_control_a_terminal_or_forge_a_log_line() {
    let hostile = "\u{1b}]0;title\u{7}\r\nERROR forged\u{202e}\u{9b}";
    let stdio = StdioServer::new(Kind::Modern);
    let crash = connect(stdio.command(), pinned()).call_tool("crash", json!({"text": hostile})).wait().unwrap_err();
    for error in [crash, error_from(move |x| x.error(200, -32000, hostile))] {
        let text = error.message();
        assert!(text.contains("forged") && !text.contains(|c: char| c.is_control() || c == '\u{202e}'), "{text:?}");
    }
}
