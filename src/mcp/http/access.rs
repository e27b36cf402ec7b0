//! Access control: the allowed `Host` and `Origin` names, and the bearer token.

use std::io;
use std::net::IpAddr;

use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::uri::{Authority, Uri};
use http::{HeaderMap, HeaderName, HeaderValue};
use subtle::ConstantTimeEq;

use super::rejection::Rejection;

/// What a request over HTTP must show.
pub struct Access {
    /// The bearer token. With none, whoever can connect is served.
    pub token: Option<String>,
    /// Names for `Host` and `Origin`, besides loopback's and the address that was connected to.
    pub hosts: Vec<String>,
}

/// 128 bits from the operating system's random source, in hexadecimal.
///
/// # Errors
/// If the system has none to give.
pub fn random_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

/// A header's value, if it has exactly one.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&HeaderValue> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())
}

impl Access {
    /// Stops DNS rebinding: a foreign page can make a browser connect here, but only under its own name.
    fn allows(&self, authority: &Authority, local_address: IpAddr) -> bool {
        let host = authority.host();
        let is_local =
            |address: IpAddr| address.is_loopback() || address == local_address.to_canonical();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        !authority.as_str().contains('@')
            && (host.trim_matches(['[', ']']).parse().is_ok_and(is_local)
                || names.any(|name| name.eq_ignore_ascii_case(host)))
    }

    pub(super) fn check(
        &self,
        headers: &HeaderMap,
        local_address: IpAddr,
    ) -> Result<(), Rejection> {
        let host = only(headers, HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
        if !host.is_some_and(|host| self.allows(&host, local_address)) {
            return Err(Rejection::Host);
        }
        let origin = only(headers, ORIGIN).and_then(|it| Uri::try_from(it.as_bytes()).ok());
        let is_known = |origin: Uri| {
            matches!(origin.scheme_str(), Some("http" | "https"))
                && origin.authority().is_some_and(|it| self.allows(it, local_address))
        };
        if headers.contains_key(ORIGIN) && !origin.is_some_and(is_known) {
            return Err(Rejection::Origin);
        }
        let Some(token) = &self.token else { return Ok(()) };
        let given = only(headers, AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        let is_right = |(scheme, given): (&str, &str)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(given.trim_start().as_bytes().ct_eq(token.as_bytes()))
        };
        if given.is_some_and(is_right) { Ok(()) } else { Err(Rejection::Token) }
    }
}
