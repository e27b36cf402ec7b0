//! Which addresses the server may download from.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::site;

const SCHEMASTORE: &str = "www.schemastore.org";
const SCHEMASTORE_ALIASES: [&str; 2] = ["json.schemastore.org", "schemastore.org"];
const JSON_SCHEMA: &str = "json-schema.org";

/// A host that the user trusts: `example.com`, `localhost:8080`, `*.example.com`, `*`, or the start
/// of a URL, such as `https://example.com/schemas/`.
///
/// Without a scheme it covers http as well as https, and without a scheme or a port, every port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrustedHost {
    scheme: Option<String>,
    host: String,
    port: Option<u16>,
    path: String,
}

/// The text names no host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a host is written as example.com, localhost:8080, *.example.com or https://example.com/a/"
)]
pub struct HostError;

impl FromStr for TrustedHost {
    type Err = HostError;

    fn from_str(text: &str) -> Result<Self, HostError> {
        let has_scheme = text.contains("://");
        let url = Url::parse(&if has_scheme { text.into() } else { format!("http://{text}") });
        let url = url.ok().filter(is_web).ok_or(HostError)?;
        // The parser forgets a port that is the scheme's own.
        let has_port = has_scheme || url.port().is_some() || text.contains(":80");
        Ok(TrustedHost {
            scheme: has_scheme.then(|| url.scheme().into()),
            host: url.host_str().ok_or(HostError)?.into(),
            port: url.port_or_known_default().filter(|_| has_port),
            path: url.path().trim_end_matches('/').into(),
        })
    }
}

impl TrustedHost {
    fn covers(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let is_host = match self.host.strip_prefix('*') {
            Some(end) if end.is_empty() || end.starts_with('.') => host.ends_with(end),
            _ => host == self.host,
        };
        let rest = url.path().strip_prefix(&self.path);
        is_host
            && self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
            && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Whether trust in it lets `url` be downloaded.
    fn allows(&self, url: &Url) -> bool {
        self.covers(url) && (self.path.is_empty() || !site::may_escape(url))
    }
}

/// A host that the user has forbidden, written as a [`TrustedHost`] is.
///
/// It also covers the other spellings of its addresses, and plain http where it names https.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockedHost(TrustedHost);

/// An address without the differences that servers overlook: a dot after the host, SchemaStore's
/// old names, needless percent-encoding, and doubled slashes.
fn normalized(url: &Url) -> Url {
    let mut plain = url.clone();
    // This fails only for a host that is nothing but dots, which then stays.
    let _ = plain.set_host(url.host_str().map(|host| host.trim_end_matches('.')));
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    plain.set_path(&Vec::from_iter(path.split('/').filter(|it| !it.is_empty())).join("/"));
    canonical(&plain)
}

impl FromStr for BlockedHost {
    type Err = HostError;

