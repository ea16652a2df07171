//! Authorization, against the fixture's authorization server. Every address that a test names is its own, on 127.0.0.1.

mod closing;
mod cookies;
mod credentials;
mod failed_saves;
mod file;
mod groups;
mod guards;
mod login;
#[cfg(unix)]
mod processes;
mod refresh;
mod refused_calls;
#[cfg(feature = "legacy")]
mod sessions;
mod tokens;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mcpdual_core::{Auth, Client, Error, ErrorKind, HandlerError, LoginStore, Options, Result};
use mcpdual_fixtures::{Config, Exchange, HttpServer, Kind, Message};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Server, assert_works};

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const ISSUER_METADATA: &str = "/.well-known/oauth-authorization-server";
const TOKEN: &str = "/oauth/token";

fn protected() -> HttpServer {
    scripted(|x| x.standard())
}

fn scripted(script: impl Fn(&mut Exchange) + Send + Sync + 'static) -> HttpServer {
    HttpServer::scripted(Config::new(Kind::Modern).auth(true), script)
}

/// A protected server whose JSON answers at `path` pass through `edit`.
fn editing(path: &'static str, edit: impl Fn(&mut Value) + Send + Sync + 'static) -> HttpServer {
    scripted(move |x| if x.path.starts_with(path) { answer_edited(x, &edit) } else { x.standard() })
}

fn answer_edited(x: &mut Exchange, edit: impl Fn(&mut Value)) {
    let mut document: Value = serde_json::from_str(&x.standard_response()).unwrap();
    edit(&mut document);
    answer(x, if document["error"].is_null() { 200 } else { 400 }, document);
}

fn answer(x: &mut Exchange, status: u16, document: Value) {
    x.respond(status, "application/json", document.to_string());
}

fn is_refresh(request: &Message) -> bool {
    request.body.contains("grant_type=refresh_token")
}

fn requests_to(server: &HttpServer, path: &str) -> Vec<Message> {
    server.wire().messages().into_iter().filter(|request| request.path.starts_with(path)).collect()
}

fn get(url: &str) -> ureq::http::Response<ureq::Body> {
    ureq::get(url).config().proxy(None).max_redirects(0).http_status_as_error(false).build().call().unwrap()
}

/// Plays the user, and returns where their browser is sent back to.
fn approve(page: &str) -> String {
    get(page).headers()["location"].to_str().unwrap().into()
}

fn parameter(url: &str, wanted: &str) -> String {
    url::Url::parse(url).unwrap().query_pairs().find(|(name, _)| name == wanted).unwrap().1.into()
}

fn with_user() -> Auth {
    Auth::oauth().on_authorize(|request| Ok(Some(approve(&request.url))))
}

fn client(server: &HttpServer, auth: Auth) -> Client {
    server.client_with(Options::new().auth(auth))
}

/// A client that has logged in and has no user any more, so that only a refresh can keep it working.
fn logged_in(server: &HttpServer, auth: Auth) -> Client {
    let client = client(server, auth);
    client.finish_login(&approve(&client.begin_login().wait().unwrap().url)).wait().unwrap();
    assert_works(&client);
    client
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, text: &str) -> Error {
    let Err(error) = outcome else { panic!("it succeeded, and should have failed with \"{text}\"") };
    assert!(error.kind() == kind && error.message().contains(text), "expected {kind:?} with \"{text}\": {error:?}");
    error
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// A login file that does not exist yet, in a folder of its own.
struct Logins {
    path: PathBuf,
    folder: TempDir,
}

impl Logins {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: folder.path().join("logins.json"), folder }
    }

    fn auth(&self) -> Auth {
        Auth::oauth().file(&self.path)
    }

    fn read(&self) -> Value {
        read_json(&self.path)
    }

    fn edit(&self, server: &HttpServer, edit: impl FnOnce(&mut Value)) {
        let mut whole = self.read();
        edit(&mut whole["logins"][server.url()]);
        std::fs::write(&self.path, whole.to_string()).unwrap();
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).expect("the file is not whole")
}

#[derive(Clone, Default)]
struct HostStore {
    values: Arc<Mutex<HashMap<String, String>>>,
    is_full: Arc<Mutex<bool>>,
}

impl LoginStore for HostStore {
    fn load(&self, key: &str) -> std::result::Result<Option<String>, HandlerError> {
        Ok(self.values.lock().unwrap().get(key).cloned())
    }

    fn save(&self, key: &str, value: Option<&str>) -> std::result::Result<(), HandlerError> {
        match value {
            _ if *self.is_full.lock().unwrap() => return Err(format!("the store is full: {value:?}").into()),
            Some(value) => self.values.lock().unwrap().insert(key.into(), value.into()),
            None => self.values.lock().unwrap().remove(key),
        };
        Ok(())
    }
}
