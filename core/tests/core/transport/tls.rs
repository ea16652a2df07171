//! TLS: whom we trust, how we prove who we are, and what a broken connection means under it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::Arc;

use mcpdual_core::{Client, ErrorKind, Options};
use mcpdual_fixtures::{Event, Exchange, HttpServer, Kind};
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::*;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    folder: tempfile::TempDir,
}

impl Authority {
    pub fn new() -> Self {
        let issuer = CertifiedIssuer::self_signed(as_authority(naming("authority")), KeyPair::generate().unwrap());
        Self { issuer: issuer.unwrap(), folder: tempfile::tempdir().unwrap() }
    }

    fn issue(&self, params: CertificateParams) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (params.signed_by(&key, &self.issuer).unwrap(), key)
    }

    fn file(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn trusted(&self) -> Options {
        options().ca_file(self.file("ca.pem", self.issuer.pem()))
    }

    pub fn server_for(&self, host: &str) -> Arc<ServerConfig> {
        server_config(self.issue(naming(host)), None)
    }
}

fn naming(host: &str) -> CertificateParams {
    let mut params = CertificateParams::new([host.to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, host);
    params
}

fn as_authority(mut params: CertificateParams) -> CertificateParams {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

fn expired(mut params: CertificateParams) -> CertificateParams {
    params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    params
}

#[allow(deprecated)]
fn server_config((certificate, key): (Certificate, KeyPair), clients: Option<&Authority>) -> Arc<ServerConfig> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.issuer.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
    });
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = builder.with_client_cert_verifier(verifier).with_single_cert(vec![certificate.into()], key.into());
    Arc::new(config.unwrap())
}

pub fn accept(config: &Arc<ServerConfig>, socket: TcpStream) -> io::Result<impl Read + Write + use<>> {
    Ok(StreamOwned::new(ServerConnection::new(config.clone()).map_err(io::Error::other)?, socket))
}

fn serve(config: Arc<ServerConfig>, script: fn(&mut Exchange)) -> (HttpServer, String) {
    let server = HttpServer::wrapped(Kind::Modern, move |socket| accept(&config, socket), script);
    let url = format!("https://127.0.0.1:{}/mcp", server.port());
    (server, url)
}

#[track_caller]
fn assert_refused(config: Arc<ServerConfig>, options: Options) {
    let (server, url) = serve(config, |x| x.standard());
    let client = connect(url, options.protocol_version("2026-07-28"));
    let error = client.request("test/act", json!({})).wait().unwrap_err();
    assert_error(&error, ErrorKind::Connection, "TLS");
    assert!(!error.outcome_unknown() && server.wire().messages().is_empty(), "{error}");
}

#[test]
fn an_extra_authority_is_trusted_and_the_connection_is_kept() {
    let authority = Authority::new();
    let (server, url) = serve(authority.server_for("127.0.0.1"), |x| x.standard());
    let client = connect(url, authority.trusted());
    for length in [1, 20_000, 300_000, 1] {
        assert_eq!(echo(&client, &"x".repeat(length)).unwrap().len(), length);
    }
    assert!(server.wire().messages().iter().all(|message| message.connection == 1));
}

#[test]
fn a_certificate_that_does_not_prove_the_host_gets_no_request() {
    let authority = Authority::new();
    assert_refused(authority.server_for("127.0.0.1"), options());
    assert_refused(authority.server_for("127.0.0.1"), Authority::new().trusted());
    assert_refused(authority.server_for("other.invalid"), authority.trusted());
    assert_refused(server_config(authority.issue(expired(naming("127.0.0.1"))), None), authority.trusted());
}

/// `openssl req -x509` marks what it makes as an authority, and people serve that as it is.
#[test]
fn a_self_signed_certificate_is_trusted_when_it_is_the_ca_file() {
    let files = Authority::new();
    let self_signed = |params: CertificateParams| {
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap();
        let trusting = options().ca_file(files.file(&format!("{}.pem", certificate.der().len()), certificate.pem()));
        (server_config((certificate, key), None), trusting)
    };
    for params in [naming("127.0.0.1"), as_authority(naming("127.0.0.1"))] {
        let (config, trusting) = self_signed(params);
        let (_server, url) = serve(config.clone(), |x| x.standard());
        assert_eq!(echo(&connect(url, trusting), "hi").unwrap(), "hi");
        assert_refused(config, files.trusted());
    }
    for params in [naming("other.invalid"), expired(naming("127.0.0.1"))] {
        let (config, trusting) = self_signed(as_authority(params));
        assert_refused(config, trusting);
    }
}

