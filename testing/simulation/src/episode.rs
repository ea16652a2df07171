//! One server, its clients and their concurrent callers, from the first call to the close.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, process, thread};

use mcpdual_core::{Auth, Call, CancelToken, Client, Options, Result, Target};
use mcpdual_fixtures::{HttpServer, TlsServer};
use serde_json::json;

use crate::judge::Record;
use crate::ledger;
use crate::plan::{Fault, Plan};
use crate::server::{NOTES, Script};

/// No server here takes this long, so a call that does has hung.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn run(plan: Plan) -> Vec<Record> {
    let ledger = env::temp_dir().join(format!("mcpdual-ledger-{}", process::id()));
    let script = Arc::new(Script::new(plan, &ledger));
    let http2 = plan.http2_streams.map(|max_streams| script.clone().serve_http2(max_streams));
    let http1 = (plan.is_http && http2.is_none()).then(|| script.clone().serve_http());
    let server = http2.as_deref().or(http1.as_ref());
    let program = env::current_exe().expect("cannot find this program").display().to_string();
    let target: Target = match http2.as_ref().map(TlsServer::url).or(http1.as_ref().map(HttpServer::url)) {
        Some(url) => url.into(),
        None => vec![program, "serve".into(), plan.seed.to_string(), ledger.display().to_string()].into(),
    };
    let options = options(plan, http2.as_ref());
    let first = Client::new(target.clone(), options.clone()).unwrap();
    let options = if plan.shares_session {
        first.connect().wait().unwrap();
        options.legacy_session_id(first.legacy_session_id().expect("the server opened no session"))
    } else {
        options
    };
    let others = (1..plan.clients).map(|_| Client::new(target.clone(), options.clone()).unwrap());
    let clients: Vec<_> = std::iter::once(first).chain(others).collect();

    let next = AtomicUsize::new(0);
    let caller = || -> Vec<_> {
        let calls = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let make = |call| (call, make_call(plan, call, &clients[call % plan.clients], server));
        calls.take_while(|call| *call < plan.calls()).map(make).collect()
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let callers: Vec<_> = (0..plan.callers).map(|_| scope.spawn(caller)).collect();
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });

    clients.iter().for_each(|client| client.close().wait().unwrap());
    let mut connections = http2.iter().flat_map(TlsServer::connections);
    assert!(connections.all(|connection| connection.is_http2), "a client passed over HTTP/2");
    drop((http1, http2));
    // A call that was given up may still be running.
    while Arc::strong_count(&script) > 1 {
        thread::sleep(Duration::from_millis(1));
    }
    let runs = ledger::take_runs(&ledger, plan.calls());
    outcomes
        .into_iter()
        .map(|(call, outcome)| Record { call, fate: plan.fate(call), runs: runs[call], outcome })
        .collect()
}

fn options(plan: Plan, http2: Option<&TlsServer>) -> Options {
    let mut options = Options::new().legacy_sessions(true).timeout(PATIENCE).max_restarts(usize::MAX);
    if let Some(server) = http2 {
        options = options.ca_file(server.ca_file());
    }
    if let Some(bound) = plan.max_connections {
        options = options.max_connections(bound);
    }
    if plan.has_tokens {
        let issued = AtomicUsize::new(0);
        options = options
            .auth(Auth::token_callback(move |_| Ok(format!("token-{}", issued.fetch_add(1, Ordering::Relaxed)))));
    }
    options
}

fn make_call(plan: Plan, call: usize, client: &Client, server: Option<&HttpServer>) -> Result<String> {
    let fate = plan.fate(call);
    if let (Fault::Restart, Some(server)) = (fate.fault, server) {
        server.expire_sessions();
        server.close_connections();
    }
    if fate.is_read {
        let read = with_fault(client.read_resource(&format!("{NOTES}{call}")), plan, call);
        let result = if fate.is_awaited { pollster::block_on(read.into_future()) } else { read.wait() }?;
        Ok(result.contents.into_iter().filter_map(|contents| contents.text).collect())
    } else {
        let echo = with_fault(client.call_tool("echo", json!({"text": call.to_string()})), plan, call);
        Ok(if fate.is_awaited { pollster::block_on(echo.into_future()) } else { echo.wait() }?.text())
    }
}

fn with_fault<T>(request: Call<T>, plan: Plan, call: usize) -> Call<T> {
    match plan.fate(call).fault {
        Fault::Silence => request.timeout(Duration::from_millis(20)),
        Fault::Impatient => request.timeout(Duration::from_micros(plan.rng("timeout", call as u64).u64(1..3000))),
        Fault::Cancelled => {
            let token = CancelToken::new();
            request.cancel_on(&token).on_progress(move |_| token.cancel())
        }
        _ => request,
    }
}