    fn from_str(text: &str) -> Result<Self, HostError> {
        let mut host: TrustedHost = text.parse()?;
        let url = Url::parse(&format!("http://{}{}", host.host, host.path));
        let url = normalized(&url.map_err(|_| HostError)?);
        host.host = url.host_str().ok_or(HostError)?.into();
        host.path = url.path().trim_end_matches('/').into();
        Ok(BlockedHost(host))
    }
}

impl BlockedHost {
    pub fn covers(&self, url: &Url) -> bool {
        let mut secure = normalized(url);
        let is_covered = self.0.covers(url) || self.0.covers(&secure);
        is_covered || secure.set_scheme("https").is_ok() && self.0.covers(&secure)
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The canonical form of a URL: without a fragment, and with SchemaStore's current host name.
pub fn canonical(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    let is_store = |host| host == SCHEMASTORE || SCHEMASTORE_ALIASES.contains(&host);
    if is_web(&url) && url.port().is_none() && url.host_str().is_some_and(is_store) {
        let renamed = format!("https://{SCHEMASTORE}{}", &url[Position::BeforePath..]);
        return Url::parse(&renamed).unwrap_or(url);
    }
    url
}

/// Whether `to` is on the same site as `from`, allowing for an upgrade from http to https.
pub fn is_same_site(from: &Url, to: &Url) -> bool {
    let is_upgrade = to.scheme() == "https" && from.port().is_none() && to.port().is_none();
    let is_same_server = from.origin() == to.origin() || is_upgrade && from.host() == to.host();
    is_same_server && site::owner_path(from) == site::owner_path(to)
}

/// The address to download `url` from, if any is allowed. `is_listed` says whether the catalog has
/// schemas on an address's site, and is asked only when nothing else decides.
///
/// Old files name well-known hosts with `http:`. Those are read over https.
pub fn allowed_url<'a>(
    url: &Url,
    hosts: impl IntoIterator<Item = &'a TrustedHost>,
    is_listed: impl FnOnce(&Url) -> bool,
) -> Option<Url> {
    let mut url = Some(canonical(url)).filter(is_web)?;
    if hosts.into_iter().any(|host| host.allows(&url)) {
        return Some(url);
    }
    url.set_scheme("https").ok()?;
    let is_known =
        url.port().is_none() && matches!(url.host_str(), Some(SCHEMASTORE | JSON_SCHEMA));
    let has_login = !url.username().is_empty() || url.password().is_some();
    (!has_login && (is_known || is_listed(&url))).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed_url(hosts: &[&str], url: &str) -> Option<String> {
        let hosts: Vec<_> = hosts.iter().map(|host| host.parse().unwrap()).collect();
        let url = Url::parse(url).unwrap();
        super::allowed_url(&url, &hosts, |url| site::of(url) == "https://listed.test")
            .map(String::from)
    }

    #[test]
    fn known_hosts_are_read_over_https() {
        for (url, from) in [
            ("https://www.schemastore.org/a.json#/x", "https://www.schemastore.org/a.json"),
            ("http://json.schemastore.org/a", "https://www.schemastore.org/a"),
            ("http://JSON-schema.org/a", "https://json-schema.org/a"),
            ("http://listed.test/a", "https://listed.test/a"),
        ] {
            assert_eq!(allowed_url(&[], url).as_deref(), Some(from));
        }
    }

    #[test]
    fn nothing_else_is_trusted_by_default() {
        for url in [
            "https://other.test/a",
            "https://www.schemastore.org.other.test/a",
            "https://www.schemastore.org@other.test/a",
            "https://other.test\\@www.schemastore.org/a",
            "https://www.schemastore.org:8443/a",
            "https://sub.listed.test/a",
            "https://listed.test:444/a",
            "https://name:word@listed.test/a",
            "ftp://listed.test/a",
            "file:///a",
        ] {
            assert_eq!(allowed_url(&[], url), None, "{url}");
        }
    }

    #[test]
    fn a_blocked_host_covers_every_spelling() {
        for (host, covered, other) in [
            ("a.test", "https://A.test.:81/x", "https://b.a.test/x"),
            ("https://a.test", "http://a.test/x", "https://a.test:81/x"),
            ("http://a.test", "http://a.test/x", "https://a.test/x"),
            ("https://*.a.test/", "https://b.a.test./x", "https://ba.test/x"),
            ("https://a.test/s/", "https://a.test//%73/x", "https://a.test/sx"),
            ("https://a.test/s", "https://a.test/t/..%2Fs/x", "https://a.test/t/s"),
            ("https://json.schemastore.org/", "https://www.schemastore.org/a", "https://a.test"),
        ] {
            let host: BlockedHost = host.parse().unwrap();
            let covers = |url: &str| host.covers(&url.parse().unwrap());
            assert!(covers(covered) && !covers(other), "{host:?}");
        }
    }

    #[test]
    fn a_trusted_host_covers_what_it_spells_out() {
        for (host, covered, other) in [
            ("A.test", "http://a.test:81/x", "http://b.a.test/x"),
            ("a.test:81", "https://a.test:81/x", "http://a.test/x"),
            ("a.test:80", "http://a.test/x", "http://a.test:81/x"),
            ("*.a.test", "https://b.a.test/x", "https://ba.test/x"),
            ("*", "http://a.test/x", "ftp://a.test/x"),
            ("https://a.test/s/", "https://a.test/s/x", "https://a.test/s/../sx"),
            ("https://a.test/s/", "https://a.test/s/x", "https://a.test/s/..%2fx"),
            ("https://a.test", "https://a.test/x", "http://a.test/x"),
        ] {
            assert_eq!(allowed_url(&[host], covered).as_deref(), Some(covered), "{host}");
            assert_eq!(allowed_url(&[host], other), None, "{host}");
        }
        assert_eq!("".parse::<TrustedHost>(), Err(HostError));
    }
}
