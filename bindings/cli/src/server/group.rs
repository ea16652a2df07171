//! All of a config file's servers at once: how long they get, and which of them did not answer.

use std::time::Duration;

use clap::Args;
use mcpdual_core::{Error, ErrorKind, Group};

use super::flags::duration;
use crate::failure::Outcome;
use crate::terminal::{self, signals};

pub const LATE: &str = "no answer in time. --wait allows longer";

#[derive(Args)]
pub struct Patience {
    /// How long to wait for the slowest, when all of the file's servers are asked
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10", help_heading = "Config file")]
    pub wait: Duration,
}

pub fn report_absent(group: &Group) -> Outcome {
    let servers = group.status().cancel_on(signals::token()).wait()?.servers;
    let absent: Vec<_> = servers.iter().filter(|server| matches!(&*server.state, "failed" | "connecting")).collect();
    for server in &absent {
        let cause = server.error.as_ref().map_or(LATE, |error| &error.message);
        terminal::warning(&format!("{} is left out: {cause}", server.name));
    }
    if absent.is_empty() || servers.iter().any(|server| server.state == "ready") {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Connection, "none of the config file's servers answered").into())
}
