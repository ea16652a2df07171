//! tinyproxy as a forward proxy. It is named in an option, since the variables never apply to loopback.

use crate::programs::{Keys, Middlebox};
use crate::*;

fn through(proxy: &Middlebox, password: &str, options: Options) -> Options {
    options.proxy(format!("http://ada:{password}@127.0.0.1:{}", proxy.port))
}

#[test]
fn plain_http_is_forwarded() {
    let proxy = Middlebox::forward_proxy();
    for (server, era) in each_server() {
        assert_everything_passes(&server.url(), through(&proxy, "sesame", options()), &server, era);
        for message in server.wire().messages() {
            assert!(message.header("via").is_some() && message.header("proxy-authorization").is_none());
        }
    }
}

#[test]
fn https_is_tunnelled() {
    let (proxy, keys) = (Middlebox::forward_proxy(), Keys::new());
    for (server, era) in each_server() {
        let front = Middlebox::tls_front(&server, &keys, "TLSv1.3");
        let options = through(&proxy, "sesame", keys.presented_by(keys.trusting()));
        assert_everything_passes(&front.url("https"), options, &server, era);
        assert!(proxy.log().contains(&format!("CONNECT 127.0.0.1:{}", front.port)));
    }
}

#[test]
fn a_missing_or_wrong_password_is_blamed_on_the_proxy() {
    let (proxy, server) = (Middlebox::forward_proxy(), HttpServer::start(Kind::Modern));
    for (url, options) in [
        (server.url(), options().proxy(format!("127.0.0.1:{}", proxy.port))),
        (server.url().replace("http", "https"), through(&proxy, "hunter2", options())),
    ] {
        let error = echo(&Client::new(url, options).unwrap(), "hi").unwrap_err();
        assert!(error.message().contains("proxy") && !error.message().contains("hunter2"), "{error}");
        assert!(!error.outcome_unknown());
    }
    assert!(server.wire().messages().is_empty());
}
