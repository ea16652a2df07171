//! Keeping a login alive.

use std::sync::atomic::{AtomicBool, Ordering};

use mcpdual_core::CancelToken;
use serde_json::json;

use super::*;
use crate::support::{echo, in_parallel};

#[test]
fn many_calls_that_meet_an_expired_token_cause_one_refresh() {
    const CALLS: usize = 16;
    let server = scripted(|x| {
        if is_refresh(x) {
            x.wire().wait_for(|wire| wire.count("tools/call") > CALLS);
        }
        x.standard();
    });
    let client = logged_in(&server, Auth::oauth());
    server.auth().expire_tokens();
    in_parallel(CALLS, |n| match n % 2 {
        0 => assert_works(&client),
        _ => drop(pollster::block_on(client.call_tool("echo", json!({"text": "hi"})).into_future()).unwrap()),
    });
    let counts = server.auth().counts();
    assert_eq!((counts.refreshes, counts.refused, server.wire().runs("echo")), (1, 0, CALLS + 1));
}

#[test]
fn a_token_that_is_due_is_renewed_before_it_is_sent() {
    let (server, logins) = (protected(), Logins::new());
    logged_in(&server, logins.auth());
    logins.edit(&server, |login| login["renewAt"] = json!(1));
    assert_works(&client(&server, logins.auth()));
    assert_eq!((server.auth().counts().refreshes, server.wire().count("tools/call")), (1, 2));
}

#[test]
fn a_token_that_is_due_still_serves_while_its_issuer_is_down() {
    let server = scripted(|x| if is_refresh(x) { x.respond(503, "", "") } else { x.standard() });
    let logins = Logins::new();
    logged_in(&server, logins.auth());
    logins.edit(&server, |login| login["renewAt"] = json!(1));
    let client = client(&server, logins.auth());
    (0..3).for_each(|_| assert_works(&client));
    assert_eq!(requests_to(&server, TOKEN).iter().filter(|request| is_refresh(request)).count(), 1);
}

#[test]
fn a_refresh_that_fails_for_a_passing_reason_keeps_the_login() {
    let faults: [fn(&mut Exchange); 8] = [
        |x| x.drop_connection(),
        |x| x.respond(502, "text/html", "<h1>Bad gateway</h1>"),
        |x| x.respond(200, "text/html", "<h1>Join this network</h1>"),
        |x| answer(x, 500, json!({"error": "invalid_grant"})),
        |x| answer(x, 429, json!({"error": "too_many"})),
        |x| answer(x, 400, json!({"error": "temporarily_unavailable"})),
        |x| answer(x, 403, json!({"error": "blocked by the firewall"})),
        |x| answer(x, 404, json!({"error": "Not Found"})),
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let has_failed = AtomicBool::new(false);
        let server = scripted(move |x| match is_refresh(x) && !has_failed.swap(true, Ordering::SeqCst) {
            true => fault(x),
            false => x.standard(),
        });
        let logins = Logins::new();
        let (client, before) = (logged_in(&server, logins.auth()), logins.read());
        server.auth().expire_tokens();
        assert!(!echo(&client, "hi").unwrap_err().outcome_unknown(), "fault {index}");
        assert_eq!(logins.read(), before, "fault {index}");
        assert_works(&client);
    }
}

#[test]
fn an_issuer_that_will_not_refresh_leads_to_a_new_login() {
    let server = scripted(|x| if is_refresh(x) { x.respond(400, "text/plain", "No") } else { x.standard() });
    let client = client(&server, with_user());
    assert_works(&client);
    server.auth().expire_tokens();
    assert_works(&client);
    assert_eq!(server.auth().counts().logins, 2);
}

#[test]
fn a_revoked_login_is_tried_once_and_then_asked_for_again() {
    let (server, logins) = (protected(), Logins::new());
    let first = logged_in(&server, logins.auth());
    server.auth().revoke_logins();
    for _ in 0..2 {
        assert_fails(echo(&first, "hi"), ErrorKind::Auth, "wants a new login");
    }
    assert_works(&client(&server, with_user().file(&logins.path)));
    assert_works(&first);
    assert_eq!(server.auth().counts().refused, 1);
}

#[test]
fn an_answer_without_a_refresh_token_keeps_the_old_one() {
    for absent in [json!(null), json!("")] {
        let server = scripted(move |x| match is_refresh(x) {
            true => answer_edited(x, |tokens| tokens["refresh_token"] = absent.clone()),
            false => x.standard(),
        });
        let logins = Logins::new();
        let (client, before) = (logged_in(&server, logins.auth()), logins.read()["logins"][server.url()].take());
        server.auth().expire_tokens();
        assert_works(&client);
        let after = &logins.read()["logins"][server.url()];
        assert_ne!(after["accessToken"], before["accessToken"]);
        assert_eq!(after["refreshToken"].as_str().unwrap(), before["refreshToken"]);
    }
}

#[test]
fn a_cancelled_call_does_not_lose_the_next_refresh_token() {
    for auth in [|logins: &Logins| logins.auth(), |_: &Logins| Auth::oauth().store(HostStore::default())] {
        let (cancel, gate, logins) = (CancelToken::new(), Arc::new(Mutex::new(())), Logins::new());
        let (cancelling, passing) = (cancel.clone(), gate.clone());
        let server = scripted(move |x| {
            if is_refresh(x) {
                cancelling.cancel();
                drop(passing.lock().unwrap());
            }
            x.standard();
        });
        let client = logged_in(&server, auth(&logins));
        server.auth().expire_tokens();
        let closed = gate.lock().unwrap();
        let error = client.call_tool("echo", json!({"text": "hi"})).cancel_on(&cancel).wait().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled);
        drop(closed);
        assert_works(&client);
        let counts = server.auth().counts();
        assert_eq!((counts.refreshes, counts.refused), (1, 0));
    }
}
