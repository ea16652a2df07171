//! A host that logs everything at trace keeps that level, and still sees no credential.

use std::sync::Mutex;

use mcpdual_fixtures::{Tls, TlsServer};

use super::*;

const SECRET: &str = "hunter2";

static LOG: Mutex<String> = Mutex::new(String::new());

/// Takes the records of our dependencies too.
struct Everything;

impl log::Log for Everything {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let line = format!("{}: {}\n", record.target(), record.args());
        LOG.lock().unwrap().push_str(&line);
    }

    fn flush(&self) {}
}

#[test]
fn the_level_is_untouched_and_no_credential_is_logged() {
    in_own_process(&[], || {
        log::set_logger(&Everything).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        // Long enough that a dump in short rows still shows a whole copy.
        let secret = SECRET.repeat(9);
        let script = |x: &mut Exchange| {
            x.add_header("Set-Cookie", &format!("sticky={}", SECRET.repeat(9)));
            x.standard();
        };
        let call = |origin: String, options: Options| {
            let url = format!("{}/mcp?key={secret}", origin.replace("//", &format!("//ada:{secret}@")));
            let client = connect(url, options.header("X-Key", &secret));
            assert_eq!([echo(&client, "hi").unwrap(), awaited_echo(&client).unwrap()], ["hi"; 2]);
        };
        let plain = HttpServer::scripted(Kind::Modern, script);
        call(plain.origin(), options());
        call("http://logged.invalid".into(), options().proxy(format!("ada:{secret}@127.0.0.1:{}", plain.port())));
        for protocol in ["http/1.1", "h2"] {
            let server = TlsServer::scripted(Kind::Modern, Tls::new().protocols(&[protocol]), script);
            call(server.origin(), options().ca_file(server.ca_file()));
        }

        assert_eq!(log::max_level(), log::LevelFilter::Trace);
        let log = LOG.lock().unwrap().clone();
        assert!(log.contains("connected"), "{log}");
        // The second is `ada:hunter` in Base64, and the last two are `hunter` as bytes.
        for form in [SECRET, "YWRhOmh1bnRl", "68756e746572", "104, 117, 110, 116, 101, 114"] {
            assert_eq!(log.lines().find(|line| line.contains(form)), None);
        }
    });
}
