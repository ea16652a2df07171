//! The subcommands.

mod listen;
mod login;
mod probe;
mod prompts;
mod resources;
mod servers;
mod tools;

use clap::CommandFactory;
use mcpdual_core::boundary::json;
use mcpdual_core::{Error, ErrorKind, JsonObject};

use crate::args::{Cli, Command};
use crate::failure::{Failure, Outcome, usage};
use crate::input::arguments::Arguments;
use crate::input::schema::Schema;
use crate::layout;
use crate::output::Output;
use crate::server::{RequestFlags, Server};
use crate::terminal::{self, BOLD, DIM, PLAIN, status};

pub fn run(command: Command, out: &mut Output) -> Outcome {
    match command {
        Command::Probe(args) => probe::run(args, out),
        Command::Tools(args) => tools::list(args, out),
        Command::Call(args) => tools::call(args, out),
        Command::Resources(args) => resources::list(args, out),
        Command::Read(args) => resources::read(args, out),
        Command::Prompts(args) => prompts::list(args, out),
        Command::Prompt(args) => prompts::get(args, out),
        Command::Complete(args) => prompts::complete(args, out),
        Command::Listen(args) => listen::run(args, out),
        Command::Request(args) => request(args, out),
        Command::Servers(args) => servers::run(args, out),
        Command::Login(args) => login::login(args, out),
        Command::Logout(args) => login::logout(args, out),
        Command::Completions { shell } => {
            // clap_complete panics if it cannot write, as on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mcpdual", &mut script);
            out.text(&String::from_utf8_lossy(&script))
        }
    }
}

fn request(args: RequestFlags, out: &mut Output) -> Outcome {
    let (server, mut operands) = Server::open(args)?;
    let method = operands.required("the method")?;
    let params = Arguments::parse(&operands.rest())?.typed_by(&Schema::default())?;
    let result = server.prepare(server.client()?.request(&method, &params)).on_progress(status::progress).wait();
    status::clear();
    out.json(result?.as_str())
}

fn end_list(out: &mut Output, is_empty: bool, what: &str, next_cursor: Option<&str>) -> Outcome {
    out.flush()?;
    match next_cursor {
        Some(cursor) => terminal::hint(&format!("the next page is at --cursor {cursor:?}")),
        None if is_empty => terminal::say(PLAIN, "", &format!("The server has no {what}.")),
        None => {}
    }
    Ok(())
}

/// The JSON of the entry called `name` in a list.
fn entry_json<'a>(listed: &'a JsonObject, member: &str, name: &str) -> &'a str {
    let is_named = |entry: &&str| json::member(entry, "name").and_then(json::unquoted).is_some_and(|own| own == name);
    json::elements(listed.get(member).unwrap_or_default()).into_iter().find(is_named).unwrap_or("null")
}

/// One tool or prompt.
struct Entry {
    name: String,
    description: String,
    /// Each argument's name, type and description.
    arguments: Vec<[String; 3]>,
}

impl Entry {
    /// In a list, descriptions are kept to one line.
    fn show(self, out: &mut Output, is_in_full: bool) -> Outcome {
        let columns = out.columns().filter(|_| !is_in_full).unwrap_or(usize::MAX);
        out.line(&[(BOLD, &layout::one_line(&self.name))])?;
        let description = if is_in_full { self.description } else { layout::first_paragraph(&self.description) };
        for line in description.trim().lines() {
            out.text(&layout::cut(format!("  {line}").trim_end(), columns))?;
        }
        for [name, kind, about] in layout::aligned(self.arguments) {
            let room = columns.saturating_sub(4 + layout::width(&name) + layout::width(&kind));
            out.line(&[(PLAIN, "    "), (PLAIN, &name), (DIM, &kind), (PLAIN, &layout::cut(&about, room))])?;
        }
        Ok(())
    }
}

/// Whether a server understood a request and turned it down, or a group has no such name. A slip may be the cause.
fn is_refusal(server: &Server, error: &Error) -> bool {
    let is_from_server = error.kind() == ErrorKind::Protocol && error.code().is_some() && !error.outcome_unknown();
    is_from_server || (server.is_group() && error.kind() == ErrorKind::Config)
}

/// What to say of a `what` that is not among `names`.
fn not_listed<'a>(what: &str, typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    match mcpdual_core::closest_name(typed, names) {
        Some(meant) => format!("the server lists no {what} {typed}. Did you mean {meant}?"),
        None => format!("the server lists no {what} {typed}. `mcpdual {what}s` shows those that it has"),
    }
}

fn unknown<'a>(what: &str, typed: &str, names: impl IntoIterator<Item = &'a str>) -> Failure {
    usage(not_listed(what, typed, names)).into()
}
