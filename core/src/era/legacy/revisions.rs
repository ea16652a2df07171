//! For `probe`: an answer to `initialize` names one version only, so each is offered in turn.

use std::time::Duration;

use super::initialize;
use super::session::send_harmless_request;
use crate::base::error::{ErrorKind, Result};
use crate::base::names::FIXED_LIMIT;
use crate::base::version::LEGACY_VERSIONS;
use crate::era::{CallContext, Connection, Connector, Refusal, Support, Versions};

const LONGEST_SETTLING: Duration = Duration::from_secs(2);

/// Ends `first` before it opens anything, and each later connection before the next: one process or session at a time.
pub(crate) async fn try_each_revision(
    connector: &Connector,
    call: CallContext<'_>,
    first: &Connection,
    trial: Duration,
    versions: &mut Versions,
) -> Result<()> {
    note_answer(first, versions);
    settle(connector, call, first).await;
    first.end();
    for &offered in LEGACY_VERSIONS {
        if versions.is_settled(offered) {
            continue;
        }
        call.job.wait(connector.cleanups.finished()).await?;
        log::debug!("{}: trying initialize at {offered}", connector.reporter.label);
        let job = call.job.within(trial, FIXED_LIMIT);
        let outcome = match connector.transport.open(&job).await {
            Ok(channel) => {
                let outcome = initialize(connector, call.for_own_request(&job), &channel, offered, true).await;
                channel.end();
                outcome
            }
            Err(error) => Err(error.into()),
        };
        call.job.check()?;
        match outcome {
            Ok(connection) => {
                note_answer(&connection, versions);
                settle(connector, call, &connection).await;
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
async fn settle(connector: &Connector, call: CallContext<'_>, connection: &Connection) {
    if connection.dialect.session.is_some() {
        let job = call.job.within(LONGEST_SETTLING, FIXED_LIMIT);
        let _ = send_harmless_request(connector, call.for_own_request(&job), &connection.channel, &connection.dialect)
            .await;
    }
}

fn note_answer(connection: &Connection, versions: &mut Versions) {
    let offered = connection.legacy.as_ref().and_then(|handshake| handshake.offered);
    if let Some((offered, answered)) = offered.zip(connection.dialect.version) {
        versions.note(answered, Support::Confirmed, "confirmed by initialize");
        versions.note(offered, Support::Unsupported, format!("initialize was answered with {answered}"));
    }
}
