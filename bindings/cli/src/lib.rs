//! The `mcpdual` command, as a function so that other packages can ship it too.

// From the top layer to the bottom one. A module uses only those below it.
mod commands;
mod report;

mod args;

mod server;

mod output;

mod terminal;

mod input;

mod failure;
mod layout;

use std::ffi::OsString;

use clap::Parser;
use mcpdual_core::boundary::{Language, set_language};

use crate::args::Cli;
use crate::failure::{Failure, usage};
use crate::output::Output;
use crate::report::report;

/// Runs the command and returns its exit code. `args` starts with the program's name.
///
/// It takes over the process's logger and its handlers for Ctrl-C and termination, so exit when it returns.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    set_language(Language::Command);
    let args: Vec<OsString> = args.into_iter().collect();
    let cli = match Cli::try_parse_from(&args) {
        Ok(cli) => cli,
        Err(refusal) => return explain(&refusal, &args),
    };
    terminal::log::start(cli.verbose);
    terminal::signals::watch();
    let mut out = Output::new(cli.json);
    let outcome = commands::run(cli.command, &mut out).and_then(|()| out.flush());
    let code = match outcome {
        Ok(()) if out.is_incomplete => failure::OTHER,
        Ok(()) => 0,
        Err(failure) => report(failure, &mut out),
    };
    mcpdual_core::shutdown();
    terminal::signals::exit_code().unwrap_or(code)
}

/// Prints the help, the version, or what is wrong with the command line.
fn explain(refusal: &clap::Error, args: &[OsString]) -> u8 {
    let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    if refusal.use_stderr() && wants_json {
        let text = refusal.to_string();
        return report(Failure::from(usage(text.trim_start_matches("error: ").trim_end())), &mut Output::new(true));
    }
    let _ = refusal.print();
    if refusal.use_stderr() { failure::USAGE } else { 0 }
}
