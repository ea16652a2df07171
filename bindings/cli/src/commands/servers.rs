//! `servers`.

use anstyle::Style;
use mcpdual_core::boundary::json;
use mcpdual_core::{Error, ErrorKind, Group, GroupStatus, JsonObject, Result, ServerStatus};
use serde_json::Value;

use crate::args::Servers;
use crate::failure::{Outcome, usage};
use crate::layout;
use crate::output::Output;
use crate::server::defaults;
use crate::server::group::{NO_ANSWER, watch};
use crate::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, status};

const HEADINGS: [&str; 7] = ["NAME", "TRANSPORT", "ERA", "VERSION", "TOOLS", "TIME", "STATUS"];

pub fn run(args: Servers, out: &mut Output) -> Outcome {
    let config = args.config.load()?.ok_or_else(|| usage("name a config file, with --config or MCPDUAL_CONFIG"))?;
    args.flags.check_fit_for_all()?;
    let group = Group::new(config, defaults(&args.flags, None)?)?;
    let last = watch(&group, args.group.wait, |now| {
        if !out.is_json {
            status::draw(&table(now, "connecting").iter().map(|row| row.concat()).collect::<Vec<_>>());
        }
        false
    });
    status::clear();
    let last = last?;
    if out.is_json { out.json(&as_json(&last)?) } else { show(&last, out) }?;
    // Flushed now, because ending the servers takes a while if one hangs.
    out.flush()
}

/// The headings, and a row for each server. `pending` is the status of one that has not answered.
fn table(status: &GroupStatus, pending: &str) -> Vec<[String; 7]> {
    let row = |server: &ServerStatus| {
        let cell = |value: Option<String>| value.unwrap_or_else(|| "-".into());
        let state = if server.state == "connecting" { pending } else { &server.state };
        [
            server.name.clone(),
            cell(server.transport.clone()),
            cell(server.era.clone()),
            cell(server.protocol_version.clone()),
            cell(server.tools.map(|count| count.to_string())),
            cell(server.elapsed_ms.map(|elapsed| format!("{elapsed}ms"))),
            server.error.as_ref().map_or(state, |error| &error.message).into(),
        ]
    };
    layout::aligned([HEADINGS.map(String::from)].into_iter().chain(status.servers.iter().map(row)))
}

fn show(status: &GroupStatus, out: &mut Output) -> Outcome {
    let rows = table(status, NO_ANSWER);
    out.line(&[(BOLD, &rows[0].concat())])?;
    for ([name, transport, era, rest @ .., state], server) in rows[1..].iter().zip(&status.servers) {
        let of_era = if server.era.as_deref() == Some("legacy") { DOUBTFUL } else { PLAIN };
        let rest = rest.concat();
        out.line(&[(PLAIN, name), (DIM, transport), (of_era, era), (PLAIN, &rest), (style_of(server), state)])?;
    }
    Ok(())
}

fn style_of(server: &ServerStatus) -> Style {
    match &*server.state {
        "ready" => GOOD,
        "disabled" => DIM,
        _ => BAD,
    }
}

/// The core's rows, in which a server that is still connecting has now timed out.
fn as_json(status: &GroupStatus) -> Result<String> {
    let late: Value = Error::new(ErrorKind::Timeout, NO_ANSWER).to_json().parse()?;
    // An error's data is the server's own JSON, which `Value` may be unable to hold.
    let rows = json::elements(status.json().get("servers").unwrap_or_default());
    let row = |(row, server): (&str, &ServerStatus)| {
        if server.state != "connecting" {
            return Ok(row.to_string());
        }
        let mut row: Value = JsonObject::from_text(row, "a status")?.parse()?;
        (row["state"], row["error"]) = ("failed".into(), late.clone());
        Ok(row.to_string())
    };
    Ok(format!("[{}]", rows.into_iter().zip(&status.servers).map(row).collect::<Result<Vec<_>>>()?.join(",")))
}
