//! Every hostile server, in a process that may use 1 GiB. `make soak-rust` runs them against the default limits.

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::json;

use super::*;

const CAP_BYTES: u64 = 1 << 30;

/// `None` is a case that does no harm.
const CASES: [(&str, Option<ErrorKind>); 10] = [
    ("endless", Some(ErrorKind::Limit)),
    ("bomb", Some(ErrorKind::Limit)),
    ("dense", Some(ErrorKind::Limit)),
    ("list", Some(ErrorKind::Limit)),
    ("nesting", Some(ErrorKind::Limit)),
    ("stderr", None),
    ("notifications", Some(ErrorKind::Timeout)),
    ("progress", Some(ErrorKind::Timeout)),
    ("drip", Some(ErrorKind::Timeout)),
    ("deaf", Some(ErrorKind::Timeout)),
];

fn cap_memory() {
    setrlimit(Resource::Data, Rlimit { current: Some(CAP_BYTES), maximum: Some(CAP_BYTES) }).unwrap();
}

fn meet(case: &str, target: Target, options: Options) -> Option<ErrorKind> {
    let client = connect(target, options);
    let outcome = match case {
        "list" => client.list_prompts().wait().map(drop),
        _ => pollster::block_on(client.call_tool("echo", json!({"text": "hi"})).on_progress(drop).into_future())
            .map(drop),
    };
    client.close().wait().unwrap();
    outcome.err().map(|error| error.kind())
}

/// `flood` is how long a server that never answers is endured.
fn meet_every_case(limits: Options, flood: Duration) {
    cap_memory();
    for (case, expected) in CASES {
        let time = if expected == Some(ErrorKind::Timeout) { flood } else { PATIENCE };
        let flags = ["--hostile", case];
        let on_http = [Outside::start(&flags), Outside::start(&[&flags[..], &["--sse"]].concat())];
        let mut targets: Vec<Target> = on_http.iter().map(|server| server.url.clone().into()).collect();
        match case {
            "bomb" => {}
            "stderr" => targets = vec![on_stdio(&flags)],
            _ => targets.push(on_stdio(&flags)),
        }
        for target in targets {
            let (shown, options) = (target.to_string(), limits.clone().timeout(time).max_timeout(time));
            assert_eq!(meet(case, target, options), expected, "{case} on {shown}");
        }
    }
    print_peak();
}

fn print_peak() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
}

#[test]
fn no_hostile_server_passes_the_cap() {
    in_own_process(&[], || meet_every_case(pinned().max_message_bytes(1 << 20).max_pages(50), BRIEF));
}

#[test]
#[ignore = "run by make soak-rust"]
fn soak_no_hostile_server_passes_the_cap() {
    in_own_process(&[], || meet_every_case(pinned(), Duration::from_secs(5)));
}

/// The messages that cost the most memory of all that the default limits let through.
#[test]
#[ignore = "run by make soak-rust"]
fn soak_no_message_within_the_limits_passes_the_cap() {
    in_own_process(&[], || {
        cap_memory();
        for (start, part, count, end) in [
            (r#"{"jsonrpc":"2.0","id":1,"result":{"text":""#, "xxxxxxxx", (16 << 20) - 10, r#""}}"#),
            (r#"{"jsonrpc":"2.0","id":1,"result":{"#, r#""":1,"#, 4_500_000, r#""":1}}"#),
            (r#"{"jsonrpc":"2.0","id":1,"result":{"prompts":["#, "{},", 1_850_000, "{}]}}"),
            (r#"{"jsonrpc":"2.0","id":1,"result":{"prompts":["#, "1,", 16_700_000, "1]}}"),
            (r#"{"jsonrpc":"2.0","id":1,"result":{"prompts":[{"#, r#""":1,"#, 4_500_000, r#""":1}]}}"#),
            ("[", "1,", 2_000_000, r#"{"jsonrpc":"2.0","id":1,"result":{}}]"#),
        ] {
            let server = HttpServer::scripted(Kind::Modern, move |x| {
                x.open_stream(200, "application/json");
                x.write(start);
                let thousand = part.repeat(1000);
                (0..count / 1000).for_each(|_| x.write(&thousand));
                x.write(end);
                x.end();
            });
            connect(server.url(), pinned()).list_prompts().wait().unwrap();
        }
        print_peak();
    });
}
