//! Choosing the proxy for an address, from the user's setting and the environment.
//!
//! The first proxy that is named decides. If it cannot be used, the request fails: trying the next
//! one, or none, would send the request along a route that the user did not choose.

use std::net::IpAddr;

use ureq::Proxy;
use url::{Host, Url};

/// A proxy's address is malformed. The address is not quoted, since it may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0} is not a proxy's address, such as http://host:3128 or socks5h://host:1080, \
     so no connection was made"
)]
pub struct ProxyError(&'static str);

const HTTP: [&str; 2] = ["http_proxy", "HTTP_PROXY"];
const HTTPS: [&str; 2] = ["https_proxy", "HTTPS_PROXY"];
const ALL: [&str; 2] = ["all_proxy", "ALL_PROXY"];
const EXCEPTIONS: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// The proxy to reach `url` through, or `None` for a direct connection.
pub fn choose(url: &Url, setting: Option<&str>) -> Result<Option<Proxy>, ProxyError> {
    choose_with(url, setting, |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
}

fn choose_with(
    url: &Url,
    setting: Option<&str>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, ProxyError> {
    let variable = |name: &'static str| {
        environment(name).filter(|value| !value.trim().is_empty()).map(|value| (name, value))
    };
    if let Some((_, exceptions)) = EXCEPTIONS.into_iter().find_map(variable)
        && exceptions.split([',', ' ']).any(|entry| is_exempt(url, entry.trim()))
    {
        return Ok(None);
    }
    let names = if url.scheme() == "https" { [HTTPS, ALL, HTTP] } else { [HTTP, ALL, HTTPS] };
    let setting = setting.map(|address| ("the setting http.proxy", address.to_owned()));
    let named = setting.or_else(|| names.into_iter().flatten().find_map(variable));
    named.map(|(name, address)| parse(address.trim()).ok_or(ProxyError(name))).transpose()
}

fn parse(address: &str) -> Option<Proxy> {
    let scheme = if address.contains("://") { "" } else { "http://" };
    // ureq alone would replace a malformed port with the default one.
    let url = Url::parse(&format!("{scheme}{address}")).ok().filter(Url::has_host)?;
    Proxy::new(url.as_str()).ok()
}

/// Whether an entry of `NO_PROXY` covers `url`.
fn is_exempt(url: &Url, entry: &str) -> bool {
    let (pattern, port) = match entry.rsplit_once(':') {
        // An IPv6 address has colons of its own, and needs brackets to be given a port.
        Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port)),
        _ => (entry, None),
    };
    if port.is_some_and(|port| port.parse().ok() != url.port_or_known_default()) {
        return false;
    }
    let pattern = pattern.trim_matches(['[', ']']).to_ascii_lowercase();
    if let Some(start) = pattern.strip_suffix('*') {
        return url.host_str().is_some_and(|host| host.starts_with(start));
    }
    match url.host() {
        Some(Host::Domain(host)) => {
            let domain = pattern.trim_start_matches('*').trim_matches('.');
            let subdomain = host.trim_end_matches('.').strip_suffix(domain);
            !domain.is_empty() && subdomain.is_some_and(|it| it.is_empty() || it.ends_with('.'))
        }
        Some(Host::Ipv4(address)) => is_in_network(address.into(), &pattern),
        Some(Host::Ipv6(address)) => is_in_network(address.into(), &pattern),
        None => false,
    }
}

/// Whether `network`, which is an address or a CIDR range, holds `address`.
fn is_in_network(address: IpAddr, network: &str) -> bool {
    let Some((base, prefix)) = network.split_once('/') else {
        return network.parse() == Ok(address);
    };
    let common_bits = match (address, base.parse()) {
        (IpAddr::V4(a), Ok(IpAddr::V4(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), Ok(IpAddr::V6(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return false,
    };
    prefix.parse().is_ok_and(|prefix: u32| common_bits >= prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chosen proxy's host, under variables that are written as `NAME=value NAME=value`.
    fn chosen(url: &str, setting: Option<&str>, variables: &str) -> Result<String, ProxyError> {
        let environment = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        let proxy = choose_with(&url.parse().unwrap(), setting, environment)?;
        Ok(proxy.map_or("direct".into(), |proxy| proxy.host().into()))
    }

    #[test]
    fn the_setting_comes_first_and_then_the_schemes_own_variable() {
        let all = "ALL_PROXY=socks5://all https_proxy=secure HTTPS_PROXY=upper http_proxy=plain:1";
        for (url, setting, variables, proxy) in [
            ("https://a.test", None, all, "secure"),
            ("http://a.test", None, all, "plain"),
            ("https://a.test", Some("socks5h://set"), all, "set"),
            ("https://a.test", None, "https_proxy= http_proxy=plain all_proxy=all", "all"),
            ("https://a.test", None, "HTTP_PROXY=plain", "plain"),
            ("https://a.test", Some("set"), "NO_PROXY=b.test,a.test", "direct"),
            ("https://a.test", None, "", "direct"),
        ] {
            assert_eq!(chosen(url, setting, variables).unwrap(), proxy, "{url} {variables}");
        }
    }

    #[test]
    fn a_malformed_proxy_is_an_error_even_beside_a_good_one() {
        for address in ["ftp://a", "http://", "a:99999", "socks5://a:port", "socks5://", "[:"] {
            let variables = format!("https_proxy={address} all_proxy=good");
            let error = Err(ProxyError("https_proxy"));
            assert_eq!(chosen("https://a.test", None, &variables), error, "{address}");
        }
    }

    #[test]
    fn an_exception_covers_the_first_host_and_not_the_second() {
        for (entry, covered, other) in [
            ("A.test", "b.a.test.", "ba.test"),
            (".a.test", "a.test", "a.test.b"),
            ("*.a.test", "b.a.test", "b.test"),
            ("a.test:80", "a.test", "a.test:81"),
            ("192.0.2.0/25", "192.0.2.127", "192.0.2.128"),
            ("192.0.*", "192.0.2.1", "198.51.100.1"),
            ("::1", "[::1]:81", "[::2]"),
            ("[::1]:81", "[::1]:81", "[::1]"),
            ("2001:db8::/32", "[2001:db8::1]", "192.0.2.1"),
        ] {
            let exempt = |host, entry| is_exempt(&format!("http://{host}").parse().unwrap(), entry);
            assert!(exempt(covered, entry) && !exempt(other, entry), "{entry}");
            assert!(exempt(other, "*") && !exempt(covered, ""), "{entry}");
        }
    }
}
