//! Where a server's metadata may send us. No I/O.

use std::net::{IpAddr, Ipv4Addr};

use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// How far an address is from this machine. Metadata may point outwards from its server, and never inwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Reach {
    /// Link-local, where clouds keep their instances' credentials, and addresses that are no host's.
    Forbidden,
    Loopback,
    Private,
    Public,
}

impl Reach {
    /// A name that also has an inner address must not gain by it, so the outermost counts. One that a proxy resolves
    /// has no addresses here, and counts as public.
    pub fn of_server(url: &Url, addresses: &[IpAddr]) -> Self {
        let outermost = addresses.iter().copied().chain(literal(url)).map(Self::of).max();
        match outermost {
            _ if is_loopback(url) => Self::Loopback,
            Some(Self::Public) | None => Self::Public,
            Some(_) => Self::Private,
        }
    }

    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            address if address.is_loopback() => Self::Loopback,
            address if address.is_unspecified() || address.is_multicast() => Self::Forbidden,
            IpAddr::V4(address) => match address.octets() {
                [0 | 240.., ..] | [169, 254, ..] => Self::Forbidden,
                [10, ..] | [100, 64..128, ..] | [172, 16..32, ..] | [192, 168, ..] => Self::Private,
                [192, 0, 0, _] | [198, 18 | 19, ..] => Self::Private,
                _ => Self::Public,
            },
            IpAddr::V6(address) => {
                let embedded =
                    |high: u16, low: u16| Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
                match address.segments() {
                    // NAT64 and 6to4 lead to the IPv4 address inside.
                    [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
                    [0xfe80..0xfec0 | 0, ..] => Self::Forbidden,
                    [0x2000..0x4000, ..] => Self::Public,
                    _ => Self::Private,
                }
            }
        }
    }

    /// Why a server at this distance may not send us to `url`, as far as its text shows.
    pub fn check_url(self, url: &Url) -> Result<(), &'static str> {
        let may_be_plain = self == Self::Loopback && is_loopback(url);
        if url.scheme() != "https" && !(url.scheme() == "http" && may_be_plain) {
            return Err("it is not HTTPS");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it has userinfo");
        }
        let address = literal(url).or(is_loopback(url).then_some(Ipv4Addr::LOCALHOST.into()));
        address.map_or(Ok(()), |address| self.check_address(address))
    }

    pub fn check_address(self, address: IpAddr) -> Result<(), &'static str> {
        match Self::of(address) {
            reach if reach >= self => Ok(()),
            Self::Forbidden => Err("its address is link-local or reserved"),
            Self::Loopback => Err("its address is this machine's, and the server's is not"),
            _ => Err("its address is private, and the server's is public"),
        }
    }
}

fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    name == "localhost"
        || name.ends_with(".localhost")
        || literal(url).is_some_and(|address| Reach::of(address) == Reach::Loopback)
}
