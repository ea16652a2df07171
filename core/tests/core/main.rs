//! Tests of the public API against the fixture servers. They are one program, so that they link once.

#[cfg(feature = "auth")]
mod auth;
mod data;
mod declarations;
mod detection_http;
mod detection_stdio;
mod era_cache;
mod facade;
mod freshness;
mod groups;
mod legacy_edge;
mod listen;
mod lists;
mod main_job;
mod messages;
mod mirroring;
mod option_names;
mod pausing;
mod probe;
mod recovery;
mod requests;
mod rounds;
mod sessions;
mod support;
mod transport;
#[cfg(feature = "validation")]
mod validation;
mod warnings;
