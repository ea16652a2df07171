//! A host that is built with `panic = "abort"` outlives each way in which a validation is stopped.
//! `make test-core` builds it so. Only the last crate needs the flag, so nothing else is built again.

use std::time::{Duration, Instant};

use mcpdual_core::{CancelToken, Client, Error, ErrorKind, Options};
use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::{Map, Value, json};

fn failure(schema: Value, value: Value, token: &CancelToken) -> Error {
    let server = HttpServer::scripted(Kind::Modern, move |x| match x.method() {
        "tools/list" => x.result(json!({"resultType": "complete", "tools": [{"name": "t", "outputSchema": schema}]})),
        _ => x.result(json!({"structuredContent": value})),
    });
    let client = Client::new(server.url(), Options::new().validate_output(true)).unwrap();
    client.call_tool("t", ()).cancel_on(token).wait().unwrap_err()
}

/// A thread gives no event to wait on. The system cuts its name short.
fn wait_until_validating(expected: bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    let is_validator = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name.starts_with("mcpdual-valid"))
    };
    while std::fs::read_dir("/proc/self/task").unwrap().flatten().any(is_validator) != expected {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn main() {
    if !cfg!(panic = "abort") {
        panic!("build this with -C panic=abort");
    }
    let token = CancelToken::new();
    let assert_refused = |error: Error| {
        assert!(error.kind() == ErrorKind::Limit && error.message().contains("too much work"), "{error}");
    };

    let laborious = json!({"items": {"allOf": vec![json!({}); 500]}});
    assert_refused(failure(laborious.clone(), json!(vec![0; 1000]), &token));

    // The padding buys steps, so that the stack runs out first.
    let link = |n: usize| (n.to_string(), json!({"$ref": format!("#/$defs/{}", n + 1)}));
    let mut links: Map<_, _> = (0..1000).map(link).collect();
    links.insert("1000".into(), json!({"items": {"$ref": "#/$defs/0"}}));
    let nested = (0..100).fold(json!("padding".repeat(10_000)), |inner, _| json!([inner]));
    assert_refused(failure(json!({"$ref": "#/$defs/0", "$defs": links}), nested, &token));

    if cfg!(target_os = "linux") {
        wait_until_validating(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                wait_until_validating(true);
                token.cancel();
            });
            assert_eq!(failure(laborious, json!(vec![0; 500_000]), &token).kind(), ErrorKind::Cancelled);
        });
        wait_until_validating(false);
    }
}
