//! Stands in for `legacy/` when that is compiled out.

use std::time::Duration;

use crate::era::{Caller, Connection, Diagnosis, Link, Refusal, Versions};
use crate::error::{Error, ErrorKind, Result};
use crate::json::{Json, JsonObject};
use crate::transport::{Channel, Peer, Reply};
use crate::version::Version;

pub(crate) const IS_BUILT_IN: bool = false;

pub(crate) enum Handshake {}

impl Handshake {
    pub fn discovered(&self) -> JsonObject {
        match *self {}
    }

    pub fn end_session(&self) {}
}

fn left_out(connection: &Connection) -> Error {
    let label = &connection.peer.label;
    let text = format!("{label} needs a legacy protocol version, and mcpdual was built without its `legacy` feature");
    Error::new(ErrorKind::Unsupported, text)
}

pub(crate) async fn initialize(
    connection: &Connection,
    _: Caller<'_>,
    _: &Channel,
    _: Version,
    _: bool,
) -> std::result::Result<Link, Refusal> {
    Err(Refusal { error: left_out(connection), listed: Vec::new(), is_final: false })
}

pub(crate) async fn initialize_pinned(connection: &Connection, _: Caller<'_>, _: &Channel, _: Version) -> Result<Link> {
    Err(left_out(connection))
}

pub(crate) fn check_options(_: &Peer) -> Result<()> {
    Ok(())
}

pub(crate) fn adopt(_: &Connection, _: &Channel, _: Option<Version>) -> Option<Link> {
    None
}

pub(crate) async fn diagnose(_: &Connection, _: Caller<'_>, _: &Link, _: &Reply, _: &Error) -> Diagnosis {
    Diagnosis::Unrelated
}

pub(crate) async fn blame_session(_: &Connection, _: Caller<'_>, _: &Link, _: &Reply, error: Error) -> Error {
    error
}

pub(crate) async fn needs_its_session(_: &Connection, _: Caller<'_>, _: &Link) -> Option<bool> {
    Some(false)
}

pub(crate) async fn try_each_revision(
    _: &Connection,
    _: Caller<'_>,
    _: &Link,
    _: Duration,
    _: &mut Versions,
) -> Result<()> {
    Ok(())
}

pub(crate) fn modernize_error(_: &Link, _: &str, _: &Reply, error: Error) -> Error {
    error
}

/// A modern client sends no responses.
pub(crate) fn answer_server_request(_: &Json, _: &str) -> Option<String> {
    None
}
