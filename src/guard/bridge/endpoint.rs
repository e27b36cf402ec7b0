//! The server's address and the user's headers, which go to that origin and nowhere else.

use std::fmt;
use std::time::Duration;

use ureq::config::Config;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri, header};
use ureq::tls::{PemItem, RootCerts, parse_pem};
use ureq::{Agent, AsSendBody, Body};
use url::{Host, Url};

use super::error::HttpError;
use crate::http::{self, ConnectionOptions};

const MAX_REDIRECTS: usize = 5;
/// Most servers close an idle connection after five seconds. A request sent as they do is lost.
const IDLE_CONNECTION: Duration = Duration::from_secs(4);

/// The headers that the protocol itself depends on.
const RESERVED: [&str; 11] = [
    "accept",
    "accept-encoding",
    "content-encoding",
    "content-length",
    "content-type",
    "last-event-id",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

/// A Streamable HTTP server.
#[derive(Clone)]
pub struct Endpoint {
    url: Url,
    headers: HeaderMap,
    config: Config,
}

/// Why an [`Endpoint`] cannot be made. No variant holds the address or a header's value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    #[error("the address is not an http:// or https:// URL")]
    Url,
    #[error("the file of certificate authorities holds no PEM certificate")]
    Authorities,
    #[error("a header is not written as 'Name: value'")]
    Name,
    #[error("the value of the header {0} has a character that HTTP does not allow")]
    Value(HeaderName),
    #[error("the header {0} is the bridge's own to set")]
    Reserved(HeaderName),
    #[error("{0}")]
    Proxy(String),
}

impl Endpoint {
    /// The server at `url`. If `authorities` are given, only those PEM certificates are trusted.
    ///
    /// # Errors
    /// When that is no HTTP address, those hold no certificate, or its proxy's address is malformed.
    pub fn new(url: &str, authorities: Option<&[u8]>) -> Result<Self, EndpointError> {
        let is_http = |url: &Url| ["http", "https"].contains(&url.scheme()) && uri(url).is_some();
        let url = Url::parse(url).ok().filter(is_http).ok_or(EndpointError::Url)?;
        // A proxy cannot reach this machine's own servers, and would be shown their headers.
        let config = match is_loopback(&url) {
            true => http::direct_config(&ConnectionOptions::default()),
            false => http::config(&ConnectionOptions::default(), &url)
                .map_err(|error| EndpointError::Proxy(error.to_string()))?,
        };
        let mut config = config.max_idle_age(IDLE_CONNECTION);
        if let Some(pem) = authorities {
            config = config.tls_config(http::tls().root_certs(roots(pem)?).build());
        }
        Ok(Endpoint { url, headers: HeaderMap::new(), config: config.build() })
    }

    /// Adds a header to every request.
    ///
    /// # Errors
    /// When it is malformed, or one that the protocol sets.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, EndpointError> {
        let name = HeaderName::try_from(name.trim()).map_err(|_| EndpointError::Name)?;
        if RESERVED.contains(&name.as_str()) {
            return Err(EndpointError::Reserved(name));
        }
        let Ok(mut value) = HeaderValue::try_from(value.trim()) else {
            return Err(EndpointError::Value(name));
        };
        value.set_sensitive(true);
        self.headers.try_append(name, value).map_err(|_| EndpointError::Name)?;
        Ok(self)
    }

    /// Whether the user's headers would cross a network unencrypted.
    pub fn exposes_headers(&self) -> bool {
        !self.headers.is_empty() && self.url.scheme() == "http" && !is_loopback(&self.url)
    }

    pub(super) fn agent(&self) -> Agent {
        self.config.new_agent()
    }

    /// Makes a request, with a limit on the time to connect and perhaps one on the whole.
    ///
    /// Only a redirect that says the request belongs elsewhere in the same origin is followed.
    pub(super) fn send(
        &self,
        agent: &Agent,
        (method, headers, body): (Method, HeaderMap, impl AsSendBody + Copy),
        (connect_timeout, total_timeout): (Duration, Option<Duration>),
    ) -> Result<Response<Body>, HttpError> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::new(body);
            *request.method_mut() = method.clone();
            *request.uri_mut() = uri(&url).ok_or(HttpError::Redirect)?;
            *request.headers_mut() = headers.clone();
            request.headers_mut().extend(self.headers.clone());
            let request = agent.configure_request(request).timeout_global(total_timeout);
            let request = request
                .timeout_resolve(Some(connect_timeout))
                .timeout_connect(Some(connect_timeout));
            let response = agent.run(request.build())?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            let next =
                http::header_text(&response, header::LOCATION).and_then(|to| url.join(&to).ok());
            let keeps_method = matches!(response.status().as_u16(), 307 | 308);
            url = next
                .filter(|next| keeps_method && next.origin() == url.origin())
                .ok_or(HttpError::Redirect)?;
        }
        Err(HttpError::Redirect)
    }
}

/// Shows neither the address nor the headers, since either may hold a secret.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Endpoint({} headers)", self.headers.len())
    }
}

fn roots(pem: &[u8]) -> Result<RootCerts, EndpointError> {
    let certificates =
        Vec::from_iter(parse_pem(pem).map_while(Result::ok).filter_map(|item| match item {
            PemItem::Certificate(certificate) => Some(certificate),
            _ => None,
        }));
    if certificates.is_empty() { Err(EndpointError::Authorities) } else { Ok(certificates.into()) }
}

fn uri(url: &Url) -> Option<Uri> {
    url.as_str().parse().ok()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}
