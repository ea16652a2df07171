//! `login` and `logout`.

use std::io;
use std::sync::mpsc;
use std::thread;

use mcpdual_core::{Auth, Client, Error, ErrorKind, LoginResult, Result};

use crate::args::Login;
use crate::failure::Outcome;
use crate::output::Output;
use crate::server::{SelectedServer, ServerArgs, logins};
use crate::terminal::{self, PLAIN, ask, signals};

pub fn login(Login { flags, selection }: Login, out: &mut Output) -> Outcome {
    let (SelectedServer { target, options, label }, operands) =
        selection.single(Some(Auth::oauth().file(logins::file()?)))?;
    operands.end()?;
    let auth = flags.applied_to(options.current_auth())?;
    let is_client_credentials = auth.is_client_credentials();
    let client = Client::new(target, options.auth(auth))?;
    let login = if is_client_credentials {
        client.login().cancel_on(signals::token()).wait()?
    } else {
        log_in_with_browser(&client, !flags.no_browser)?
    };
    if out.is_json { out.json(login.json().as_str()) } else { out.text(&format!("Logged in to {label}.")) }
}

pub fn logout(selection: ServerArgs, out: &mut Output) -> Outcome {
    let (SelectedServer { target, options, label }, operands) = selection.single(None)?;
    operands.end()?;
    let logout = Client::new(target, options)?.logout().cancel_on(signals::token()).wait()?;
    match (out.is_json, logout.was_logged_in) {
        (true, _) => out.json(logout.json().as_str()),
        (false, true) => out.text(&format!("Logged out of {label}.")),
        (false, false) => out.text(&format!("There was no login for {label}.")),
    }
}

/// Takes the redirect from loopback or from stdin, whichever has it first.
fn log_in_with_browser(client: &Client, opens_browser: bool) -> Result<LoginResult> {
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
