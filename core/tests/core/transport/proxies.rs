//! Requests through a proxy. The fixture stands in for it, and the `.invalid` host behind it is never looked up.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;

use mcpdual_core::{Client, ErrorKind};
use mcpdual_fixtures::{HttpServer, Kind};

use super::tls::{Authority, accept};
use super::*;

fn read_head(socket: &mut TcpStream) -> std::io::Result<String> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        socket.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}

#[test]
fn plain_http_is_forwarded_with_the_proxys_credentials_and_no_connection_is_reused() {
    let proxy = HttpServer::start(Kind::Modern);
    let through = options().proxy(format!("ada:p%40ss@127.0.0.1:{}", proxy.port()));
    assert_eq!(echo(&connect("http://forwarded.invalid/mcp?a=1", through), "hi").unwrap(), "hi");
    let call = &proxy.wire().sent("tools/call")[0];
    assert_eq!((call.path.as_str(), call.connection), ("http://forwarded.invalid/mcp?a=1", 2));
    assert_eq!(call.header("proxy-authorization"), Some("Basic YWRhOnBAc3M="));
}

#[test]
fn https_is_tunnelled_and_neither_side_sees_the_others_credentials() {
    let authority = Authority::new();
    let (config, (sender, heads)) = (authority.server_for("tunnelled.invalid"), mpsc::channel());
    let tunnel = move |mut socket: TcpStream| {
        sender.send(read_head(&mut socket)?).unwrap();
        socket.write_all(b"HTTP/1.0 200 Connection established\r\n\r\n")?;
        accept(&config, socket)
    };
    let server = HttpServer::wrapped(Kind::Modern, tunnel, |x| x.standard());
    let through = authority.trusted().proxy(format!("http://ada:pass@127.0.0.1:{}", server.port()));
    let client = connect("https://tunnelled.invalid/mcp", through.header("X-Key", "sesame"));
    assert_eq!(echo(&client, &"x".repeat(200_000)).unwrap().len(), 200_000);

    let [head] = &heads.try_iter().collect::<Vec<_>>()[..] else { panic!("expected one tunnel") };
    assert!(head.starts_with("CONNECT tunnelled.invalid:443 ") && head.contains("Basic YWRhOnBhc3M="), "{head}");
    assert!(!head.contains("sesame"));
    assert!(server.wire().messages().iter().all(|message| message.header("proxy-authorization").is_none()));
}

#[test]
fn a_proxy_may_speak_tls_itself() {
    let authority = Authority::new();
    let config = authority.server_for("127.0.0.1");
    let proxy = HttpServer::wrapped(Kind::Modern, move |socket| accept(&config, socket), |x| x.standard());
    let through = authority.trusted().proxy(format!("https://127.0.0.1:{}", proxy.port()));
    assert_eq!(echo(&connect("http://secure-proxy.invalid/mcp", through), "hi").unwrap(), "hi");
}

#[test]
fn a_proxys_refusal_or_absence_is_blamed_on_the_proxy() {
    let proxy = HttpServer::scripted(Kind::Modern, |x| x.respond(407, "text/plain", "who are you?"));
    let through = pinned().proxy(proxy.origin());
    for url in ["http://refused.invalid/mcp", "https://refused.invalid/mcp"] {
        let error = echo(&connect(url, through.clone()), "hi").unwrap_err();
        assert!(error.message().contains("407") && error.message().contains("proxy"), "{error}");
        assert!(!error.outcome_unknown());
    }
    drop(proxy);
    let error = echo(&connect("http://refused.invalid/mcp", through), "hi").unwrap_err();
    assert_error(&error, ErrorKind::Connection, "proxy");
}

#[test]
fn an_unusable_proxy_address_is_refused_without_showing_it() {
    let error = Client::new("http://a.invalid", options().proxy("socks5://ada:hunter2@127.0.0.1:1")).unwrap_err();
    assert_error(&error, ErrorKind::Config, "proxy");
    assert!(!error.message().contains("hunter2"));
}

#[test]
fn the_variable_is_honoured_but_never_for_loopback() {
    let proxy = HttpServer::start(Kind::Modern);
    let env = [("http_proxy", &*proxy.origin()), ("no_proxy", ""), ("NO_PROXY", "")];
    let child = in_own_process(&env, || {
        let local = HttpServer::start(Kind::Modern);
        echo(&connect(local.url(), options()), "direct").unwrap();
        echo(&connect("http://variable.invalid/mcp", options()), "proxied").unwrap();
    });
    if child.is_some() {
        let calls = proxy.wire().sent("tools/call");
        assert_eq!(calls.iter().map(|call| &call.arguments()["text"]).collect::<Vec<_>>(), ["proxied"]);
    }
}
