//! The command line. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::failure::EXIT_CODES;
use crate::server::group::WaitFlag;
use crate::server::logins::LoginFlags;
use crate::server::{ConfigFlags, ConnectionFlags, RequestFlags, ServerArgs};

const EXAMPLES: &str = "\
Examples:
  mcpdual probe https://example.com/mcp
  mcpdual call https://example.com/mcp echo text=hi
  mcpdual tools -- npx -y some-server
  mcpdual servers --config .mcp.json";

const ARGUMENTS: &str = "\
Each ARGUMENT is one of:
  NAME=VALUE    typed by the tool's schema. Repeat it for a list; OUTER.INNER=VALUE fills an object.
  NAME:=JSON    sent as it is
  '{...}'       a JSON object of arguments; @FILE reads it from a file, and - from stdin";

/// Reach any MCP server, modern or legacy, without being told which it is.
#[derive(Parser)]
#[command(name = "mcpdual", bin_name = "mcpdual", version, max_term_width = 120)]
#[command(after_help = EXAMPLES, after_long_help = format!("{EXAMPLES}\n\n{EXIT_CODES}"))]
pub struct Cli {
    /// Print the result, or the error, as JSON
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Show each step of detection, and a stdio server's stderr
    #[arg(short, long, global = true, help_heading = "Output", overrides_with = "verbose")]
    pub verbose: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report a server's era and the protocol versions that it supports
    #[command(override_usage = synopsis("probe", ""))]
    Probe(ServerArgs),
    /// List a server's tools, or show one in full
    #[command(override_usage = synopsis("tools", " [TOOL]"))]
    Tools(Listing),
    /// Call a tool
    #[command(override_usage = synopsis("call", " TOOL [ARGUMENT]..."), after_help = ARGUMENTS)]
    Call(Fetch),
    /// List a server's resources and resource templates
    #[command(override_usage = synopsis("resources", ""))]
    Resources(Resources),
    /// Read a resource
    #[command(override_usage = synopsis("read", " URI"))]
    Read(Read),
    /// List a server's prompts, or show one in full
    #[command(override_usage = synopsis("prompts", " [PROMPT]"))]
    Prompts(Listing),
    /// Fill in a prompt
    #[command(override_usage = synopsis("prompt", " PROMPT [NAME=VALUE]..."))]
    Prompt(Fetch),
    /// Suggest values for an argument of a prompt or a resource template
    #[command(override_usage = synopsis("complete", " PROMPT|TEMPLATE NAME[=START] [OTHER=VALUE]..."))]
    Complete(RequestFlags),
    /// Print a modern server's changes as they happen
    #[command(override_usage = synopsis("listen", " [URI]..."))]
    Listen(Listen),
    /// Send an extension's request, and print the result
    #[command(override_usage = synopsis("request", " METHOD [PARAMETER]..."))]
    Request(RequestFlags),
    /// Show each server of a config file: its era, version and tools, or why it fails
    Servers(Servers),
    /// Log in to a server. Later commands use the login
    #[command(override_usage = "mcpdual login [OPTIONS] SERVER")]
    Login(Login),
    /// Forget a server's login
    #[command(override_usage = "mcpdual logout [OPTIONS] SERVER")]
    Logout(ServerArgs),
    /// Print a script that completes subcommands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn synopsis(verb: &str, operands: &str) -> String {
    format!("mcpdual {verb} [OPTIONS] SERVER{operands}\n       mcpdual {verb} [OPTIONS]{operands} -- PROGRAM [ARG]...")
}

#[derive(Args)]
#[command(mut_arg("wait", |wait| wait.default_value("10")))]
pub struct Servers {
    #[command(flatten)]
    pub config: ConfigFlags,
    #[command(flatten)]
    pub group: WaitFlag,
    #[command(flatten)]
    pub flags: ConnectionFlags,
}

#[derive(Args)]
pub struct Listing {
    /// Fetch only the first page
    #[arg(long)]
    pub page: bool,
    /// Fetch only the page at this cursor
    #[arg(long, allow_hyphen_values = true)]
    pub cursor: Option<String>,
    #[command(flatten)]
    pub request: RequestFlags,
}

impl Listing {
    /// The cursor of the one page that was asked for, or `None` for all pages.
    pub fn single_page(&self) -> Option<Option<String>> {
        (self.page || self.cursor.is_some()).then(|| self.cursor.clone())
    }
}

#[derive(Args)]
pub struct Resources {
    /// List only the templates. Without it, a single page has only resources
    #[arg(long)]
    pub templates: bool,
    #[command(flatten)]
    pub listing: Listing,
}

#[derive(Args)]
pub struct Fetch {
    /// Where images, sounds and blobs are saved
    #[arg(long, value_name = "FOLDER", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    pub save_dir: PathBuf,
    #[command(flatten)]
    pub request: RequestFlags,
}

#[derive(Args)]
pub struct Read {
    /// Write the resource's exact bytes to this file, or with - to a pipe
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub fetch: Fetch,
}

#[derive(Args)]
pub struct Listen {
    /// Follow the list of tools. With no list and no URI, all three lists are followed
    #[arg(long)]
    pub tools: bool,
    /// Follow the list of prompts
    #[arg(long)]
    pub prompts: bool,
    /// Follow the list of resources
    #[arg(long)]
    pub resources: bool,
    /// Stop after this many events
    #[arg(long, value_name = "N")]
    pub count: Option<usize>,
    #[command(flatten)]
    pub request: RequestFlags,
}

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    pub flags: LoginFlags,
    #[command(flatten)]
    pub selection: ServerArgs,
}
