//! Chooses the proxy for a URL.

use std::net::IpAddr;

use http::HeaderValue;
use ipnet::IpNet;
use url::{Host, Url};

use super::basic_credentials;
use super::route::Origin;
use crate::base::error::{Error, Result};
use crate::base::names::PROXY;
use crate::base::secrets::Secrets;
use crate::base::target::is_loopback;

#[derive(PartialEq)]
pub(super) struct Proxy {
    pub origin: Origin,
    pub authorization: Option<HeaderValue>,
}

impl Proxy {
    pub fn for_url(url: &Url, option: Option<&str>, secrets: &mut Secrets) -> Result<Option<Self>> {
        let Some(address) = choose(url, option, |name| std::env::var(name).ok()) else { return Ok(None) };
        let address = if address.contains("://") { address } else { format!("http://{address}") };
        let url =
            Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                let advice = format!("Correct {PROXY} or the proxy variable, or set {PROXY} to \"\" to use none");
                Error::config(format!("the proxy's address is not an http:// or https:// URL. {advice}"))
            })?;
        secrets.add_url(&url);
        let authorization = basic_credentials(&url)?;
        authorization.iter().for_each(|value| secrets.add_header(&String::from_utf8_lossy(value.as_bytes())));
        Ok(Some(Self { origin: Origin::of(&url), authorization }))
    }
}

/// The `proxy` option wins. Otherwise the variables decide, except for loopback, which is never proxied.
fn choose(url: &Url, option: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    if let Some(address) = option {
        return Some(address.trim().to_owned()).filter(|address| !address.is_empty());
    }
    let either_case = |name: &str| {
        let values = [name.to_owned(), name.to_uppercase()].into_iter().filter_map(|name| variable(&name));
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
    };
    let exceptions = either_case("no_proxy").unwrap_or_default();
    let is_local = is_loopback(url) || address_of(url).is_some_and(|address| address.is_unspecified());
    if is_local || exceptions.split([',', ' ']).any(|entry| exempts(entry, url)) {
        return None;
    }
    either_case(&format!("{}_proxy", url.scheme())).or_else(|| either_case("all_proxy"))
}

fn address_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(IpAddr::from(address).to_canonical()),
    }
}

/// Whether one entry of `no_proxy` covers the URL: `*`, a domain with its subdomains, an address or a network.
fn exempts(entry: &str, url: &Url) -> bool {
    let with_port = entry.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
    let (host, port) = with_port.map_or((entry, None), |(host, port)| (host, Some(port.parse().ok())));
    if port.is_some_and(|port| port != url.port_or_known_default()) {
        return false;
    }
    let host = host.trim_matches(['[', ']']);
    let suffix = host.trim_start_matches('*').trim_matches('.').to_ascii_lowercase();
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    match address_of(url) {
        _ if host == "*" => true,
        Some(address) => host.parse() == Ok(address) || host.parse::<IpNet>().is_ok_and(|net| net.contains(&address)),
        None => {
            !suffix.is_empty() && name.strip_suffix(&suffix).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variables_choose_by_scheme_and_host() {
        let both = "http_proxy=plain|HTTPS_PROXY=secure";
        for (url, variables, expected) in [
            ("http://a.invalid", both, Some("plain")),
            ("https://a.invalid", both, Some("secure")),
            ("https://a.invalid", "http_proxy=plain", None),
            ("https://a.invalid", "https_proxy=|ALL_PROXY=all", Some("all")),
            ("http://localhost", both, None),
            ("http://app.localhost", both, None),
            ("http://127.0.0.2", both, None),
            ("http://[::1]", both, None),
            ("http://[::ffff:127.0.0.1]", both, None),
            ("http://a.invalid", "all_proxy=all|NO_PROXY=*", None),
            ("http://x.a.invalid", "all_proxy=all|no_proxy=b.invalid, .A.invalid", None),
            ("http://xa.invalid", "all_proxy=all|no_proxy=a.invalid", Some("all")),
            ("http://a.invalid", "all_proxy=all|no_proxy=a.invalid:80", None),
            ("http://a.invalid:81", "all_proxy=all|no_proxy=a.invalid:80", Some("all")),
            ("http://192.0.2.7", "all_proxy=all|no_proxy=192.0.2.0/24", None),
            ("http://192.0.2.7", "all_proxy=all|no_proxy=2.7", Some("all")),
        ] {
            let variable =
                |name: &str| variables.split('|').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            let chosen = choose(&url.parse().unwrap(), None, |name| variable(name).map(String::from));
            assert_eq!(chosen.as_deref(), expected, "{url} with {variables}");
        }
    }
}
