//! Where a server's metadata may send us. No I/O.

use std::net::{IpAddr, Ipv4Addr};

use crate::base::target::is_loopback;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// How far an address is from this machine. A server's metadata may not name an address that is nearer than the server
/// itself.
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
    /// The farthest of the server's addresses counts, so a public server gains nothing by also having a private
    /// address. A name that only a proxy can resolve has no addresses here, and counts as public.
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

    /// Checks an address that `url` resolves to. The server's own origin always passes, since our requests already go
    /// there.
    pub fn check_resolved(self, server: &Url, url: &Url, address: IpAddr) -> Result<(), &'static str> {
        if url.origin() == server.origin() { Ok(()) } else { self.check_address(address) }
    }

    fn check_address(self, address: IpAddr) -> Result<(), &'static str> {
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

/// These are values only: nothing is resolved or dialled.
#[cfg(test)]
mod tests {
    use super::Reach::{self, Forbidden, Loopback, Private, Public};

    #[test]
    fn a_server_may_point_outwards_only() {
        for (reach, hosts) in [
            (Public, "203.0.113.7 172.32.0.1 100.128.0.1 [2001:db8::1] [64:ff9b::cb00:7107] auth.invalid"),
            (
                Private,
                "10.0.0.1 172.31.255.255 192.168.0.1 100.64.0.1 0xa.1 [fd00::1] [::ffff:10.0.0.1] [2002:a00:1::]",
            ),
            (Loopback, "127.0.0.1 127.1 2130706433 0177.0.0.1 [::1] [::ffff:127.0.0.1] LocalHost. a.localhost"),
            (Forbidden, "169.254.0.1 0.0.0.0 224.0.0.1 255.255.255.255 [::] [fe80::1] [64:ff9b::a9fe:1] [::10.0.0.1]"),
        ] {
            for (host, server) in hosts.split(' ').flat_map(|host| [Public, Private, Loopback].map(|it| (host, it))) {
                let allows = |scheme| server.check_url(&format!("{scheme}://{host}/").parse().unwrap()).is_ok();
                assert_eq!(allows("https"), reach >= server, "{server:?} to {host}");
                assert_eq!(allows("http"), reach == Loopback && server == Loopback, "{server:?} to {host}");
            }
        }
    }

    #[test]
    fn only_web_addresses_without_userinfo_pass() {
        for url in
            ["file:///a", "javascript:a", "data:,a", "ws://localhost", "https://a@b.invalid", "https://:a@b.invalid"]
        {
            assert!(Loopback.check_url(&url.parse().unwrap()).is_err(), "{url}");
        }
    }

    #[test]
    fn a_name_gains_nothing_by_an_inner_address() {
        for (addresses, reach) in
            [("", Public), ("10.0.0.1 203.0.113.7", Public), ("10.0.0.1", Private), ("127.0.0.1", Private)]
        {
            let addresses: Vec<_> = addresses.split_whitespace().map(|address| address.parse().unwrap()).collect();
            assert_eq!(Reach::of_server(&"https://mcp.invalid".parse().unwrap(), &addresses), reach, "{addresses:?}");
        }
    }

    #[test]
    fn only_the_servers_own_origin_may_resolve_inwards() {
        let (server, inner) = ("https://mcp.invalid/mcp".parse().unwrap(), "127.0.0.1".parse().unwrap());
        let allows = |url: &str| Private.check_resolved(&server, &url.parse().unwrap(), inner).is_ok();
        let urls = ["https://mcp.invalid/token", "https://mcp.invalid:8443/token", "https://auth.invalid/token"];
        assert_eq!(urls.map(allows), [true, false, false]);
    }
}
