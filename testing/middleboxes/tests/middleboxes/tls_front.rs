//! nginx as a TLS front that demands a client certificate.

use crate::programs::{Keys, Middlebox};
use crate::*;

const PROTOCOLS: [&str; 2] = ["TLSv1.2", "TLSv1.3"];

#[test]
fn everything_passes_with_a_client_certificate() {
    let keys = Keys::new();
    for protocol in PROTOCOLS {
        for (server, era) in each_server() {
            let front = Middlebox::tls_front(&server, &keys, protocol);
            assert_everything_passes(&front.url("https"), keys.presented_by(keys.trusting()), &server, era);
            assert!(server.wire().messages().iter().all(|message| message.header("x-client") == Some("CN=client")));
        }
    }
}

#[test]
fn a_refusal_says_what_is_missing_and_nothing_reaches_the_server() {
    let (keys, strangers, server) = (Keys::new(), Keys::new(), HttpServer::start(Kind::Modern));
    for protocol in PROTOCOLS {
        let front = Middlebox::tls_front(&server, &keys, protocol);
        for (scheme, options, words) in [
            ("https", keys.presented_by(options()), "ca_file"),
            ("https", keys.trusting(), "No required SSL certificate"),
            ("https", strangers.presented_by(keys.trusting()), "certificate"),
            ("http", options(), "HTTPS port"),
        ] {
            let error = echo(&Client::new(front.url(scheme), options).unwrap(), "hi").unwrap_err();
            assert!(error.message().contains(words) && !error.outcome_unknown(), "{protocol}: {error:?}");
        }
    }
    assert!(server.wire().messages().is_empty());
}

#[test]
fn a_server_that_dies_behind_the_front_leaves_the_outcome_unknown() {
    let (keys, server) = (Keys::new(), HttpServer::start(Kind::Modern));
    let front = Middlebox::tls_front(&server, &keys, "TLSv1.3");
    let client = Client::new(front.url("https"), keys.presented_by(keys.trusting())).unwrap();
    let error = client.call_tool("crash", ()).wait().unwrap_err();
    assert_eq!((error.status(), error.outcome_unknown(), server.wire().runs("crash")), (Some(502), true, 1));
    assert_eq!(echo(&client, "next").unwrap(), "next");
}
