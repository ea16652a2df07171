//! All of a config file's servers at once: how long they get, and which of them did not answer.

use std::time::{Duration, Instant};

use clap::Args;
use mcpdual_core::{Error, ErrorKind, Group, GroupStatus, JsonObject, Result};

use super::flags::duration;
use crate::failure::Outcome;
use crate::terminal::{self, signals};

pub const NO_ANSWER: &str = "no answer in time. --wait allows longer";

#[derive(Args)]
pub struct WaitFlag {
    /// How long to wait for the slowest, when all of the file's servers are asked
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "30", help_heading = "Config file")]
    pub wait: Duration,
}

/// Follows the group's status until `is_enough` returns true, every server has answered, or `wait` is over.
pub fn watch(group: &Group, wait: Duration, is_enough: impl Fn(&GroupStatus) -> bool) -> Result<GroupStatus> {
    // The first status may ask the user for the file's inputs, so the clock starts only after it.
    let mut seen = group.status().cancel_on(signals::token()).wait()?;
    let started = Instant::now();
    while seen.connecting > 0 && started.elapsed() < wait && !is_enough(&seen) {
        let left = wait.saturating_sub(started.elapsed()).max(Duration::from_millis(1));
        match group.status_after(&seen).timeout(left).cancel_on(signals::token()).wait() {
            Err(error) if error.kind() == ErrorKind::Timeout => break,
            next => seen = next?,
        }
    }
    Ok(seen)
}

/// The `SERVER` of `SERVER__TOOL`. It is the server's name, unless the group had to shorten or respell that.
pub fn prefix_of(name: &str) -> Option<&str> {
    name.split_once("__").map(|(prefix, _)| prefix)
}

/// Waits for the server that a name from the catalogue belongs to, or for all if the name does not tell which.
pub fn wait_for_server_of(group: &Group, name: &str, wait: Duration) -> Outcome {
    let owner = |now: &GroupStatus| now.servers.iter().find(|server| Some(&*server.name) == prefix_of(name)).cloned();
    let last = watch(group, wait, |now| owner(now).is_some_and(|owner| owner.state != "connecting"))?;
    let Some(owner) = owner(&last) else { return report_absent(group) };
    match &*owner.state {
        "ready" => Ok(()),
        "connecting" => Err(Error::new(ErrorKind::Timeout, format!("{} gave {NO_ANSWER}", owner.name)).into()),
        // A status holds only a summary of the error. Asking the server again gives the whole error.
        _ => Ok(group.client(&owner.name)?.list_tools().cancel_on(signals::token()).wait().map(drop)?),
    }
}

fn report_absent(group: &Group) -> Outcome {
    let servers = group.status().cancel_on(signals::token()).wait()?.servers;
    let absent: Vec<_> = servers.iter().filter(|server| matches!(&*server.state, "failed" | "connecting")).collect();
    absent.iter().for_each(|server| warn(&server.name, server.error.as_ref().map(|error| &*error.message)));
    if absent.is_empty() || servers.iter().any(|server| server.state == "ready") { Ok(()) } else { none_answered() }
}

/// Warns once of each server that any of `lists` lacks, and fails if one lacks them all.
pub fn report_left_out(group: &Group, lists: &[&JsonObject]) -> Outcome {
    let gaps: Vec<_> =
        lists.iter().filter_map(|list| JsonObject::from_text(list.get("leftOut")?, "leftOut").ok()).collect();
    let mut servers = group.status().cancel_on(signals::token()).wait()?.servers;
    servers.retain(|server| server.state != "disabled");
    for server in &servers {
        if let Some(gap) = gaps.iter().find(|gap| gap.iter().any(|(name, _)| name == server.name)) {
            warn(&server.name, gap.get_str(&server.name).as_deref());
        }
    }
    if !servers.is_empty() && gaps.iter().any(|gap| gap.iter().count() == servers.len()) {
        none_answered()
    } else {
        Ok(())
    }
}

fn warn(server: &str, cause: Option<&str>) {
    terminal::warning(&format!("{server} is left out: {}", cause.unwrap_or(NO_ANSWER)));
}

fn none_answered() -> Outcome {
    Err(Error::new(ErrorKind::Connection, "none of the config file's servers answered").into())
}
