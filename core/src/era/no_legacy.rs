//! Stands in for `legacy/` when that is compiled out.

use std::time::Duration;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::{Json, JsonObject};
use crate::base::options::Options;
use crate::base::reporter::Reporter;
use crate::base::version::Version;
use crate::era::{CallContext, Connection, Connector, Diagnosis, Refusal, Versions};
use crate::transport::{Channel, Reply};

pub(crate) const IS_BUILT_IN: bool = false;

pub(crate) enum Handshake {}

impl Handshake {
    pub fn discovered(&self) -> JsonObject {
        match *self {}
    }

    pub fn end_session(&self) {}
}

fn left_out(connector: &Connector) -> Error {
    let label = &connector.reporter.label;
    let text = format!("{label} needs a legacy protocol version, and mcpdual was built without its `legacy` feature");
    Error::new(ErrorKind::Unsupported, text)
}

pub(crate) async fn initialize(
    connector: &Connector,
    _: CallContext<'_>,
    _: &Channel,
    _: Version,
    _: bool,
) -> std::result::Result<Connection, Refusal> {
    Err(Refusal { error: left_out(connector), listed: Vec::new(), is_final: false })
}

pub(crate) async fn initialize_pinned(
    connector: &Connector,
    _: CallContext<'_>,
    _: &Channel,
    _: Version,
) -> Result<Connection> {
    Err(left_out(connector))
}

pub(crate) fn check_options(_: &Options, _: &Reporter) -> Result<()> {
    Ok(())
}

pub(crate) fn adopt(_: &Connector, _: &Channel, _: Option<Version>) -> Option<Connection> {
    None
}

pub(crate) async fn diagnose(_: &Connector, _: CallContext<'_>, _: &Connection, _: &Reply, _: &Error) -> Diagnosis {
    Diagnosis::Unrelated
}

pub(crate) async fn explain_if_session_is_cause(
    _: &Connector,
    _: CallContext<'_>,
    _: &Connection,
    _: &Reply,
    error: Error,
) -> Error {
    error
}

pub(crate) async fn needs_its_session(_: &Connector, _: CallContext<'_>, _: &Connection) -> Option<bool> {
    Some(false)
}

pub(crate) async fn try_each_revision(
    _: &Connector,
    _: CallContext<'_>,
    _: &Connection,
    _: Duration,
    _: &mut Versions,
) -> Result<()> {
    Ok(())
}

pub(crate) fn modernize_error(_: &Connection, _: &str, _: &Reply, error: Error) -> Error {
    error
}

/// A modern client sends no responses.
pub(crate) fn answer_server_request(_: &Json, _: &str) -> Option<String> {
    None
}
