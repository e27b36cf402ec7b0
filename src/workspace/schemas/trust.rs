//! Which addresses the server may download from.

use std::str::FromStr;

use url::{Origin, Position, Url};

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
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The one spelling of an address: no fragment, and SchemaStore under its present name.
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

/// Whether `to` is on the server that `from` is on, or on its secure twin.
pub fn is_same_site(from: &Url, to: &Url) -> bool {
    let is_upgrade = to.scheme() == "https" && from.port().is_none() && to.port().is_none();
    from.origin() == to.origin() || is_upgrade && from.host() == to.host()
}

/// The address to download `url` from, if any is allowed. `is_listed` says whether the catalog has
/// schemas at an origin, and is asked only when nothing else decides.
///
/// Old files name well-known hosts with `http:`. Those are read over https.
pub fn admit<'a>(
    url: &Url,
    hosts: impl IntoIterator<Item = &'a TrustedHost>,
    is_listed: impl FnOnce(&Origin) -> bool,
) -> Option<Url> {
    let mut url = Some(canonical(url)).filter(is_web)?;
    if hosts.into_iter().any(|host| host.covers(&url)) {
        return Some(url);
    }
    url.set_scheme("https").ok()?;
    let is_known =
        url.port().is_none() && matches!(url.host_str(), Some(SCHEMASTORE | JSON_SCHEMA));
    let has_login = !url.username().is_empty() || url.password().is_some();
    (!has_login && (is_known || is_listed(&url.origin()))).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(hosts: &[&str], url: &str) -> Option<String> {
        let hosts: Vec<_> = hosts.iter().map(|host| host.parse().unwrap()).collect();
        let listed = Url::parse("https://listed.test").unwrap().origin();
        let url = Url::parse(url).unwrap();
        super::admit(&url, &hosts, |origin| *origin == listed).map(String::from)
    }

    #[test]
    fn known_hosts_are_read_over_https() {
        for (url, from) in [
            ("https://www.schemastore.org/a.json#/x", "https://www.schemastore.org/a.json"),
            ("http://json.schemastore.org/a", "https://www.schemastore.org/a"),
            ("http://JSON-schema.org/a", "https://json-schema.org/a"),
            ("http://listed.test/a", "https://listed.test/a"),
        ] {
            assert_eq!(admit(&[], url).as_deref(), Some(from));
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
            assert_eq!(admit(&[], url), None, "{url}");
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
            ("https://a.test", "https://a.test/x", "http://a.test/x"),
        ] {
            assert_eq!(admit(&[host], covered).as_deref(), Some(covered), "{host}");
            assert_eq!(admit(&[host], other), None, "{host}");
        }
        assert_eq!("".parse::<TrustedHost>(), Err(HostError));
    }
}
