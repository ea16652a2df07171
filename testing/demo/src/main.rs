//! `mcpdual-demo MCPDUAL FIXTURE` makes the same call on a server of each kind, over each transport.
//!
//! The HTTP servers are threads of this process and the command ends its stdio servers, so nothing is left running.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};

use mcpdual_fixtures::{HttpServer, Kind};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TEXT: &str = "hello";
const SERVERS: [(Kind, &str, &str); 4] = [
    (Kind::Modern, "modern", "A modern server"),
    (Kind::Legacy, "legacy", "A legacy server"),
    (Kind::Session, "legacy", "A legacy server that holds sessions"),
    (Kind::Dual, "modern", "A server of both eras"),
];

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).map(nearby).collect();
    let [mcpdual, fixture] = &args[..] else { return Err("usage: mcpdual-demo MCPDUAL FIXTURE".into()) };
    println!("\nThe same call on each kind of server. mcpdual is never told which kind it is.");
    for (kind, era, title) in SERVERS {
        let server = HttpServer::start(kind);
        show(mcpdual, &format!("{title}, over HTTP"), era, &[&server.url()], &[])?;
        if kind != Kind::Session {
            show(mcpdual, &format!("{title}, on stdio"), era, &[], &["--", fixture, kind.name()])?;
        }
    }
    println!("\nEvery server answered. Next, see each step of detection, or try a server of your own:");
    println!("  {mcpdual} call -v echo text={TEXT} -- {fixture} legacy");
    println!("  {mcpdual} probe https://example.com/mcp");
    Ok(())
}

fn show(mcpdual: &str, title: &str, era: &str, url: &[&str], program: &[&str]) -> Result<()> {
    let report: Value = serde_json::from_str(&run(mcpdual, &[&["probe", "--json"], url, program].concat())?)?;
    let found = |name: &str| report[name].as_str().unwrap_or("unknown");
    println!("\n{title}: found {} ({})", found("era"), found("protocolVersion"));

    let argument = format!("text={TEXT}");
    let call = [&["call"], url, &["echo", &argument], program].concat();
    println!("  $ mcpdual {}", call.join(" "));
    let answer = run(mcpdual, &call)?;
    println!("  {answer}");
    if (found("era"), answer.as_str()) == (era, TEXT) {
        Ok(())
    } else {
        Err(format!("expected {era} and {TEXT}").into())
    }
}

fn run(mcpdual: &str, args: &[&str]) -> Result<String> {
    let output = Command::new(mcpdual).args(args).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8(output.stdout)?.trim_end().to_owned();
    if output.status.success() { Ok(text) } else { Err(format!("mcpdual failed ({}): {text}", output.status).into()) }
}

/// The path from the current folder, which is shorter to read.
fn nearby(path: String) -> String {
    let relative = env::current_dir().ok().and_then(|here| Path::new(&path).strip_prefix(here).ok());
    relative.map_or_else(|| path.clone(), |relative| relative.display().to_string())
}
