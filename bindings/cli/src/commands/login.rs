//! `login` and `logout`.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use clap::Args;
use mcpdual_core::{Auth, Client, Error, ErrorKind, LoginResult, Result};

use crate::args::Place;
use crate::failure::Outcome;
use crate::output::Output;
use crate::server::{Single, logins, secret};
use crate::terminal::{self, PLAIN, ask, signals};

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
struct Flags {
    /// Only show the page's URL
    #[arg(long)]
    no_browser: bool,
    /// Ask for this scope, in place of those that the server lists
    #[arg(long)]
    scope: Vec<String>,
    /// The id of a client that is already registered
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR", requires = "client_id")]
    client_secret_env: Option<String>,
    /// A PEM file with that client's key, in place of a secret
    #[arg(long, value_name = "FILE")]
    private_key_file: Option<PathBuf>,
    /// Log in as that client itself, with no person and no browser
    #[arg(long, requires = "client_id")]
    client_credentials: bool,
    /// The URL of your client ID metadata document
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// Use only this authorization server
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Where the browser returns to [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "URL")]
    redirect_uri: Option<String>,
}

impl Flags {
    /// Puts the flags over the server's entry. A client that they name takes the place of the entry's as a whole.
    fn over(&self, entry: Option<&Auth>) -> Result<Auth> {
        let mut auth = match (&self.client_id, entry) {
            (Some(id), _) if self.client_credentials => Auth::client_credentials(id).file(logins::file()?),
            (None, Some(entry)) if self.client_metadata_url.is_none() => entry.clone(),
            _ => Auth::oauth().file(logins::file()?),
        };
        macro_rules! pass_on {
            ($($name:ident),*) => {$(
                if let Some(value) = &self.$name {
                    auth = auth.$name(value);
                }
            )*};
        }
        pass_on!(client_id, private_key_file, client_metadata_url, issuer, redirect_uri);
        if let Some(variable) = &self.client_secret_env {
            auth = auth.client_secret(secret(variable, "--client-secret-env")?);
        }
        let scopes = self.scope.iter().flat_map(|scopes| scopes.split_whitespace());
        Ok(if self.scope.is_empty() { auth } else { auth.scopes(scopes) })
    }
}

pub fn login(Login { flags, place }: Login, out: &mut Output) -> Outcome {
    let (Single { target, options, label }, operands) = place.single(Some(Auth::oauth().file(logins::file()?)))?;
    operands.end()?;
    let auth = flags.over(options.current_auth())?;
    let is_client_credentials = auth.is_client_credentials();
    let client = Client::new(target, options.auth(auth))?;
    let login = match is_client_credentials {
        true => client.login().cancel_on(signals::token()).wait()?,
        false => through_a_person(&client, !flags.no_browser)?,
    };
    if out.is_json { out.json(login.json().as_str()) } else { out.text(&format!("Logged in to {label}.")) }
}

pub fn logout(place: Place, out: &mut Output) -> Outcome {
    let (Single { target, options, label }, operands) = place.single(None)?;
    operands.end()?;
    let logout = Client::new(target, options)?.logout().cancel_on(signals::token()).wait()?;
    match (out.is_json, logout.was_logged_in) {
        (true, _) => out.json(logout.json().as_str()),
        (false, true) => out.text(&format!("Logged out of {label}.")),
        (false, false) => out.text(&format!("There was no login for {label}.")),
    }
}

/// Takes the redirect from loopback or from stdin, whichever has it first.
fn through_a_person(client: &Client, opens_browser: bool) -> Result<LoginResult> {
    let request = client.begin_login().cancel_on(signals::token()).wait()?;
    let advice =
        "If the browser is on another machine, it will end at a page that does not load. Paste that page's URL here.";
    terminal::say(PLAIN, "", &format!("Log in at this page:\n\n  {}\n\n{advice}", request.url));

    let (sender, outcomes) = mpsc::channel();
    if request.listening {
        let (client, sender) = (client.clone(), sender.clone());
        thread::spawn(move || match client.wait_for_login().cancel_on(signals::token()).wait() {
            // A pasted redirect came first.
            Err(error) if error.kind() == ErrorKind::Cancelled && !signals::token().is_cancelled() => {}
            outcome => drop(sender.send(outcome)),
        });
    }
    let client = client.clone();
    thread::spawn(move || from_stdin(&client).map(|outcome| sender.send(outcome)));
    if opens_browser {
        // Some browsers do not return until they are closed.
        thread::spawn(move || ask::open_in_browser(&request.url));
    }
    outcomes.recv().unwrap_or_else(|_| Err(Error::new(ErrorKind::Auth, "the input ended before a redirect was pasted")))
}

/// `None` at the end of input. A person can paste again after a slip.
fn from_stdin(client: &Client) -> Option<Result<LoginResult>> {
    for redirect in io::stdin().lines().map_while(io::Result::ok).filter(|line| !line.trim().is_empty()) {
        match client.finish_login(&redirect).cancel_on(signals::token()).wait() {
            Err(error) if error.kind() == ErrorKind::Auth && ask::has_person() => terminal::error(error.message()),
            outcome => return Some(outcome),
        }
    }
    None
}
