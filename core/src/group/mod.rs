//! Many servers as one: a catalogue of what they all offer, with each call routed to its server.

mod catalogue;
mod member;
mod names;
mod routing;
mod servers;

pub(crate) use servers::{OpenGroup, Servers};
