//! For `probe`: an answer to `initialize` names one version only, so each is offered in turn.

use std::time::Duration;

use super::initialize;
use super::session::ask_harmlessly;
use crate::era::{Caller, Connection, Link, Refusal, Support, Versions};
use crate::error::{ErrorKind, Result};
use crate::version::LEGACY_VERSIONS;

const LONGEST_SETTLING: Duration = Duration::from_secs(2);

/// Ends `first` before it opens anything, and each later link before the next: one process or session at a time.
pub(crate) async fn try_each_revision(
    connection: &Connection,
    caller: Caller<'_>,
    first: &Link,
    trial: Duration,
    versions: &mut Versions,
) -> Result<()> {
    note_answer(first, versions);
    settle(connection, caller, first).await;
    first.end();
    for &offered in LEGACY_VERSIONS {
        if versions.is_settled(offered) {
            continue;
        }
        caller.job.wait(connection.peer.chores.finished()).await?;
        log::debug!("{}: trying initialize at {offered}", connection.peer.label);
        let job = caller.job.within(trial, "timeout");
        let outcome = match connection.transport.open(&job).await {
            Ok(channel) => {
                let outcome = initialize(connection, caller.aside(&job), &channel, offered, true).await;
                channel.end();
                outcome
            }
            Err(error) => Err(error.into()),
        };
        caller.job.check()?;
        match outcome {
            Ok(link) => {
                note_answer(&link, versions);
                settle(connection, caller, &link).await;
            }
            Err(Refusal { error, listed, .. }) if error.code().is_some() && !listed.is_empty() => {
                versions.note_listed(&listed);
                LEGACY_VERSIONS
                    .iter()
                    .for_each(|other| versions.note(other, Support::Unsupported, "not in the server's list"));
            }
            Err(Refusal { error, .. }) if error.kind() == ErrorKind::Version => {
                versions.note(offered, Support::Unsupported, error.message());
            }
            Err(Refusal { error, .. }) => {
                versions.note(offered, Support::Unknown, error.message());
                if error.kind() == ErrorKind::Timeout {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// Some servers go down for all their clients if a session is deleted while they are still taking in
/// `notifications/initialized`. An answered request shows that they are done with it.
async fn settle(connection: &Connection, caller: Caller<'_>, link: &Link) {
    if link.dialect.session.is_some() {
        let job = caller.job.within(LONGEST_SETTLING, "timeout");
        let _ = ask_harmlessly(connection, caller.aside(&job), &link.channel, &link.dialect).await;
    }
}

fn note_answer(link: &Link, versions: &mut Versions) {
    let offered = link.legacy.as_ref().and_then(|handshake| handshake.offered);
    if let Some((offered, answered)) = offered.zip(link.dialect.version) {
        versions.note(answered, Support::Confirmed, "confirmed by initialize");
        versions.note(offered, Support::Unsupported, format!("initialize was answered with {answered}"));
    }
}
