//! Starts nginx and tinyproxy on loopback, each in a folder of its own, and makes certificates with openssl.

use std::collections::BTreeSet;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mcpdual_core::Options;
use mcpdual_fixtures::HttpServer;
use tempfile::TempDir;

use crate::{PATIENCE, options};

/// A running program, which is killed when this is dropped.
pub struct Middlebox {
    child: Child,
    folder: TempDir,
    pub port: u16,
}

impl Middlebox {
    /// `config` may name the port as `$PORT`. Neither program forks, so killing it leaves nothing behind.
    fn start(program: &str, arguments: &[&str], config: &str) -> Self {
        // Clients remember an origin's era, so no port is used twice.
        static USED: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
        let mut used = USED.lock().unwrap();
        let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let port = std::iter::repeat_with(free_port).find(|port| used.insert(*port)).unwrap();

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("config"), config.replace("$PORT", &port.to_string())).unwrap();
        let child = Command::new(program).args(arguments).current_dir(&folder).spawn();
        let mut started = Self { child: child.unwrap_or_else(|e| panic!("cannot run {program}: {e}")), folder, port };
        let deadline = Instant::now() + PATIENCE;
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            let is_starting = started.child.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(is_starting, "{program} did not start: {}", started.log());
            std::thread::sleep(Duration::from_millis(10));
        }
        started
    }

    /// `http` is the body of nginx's block of that name.
    pub fn nginx(http: &str) -> Self {
        let folders = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|use_| format!("{use_}_temp_path .;"));
        let config = format!(
            "daemon off; master_process off; pid pid; error_log log; events {{}}
             http {{
                 access_log off; client_body_buffer_size 1m; {}
                 proxy_http_version 1.1; proxy_buffering off;
                 {http}
             }}",
            folders.concat()
        );
        Self::start("nginx", &["-p", ".", "-c", "config"], &config)
    }

    /// Serves `server` over TLS and gzip, to clients that have the certificate.
    pub fn tls_front(server: &HttpServer, keys: &Keys, protocol: &str) -> Self {
        let (keys, origin) = (keys.0.path().display(), server.origin());
        Self::nginx(&format!(
            "server {{
                 listen 127.0.0.1:$PORT ssl; ssl_protocols {protocol};
                 ssl_certificate {keys}/server.crt; ssl_certificate_key {keys}/server.key;
                 ssl_verify_client on; ssl_client_certificate {keys}/ca.crt;
                 gzip on; gzip_types application/json text/event-stream;
                 location / {{ proxy_pass {origin}; proxy_set_header X-Client $ssl_client_s_dn; }}
             }}"
        ))
    }

    /// Serves `server` over HTTP/2 and gzip, and tells it the protocol and the connection. `settings` are more directives.
    pub fn http2_front(server: &HttpServer, keys: &Keys, settings: &str) -> Self {
        let (keys, origin) = (keys.0.path().display(), server.origin());
        Self::nginx(&format!(
            "server {{
                 listen 127.0.0.1:$PORT ssl http2; ssl_protocols TLSv1.3; {settings}
                 ssl_certificate {keys}/server.crt; ssl_certificate_key {keys}/server.key;
                 gzip on; gzip_types application/json text/event-stream;
                 location / {{
                     proxy_pass {origin};
                     proxy_set_header X-Protocol $server_protocol; proxy_set_header X-Connection $connection;
                 }}
             }}"
        ))
    }

    /// Lets `ada` in with the password `sesame`.
    pub fn forward_proxy() -> Self {
        let config = "Listen 127.0.0.1\nPort $PORT\nLogFile \"log\"\nTimeout 60\nBasicAuth ada sesame\n";
        Self::start("tinyproxy", &["-d", "-c", "config"], config)
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://127.0.0.1:{}/mcp", self.port)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Middlebox {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// An authority, with a certificate for the server and one for the client.
pub struct Keys(TempDir);

impl Keys {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let issued = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        for (name, flags) in [("ca", ""), ("server", issued), ("client", issued)] {
            make_certificate(folder.path(), name, flags);
        }
        Self(folder)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn trusting(&self) -> Options {
        options().ca_file(self.file("ca.crt"))
    }

    pub fn presented_by(&self, options: Options) -> Options {
        options.client_certificate(self.file("client.crt")).client_key(self.file("client.key"))
    }
}

fn make_certificate(folder: &Path, name: &str, flags: &str) {
    let arguments = format!(
        "req -x509 -days 1 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN={name} -keyout {name}.key -out {name}.crt {flags}"
    );
    let output = Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
