//! Looks up a host's addresses, once for everybody in the process who wants them at about the same time.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::SetOnce;

use crate::base::error::{Error, Result};
use crate::base::locks::Mutex;
use crate::base::process::PerProcess;
use crate::runtime::{Job, run_on_pool};

const ADDRESS_LIFE: Duration = Duration::from_secs(30);

static LOOK_UPS: PerProcess<Mutex<HashMap<String, Arc<LookUp>>>> = PerProcess::new();

type LookUp = SetOnce<(io::Result<Vec<SocketAddr>>, Instant)>;

/// Their port is zero.
pub(super) async fn resolve(job: &Job, host: &str) -> Result<Vec<SocketAddr>> {
    if let Ok(address) = host.trim_matches(['[', ']']).parse() {
        return Ok(vec![SocketAddr::new(address, 0)]);
    }
    let look_up = join_or_start(host)?;
    let timed_out = |error: Error| {
        error.in_network_step(format_args!("the name {host} was not resolved"), "Check the name server and the network")
    };
    match &job.wait(look_up.wait()).await.map_err(timed_out)?.0 {
        Ok(addresses) => Ok(addresses.clone()),
        Err(cause) => Err(Error::from_os(&format!("resolve {host}"), cause, "Check the name and the network")),
    }
}

/// For when none of its addresses could be reached.
pub(super) fn forget(host: &str) {
    LOOK_UPS.get().lock().remove(host);
}

fn join_or_start(host: &str) -> Result<Arc<LookUp>> {
    let is_current =
        |look_up: &LookUp| look_up.get().is_none_or(|(found, at)| found.is_ok() && at.elapsed() < ADDRESS_LIFE);
    let mut look_ups = LOOK_UPS.get().lock();
    if let Some(look_up) = look_ups.get(host).filter(|look_up| is_current(look_up)) {
        return Ok(look_up.clone());
    }
    look_ups.retain(|_, look_up| is_current(look_up));
    let (name, look_up) = (host.to_owned(), Arc::new(LookUp::new()));
    let outcome = look_up.clone();
    let _running = run_on_pool(move || {
        let found = (name, 0).to_socket_addrs().map(|all| alternate_families(all.collect()));
        let _ = outcome.set((found, Instant::now()));
    })?;
    look_ups.insert(host.into(), look_up.clone());
    Ok(look_up)
}

/// So that a family which is broken on this network delays the other only once.
fn alternate_families(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let preferred = addresses.first().map(SocketAddr::is_ipv6);
    let (first, second): (Vec<_>, Vec<_>) =
        addresses.into_iter().partition(|address| Some(address.is_ipv6()) == preferred);
    let pairs = (0..first.len().max(second.len())).flat_map(|index| [first.get(index), second.get(index)]);
    pairs.flatten().copied().collect()
}