#[test]
fn a_client_certificate_is_presented_from_two_files_or_one() {
    let authority = Authority::new();
    let config = server_config(authority.issue(naming("127.0.0.1")), Some(&authority));
    let (_server, url) = serve(config.clone(), |x| x.standard());
    let (certificate, key) = authority.issue(naming("client"));
    let (certificate, key) = (certificate.pem(), key.serialize_pem());
    let edited = format!("\u{feff}{key}subject=client\n{certificate}").replace('\n', " \r\n  ");
    let trusted = || authority.trusted().protocol_version("2026-07-28");
    for options in [
        trusted().client_certificate(authority.file("a.crt", certificate)).client_key(authority.file("a.key", key)),
        trusted().client_certificate(authority.file("both.pem", edited)),
    ] {
        assert_eq!(echo(&connect(&url, options), "hi").unwrap(), "hi");
    }
    assert_refused(config, authority.trusted());
}

#[test]
fn a_mistake_in_a_pem_file_is_named_at_once_without_quoting_it() {
    let authority = Authority::new();
    let (certificate, key) = authority.issue(naming("client"));
    let (certificate, key) = (authority.file("a.crt", certificate.pem()), key.serialize_pem());
    let other_key = authority.file("b.key", KeyPair::generate().unwrap().serialize_pem());
    let not_a_certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (options, words) in [
        (options().ca_file(authority.folder.path().join("absent.pem")), "absent.pem"),
        (options().ca_file(authority.file("key.pem", &key)), "no certificate"),
        (options().ca_file(authority.file("cut.pem", &authority.issuer.pem()[..100])), "damaged"),
        (options().ca_file(authority.file("junk.pem", not_a_certificate)), "no usable certificate"),
        (options().client_certificate(&certificate), "no unencrypted private key"),
        (options().client_certificate(&certificate).client_key(&other_key), "not a pair"),
        (options().client_certificate(&certificate).client_key(&key), "not its contents"),
        (options().client_key(&other_key), "client_certificate is not"),
    ] {
        let error = Client::new("https://127.0.0.1/mcp", options).unwrap_err();
        assert_error(&error, ErrorKind::Config, words);
        assert!(!error.message().contains(key.lines().nth(1).unwrap()));
    }
}

#[test]
fn a_connection_that_the_server_closed_while_idle_costs_no_call() {
    let authority = Authority::new();
    let (server, url) = serve(authority.server_for("127.0.0.1"), |x| x.standard());
    let client = connect(url, authority.trusted());
    for connection in 1..=3 {
        server.close_connections();
        server.wire().wait_for(|wire| wire.events().contains(&Event::Disconnect { connection }));
        assert_eq!(echo(&client, "hi").unwrap(), "hi");
    }
}

#[test]
fn an_alert_after_the_request_leaves_the_outcome_unknown() {
    let authority = Authority::new();
    let config = authority.server_for("127.0.0.1");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = StreamOwned::new(ServerConnection::new(config).unwrap(), listener.accept().unwrap().0);
        stream.read_exact(&mut [0; 4]).unwrap();
        // A record that cannot be decrypted makes rustls send a fatal alert.
        stream.conn.read_tls(&mut &[&[23, 3, 3, 0, 32][..], &[0; 32]].concat()[..]).unwrap();
        stream.conn.process_new_packets().unwrap_err();
        stream.conn.write_tls(&mut stream.sock).unwrap();
        stream
    });
    let client = connect(url, authority.trusted().protocol_version("2026-07-28"));
    let error = client.request("test/act", json!({})).wait().unwrap_err();
    assert!(error.kind() == ErrorKind::Connection && error.outcome_unknown(), "{error:?}");
    server.join().unwrap();
}

#[test]
fn a_request_that_was_never_taken_whole_did_not_run() {
    let authority = Authority::new();
    let config = authority.server_for("127.0.0.1");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, token) = (format!("https://{}/mcp", listener.local_addr().unwrap()), mcpdual_core::CancelToken::new());
    let canceller = token.clone();
    let server = std::thread::spawn(move || {
        let mut stream = accept(&config, listener.accept().unwrap().0).unwrap();
        stream.read_exact(&mut [0; 4]).unwrap();
        canceller.cancel();
        stream
    });
    let client = connect(url, authority.trusted().protocol_version("2026-07-28"));
    let error = client.request("test/act", json!({"text": "x".repeat(16 << 20)})).cancel_on(&token).wait().unwrap_err();
    assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Cancelled, false));
    server.join().unwrap();
}

#[test]
fn a_hung_call_times_out_and_the_next_one_works() {
    let authority = Authority::new();
    let (_server, url) = serve(authority.server_for("127.0.0.1"), |x| x.standard());
    let client = connect(url, authority.trusted());
    let error = client.call_tool("hang", ()).timeout(BRIEF).wait().unwrap_err();
    assert_eq!((error.kind(), error.outcome_unknown()), (ErrorKind::Timeout, true));
    assert_eq!(echo(&client, "next").unwrap(), "next");
}
